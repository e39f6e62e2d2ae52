// A family's members as one table, and the dimensions by which its rows are told apart.
//
// A dimension has a `name`, its `values`, and `valueOf(row)`. It is an index of the family, or a
// key: something that tells the rows of one member apart, which `FamilyKeys` finds.

/** Gives the names of a preview's columns, as `fgdb cat "x[*]"` has them. */
function columnsOf({ columns, rows }) {
  if (columns.length > 0) return columns;
  return (rows[0] ?? []).map((_, index) => `column_${index + 1}`);
}

/**
 * An index is swept if its value was a parameter of some step, or chose a file of data. Else it
 * only repeats the same work with other random numbers.
 */
function isSwept(index, member, history) {
  if (index === "seed") return false;
  const hasIndex = ({ labels }) => labels.some(([name]) => name === index);
  const lineage = [...history.namedLineage([member]).keys()];
  return lineage.some(({ run, memberships }) =>
    run ? Object.hasOwn(run.params ?? {}, index) : memberships?.some(hasIndex),
  );
}

class FamilyTable {
  constructor(family, history) {
    const readable = family.members.filter(({ block }) => block.preview && !block.preview.damaged);
    const headerOf = ({ block }) => JSON.stringify(columnsOf(block.preview));
    const groups = [...groupBy(readable, headerOf).values()];
    this.members = groups.reduce((most, group) => (group.length > most.length ? group : most), []);
    this.previews = this.members.map(({ block }) => block.preview);
    this.columns = this.members.length > 0 ? columnsOf(this.previews[0]) : [];
    this.rowsOfMembers = this.members.map((member) => {
      const labels = member.labels.map(([, value]) => value);
      return member.block.preview.rows.map((cells) => ({ member, labels, cells }));
    });
    this.rows = this.rowsOfMembers.flat();
    this.indices = family.members[0].labels.map(([name], axis) => ({
      name,
      values: [...new Set(this.members.map(({ labels }) => labels[axis][1]))],
      valueOf: (row) => row.labels[axis],
      isSwept: isSwept(name, family.members[0], history),
    }));
    this.isWhole = this.previews.every(({ rows, count }) => rows.length === count);
    this.hasEveryMember = this.members.length === family.size;
    this.notes = this.notesOn(family, readable);
  }

  notesOn({ members, size }, readable) {
    const notes = [];
    if (members.length < size) {
      notes.push(`This page has ${formatNumber(members.length)} of its ${plural(size, "member")}.`);
    }
    // A family of figures has no table, and needs no word on that.
    if (readable.length === 0) return notes;
    const leftOut = {
      "with no table that can be read": members.length - readable.length,
      "with other columns": readable.length - this.members.length,
      "with no row": this.previews.filter(({ count }) => count === 0).length,
    };
    for (const [reason, count] of Object.entries(leftOut)) {
      if (count > 0) notes.push(`Left out: ${plural(count, "member")} ${reason}.`);
    }
    if (this.previews.some((preview) => preview.width > shownWidthOf(preview))) {
      notes.push(`Only the first ${this.columns.length} columns are shown.`);
    }
    const inDoubt = [...this.columns.keys()].filter((column) => this.doubtOf(column));
    for (const [reason, columns] of groupBy(inDoubt, (column) => this.doubtOf(column))) {
      const names = columns.map((column) => this.columns[column]);
      notes.push(`There is no plot of ${names.join(", ")}, since ${reason}.`);
    }
    const guesses = new Set(this.previews.flatMap((preview) => preview.notes));
    return notes.concat([...guesses].slice(0, 5));
  }

  /** Says why the column's numbers have two meanings, if they have in some member. */
  doubtOf(column) {
    return this.previews.map((preview) => preview.columnDoubts?.[column]).find(Boolean);
  }

  /** Says why there is no plot at all, as the end of a sentence. */
  whyNoPlot() {
    if (!this.isWhole) return "the page has only the first rows of some members";
    const doubt = this.previews.map((preview) => preview.doubt).find(Boolean);
    if (doubt) return doubt;
    return this.numericColumns().length > 0 ? undefined : "no column has plain numbers";
  }

  hasNumbers(column) {
    return this.rows.some(({ cells }) => isNumber(cells[column]));
  }

  /** Gives the places of the columns that can be plotted. */
  numericColumns() {
    // pandas writes its row index first, and gives it no name.
    const isRowIndex = (column) => column === 0 && this.columns[0] === "";
    return [...this.columns.keys()].filter(
      (column) => this.hasNumbers(column) && !this.doubtOf(column) && !isRowIndex(column),
    );
  }
}

/** Gives a text that is the same for the rows that have the same value in each dimension. */
function kindOf(row, dimensions) {
  return dimensions.map((dimension) => dimension.valueOf(row)).join("\n");
}

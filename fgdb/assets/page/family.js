// The panel that describes the selected family: plots of one column, and the members as a table.

/** Gives the names of a preview's columns, as `fgdb cat "x[*]"` has them. */
function columnsOf({ columns, rows }) {
  if (columns.length > 0) return columns;
  return (rows[0] ?? []).map((_, index) => `column_${index + 1}`);
}

/** Tells whether a cell reads like `20,5` or `1,500`. */
function isNumberWithComma(cell) {
  return cell.includes(",") && !Number.isNaN(numberIn(cell.replace(/[,.]/g, "")));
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

/** The rows that the page has of a family's members. */
class FamilyTable {
  constructor(family, history) {
    const readable = family.members.filter(({ block }) => block.preview?.rows);
    const headerOf = ({ block }) => JSON.stringify(columnsOf(block.preview));
    const groups = [...groupBy(readable, headerOf).values()];
    this.members = groups.reduce((most, group) => (group.length > most.length ? group : most), []);
    this.previews = this.members.map(({ block }) => block.preview);
    this.columns = this.members.length > 0 ? columnsOf(this.previews[0]) : [];
    this.indices = family.members[0].labels.map(([name], axis) => ({
      name,
      axis,
      values: [...new Set(this.members.map(({ labels }) => labels[axis][1]))],
      isSwept: isSwept(name, family.members[0], history),
    }));
    this.rows = this.members.flatMap((member) => {
      const labels = member.labels.map(([, value]) => value);
      return member.block.preview.rows.map((cells, number) => ({ member, labels, number, cells }));
    });
    const hasAllRows = ({ rows, read, partial }) => !partial && rows.length === read;
    this.isWhole = this.previews.every(hasAllRows);
    this.notes = this.notesOn(family, readable);
  }

  notesOn({ members, size }, readable) {
    const notes = [];
    if (members.length < size) {
      notes.push(`This page has ${formatNumber(members.length)} of its ${plural(size, "member")}.`);
    }
    const leftOut = {
      "with no table that can be read": members.length - readable.length,
      "with other columns": readable.length - this.members.length,
    };
    for (const [reason, count] of Object.entries(leftOut)) {
      if (count > 0) notes.push(`Left out: ${plural(count, "member")} ${reason}.`);
    }
    if (!this.isWhole) {
      notes.push("Partial: this page has only the first rows of a long table.");
    }
    if (this.previews.some((preview) => preview.width > shownWidthOf(preview))) {
      notes.push(`Only the first ${this.columns.length} columns are shown.`);
    }
    const withCommas = this.columns.filter((_, column) => this.hasCommas(column));
    if (withCommas.length > 0) {
      const reason = "a comma in a number could be a decimal point or mark the thousands";
      notes.push(`There is no plot of ${withCommas.join(", ")}, since ${reason}.`);
    }
    const guesses = new Set(this.previews.flatMap((preview) => preview.notes));
    return notes.concat([...guesses].slice(0, 5));
  }

  hasCommas(column) {
    return this.rows.some(({ cells }) => isNumberWithComma(cells[column] ?? ""));
  }

  hasNumbers(column) {
    return this.rows.some(({ cells }) => !Number.isNaN(numberIn(cells[column])));
  }

  /** Gives the places of the columns that can be plotted. */
  numericColumns() {
    const linesUp = ({ cells }) => cells.slice(this.columns.length).every((cell) => cell === "");
    if (!this.rows.every(linesUp)) return [];
    // pandas writes its row index first, and gives it no name.
    const isRowIndex = (column) => column === 0 && this.columns[0] === "";
    return [...this.columns.keys()].filter(
      (column) => this.hasNumbers(column) && !this.hasCommas(column) && !isRowIndex(column),
    );
  }

  /**
   * Gives the columns that say what a row is about, since the members may have their rows in other
   * orders. They are those of text, or else a first one whose values the members share.
   */
  keyColumns() {
    if (this.columns.length === 1) return [];
    const isOfText = (column) =>
      !this.hasNumbers(column) &&
      !this.hasCommas(column) &&
      this.rows.some(({ cells }) => cells[column]);
    const ofText = [...this.columns.keys()].filter(isOfText);
    if (ofText.length > 0) return ofText;
    const firstCells = new Set(this.rows.map(({ cells }) => cells[0]));
    return 2 * firstCells.size <= this.rows.length ? [0] : [];
  }
}

/** The first label of each row leads to its member. */
function drawMemberTable(table, app) {
  const drawMemberRow = ({ member, labels: [first, ...others], cells }) => {
    const onclick = () => app.follow(member.block, member.name);
    const link = make("button", { class: "link", title: member.name, onclick }, first);
    return drawRow("td", [link, ...others, ...cells]);
  };
  const body = make("tbody");
  appendPage(body, table.rows, drawMemberRow);
  const header = [...table.indices.map((index) => index.name), ...table.columns];
  return drawTable("The members", header, body);
}

function drawFamily(family, app) {
  const action = () => (family.isOpen ? "Draw them as one pile" : "Draw each in the graph");
  const button = make("button", { class: "link" }, action());
  button.onclick = () => {
    app.toggleFamily(family);
    button.textContent = action();
  };
  const kind = family.isOld ? "An earlier version of a family" : "A family";
  const table = new FamilyTable(family, app.history);
  const parts = [
    make("h2", {}, drawSymbol(family), family.label),
    make("p", {}, `${kind}, with ${plural(family.members.length, "member")}. `, button),
    ...table.notes.map(drawNote),
  ];
  if (table.rows.length === 0) return [...parts, ...drawNamedLinks(family.members, app)];

  const columns = table.numericColumns();
  if (columns.length > 0) {
    parts.push(new FamilyPlots(table, columns).element);
  } else {
    parts.push(drawNote("There is no plot, since no column has plain numbers."));
  }
  parts.push(make("h3", {}, "Members"), drawMemberTable(table, app));
  if (!family.isOld) {
    parts.push(drawNote(`\`fgdb cat "${family.label}"\` prints the whole table.`));
  }
  return parts;
}

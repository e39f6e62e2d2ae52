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
function isSwept(index, member) {
  if (index === "seed") return false;
  const hasIndex = ({ labels }) => labels.some(([name]) => name === index);
  const lineage = [...reachableFrom([member.block], (block) => block.inputs)];
  return lineage.some(({ run, memberships }) =>
    run ? Object.hasOwn(run.params ?? {}, index) : memberships?.some(hasIndex),
  );
}

/** The rows that the page has of a family's members. */
class FamilyTable {
  constructor(family) {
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
      isSwept: isSwept(name, family.members[0]),
    }));
    this.rows = this.members.flatMap(({ block, labels }) => {
      const values = labels.map(([, value]) => value);
      return block.preview.rows.map((cells, number) => ({ block, labels: values, number, cells }));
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
    if (this.previews.some(({ width }) => width > this.columns.length)) {
      notes.push(`Only the first ${plural(this.columns.length, "column")} are shown.`);
    }
    const guesses = new Set(this.previews.flatMap((preview) => preview.notes));
    return notes.concat([...guesses].slice(0, 5));
  }

  /** Gives the places of the columns that have numbers, but no decimal commas. */
  numericColumns() {
    const linesUp = ({ cells }) => cells.slice(this.columns.length).every((cell) => cell === "");
    if (!this.rows.every(linesUp)) return [];
    return [...this.columns.keys()].filter((column) => {
      const cells = this.rows.map((row) => row.cells[column] ?? "");
      // pandas writes its row index first, and gives it no name.
      const isRowIndex = column === 0 && this.columns[0] === "";
      const hasNumber = cells.some((cell) => !Number.isNaN(numberIn(cell)));
      return hasNumber && !isRowIndex && !cells.some(isNumberWithComma);
    });
  }
}

/** The plots of one column, with the menus that choose what they show. */
class FamilyPlots {
  constructor(table, columns) {
    this.table = table;
    this.columns = columns;
    const varying = table.indices.filter(({ values }) => values.length > 1);
    this.swept = varying.filter((index) => index.isSwept);
    this.repeats = varying.filter((index) => !index.isSwept);

    const indexNames = table.indices.map((index) => index.name);
    const isResult = (column) => !indexNames.includes(table.columns[column]);
    this.column = columns.find(isResult) ?? columns[0];
    // The rows of a member may be different things, so they are mixed only if the reader asks.
    this.rowCount = rangeOf(table.rows.map((row) => row.number + 1)).max;
    this.row = 0;
    this.against = this.swept[0];
    this.pickedValues = new Map(this.swept.map((index) => [index, index.values[0]]));

    this.element = make("div");
    this.draw();
  }

  draw() {
    const parts = [this.drawMenus()];
    if (this.against) {
      parts.push(...this.drawAgainstIndex());
    }
    if (this.repeats.length > 0) {
      parts.push(...this.drawOverRepeats());
    }
    this.element.replaceChildren(...parts);
  }

  /** Draws a menu that draws everything anew after a change, and then has the focus again. */
  menu(label, options, picked, onChange) {
    return drawMenu(label, options, picked, (place) => {
      onChange(place);
      this.draw();
      const menus = [...this.element.querySelectorAll("select")];
      menus.find((menu) => menu.getAttribute("aria-label") === label).focus();
    });
  }

  drawMenus() {
    const { table, columns, swept } = this;
    const names = columns.map((column) => table.columns[column]);
    const menus = make("div");
    menus.append(
      this.menu("Column", names, columns.indexOf(this.column), (place) => {
        this.column = columns[place];
      }),
    );
    if (this.rowCount > 1) {
      const rows = Array.from({ length: this.rowCount }, (_, number) => String(number + 1));
      menus.append(
        this.menu("Row", table.isWhole ? [...rows, "all"] : rows, this.row, (place) => {
          this.row = place;
        }),
      );
    }
    if (swept.length > 1) {
      const indexNames = swept.map((index) => index.name);
      menus.append(
        this.menu("Against", indexNames, swept.indexOf(this.against), (place) => {
          this.against = swept[place];
        }),
      );
    }
    for (const [index, value] of this.pickedValues) {
      if (index === this.against && this.repeats.length === 0) continue;
      menus.append(
        this.menu(`${index.name} =`, index.values, index.values.indexOf(value), (place) => {
          this.pickedValues.set(index, index.values[place]);
        }),
      );
    }
    return menus;
  }

  get hasAllRows() {
    return this.row === this.rowCount;
  }

  /** Gives the numbers where each of `fixed` has its picked value, and says what they cover. */
  sample(fixed) {
    const isPicked = ({ number, labels }) =>
      (this.hasAllRows || number === this.row) &&
      fixed.every((index) => labels[index.axis] === this.pickedValues.get(index));
    const rows = this.table.rows.filter(isPicked);
    const all = rows.map(({ labels, cells }) => ({ labels, value: numberIn(cells[this.column]) }));
    const points = all.filter(({ value }) => !Number.isNaN(value));

    const conditions = fixed.map((index) => `${index.name} = ${this.pickedValues.get(index)}`);
    if (this.rowCount > 1) {
      conditions.unshift(this.hasAllRows ? "all rows" : `row ${this.row + 1} of each member`);
    }
    let coverage = `It has ${[plural(points.length, "value"), ...conditions].join(", ")}.`;
    if (points.length < all.length) {
      coverage += ` Left out: ${formatNumber(all.length - points.length)} with no finite number.`;
    }
    return { points, coverage };
  }

  drawAgainstIndex() {
    const { against } = this;
    const title = `${this.table.columns[this.column]} against ${against.name}`;
    const { points, coverage } = this.sample(this.swept.filter((index) => index !== against));
    const valuesByLabel = new Map();
    for (const [label, group] of groupBy(points, ({ labels }) => labels[against.axis])) {
      valuesByLabel.set(label, group.map(({ value }) => value));
    }
    const plot = points.length > 0 ? drawPlot(valuesByLabel, title) : [];
    const aboutLine = points.length > valuesByLabel.size ? " The line joins their means." : "";
    return [make("h3", {}, title), ...plot, drawNote(coverage + aboutLine)];
  }

  drawOverRepeats() {
    const over = this.repeats.map((index) => index.name).join(" and ");
    const title = `Histogram of ${this.table.columns[this.column]} over ${over}`;
    const { points, coverage } = this.sample(this.swept);
    const bars = points.length > 0 ? drawBars(histogramOf(points.map(({ value }) => value))) : [];
    return [make("h3", {}, title), ...bars, drawNote(coverage)];
  }
}

/** The first label of each row leads to its member. */
function drawMemberTable(table, app) {
  const drawMemberRow = ({ block, labels: [first, ...others], cells }) => {
    const onclick = () => app.follow(block);
    const link = make("button", { class: "link", title: block.label, onclick }, first);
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
  const table = new FamilyTable(family);
  const parts = [
    make("h2", {}, drawSymbol(family), family.label),
    make("p", {}, `${kind}, with ${plural(family.members.length, "member")}. `, button),
    ...table.notes.map(drawNote),
  ];
  if (table.rows.length === 0) return [...parts, ...drawLinks(blocksOf(family), app)];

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

// The plots of one column of a family's table, with the menus that choose what they show.

class FamilyPlots {
  constructor(table, columns) {
    this.table = table;
    this.columns = columns;
    const varying = table.indices.filter(({ values }) => values.length > 1);
    this.swept = varying.filter((index) => index.isSwept);
    this.repeats = varying.filter((index) => !index.isSwept);

    const hasSeveralRows = table.rows.some((row) => row.number > 0);
    this.keyColumns = hasSeveralRows ? table.keyColumns() : [];
    const indexNames = table.indices.map((index) => index.name);
    const isResult = (column) =>
      !indexNames.includes(table.columns[column]) && !this.keyColumns.includes(column);
    this.column = columns.find(isResult) ?? columns[0];

    // The rows of a member may be different things, so they are mixed only if the reader asks.
    this.keys = hasSeveralRows ? [...new Set(table.rows.map((row) => this.keyOf(row)))] : [];
    const hasNumber = ({ cells }) => !Number.isNaN(numberIn(cells[this.column]));
    // This is the key of the rows that are plotted, or nothing for all rows.
    this.key = hasSeveralRows ? this.keyOf(table.rows.find(hasNumber)) : undefined;
    this.against = this.swept[0];
    this.pickedValues = new Map(this.swept.map((index) => [index, index.values[0]]));

    this.element = make("div");
    this.draw();
  }

  keyOf({ number, cells }) {
    if (this.keyColumns.length === 0) return String(number + 1);
    return this.keyColumns.map((column) => cells[column]).join(", ");
  }

  get keyName() {
    return this.keyColumns.map((column) => this.table.columns[column]).join(", ") || "row";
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
    if (this.keys.length > 0) {
      const options = table.isWhole ? [...this.keys, "all rows"] : this.keys;
      const picked = this.key === undefined ? this.keys.length : this.keys.indexOf(this.key);
      menus.append(
        this.menu(`${this.keyName} is`, options, picked, (place) => {
          this.key = this.keys[place];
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

  /** Gives the numbers where each of `fixed` has its picked value, and says what they cover. */
  sample(fixed) {
    const isPicked = (row) =>
      (this.key === undefined || this.keyOf(row) === this.key) &&
      fixed.every((index) => row.labels[index.axis] === this.pickedValues.get(index));
    const rows = this.table.rows.filter(isPicked);
    const all = rows.map(({ labels, cells }) => ({ labels, value: numberIn(cells[this.column]) }));
    const points = all.filter(({ value }) => !Number.isNaN(value));

    const conditions = fixed.map((index) => `${index.name} = ${this.pickedValues.get(index)}`);
    if (this.keys.length > 0) {
      conditions.unshift(this.key === undefined ? "all rows" : `${this.keyName} = ${this.key}`);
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

// The plots of one column of a family's table, with the menus that choose what they show.
//
// Each dimension is on the horizontal axis, has a line for each value, or has a choice in its menu.
// Rows are pooled only where that choice is "all", as it is at first for seeds and replicates.

const ALL = Symbol("all");
const LAST = Symbol("last");

function meanOf(values) {
  return values.reduce((sum, value) => sum + value / values.length, 0);
}

class FamilyPlots {
  constructor(table) {
    this.table = table;
    const varying = table.indices.filter(({ values }) => values.length > 1);
    const swept = varying.filter((index) => index.isSwept);
    this.keys = new FamilyKeys(table);
    this.along = this.keys.along;
    this.repeats = varying.filter((index) => !index.isSwept);
    // These can be the horizontal axis, or have a line for each value.
    this.factors = [...swept, ...this.keys.factors];

    this.columns = table.numericColumns();
    const isIndex = (column) => table.indices.some(({ name }) => name === table.columns[column]);
    const isKey = (column) => this.keys.all.some((key) => key.column === column);
    const results = this.columns.filter((column) => !isIndex(column) && !isKey(column));
    const outcome = results.find((column) => !this.keys.isCounter(column));
    this.column = outcome ?? results.at(-1) ?? this.columns[0];
    this.against = swept.find(({ values }) => values.every(isNumber)) ?? this.factors[0];
    const getsLines = (factor) => factor.isSwept || factor.values.length <= MAX_FIRST_LINES;
    this.lines = this.factors.find((factor) => factor !== this.against && getsLines(factor));

    const firstChoiceOf = (factor) => (factor.hasLast ? LAST : factor.values[0]);
    this.choices = new Map(this.factors.map((factor) => [factor, firstChoiceOf(factor)]));
    if (this.along) {
      this.choices.set(this.along, LAST);
    }
    for (const repeat of this.repeats) {
      this.choices.set(repeat, ALL);
    }
    this.element = make("div");
    this.draw();
  }

  get columnName() {
    return this.table.columns[this.column];
  }

  /** The dimensions that are drawn, and so need no choice. */
  get drawn() {
    return [this.against, this.lines].filter(Boolean);
  }

  /** The dimensions whose choice counts. */
  get chosen() {
    return [...this.choices.keys()].filter((dimension) => !this.drawn.includes(dimension));
  }

  valueOf({ cells }) {
    return numberIn(cells[this.column]);
  }

  draw() {
    const parts = [this.drawMenus()];
    if (this.along) {
      parts.push(...this.drawCurves());
    }
    const rows = this.rowsWith(this.chosen);
    if (this.against) {
      parts.push(...this.drawAgainstFactor(rows));
    }
    if (this.chosen.some((dimension) => this.choices.get(dimension) === ALL)) {
      parts.push(...this.drawDistribution(rows));
    }
    this.element.replaceChildren(...parts);
  }

  /** Draws a menu that draws everything anew after a change, and then has the focus again. */
  menu(label, options, picked, textOf, onChange) {
    return drawMenu(label, options.map(textOf), options.indexOf(picked), (place) => {
      onChange(options[place]);
      this.draw();
      const menus = [...this.element.querySelectorAll("select")];
      menus.find((menu) => menu.getAttribute("aria-label") === label).focus();
    });
  }

  drawMenus() {
    const { factors, against, lines } = this;
    const nameOf = (factor) => factor?.name ?? "none";
    const columnNameOf = (column) => this.table.columns[column];
    const menus = [
      this.menu("Column", this.columns, this.column, columnNameOf, (column) => {
        this.column = column;
      }),
    ];
    if (factors.length > 1) {
      const others = factors.filter((factor) => factor !== against);
      menus.push(
        this.menu("Against", factors, against, nameOf, (factor) => {
          this.lines = factor === lines ? against : lines;
          this.against = factor;
        }),
        this.menu("A line for each", [...others, undefined], lines, nameOf, (factor) => {
          this.lines = factor;
        }),
      );
    }
    for (const dimension of this.chosen) {
      const last = dimension === this.along || dimension.hasLast ? [LAST] : [];
      const hasOwnValues = dimension === this.along && !dimension.isShared;
      const options = [...last, ALL, ...(hasOwnValues ? [] : dimension.values)];
      const picked = this.choices.get(dimension);
      menus.push(
        this.menu(`${dimension.name} =`, options, picked, textOfChoice, (choice) => {
          this.choices.set(dimension, choice);
        }),
      );
    }
    return make("div", {}, ...menus);
  }

  /** Gives the rows that fit the choice for each of these dimensions. */
  rowsWith(dimensions) {
    let { rows } = this.table;
    // "last" depends on the keys before it, so the order counts.
    for (const dimension of [...this.table.indices, ...this.keys.all]) {
      const choice = dimensions.includes(dimension) ? this.choices.get(dimension) : ALL;
      if (choice === LAST) {
        rows = this.lastIn(rows, dimension);
      } else if (choice !== ALL) {
        rows = rows.filter((row) => dimension.valueOf(row) === choice);
      }
    }
    return rows;
  }

  /** Gives the rows that have the key's value with which their file ends. */
  lastIn(rows, key) {
    return this.linesIn(rows, key).flatMap((line) => {
      const last = key.valueOf(line.at(-1));
      return line.filter((row) => key.valueOf(row) === last);
    });
  }

  /** Splits the rows that have a place along the key by their members, and by the keys before it. */
  linesIn(rows, key) {
    const others = [...this.table.indices, ...this.keys.before(key)];
    const placed = rows.filter((row) => !Number.isNaN(key.placeOf(row)));
    return [...groupBy(placed, (row) => kindOf(row, others)).values()];
  }

  /** Gives a `name` and the `rows` for each combination of the dimensions' values. */
  seriesBy(dimensions, rows) {
    const groups = [...groupBy(rows, (row) => kindOf(row, dimensions)).values()];
    const nameOf = (row) => dimensions.map((one) => `${one.name} = ${one.valueOf(row)}`).join(", ");
    return groups.map((group) => ({ name: nameOf(group[0]), rows: group }));
  }

  /** Draws a plot with its title, and says which rows it has and which it lacks. */
  drawSection(title, rows, dimensions, plotOf, remark = "") {
    const values = rows.map((row) => this.valueOf(row)).filter((value) => !Number.isNaN(value));
    const conditions = dimensions.map(
      (one) => `${one.name} = ${textOfChoice(this.choices.get(one))}`,
    );
    let coverage = `It has ${[plural(values.length, "value"), ...conditions].join(", ")}.`;
    if (values.length < rows.length) {
      coverage += ` Left out: ${formatNumber(rows.length - values.length)} with no finite number.`;
    }
    const indices = dimensions.filter((one) => this.table.indices.includes(one));
    const meant = new Set(this.rowsWith(indices).map((row) => row.member));
    const lacking = meant.size - new Set(rows.map((row) => row.member)).size;
    if (lacking > 0) {
      coverage += ` Left out: ${plural(lacking, "member")} with no such row.`;
    }
    const plot = values.length > 0 ? drawPlot({ title, ...plotOf(values) }) : [];
    return [make("h3", {}, title), ...plot, drawNote(coverage + remark)];
  }

  /** Each member has a line of its own here, so nothing is averaged. */
  drawCurves() {
    const { along } = this;
    const dimensions = this.chosen.filter((dimension) => dimension !== along);
    const chosen = this.rowsWith(dimensions);
    const rows = this.linesIn(chosen, along).flat();
    const xOf = along.isShared ? along.valueOf : along.placeOf;
    const xs = [...new Set(rows.map(xOf))];
    const inOrder = along.values.filter((value) => !along.isNumeric || isNumber(value));
    const lineOf = (curve) => curve.map((row) => [xOf(row), this.valueOf(row)]);
    const plotOf = (values) => ({
      xAxis: along.isShared ? axisOfLabels(inOrder, { mayBeLogarithmic: false }) : axisOfValues(xs),
      yAxis: axisOfValues(values),
      series: this.seriesBy(this.drawn, rows).map(({ name, rows }) => ({
        name,
        lines: this.linesIn(rows, along).map(lineOf),
        dots: [],
      })),
    });
    const unplaced = chosen.length - rows.length;
    const remark =
      unplaced > 0 ? ` Left out: ${plural(unplaced, "row")} with no number as ${along.name}.` : "";
    const title = `${this.columnName} along ${along.name}`;
    return this.drawSection(title, rows, dimensions, plotOf, remark);
  }

  drawAgainstFactor(rows) {
    const { against } = this;
    const xAxis = axisOfLabels(against.values, { mayBeLogarithmic: true });
    const labels = [...against.values].sort((a, b) => xAxis.placeOf(a) - xAxis.placeOf(b));
    const series = this.seriesBy(this.drawn.slice(1), rows).map(({ name, rows }) => {
      const all = rows.map((row) => [against.valueOf(row), this.valueOf(row)]);
      const dots = all.filter(([, value]) => !Number.isNaN(value));
      const byLabel = groupBy(dots, ([label]) => label);
      const meanAt = (label) => meanOf(byLabel.get(label)?.map(([, value]) => value) ?? [NaN]);
      return { name, dots, lines: [labels.map((label) => [label, meanAt(label)])] };
    });
    const pooled = this.chosen.filter((one) => this.choices.get(one) === ALL);
    const over = pooled.map(({ name }) => name).join(" and ");
    const remark = over && ` A line joins the means over ${over}.`;
    const plotOf = (values) => ({ xAxis, yAxis: axisOfValues(values), series });
    const title = `${this.columnName} against ${against.name}`;
    return [
      ...this.drawSection(title, rows, this.chosen, plotOf, remark),
      this.drawPlottedValues(labels, series, over ? "The means as numbers" : "These as numbers"),
    ];
  }

  drawPlottedValues(labels, series, title) {
    const header = [this.against.name, ...series.map(({ name }) => name || this.columnName)];
    const textOf = ([, value]) =>
      Number.isNaN(value) ? "" : String(Number(value.toPrecision(15)));
    const rowAt = (label, place) => [label, ...series.map(({ lines }) => textOf(lines[0][place]))];
    const details = make(
      "details",
      { class: "plotted" },
      make("summary", { class: "note" }, title),
    );
    // The table is made when it is first asked for, since it may have thousands of cells.
    details.ontoggle = () => {
      const body = make(
        "tbody",
        {},
        ...labels.map((label, place) => drawRow("td", rowAt(label, place))),
      );
      details.append(drawTable(title, header, body));
      details.ontoggle = null;
    };
    return details;
  }

  /** The share of the values up to each value. Unlike a histogram, it depends on no choice of bars. */
  drawDistribution(rows) {
    const stairsOf = (group) => {
      const values = group.map((row) => this.valueOf(row)).filter((value) => !Number.isNaN(value));
      values.sort((a, b) => a - b);
      return values.flatMap((value, below) => [
        [value, below / values.length],
        [value, (below + 1) / values.length],
      ]);
    };
    const plotOf = (values) => ({
      xAxis: axisOfValues(values),
      yAxis: axisOfValues([0, 1]),
      series: this.seriesBy(this.drawn, rows).map(({ name, rows }) => ({
        name,
        lines: [stairsOf(rows)],
        dots: [],
      })),
    });
    const remark = " A line's height is the share of its values that are at most that large.";
    return this.drawSection(
      `Distribution of ${this.columnName}`,
      rows,
      this.chosen,
      plotOf,
      remark,
    );
  }
}

function textOfChoice(choice) {
  return typeof choice === "string" ? choice : choice.description;
}

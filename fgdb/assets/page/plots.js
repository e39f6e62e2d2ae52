// Draws histograms, and plots of lines and dots.

// The room for the data, and for one letter of a tick.
const PLOT_WIDTH = 216;
const PLOT_HEIGHT = 142;
const TICK_LETTER_WIDTH = 5.8;
const TICK_HEIGHT = 11;
// More labels than this are thinned out, and fewer are turned upright if they must be.
const MAX_UPRIGHT_TICKS = 19;
// These can be told apart with the usual kinds of colour blindness, on a light or a dark page.
const LINE_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999"];
const MAX_LEGEND_ENTRIES = 20;

/** Draws the bars, and the ends below them. `spans` has how many whole numbers each bar covers. */
function drawBars({ min, max, bins, spans }) {
  const densities = bins.map((count, index) => count / (spans?.[index] ?? 1));
  const largestDensity = Math.max(...densities);
  const bars = bins.map((count, index) => {
    const percent = (100 * densities[index]) / largestDensity;
    // A single outlier among thousands of values must still be seen.
    const height = count > 0 ? `max(3px, ${percent}%)` : "0";
    return make("i", { title: plural(count, "value"), style: `height:${height}` });
  });
  const description = `Counts from ${min} to ${max}: ${bins.join(", ")}`;
  return [
    make("div", { class: "histogram", role: "img", "aria-label": description }, ...bars),
    make("div", { class: "ends note" }, make("span", {}, min), make("span", {}, max)),
  ];
}

/** More lines than there are colours run from blue to red, in their order. */
function colourOf(index, count) {
  if (count <= LINE_COLOURS.length) return LINE_COLOURS[index];
  return `hsl(${Math.round(240 - (240 * index) / (count - 1))} 70% 45%)`;
}

function widthOfTicks(ticks) {
  return TICK_LETTER_WIDTH * rangeOf(ticks.map(({ text }) => widthOf([...text]))).max;
}

/** Gives the ticks of the horizontal axis that have room, and whether they must stand upright. */
function horizontalTicks({ ticks, isOfNumbers }) {
  const level = ticksApart(ticks, (widthOfTicks(ticks) + 8) / PLOT_WIDTH);
  const fitLevel = level.length === ticks.length && 2 * widthOfTicks(ticks) < PLOT_WIDTH;
  if (fitLevel || (isOfNumbers && ticks.length > MAX_UPRIGHT_TICKS)) {
    return { shown: level, areUpright: false };
  }
  return { shown: ticksApart(ticks, TICK_HEIGHT / PLOT_WIDTH), areUpright: true };
}

/** A line is a list of `[x, y]`. It has a gap where `y` is no number. */
function pathOfLine(line, pointOf) {
  let path = "";
  let isAfterGap = true;
  for (const [x, y] of line) {
    if (!Number.isNaN(y)) {
      // With `h0`, a point between two gaps is still seen.
      path += isAfterGap ? `M${pointOf(x, y)}h0` : `L${pointOf(x, y)}`;
    }
    isAfterGap = Number.isNaN(y);
  }
  return path;
}

/** Each of `series` has a `name`, its `lines`, and its `dots`, which are a list of `[x, y]`. */
function drawPlot({ title, xAxis, yAxis, series }) {
  const xOf = (place) => (place * PLOT_WIDTH).toFixed(1);
  const yOf = (place) => ((1 - place) * PLOT_HEIGHT).toFixed(1);
  const pointOf = (x, y) => `${xOf(xAxis.placeOf(x))} ${yOf(yAxis.placeOf(y))}`;
  const { shown, areUpright } = horizontalTicks(xAxis);
  const [axisLeft, axisBottom] = [-10, PLOT_HEIGHT + 6];
  const overhang = areUpright ? 10 : Math.max(10, widthOfTicks(shown) / 2);
  const left = Math.min(axisLeft - 6 - widthOfTicks(yAxis.ticks), -overhang);
  const bottom = axisBottom + 8 + (areUpright ? widthOfTicks(shown) : TICK_HEIGHT);
  const viewBox = `${left} -10 ${PLOT_WIDTH + overhang - left} ${bottom + 10}`;
  const plot = make(
    "svg",
    { class: "plot", viewBox, role: "img", "aria-label": title },
    make("path", { class: "axes", d: `M${axisLeft} -6V${axisBottom}H${PLOT_WIDTH + 10}` }),
  );
  for (const [index, { name, lines, dots }] of series.entries()) {
    const dotPath = dots.map(([x, y]) => `M${pointOf(x, y)}h0`).join("");
    const linePath = lines.map((line) => pathOfLine(line, pointOf)).join("");
    plot.append(
      make(
        "g",
        { class: "series", stroke: colourOf(index, series.length) },
        name && make("title", {}, name),
        make("path", { class: "lines", d: linePath }),
        dotPath && make("path", { class: "values", d: dotPath }),
      ),
    );
  }
  for (const { place, text } of yAxis.ticks) {
    plot.append(make("text", { class: "y", x: axisLeft - 4, y: yOf(place) }, text));
  }
  for (const { place, text } of shown) {
    const position = areUpright
      ? { class: "x upright", transform: `translate(${xOf(place)} ${axisBottom + 4}) rotate(-90)` }
      : { class: "x", x: xOf(place), y: axisBottom + 14 };
    plot.append(make("text", position, text));
  }
  const scales = [xAxis.isLogarithmic && "horizontal", yAxis.isLogarithmic && "vertical"];
  const notes = scales.filter(Boolean).map((side) => drawNote(`The ${side} axis is logarithmic.`));
  if (xAxis.isEven) {
    notes.push(drawNote("The horizontal axis has its values at equal distances."));
  }
  return [plot, ...drawLegend(series), ...notes];
}

function drawLegend(series) {
  if (!series[0].name) return [];
  const entries = series.map(({ name }, index) => {
    const style = `background:${colourOf(index, series.length)}`;
    return make("li", {}, make("i", { class: "line", style }), name);
  });
  const hasRoom = entries.length <= MAX_LEGEND_ENTRIES;
  const shown = hasRoom ? entries : [entries[0], make("li", {}, "…"), entries.at(-1)];
  return [make("ul", { class: "plot-legend note" }, ...shown)];
}

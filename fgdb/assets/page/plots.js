// Histograms, and a plot of values against the labels of an index.

const HISTOGRAM_BINS = 20;
const PLOT = { width: 288, height: 180, left: 52, right: 268, top: 10, bottom: 158 };
// The labels of the horizontal axis keep at least this distance.
const MIN_TICK_DISTANCE = 44;
// An index whose greatest value is this many times its least gets a logarithmic axis.
const MIN_LOGARITHMIC_RATIO = 100;

/** Gives the value of a finite decimal number, and NaN for any other text. */
function numberIn(text = "") {
  const isDecimal = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i.test(text);
  return isDecimal && Number.isFinite(Number(text)) ? Number(text) : NaN;
}

/** Gives 0 for `min` and 1 for `max`. The difference of two halves cannot overflow. */
function fractionOf(value, { min, max }) {
  return max > min ? (value / 2 - min / 2) / (max / 2 - min / 2) : 0.5;
}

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

/** Counts values for `drawBars`. Each bar covers as many whole numbers as any other. */
function histogramOf(values) {
  const { min, max } = rangeOf(values);
  const areWhole = values.every(Number.isSafeInteger);
  const wholeWidth = Math.ceil((max - min + 1) / HISTOGRAM_BINS);
  const binOf = areWhole
    ? (value) => Math.floor((value - min) / wholeWidth)
    : (value) => Math.floor(fractionOf(value, { min, max }) * HISTOGRAM_BINS);
  const count = max > min ? Math.min(binOf(max) + 1, HISTOGRAM_BINS) : 1;
  const bins = new Array(count).fill(0);
  for (const value of values) {
    bins[Math.min(binOf(value), count - 1)] += 1;
  }
  const format = (value) => (areWhole ? String(value) : formatTick(value, { min, max }));
  return { min: format(min), max: format(max), bins };
}

/** Gives each label's place from 0 to 1: by its value if all are numbers, and else by its order. */
function horizontalAxis(labels) {
  const numbers = labels.map((label) => numberIn(label));
  const { min, max } = rangeOf(numbers);
  const isLogarithmic = min > 0 && max / min >= MIN_LOGARITHMIC_RATIO;
  let values = isLogarithmic ? numbers.map((number) => Math.log(number)) : numbers;
  if (numbers.some(Number.isNaN)) {
    values = labels.map((_, position) => position);
  }
  const range = rangeOf(values);
  return { isLogarithmic, places: values.map((value) => fractionOf(value, range)) };
}

function meanOf(values) {
  return values.reduce((sum, value) => sum + value / values.length, 0);
}

/** Rounds a number for an axis, but keeps the digits in which the ends of `range` differ. */
function formatTick(value, { min, max }) {
  const sharedDigits = Math.log10(Math.max(Math.abs(min), Math.abs(max)) / (max - min));
  const digits = max > min ? clamp(Math.ceil(sharedDigits) + 3, 4, 15) : 6;
  return String(Number(value.toPrecision(digits)));
}

/** Draws a dot for each value in `valuesByLabel`, and a line through the mean at each label. */
function drawPlot(valuesByLabel, description) {
  const { left, right, top, bottom } = PLOT;
  const labels = [...valuesByLabel.keys()];
  const { places, isLogarithmic } = horizontalAxis(labels);
  const range = rangeOf([...valuesByLabel.values()].flat());
  const yOf = (value) => (bottom - 6 - fractionOf(value, range) * (bottom - 6 - top)).toFixed(1);
  const columns = labels.map((label, index) => ({
    label,
    x: Math.round(left + 10 + places[index] * (right - left - 10)),
    values: valuesByLabel.get(label),
  }));
  columns.sort((a, b) => a.x - b.x);

  const dots = columns.flatMap(({ x, values }) => values.map((value) => `M${x} ${yOf(value)}h0`));
  const means = columns.map(({ x, values }) => `${x} ${yOf(meanOf(values))}`);
  const viewBox = `0 0 ${PLOT.width} ${PLOT.height}`;
  const plot = make(
    "svg",
    { class: "plot", viewBox, role: "img", "aria-label": description },
    make("path", { class: "axes", d: `M${left} ${top - 6}V${bottom}H${right + 10}` }),
    make("path", { class: "values", d: dots.join("") }),
    make("path", { class: "means", d: `M${means.join(" ")}` }),
  );
  for (const value of new Set([range.min, range.max])) {
    const text = formatTick(value, range);
    // A long number is squeezed, since its first digits must not be cut off.
    const squeezed = { textLength: left - 4, lengthAdjust: "spacingAndGlyphs" };
    const fitting = text.length > 8 ? squeezed : {};
    plot.append(make("text", { class: "y", x: left - 4, y: yOf(value), ...fitting }, text));
  }
  const shortLabels = shortNames(labels, 7);
  let lastTick = -Infinity;
  for (const { label, x } of columns) {
    if (x - lastTick < MIN_TICK_DISTANCE) continue;
    plot.append(make("text", { class: "x", x, y: bottom + 14 }, shortLabels.get(label)));
    lastTick = x;
  }
  return isLogarithmic ? [plot, drawNote("The horizontal axis is logarithmic.")] : [plot];
}

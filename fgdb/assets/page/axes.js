// The axes of a plot. An axis has a place from 0 to 1 for each label or value, and its ticks.

// Numbers whose greatest is this many times their least get a logarithmic axis.
const MIN_LOGARITHMIC_RATIO = 100;

/** Gives the value of a finite decimal number, and NaN for any other text. */
function numberIn(text = "") {
  const isDecimal = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i.test(text);
  return isDecimal && Number.isFinite(Number(text)) ? Number(text) : NaN;
}

function isNumber(text) {
  return !Number.isNaN(numberIn(text));
}

/** Gives 0 for `min` and 1 for `max`. The difference of two halves cannot overflow. */
function fractionOf(value, { min, max }) {
  return max > min ? (value / 2 - min / 2) / (max / 2 - min / 2) : 0.5;
}

/** Rounds a number for an axis, but keeps the digits in which the ends of `range` differ. */
function formatTick(value, { min, max }) {
  const sharedDigits = Math.log10(Math.max(Math.abs(min), Math.abs(max)) / (max - min));
  const digits = max > min ? clamp(Math.ceil(sharedDigits) + 3, 4, 17) : 17;
  return String(Number(value.toPrecision(digits)));
}

/** Gives an axis for the plotted values, with a tick at each end and one between them. */
function axisOfValues(values) {
  const range = rangeOf(values);
  const { min, max } = range;
  // Wider than for labels, since a few small values would otherwise take most of the axis.
  const isLogarithmic = min > 0 && max / min >= MIN_LOGARITHMIC_RATIO ** 2;
  const scaled = isLogarithmic ? Math.log : (value) => value;
  const placeOf = (value) => fractionOf(scaled(value), { min: scaled(min), max: scaled(max) });
  const middle = isLogarithmic ? Math.sqrt(min) * Math.sqrt(max) : min / 2 + max / 2;
  const ticks = [...new Set([min, middle, max])].map((value) => ({
    place: placeOf(value),
    text: formatTick(value, range),
  }));
  return { placeOf, ticks, isLogarithmic, isOfNumbers: true };
}

/**
 * Gives an axis with a tick for each label. They stand by their values if all are different numbers,
 * and else in their order. With `mayBeLogarithmic`, a wide range of numbers is so; if it has
 * 0 or a negative number, they stand evenly.
 */
function axisOfLabels(labels, { mayBeLogarithmic }) {
  const numbers = labels.map((label) => numberIn(label));
  const isOfNumbers = !numbers.some(Number.isNaN) && new Set(numbers).size === labels.length;
  const sizes = rangeOf(numbers.filter(Boolean).map(Math.abs));
  const isWide = isOfNumbers && mayBeLogarithmic && sizes.max / sizes.min >= MIN_LOGARITHMIC_RATIO;
  const isLogarithmic = isWide && numbers.every((number) => number > 0);
  const isEven = isWide && !isLogarithmic;
  let values = numbers;
  if (isLogarithmic) {
    values = numbers.map((number) => Math.log(number));
  } else if (isEven) {
    const ranks = new Map(numbers.toSorted((a, b) => a - b).map((number, rank) => [number, rank]));
    values = numbers.map((number) => ranks.get(number));
  } else if (!isOfNumbers) {
    values = labels.map((_, position) => position);
  }
  const range = rangeOf(values);
  const places = new Map(labels.map((label, index) => [label, fractionOf(values[index], range)]));
  const shortLabels = shortNames(labels, 24);
  const ticks = labels.map((label) => ({ place: places.get(label), text: shortLabels.get(label) }));
  ticks.sort((a, b) => a.place - b.place);
  return { placeOf: (label) => places.get(label), ticks, isLogarithmic, isEven, isOfNumbers };
}

/** Keeps the first tick and the last, and those between that are `distance` from their neighbours. */
function ticksApart(ticks, distance) {
  const last = ticks.at(-1);
  const kept = [ticks[0]];
  for (const tick of ticks.slice(1, -1)) {
    if (tick.place - kept.at(-1).place >= distance && last.place - tick.place >= distance) {
      kept.push(tick);
    }
  }
  return ticks.length > 1 ? [...kept, last] : kept;
}

// The keys of a family's table. They tell all rows of a member apart, so that no two are ever mixed.
//
// A member is a curve `along` one key, such as `epoch`. The rows of a curve keep the order of their
// file. The other keys, such as `split`, are the `factors`.

// A factor with more values than this gets no lines at first. Such a text may be a curve's key.
const MAX_FIRST_LINES = 7;
const DATE = /^\d{4}[-/年]\d/;

class FamilyKeys {
  constructor(table) {
    this.table = table;
    const numeric = table.numericColumns();
    const isOfText = (column) => !table.hasNumbers(column) && !table.doubtOf(column);
    const isUsable = (column) => numeric.includes(column) || isOfText(column);
    const all = [...table.columns.keys()].filter(isUsable).map((one) => this.keyOfColumn(one));
    // Some column of numbers must be left to plot.
    this.candidates = all.filter((key) => !key.isNumeric || numeric.length > 1);
    this.factors = [];
    for (const key of this.candidates.filter((one) => !one.isNumeric && one.isShared)) {
      if (this.countKinds([key]) < table.rows.length) {
        this.addIfItSplits(key);
      }
    }
    this.along = this.findAlong(numeric.at(-1));
    for (const factor of this.factors) {
      factor.hasLast = factor.isNumeric && this.keepsItsDirection(factor, this.before(factor));
    }
  }

  /** The factors, and then the key of the curves. */
  get all() {
    return this.along ? [...this.factors, this.along] : this.factors;
  }

  before(key) {
    return this.all.slice(0, this.all.indexOf(key));
  }

  /** Whether the column says where a row is, as `epoch` does, rather than what was found there. */
  isCounter(column) {
    const key = this.candidates.find((one) => one.column === column);
    const isInOrder = key?.isShared && this.keepsItsDirection(key, this.factors);
    return this.all.includes(key) || Boolean(this.along && isInOrder);
  }

  /** Adds factors from left to right, until the rows that are left alike lie along one column. */
  findAlong(lastOfNumbers) {
    const ofText = [...this.factors];
    const shared = this.candidates.filter((key) => key.isShared);
    const isSequence = ({ isNumeric, values }) =>
      isNumeric || values.length > MAX_FIRST_LINES || values.every((value) => DATE.test(value));
    const isCurveKey = (key) => isSequence(key) && this.runsAlong(key);
    for (const key of shared) {
      if (this.areAllApart(this.factors)) return undefined;
      const along = (key.isNumeric ? shared : [key]).find(isCurveKey);
      if (along) return along;
      if (key.column !== lastOfNumbers) {
        this.addIfItSplits(key);
      }
    }
    if (this.areAllApart(this.factors)) return undefined;
    // Those numbers were results that happen to repeat.
    this.factors = ofText;
    // Each member may have its own points in time.
    const first = this.candidates.find((key) => key.isNumeric);
    const rises = first && this.runsAlong(first) && !this.directionsOf(first, ofText).has(-1);
    return rises ? first : this.keyOfPlace();
  }

  addIfItSplits(key) {
    if (this.countKinds([...this.factors, key]) > this.countKinds(this.factors)) {
      this.factors.push(key);
    }
  }

  keyOfColumn(column) {
    const { rows, rowsOfMembers } = this.table;
    const valueOf = ({ cells }) => cells[column] ?? "";
    const ofMembers = rowsOfMembers.map((own) => [...new Set(own.map(valueOf))]);
    const most = ofMembers.reduce((longest, own) => (own.length > longest.length ? own : longest));
    const values = [...new Set([...most, ...rows.map(valueOf)])];
    const isNumeric = 2 * values.filter(isNumber).length > values.length;
    // The members share the values of a key, while a result or a time of day is each one's own.
    const isShared =
      2 * values.length <= rows.length && (!isNumeric || values.length === most.length);
    const places = new Map(values.map((value, place) => [value, place]));
    const placeOf = (row) => (isNumeric ? numberIn(valueOf(row)) : places.get(valueOf(row)));
    const name = this.table.columns[column];
    return { name, column, values, valueOf, placeOf, isNumeric, isShared };
  }

  /** Numbers the rows of a member that the factors do not tell apart. */
  keyOfPlace() {
    const places = new Map();
    for (const alike of this.groupsBy(this.factors)) {
      for (const [place, row] of alike.entries()) {
        places.set(row, place + 1);
      }
    }
    const values = [...new Set(places.values())].map(String);
    const placeOf = (row) => places.get(row);
    return { name: "row", values, valueOf: (row) => String(placeOf(row)), placeOf, isShared: true };
  }

  runsAlong(key) {
    return this.areAllApart([...this.factors, key]) && this.keepsItsDirection(key, this.factors);
  }

  /** Whether the key only rises, or only falls, in all members alike. */
  keepsItsDirection(key, within) {
    const directions = this.directionsOf(key, within);
    return !(directions.has(1) && directions.has(-1));
  }

  /** Gives the signs of the key's steps. It passes over a row of units or totals, which has no place. */
  directionsOf(key, within) {
    const directions = new Set();
    for (const rows of this.groupsBy(within)) {
      const places = rows.map(key.placeOf).filter((place) => !Number.isNaN(place));
      for (let next = 1; next < places.length; next++) {
        directions.add(Math.sign(places[next] - places[next - 1]));
      }
    }
    return directions;
  }

  /** Splits the rows of each member by these keys. */
  groupsBy(keys) {
    const split = (rows) => [...groupBy(rows, (row) => kindOf(row, keys)).values()];
    return this.table.rowsOfMembers.flatMap(split);
  }

  /** Counts the rows that these keys tell apart, in all members together. */
  countKinds(keys) {
    const kindsIn = (rows) => new Set(rows.map((row) => kindOf(row, keys))).size;
    return this.table.rowsOfMembers.reduce((count, rows) => count + kindsIn(rows), 0);
  }

  areAllApart(keys) {
    return this.countKinds(keys) === this.table.rows.length;
  }
}

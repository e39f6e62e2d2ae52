// Leads OG's long edges round the nodes. The nodes move onto a grid, whose gaps run straight
// through all rows. So an edge needs one lane in one gap, however many rows it passes.

// These are the lanes of a gap, as distances from its middle.
const LANES = [0, 6, -6, 12, -12];

/** An edge to the next row stays between the two rows, and so passes no node. */
function isLong({ from, to }) {
  return to.row !== from.row + 1;
}

/**
 * Gives each long edge its `laneOffset`: how far to the right of its result it runs. The nodes of
 * each row are in order from the left.
 */
function assignLanes(rows) {
  const nodes = rows.flat();
  const longEdges = nodes.flatMap((node) => node.edgesOut).filter(isLong);
  if (longEdges.length === 0) return;
  for (const row of rows) {
    snapToGrid(row);
  }
  const lastInColumn = new Map();
  for (const node of nodes.reverse()) {
    node.nextRowInColumn = lastInColumn.get(node.column)?.row ?? Infinity;
    lastInColumn.set(node.column, node);
  }

  const gaps = new Map();
  for (const edge of longEdges) {
    const { from, to } = edge;
    const isClearBelow = to.row > from.row && from.nextRowInColumn >= to.row;
    if (isClearBelow) {
      edge.laneOffset = from.x - to.x;
      continue;
    }
    const side = from.column > to.column ? 0.5 : -0.5;
    const gap = to.column + side;
    if (!gaps.has(gap)) {
      gaps.set(gap, LANES.map((shift) => ({ shift, source: null, lastRow: -1 })));
    }
    edge.laneOffset = side * CELL_WIDTH + takeLane(gaps.get(gap), edge).shift;
  }
}

function snapToGrid(row) {
  let column = -Infinity;
  for (const node of row) {
    column = Math.max(column + 1, Math.round(node.x / CELL_WIDTH));
    node.column = column;
    node.x = column * CELL_WIDTH;
  }
}

/**
 * The edges come from the top down. Those of one input share a lane, and others do so only when no
 * lane is free.
 */
function takeLane(lanes, { from, to }) {
  const lane =
    lanes.find(({ source }) => source === from) ??
    lanes.find(({ lastRow }) => lastRow <= Math.min(from.row, to.row)) ??
    lanes.reduce((first, other) => (other.lastRow < first.lastRow ? other : first));
  lane.source = from;
  lane.lastRow = Math.max(lane.lastRow, from.row, to.row);
  return lane;
}

// The course of an edge. A route has a `start` and cubic Bézier `curves`, each with the points
// `start`, `control1`, `control2` and `end`. A straight line leads to the start of each curve.

const NODE_HALF_WIDTH = 62;
const NODE_HALF_HEIGHT = 24;
// A root's diamond is larger than the other shapes, so its edges start this much further out.
const ROOT_OVERHANG = 11;
// No shape reaches further below the middle of its row, so an edge turns only from there.
const ROW_DEPTH = 36;

function distance(from, to) {
  return Math.hypot(to.x - from.x, to.y - from.y);
}

function overhang(node) {
  return node.item.category === "root" ? ROOT_OVERHANG : 0;
}

function routeOf(edge) {
  const { from, to, laneOffset } = edge;
  const dy = to.y - from.y;
  if (from === to) return routeAlong(loopCurve(from));
  // The user may have dragged one end of a long edge next to the other.
  const isNextRow = dy > 0 && dy < 1.5 * CELL_HEIGHT;
  if (laneOffset !== undefined && !isNextRow) return laneRoute(edge);
  if (Math.abs(dy) < 2.5 * NODE_HALF_HEIGHT) return routeAlong(horizontalCurve(from, to));
  const direction = Math.sign(dy);
  const turn = { x: from.x, y: from.y + direction * ROW_DEPTH };
  return { start: exitOf(from, direction), curves: [curveInto(to, turn, direction)] };
}

/** Gives the route of an edge in OG. One from the root to a far row starts at a small copy of the root. */
function layeredRouteOf(edge) {
  const { from, to } = edge;
  const isFarFromRoot = from.item.category === "root" && to.y - from.y > 1.5 * CELL_HEIGHT;
  return isFarFromRoot ? shortRoute(edge) : routeOf(edge);
}

/** Gives the route of only the end of an edge. It keeps clear of the edges of the node above. */
function shortRoute({ from, to }) {
  const origin = from.item.category === "root" ? "root" : "far";
  const length = origin === "root" ? 13 : 30;
  const start = { x: to.x, y: to.y - NODE_HALF_HEIGHT - length };
  return { ...routeAlong(curveInto(to, start, 1)), origin };
}

function routeAlong(curve) {
  return { start: curve.start, curves: [curve] };
}

/** `direction` is 1 for an edge that leaves downwards, and -1 for one that leaves upwards. */
function exitOf(node, direction) {
  return { x: node.x, y: node.y + direction * (NODE_HALF_HEIGHT + overhang(node)) };
}

/** It enters its lane just below its input's row, and leaves that just above its result's. */
function laneRoute({ from, to, laneOffset }) {
  const x = to.x + laneOffset;
  const turn = { x: from.x, y: from.y + ROW_DEPTH };
  if (to.y > from.y) {
    const laneStart = { x, y: from.y + CELL_HEIGHT - NODE_HALF_HEIGHT };
    const laneEnd = { x, y: to.y - CELL_HEIGHT + ROW_DEPTH };
    const curves = [slantedCurve(turn, laneStart), curveInto(to, laneEnd, 1)];
    return { start: exitOf(from, 1), curves };
  }
  // Families can form a cycle, and so an edge that goes up.
  const entry = exitOf(to, -1);
  const curves = [uTurn(turn, { x, y: turn.y }, 1), uTurn({ x, y: entry.y }, entry, -1)];
  return { start: exitOf(from, 1), curves };
}

function slantedCurve(start, end) {
  const y = (start.y + end.y) / 2;
  return { start, control1: { x: start.x, y }, control2: { x: end.x, y }, end };
}

/** Edges from different sides meet a node at different points. */
function curveInto(node, start, direction) {
  const shift = clamp((start.x - node.x) / 6, -18, 18);
  const curve = slantedCurve(start, { x: node.x + shift, y: exitOf(node, -direction).y });
  curve.control2.x += shift;
  return curve;
}

function uTurn(start, end, direction) {
  const y = start.y + direction * ROW_DEPTH;
  return { start, control1: { x: start.x, y }, control2: { x: end.x, y }, end };
}

function loopCurve(node) {
  const x = node.x + NODE_HALF_WIDTH - 8;
  return {
    start: { x, y: node.y - 12 },
    control1: { x: x + 50, y: node.y - 40 },
    control2: { x: x + 50, y: node.y + 40 },
    end: { x, y: node.y + 12 },
  };
}

function horizontalCurve(from, to) {
  const direction = Math.sign(to.x - from.x);
  const startX = from.x + direction * (NODE_HALF_WIDTH + overhang(from));
  const endX = to.x - direction * (NODE_HALF_WIDTH + overhang(to));
  const middleX = (startX + endX) / 2;
  return {
    start: { x: startX, y: from.y },
    control1: { x: middleX, y: from.y },
    control2: { x: middleX, y: to.y },
    end: { x: endX, y: to.y },
  };
}

/** Gives the point at `t`, which runs from 0 at the curve's start to 1 at its end. */
function pointOnCurve({ start, control1, control2, end }, t) {
  const coordinate = (axis) =>
    (1 - t) ** 3 * start[axis] +
    3 * (1 - t) ** 2 * t * control1[axis] +
    3 * (1 - t) * t * t * control2[axis] +
    t ** 3 * end[axis];
  return { x: coordinate("x"), y: coordinate("y") };
}


// The shapes of nodes and edges.

const NODE_HALF_WIDTH = 62;
const NODE_HALF_HEIGHT = 24;
// A root's diamond is larger than the other shapes, so its edges start this much further out.
const ROOT_OVERHANG = 11;

function distance(from, to) {
  return Math.hypot(to.x - from.x, to.y - from.y);
}

/** Gives an edge's cubic Bézier curve, as the points `start`, `control1`, `control2` and `end`. */
function edgeCurve({ from, to }) {
  if (from === to) return loopCurve(from);
  const isSameRow = Math.abs(to.y - from.y) < 2.5 * NODE_HALF_HEIGHT;
  return isSameRow ? horizontalCurve(from, to) : verticalCurve(from, to);
}

function overhang(node) {
  return node.item.category === "root" ? ROOT_OVERHANG : 0;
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

function verticalCurve(from, to) {
  const dx = to.x - from.x;
  const dy = to.y - from.y;
  const startY = from.y + Math.sign(dy) * (NODE_HALF_HEIGHT + overhang(from));
  const endY = to.y - Math.sign(dy) * (NODE_HALF_HEIGHT + overhang(to));
  const height = endY - startY;

  // An edge that skips layers in one column bends out, or it would run through the nodes between.
  const skipsLayers = Math.abs(dy) > 170;
  const isSameColumn = Math.abs(dx) < 2 * NODE_HALF_WIDTH;
  if (skipsLayers && isSameColumn) {
    const bend = dx < 0 ? 110 : -110;
    return {
      start: { x: from.x + bend / 8, y: startY },
      control1: { x: from.x + bend, y: startY + height / 8 },
      control2: { x: to.x + bend, y: endY - height / 8 },
      end: { x: to.x + bend / 8, y: endY },
    };
  }

  // Edges from different sides meet a node at different points.
  const shift = clamp(-dx / 6, -18, 18);
  return {
    start: { x: from.x, y: startY },
    control1: { x: from.x, y: startY + height / 2 },
    control2: { x: to.x + 2 * shift, y: endY - height / 2 },
    end: { x: to.x + shift, y: endY },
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

function svgPoint({ x, y }) {
  return `${x},${y}`;
}

/** Gives an edge's SVG path, the place and angle of its arrowhead, and the place of its label. */
function curvedArrow(edge) {
  const curve = edgeCurve(edge);
  const { start, control1, control2, end } = curve;
  const radians = Math.atan2(end.y - control2.y, end.x - control2.x);
  // The label stays near the result, where edges from one input have already parted.
  const setback = edge.from === edge.to ? 0 : 0.12;
  const labelFraction = Math.max(0.58, 1 - 34 / distance(start, end) - setback);
  return {
    path: `M${svgPoint(start)} C${svgPoint(control1)} ${svgPoint(control2)} ${svgPoint(end)}`,
    tip: end,
    degrees: (radians * 180) / Math.PI,
    labelPosition: pointOnCurve(curve, labelFraction),
  };
}

/** Gives the same fields as `curvedArrow`, for a short arrow that points down at a node. */
function shortArrow(node) {
  const tip = { x: node.x, y: node.y - NODE_HALF_HEIGHT };
  const tail = { x: tip.x, y: tip.y - 22 };
  return {
    path: `M${svgPoint(tail)} L${svgPoint(tip)}`,
    tip,
    degrees: 90,
    labelPosition: { x: tip.x, y: tip.y - 30 },
  };
}

function drawArrow({ path, tip, degrees, labelPosition }, mark, label) {
  const transform = `translate(${svgPoint(tip)}) rotate(${degrees})`;
  const arrow = make(
    "g",
    { class: `edge ${mark}` },
    make("path", { d: path }),
    make("polygon", { points: "0,0 -8,-4 -8,4", transform }),
  );
  if (label) {
    const { x, y } = labelPosition;
    arrow.append(make("text", { x, y: y + 2 }, shorten(label, 18)));
  }
  return arrow;
}

/** Draws the two ellipses that make a family's node look like a pile. */
function drawPile() {
  const ellipse = (cy) =>
    make("ellipse", { class: "shape", cy, rx: NODE_HALF_WIDTH, ry: NODE_HALF_HEIGHT });
  return [ellipse(10), ellipse(5)];
}

/** Gives one SVG path of straight lines for many edges. */
function straightLines(edges) {
  return edges.map(({ from, to }) => `M${from.x} ${from.y}L${to.x} ${to.y}`).join("");
}

function drawShape(category) {
  switch (category) {
    case "root": {
      const x = NODE_HALF_WIDTH + 10;
      const y = NODE_HALF_HEIGHT + 12;
      return make("polygon", { class: "shape", points: `${-x},0 0,${-y} ${x},0 0,${y}` });
    }
    case "function":
      return make("rect", {
        class: "shape",
        x: -NODE_HALF_WIDTH,
        y: -NODE_HALF_HEIGHT,
        width: 2 * NODE_HALF_WIDTH,
        height: 2 * NODE_HALF_HEIGHT,
        rx: 3,
      });
    case "data":
      return make("ellipse", { class: "shape", rx: NODE_HALF_WIDTH, ry: NODE_HALF_HEIGHT });
  }
}

// The shapes of nodes and edges.

function svgPoint({ x, y }) {
  return `${x},${y}`;
}

function curvedPath({ start, curves }) {
  const parts = curves.map((curve) => {
    const bend = [curve.control1, curve.control2, curve.end].map(svgPoint).join(" ");
    return `L${svgPoint(curve.start)}C${bend}`;
  });
  return `M${svgPoint(start)}${parts.join("")}`;
}

/** Gives a route with a straight line for each curve, which is quicker to draw. */
function straightPath({ curves }) {
  return `M${curves.map(({ start, end }) => `${svgPoint(start)} ${svgPoint(end)}`).join(" ")}`;
}

/** A `label` has its `text`, and the `node` above which it stands. There no two can overlap. */
function drawArrow(route, mark, label) {
  const { control2, end } = route.curves.at(-1);
  const degrees = (Math.atan2(end.y - control2.y, end.x - control2.x) * 180) / Math.PI;
  const transform = `translate(${svgPoint(end)}) rotate(${degrees})`;
  const arrow = make(
    "g",
    { class: `edge ${mark}` },
    make("path", { d: curvedPath(route) }),
    make("polygon", { points: "0,0 -8,-4 -8,4", transform }),
  );
  const atStart = { transform: `translate(${svgPoint(route.start)})` };
  if (route.origin === "root") {
    const tip = make("title", {}, "From OG_ROOT");
    arrow.append(
      make("polygon", { class: "small root", points: "-10,-4 0,-9 10,-4 0,1", ...atStart }, tip),
    );
  } else if (route.origin === "far") {
    arrow.append(make("text", { y: -2, ...atStart }, "…"));
  }
  if (label?.text) {
    const { x, y } = label.node;
    const across = route.origin === "root" ? { x: x + 14, class: "beside" } : { x };
    arrow.append(make("text", { ...across, y: y - NODE_HALF_HEIGHT - 12 }, label.text));
  }
  return arrow;
}

/** Draws the two ellipses that make a family's node look like a pile. */
function drawPile() {
  const ellipse = (cy) =>
    make("ellipse", { class: "shape", cy, rx: NODE_HALF_WIDTH, ry: NODE_HALF_HEIGHT });
  return [ellipse(10), ellipse(5)];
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

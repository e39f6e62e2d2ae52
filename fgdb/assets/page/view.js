// One graph in an SVG, with pan, zoom and dragging. Only what is on screen is in the document, so
// the size of the graph does not slow it down.

// These are the distances between the columns and the rows in which MG's chain is laid out.
const COLUMN_SPACING = 156;
const ROW_SPACING = 84;
const MAX_SHORT_EDGE_LENGTH = 900;

// These are the widths of a node's name and of an edge's, in narrow letters.
const NODE_LABEL_WIDTH = 13;
const EDGE_LABEL_WIDTH = 18;

const MIN_SCALE = 0.0005;
const MAX_SCALE = 4;
// A small graph is not enlarged beyond this scale to fill the screen.
const MAX_FIT_SCALE = 1.1;
// A graph never opens at a smaller scale than this.
const MIN_READABLE_SCALE = 0.45;
// A part of a large graph is shown at this scale.
const FOCUS_SCALE = 0.8;
const ZOOM_STEP = 1.3;

// At this scale or below, or with more than this many nodes on screen, nodes are drawn as dots.
const DOTS_SCALE = 0.12;
const MAX_DETAILED_NODES = 1200;
// Beyond this many, edges are straight lines without arrowheads.
const MAX_DETAILED_EDGES = 2500;

function contains(box, { x, y }) {
  return x > box.left && x < box.right && y > box.top && y < box.bottom;
}

/** Tells whether the rectangle between an edge's two ends overlaps `box`. */
function mayCross(box, { from, to }) {
  return (
    Math.max(from.x, to.x) > box.left &&
    Math.min(from.x, to.x) < box.right &&
    Math.max(from.y, to.y) > box.top &&
    Math.min(from.y, to.y) < box.bottom
  );
}

function isHighlighted(edge) {
  return edge.mark === "ancestor" || edge.mark === "descendant";
}

function isShort(edge) {
  return distance(edge.from, edge.to) < MAX_SHORT_EDGE_LENGTH;
}

/**
 * On one axis, gives the centre nearest to `wanted` at which a view of `viewLength` stays between
 * `min` and `max`. A view that is too long for that is centred between them.
 */
function centreWithin(wanted, min, max, viewLength) {
  if (max - min < viewLength) return (min + max) / 2;
  return clamp(wanted, min + viewLength / 2, max - viewLength / 2);
}

class View {
  /**
   * The view asks `app.markOf` and `app.edgeMark` what to highlight, and calls `app.pick` on a
   * click. OG is drawn in layers, and MG as a chain that wraps.
   */
  constructor(section, app, { isLayered }) {
    this.app = app;
    this.isLayered = isLayered;
    this.routeOf = isLayered ? layeredRouteOf : routeOf;
    // The graph's origin is drawn at `x` and `y`, in pixels from the SVG's top left corner.
    this.camera = { x: 0, y: 0, scale: 1 };
    // While this holds, the graph is fitted again when the view changes its size.
    this.isFitted = false;
    this.isCrowded = false;
    this.pendingFrame = null;

    const heading = section.querySelector("h2").textContent;
    this.counts = section.querySelector(".counts");
    this.drawing = make("g");
    this.svg = make("svg", { role: "img", "aria-label": heading }, this.drawing);
    this.buttons = this.drawZoomButtons();
    section.append(this.svg, this.buttons);
    new Gestures(this);
    new ResizeObserver(() => this.adaptToSize()).observe(this.svg);
  }

  setGraph(graph) {
    if (this.isLayered) {
      placeInLayers(graph);
    }
    this.nodes = graph.nodes;
    this.edges = graph.edges;
    this.nodeByBlock = graph.nodeByBlock;
    const names = this.nodes.flatMap(({ item }) => [item.label, ...(item.names ?? [])]);
    this.nodeLabels = shortNames(names, NODE_LABEL_WIDTH);
    this.edgeLabels = shortNames(
      this.edges.map(({ label }) => label ?? ""),
      EDGE_LABEL_WIDTH,
    );
    const nodes = plural(this.nodes.length, "node");
    this.counts.textContent = `${nodes}, ${plural(this.edges.length, "edge")}`;
  }

  /** Asks again what is highlighted, and draws. */
  highlight() {
    for (const node of this.nodes) {
      node.mark = this.app.markOf(node.blocks);
    }
    for (const edge of this.edges) {
      edge.mark = this.isLayered ? this.app.edgeMark(edge.links) : "";
    }
    this.draw();
  }

  adaptToSize() {
    const { width, height } = this.viewport;
    if (width === this.openedSize?.width && height === this.openedSize?.height) return;
    const wasFitted = this.isFitted;
    this.open(this.app.selected);
    if (wasFitted) {
      this.fit();
    }
  }

  /** This is the SVG's rectangle on screen. Its width is 0 while the view is hidden. */
  get viewport() {
    return this.svg.getBoundingClientRect();
  }

  /** Gives the node of a block, or that of a family's first member. */
  nodeOf(item) {
    return this.nodeByBlock.get(item?.members?.[0].block ?? item);
  }

  /** Shows the whole graph if that is readable, or else the part around `item` or the newest. */
  open(item) {
    this.openedSize = this.viewport;
    if (!this.viewport.width) return;
    if (!this.isLayered) {
      this.wrapChain();
    }
    this.fit();
    // Only a fit that the user asks for is kept when it can no longer be read.
    this.isFitted = false;
    if (this.camera.scale >= MIN_READABLE_SCALE) return;
    const node = this.nodeOf(item) ?? this.nodes.at(-1);
    this.focus(node, FOCUS_SCALE);
  }

  /** Centres a node, but leaves no empty room beyond the graph's border. */
  focus(node, scale) {
    const { width, height } = this.viewport;
    const { left, right, top, bottom } = this.bounds();
    const x = centreWithin(node.x, left, right, width / scale);
    const y = centreWithin(node.y, top, bottom, height / scale);
    this.centre(x, y, scale);
  }

  /** Lays MG's chain out in rows that turn at each end. */
  wrapChain() {
    const { width, height } = this.viewport;
    const columnsAt = (scale) => Math.max(2, Math.floor(width / scale / COLUMN_SPACING));
    const fitsAt = (scale) => {
      const rows = this.nodes.length / columnsAt(scale);
      return (rows + 2) * ROW_SPACING * scale < height;
    };
    // A smaller scale gives more columns. It is taken only if the whole chain then fits.
    const scale = [FOCUS_SCALE, 0.65, 0.5].find(fitsAt) ?? FOCUS_SCALE;
    const columns = columnsAt(scale);
    for (const [index, node] of this.nodes.entries()) {
      const row = Math.floor(index / columns);
      const indexInRow = index % columns;
      const runsRight = row % 2 === 0;
      const column = runsRight ? indexInRow : columns - 1 - indexInRow;
      node.x = COLUMN_SPACING * column;
      node.y = ROW_SPACING * row;
    }
  }

  /** Gives the box around all nodes, with a margin. */
  bounds() {
    const box = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
    for (const { x, y } of this.nodes) {
      box.left = Math.min(box.left, x - NODE_HALF_WIDTH - 36);
      box.right = Math.max(box.right, x + NODE_HALF_WIDTH + 36);
      box.top = Math.min(box.top, y - NODE_HALF_HEIGHT - 20);
      box.bottom = Math.max(box.bottom, y + NODE_HALF_HEIGHT + 70);
    }
    return box;
  }

  fit() {
    const { width, height } = this.viewport;
    if (!width) return;
    const { left, right, top, bottom } = this.bounds();
    const scale = Math.min(MAX_FIT_SCALE, width / (right - left), height / (bottom - top));
    this.centre((left + right) / 2, (top + bottom) / 2, scale);
    this.isFitted = true;
  }

  centre(x, y, scale) {
    const { width, height } = this.viewport;
    this.moveCamera({ x: width / 2 - x * scale, y: height / 2 - y * scale, scale });
  }

  moveCamera(camera) {
    this.camera = camera;
    this.isFitted = false;
    this.scheduleDraw();
  }

  /** Moves a node by so many pixels, or the whole graph if there is no node. */
  shift(dx, dy, node) {
    const { x, y, scale } = this.camera;
    if (node) {
      node.x += dx / scale;
      node.y += dy / scale;
      this.scheduleDraw();
    } else {
      this.moveCamera({ x: x + dx, y: y + dy, scale });
    }
  }

  /** Brings a block or a family on screen, at a scale at which it can be read. */
  reveal(item) {
    const node = this.nodeOf(item);
    if (!node || !this.viewport.width) return;
    const isOnScreen = contains(this.visibleBox(-NODE_HALF_HEIGHT), node);
    if (!isOnScreen || this.camera.scale < MIN_READABLE_SCALE) {
      this.focus(node, Math.max(this.camera.scale, FOCUS_SCALE));
    }
  }

  /** Zooms around the pixel at `x` and `y`, which stays where it is. */
  zoom(factor, { x, y } = { x: this.viewport.width / 2, y: this.viewport.height / 2 }) {
    const old = this.camera;
    const scale = clamp(old.scale * factor, MIN_SCALE, MAX_SCALE);
    this.moveCamera({
      x: x - ((x - old.x) * scale) / old.scale,
      y: y - ((y - old.y) * scale) / old.scale,
      scale,
    });
  }

  /** Gives the part of the graph that is on screen, widened by `margin`. */
  visibleBox(margin) {
    const { x, y, scale } = this.camera;
    const { width, height } = this.viewport;
    return {
      left: -x / scale - margin,
      right: (width - x) / scale + margin,
      top: -y / scale - margin,
      bottom: (height - y) / scale + margin,
    };
  }

  nodeAt(pixel) {
    const { camera } = this;
    const x = (pixel.x - camera.x) / camera.scale;
    const y = (pixel.y - camera.y) / camera.scale;
    // However small a node is drawn, a pointer within three pixels of its centre hits it.
    const reachX = Math.max(NODE_HALF_WIDTH, 3 / camera.scale);
    const reachY = Math.max(NODE_HALF_HEIGHT, 3 / camera.scale);
    const isHit = (node) => Math.abs(node.x - x) < reachX && Math.abs(node.y - y) < reachY;
    return this.nodes.findLast(isHit);
  }

  scheduleDraw() {
    if (this.pendingFrame === null) {
      this.pendingFrame = requestAnimationFrame(() => this.draw());
    }
  }

  draw() {
    cancelAnimationFrame(this.pendingFrame);
    this.pendingFrame = null;

    const box = this.visibleBox(3 * NODE_HALF_WIDTH);
    const nodes = this.nodes.filter((node) => contains(box, node));
    let edges = this.edges.filter((edge) => mayCross(box, edge));
    // When there are many edges, the long ones that only pass by are left out, unless highlighted.
    this.isCrowded = edges.length > 4 * nodes.length + 50;
    if (this.isCrowded) {
      const passesBy = (edge) => !isShort(edge) && !contains(box, edge.to);
      edges = edges.filter((edge) => isHighlighted(edge) || !passesBy(edge));
    }

    const { x, y, scale } = this.camera;
    this.drawing.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    const isDetailed = nodes.length <= MAX_DETAILED_NODES && scale > DOTS_SCALE;
    const elements = isDetailed ? this.drawDetailed(nodes, edges) : this.drawDots(nodes, edges);
    this.drawing.replaceChildren(...elements);
  }

  drawDetailed(nodes, edges) {
    // What is highlighted is drawn last, so that nothing covers it.
    const plain = edges.filter((edge) => !isHighlighted(edge));
    const ordered = plain.concat(edges.filter(isHighlighted));
    const detailed = ordered.slice(-MAX_DETAILED_EDGES);
    const edgesInto = groupBy(detailed, (edge) => edge.to);
    return [
      ...this.drawWires(ordered.slice(0, -MAX_DETAILED_EDGES)),
      ...detailed.map((edge) => this.drawEdge(edge, edgesInto.get(edge.to))),
      ...nodes.map((node) => this.drawNode(node)),
    ];
  }

  drawNode({ item, blocks, mark, x, y }) {
    const { members, code } = item;
    const label = this.app.labelOf(item);
    const states = [members && "family", item.dropped && "dropped", item.isOld && "old"];
    const classes = ["node", item.category, mark, ...states].filter(Boolean).join(" ");
    const noun = blocks.length < members?.length ? "other" : "member";
    const detail = members ? plural(blocks.length, noun) : shortCode(code);
    const tip = [label, item.isOld && "an earlier version", code];
    return make(
      "g",
      { class: classes, transform: `translate(${x} ${y})` },
      make("title", {}, tip.filter(Boolean).join("\n")),
      ...(members ? drawPile() : []),
      drawShape(item.category),
      make("text", { class: "name", y: -1 }, this.nodeLabels.get(label)),
      make("text", { class: "head", y: 13 }, detail),
    );
  }

  /** The edges into one node share one label, which the last of these `siblings` has. */
  drawEdge(edge, siblings) {
    // Of the long edges of a crowd, such as an open family, only the ends are drawn.
    const isFarInCrowd = this.isCrowded && !isHighlighted(edge) && !isShort(edge);
    const route = isFarInCrowd ? shortRoute(edge) : this.routeOf(edge);
    if (edge !== siblings.at(-1)) return drawArrow(route, edge.mark);
    const functions = [...new Set(siblings.map(({ label }) => label).filter(Boolean))];
    const text =
      this.edgeLabels.get(functions.join(", ")) ?? shorten(functions.join(", "), EDGE_LABEL_WIDTH);
    return drawArrow(route, edge.mark, { text, node: edge.to });
  }

  /** Draws edges as straight lines: one path for each highlight, and one for the short others. */
  drawWires(edges) {
    const edgesByClass = {
      plain: edges.filter((edge) => !isHighlighted(edge) && isShort(edge)),
      ancestor: edges.filter((edge) => edge.mark === "ancestor"),
      descendant: edges.filter((edge) => edge.mark === "descendant"),
    };
    const width = 1 / this.camera.scale;
    const paths = [];
    for (const [name, group] of Object.entries(edgesByClass)) {
      if (group.length === 0) continue;
      const lines = group.map((edge) => straightPath(this.routeOf(edge))).join("");
      paths.push(make("path", { class: `wires ${name}`, d: lines, "stroke-width": width }));
    }
    return paths;
  }

  /** Draws the graph from far away, with one path for each kind of dot. */
  drawDots(nodes, edges) {
    const { scale } = this.camera;
    const paths = this.drawWires(edges);

    // A dot is a very short line with a thick stroke and round ends.
    const dotsByClasses = new Map();
    for (const { item, mark, x, y } of nodes) {
      const classes = `dots ${item.category} ${mark}`;
      const earlierDots = dotsByClasses.get(classes) ?? "";
      dotsByClasses.set(classes, `${earlierDots}M${x} ${y}h1`);
    }
    const diameter = Math.max(60, 3 / scale);
    for (const [classes, dots] of dotsByClasses) {
      paths.push(make("path", { class: classes, d: dots, "stroke-width": diameter }));
    }
    return paths;
  }

  drawZoomButtons() {
    const button = (text, title, onclick) =>
      make("button", { title, "aria-label": title, onclick }, text);
    return make(
      "div",
      { class: "zoom" },
      button("+", "Zoom in", () => this.zoom(ZOOM_STEP)),
      button("−", "Zoom out", () => this.zoom(1 / ZOOM_STEP)),
      button("Fit", "Fit the whole graph", () => this.fit()),
    );
  }
}

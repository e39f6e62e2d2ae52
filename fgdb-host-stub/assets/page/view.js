
// One graph in an SVG, with pan, zoom and dragging. Only what is on screen is in the document, so
// the size of the graph does not slow it down.

// These are the distances between the columns and the rows in which MG's chain is laid out.
const COLUMN_SPACING = 156;
const ROW_SPACING = 84;
const MAX_SHORT_EDGE_LENGTH = 900;

const MIN_SCALE = 0.0005;
const MAX_SCALE = 4;
// A small graph is not enlarged beyond this scale to fill the screen.
const MAX_FIT_SCALE = 1.1;
// A graph never opens at a smaller scale than this.
const MIN_READABLE_SCALE = 0.45;
// A part of a large graph is shown at this scale.
const FOCUS_SCALE = 0.8;
const ZOOM_STEP = 1.3;
// A pointer that moves fewer pixels than this makes a click, not a drag.
const MIN_DRAG_DISTANCE = 4;

// At this scale or below, or with more than this many nodes on screen, nodes are drawn as dots.
const DOTS_SCALE = 0.12;
const MAX_DETAILED_NODES = 1200;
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
   * click. OG comes with a place for each node, in layers. MG has none, and `wrapChain` places it.
   */
  constructor(section, graph, blocks, app) {
    this.app = app;
    this.isLayered = Boolean(graph.places);
    this.nodes = graph.nodes.map((blockIndex, nodeIndex) => {
      const [x, y] = graph.places?.[nodeIndex] ?? [0, 0];
      return { block: blocks[blockIndex], x, y };
    });
    this.edges = graph.edges.map(([from, to, label]) => ({
      from: this.nodes[from],
      to: this.nodes[to],
      label,
    }));
    this.nodeByBlock = new Map(this.nodes.map((node) => [node.block, node]));
    // The graph's origin is drawn at `x` and `y`, in pixels from the SVG's top left corner.
    this.camera = { x: 0, y: 0, scale: 1 };
    this.drag = null;
    this.pendingFrame = null;

    const heading = section.querySelector("h2").textContent;
    this.drawing = make("g");
    this.svg = make("svg", { role: "img", "aria-label": heading }, this.drawing);
    const counts = `${plural(this.nodes.length, "node")}, ${plural(this.edges.length, "edge")}`;
    section.querySelector(".counts").textContent = counts;
    section.append(this.svg, this.drawZoomButtons());
    this.listen();
  }

  /** This is the SVG's rectangle on screen. Its width is 0 while the view is hidden. */
  get viewport() {
    return this.svg.getBoundingClientRect();
  }

  /** Shows the whole graph if that is readable, or else the part around `block` or the newest. */
  open(block) {
    if (!this.viewport.width) return;
    if (!this.isLayered) {
      this.wrapChain();
    }
    this.fit();
    if (this.camera.scale >= MIN_READABLE_SCALE) return;
    const node = this.nodeByBlock.get(block) ?? this.nodes.at(-1);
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
      box.left = Math.min(box.left, x - NODE_HALF_WIDTH - 16);
      box.right = Math.max(box.right, x + NODE_HALF_WIDTH + 16);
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
  }

  centre(x, y, scale) {
    const { width, height } = this.viewport;
    this.camera = { x: width / 2 - x * scale, y: height / 2 - y * scale, scale };
    this.scheduleDraw();
  }

  /** Brings a block on screen, at a scale at which it can be read. */
  reveal(block) {
    const node = this.nodeByBlock.get(block);
    if (!node || !this.viewport.width) return;
    const isOnScreen = contains(this.visibleBox(-NODE_HALF_HEIGHT), node);
    if (!isOnScreen || this.camera.scale < MIN_READABLE_SCALE) {
      this.focus(node, Math.max(this.camera.scale, FOCUS_SCALE));
    }
  }

  /** Zooms around the pixel at `x` and `y`, which stays where it is. */
  zoom(factor, x = this.viewport.width / 2, y = this.viewport.height / 2) {
    const old = this.camera;
    const scale = clamp(old.scale * factor, MIN_SCALE, MAX_SCALE);
    this.camera = {
      x: x - ((x - old.x) * scale) / old.scale,
      y: y - ((y - old.y) * scale) / old.scale,
      scale,
    };
    this.scheduleDraw();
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

  nodeAt(event) {
    const { left, top } = this.viewport;
    const { camera } = this;
    const x = (event.clientX - left - camera.x) / camera.scale;
    const y = (event.clientY - top - camera.y) / camera.scale;
    // However small a node is drawn, a pointer within three pixels of its centre hits it.
    const reachX = Math.max(NODE_HALF_WIDTH, 3 / camera.scale);
    const reachY = Math.max(NODE_HALF_HEIGHT, 3 / camera.scale);
    const isHit = (node) => Math.abs(node.x - x) < reachX && Math.abs(node.y - y) < reachY;
    return this.nodes.findLast(isHit);
  }

  listen() {
    this.svg.onpointerdown = (event) => this.startDrag(event);
    this.svg.onpointermove = (event) => this.continueDrag(event);
    this.svg.onpointerup = () => this.endDrag();
    this.svg.onpointercancel = () => {
      this.drag = null;
    };
    this.svg.addEventListener("wheel", (event) => this.zoomByWheel(event), { passive: false });
    new ResizeObserver(() => this.scheduleDraw()).observe(this.svg);
  }

  startDrag(event) {
    const isMainButton = event.button === 0;
    if (!isMainButton) return;
    this.drag = { node: this.nodeAt(event), x: event.clientX, y: event.clientY, hasMoved: false };
    this.svg.setPointerCapture(event.pointerId);
  }

  /** Moves the node on which the drag started, or pans if it started on the background. */
  continueDrag(event) {
    const { drag, camera } = this;
    if (!drag) return;
    const dx = event.clientX - drag.x;
    const dy = event.clientY - drag.y;
    if (!drag.hasMoved && Math.hypot(dx, dy) < MIN_DRAG_DISTANCE) return;
    drag.x = event.clientX;
    drag.y = event.clientY;
    drag.hasMoved = true;
    if (drag.node) {
      drag.node.x += dx / camera.scale;
      drag.node.y += dy / camera.scale;
    } else {
      camera.x += dx;
      camera.y += dy;
    }
    this.scheduleDraw();
  }

  endDrag() {
    const isClick = this.drag && !this.drag.hasMoved;
    if (isClick) {
      this.app.pick(this.drag.node?.block ?? null);
    }
    this.drag = null;
  }

  zoomByWheel(event) {
    event.preventDefault();
    const { left, top } = this.viewport;
    const speed = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.0018 : 0.05;
    this.zoom(Math.exp(-event.deltaY * speed), event.clientX - left, event.clientY - top);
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
    // When there are many edges, the long ones that only pass by are left out.
    if (edges.length > 4 * nodes.length + 50) {
      edges = edges.filter((edge) => contains(box, edge.to) || isShort(edge));
    }

    const { x, y, scale } = this.camera;
    this.drawing.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    const isDetailed = nodes.length <= MAX_DETAILED_NODES && scale > DOTS_SCALE;
    const elements = isDetailed ? this.drawDetailed(nodes, edges) : this.drawDots(nodes, edges);
    this.drawing.replaceChildren(...elements);
  }

  drawDetailed(nodes, edges) {
    const edgeElements = edges.slice(-MAX_DETAILED_EDGES).map((edge) => this.drawEdge(edge));
    const nodeElements = nodes.map((node) => this.drawNode(node));
    return [...edgeElements, ...nodeElements];
  }

  drawNode({ block, x, y }) {
    const state = block.dropped ? "dropped" : "";
    const classes = `node ${block.category} ${state} ${this.app.markOf(block)}`;
    return make(
      "g",
      { class: classes, transform: `translate(${x} ${y})`, "data-code": block.code },
      make("title", {}, `${block.name}\n${block.code}`),
      drawShape(block.category),
      make("text", { class: "name", y: -1 }, shorten(block.name, 12)),
      make("text", { class: "head", y: 13 }, shortCode(block.code)),
    );
  }

  drawEdge(edge) {
    const { from, to, label } = edge;
    const mark = this.isLayered ? this.app.edgeMark(from.block, to.block) : "";
    // A root's edge to a far row would cross every row between, so only its end is drawn.
    const isFarFromRoot = this.isLayered && from.block.category === "root" && to.y - from.y > 200;
    const arrow = isFarFromRoot ? shortArrow(to) : curvedArrow(edge);
    return drawArrow(arrow, mark, label);
  }

  /** Draws the graph from far away: one path for the short edges, and one for each kind of dot. */
  drawDots(nodes, edges) {
    const { scale } = this.camera;
    const lines = edges
      .filter(isShort)
      .map(({ from, to }) => `M${from.x} ${from.y}L${to.x} ${to.y}`);
    const paths = [make("path", { class: "wires", d: lines.join(""), "stroke-width": 1 / scale })];

    // A dot is a very short line with a thick stroke and round ends.
    const dotsByClasses = new Map();
    for (const { block, x, y } of nodes) {
      const classes = `dots ${block.category} ${this.app.markOf(block)}`;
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

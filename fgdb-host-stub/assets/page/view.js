// One graph in an SVG, with pan, zoom and dragging. Only what is on screen is in the document, so
// the size of the graph does not slow it down.

const NODE = { x: 62, y: 24 }; // half of a node's width and height
const READABLE = 0.45; // the least scale at which a graph first opens
const MAX_DETAILED = 1200; // with more nodes than this on screen, they are drawn as dots
const MAX_EDGES = 2500;

/** Makes an element. Children that are strings become text, never markup. */
function make(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "g", "path", "polygon", "rect", "ellipse", "text", "title"].includes(tag);
  const element = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Cuts text to `room` narrow letters; a kana or kanji takes two. */
function shorten(text, room) {
  let kept = "";
  for (const letter of text) {
    room -= letter.codePointAt(0) > 0x2e7f ? 2 : 1;
    if (room < 0) return kept + "…";
    kept += letter;
  }
  return kept;
}

class View {
  /** `app` gives `markOf(block)` and `edgeMark(from, to)`, and hears `pick(block)`. */
  constructor(section, graph, blocks, app) {
    this.app = app;
    this.layered = Boolean(graph.places);
    this.nodes = graph.nodes.map((number, place) => {
      const [x, y] = graph.places?.[place] ?? [0, 0];
      return { block: blocks[number], x, y };
    });
    this.edges = graph.edges.map(([from, to, label]) => ({ from: this.nodes[from], to: this.nodes[to], label }));
    this.byBlock = new Map(this.nodes.map((node) => [node.block, node]));
    this.camera = { x: 0, y: 0, scale: 1 };
    this.world = make("g");
    this.svg = make("svg", { role: "img", "aria-label": section.querySelector("h2").textContent }, this.world);
    const button = (text, title, onclick) => make("button", { title, "aria-label": title, onclick }, text);
    section.querySelector(".counts").textContent = `${plural(this.nodes.length, "node")}, ${plural(this.edges.length, "edge")}`;
    section.append(this.svg, make("div", { class: "zoom" },
      button("+", "Zoom in", () => this.zoom(1.3)),
      button("−", "Zoom out", () => this.zoom(1 / 1.3)),
      button("Fit", "Fit the whole graph", () => this.fit())));
    this.listen();
  }

  get size() {
    return this.svg.getBoundingClientRect();
  }

  /** Shows the whole graph if that is readable, and else the part around `focus` or the newest node. */
  open(focus) {
    if (!this.size.width) return;
    if (!this.layered) this.wrap(this.size);
    this.fit();
    if (this.camera.scale >= READABLE) return;
    this.focus(this.byBlock.get(focus) ?? this.nodes.at(-1), 0.8);
  }

  /** Centres a node, but leaves no empty room beyond the graph's edge. */
  focus(node, scale) {
    const { width, height } = this.size;
    const box = this.bounds();
    const within = (at, low, high, room) => (high - low < room ? (low + high) / 2 : Math.min(Math.max(at, low + room / 2), high - room / 2));
    this.centre(within(node.x, box.left, box.right, width / scale), within(node.y, box.top, box.bottom, height / scale), scale);
  }

  /** Lays MG's chain out in rows that turn at each end. */
  wrap({ width, height }) {
    const across = (scale) => Math.max(2, Math.floor(width / scale / 156));
    // More columns are taken only if the whole chain then fits.
    const fits = (scale) => (this.nodes.length / across(scale) + 2) * 84 * scale < height;
    const columns = across([0.8, 0.65, 0.5].find(fits) ?? 0.8);
    this.nodes.forEach((node, place) => {
      const row = Math.floor(place / columns);
      node.x = 156 * (row % 2 ? columns - 1 - (place % columns) : place % columns);
      node.y = 84 * row;
    });
  }

  bounds() {
    const box = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
    for (const { x, y } of this.nodes) {
      box.left = Math.min(box.left, x - NODE.x - 16);
      box.right = Math.max(box.right, x + NODE.x + 16);
      box.top = Math.min(box.top, y - NODE.y - 20);
      box.bottom = Math.max(box.bottom, y + NODE.y + 70);
    }
    return box;
  }

  fit() {
    const { width, height } = this.size;
    const { left, right, top, bottom } = this.bounds();
    if (width) this.centre((left + right) / 2, (top + bottom) / 2, Math.min(1.1, width / (right - left), height / (bottom - top)));
  }

  centre(x, y, scale) {
    const { width, height } = this.size;
    this.camera = { x: width / 2 - x * scale, y: height / 2 - y * scale, scale };
    this.redraw();
  }

  /** Brings a block on screen, at a scale at which it can be read. */
  reveal(block) {
    const node = this.byBlock.get(block);
    if (!node || !this.size.width) return;
    const { left, right, top, bottom } = this.window(-NODE.y);
    const isShown = node.x > left && node.x < right && node.y > top && node.y < bottom;
    if (!isShown || this.camera.scale < READABLE) this.focus(node, Math.max(this.camera.scale, 0.8));
  }

  zoom(factor, x = this.size.width / 2, y = this.size.height / 2) {
    const old = this.camera;
    const scale = Math.min(4, Math.max(0.0005, old.scale * factor));
    this.camera = { x: x - ((x - old.x) * scale) / old.scale, y: y - ((y - old.y) * scale) / old.scale, scale };
    this.redraw();
  }

  /** The part of the graph that is on screen, widened by `margin`. */
  window(margin) {
    const { x, y, scale } = this.camera;
    const { width, height } = this.size;
    return { left: -x / scale - margin, right: (width - x) / scale + margin, top: -y / scale - margin, bottom: (height - y) / scale + margin };
  }

  nodeAt(event) {
    const { left, top } = this.size;
    const { x, y, scale } = this.camera;
    const at = { x: (event.clientX - left - x) / scale, y: (event.clientY - top - y) / scale };
    const reach = 3 / scale;
    return this.nodes.findLast((node) => Math.abs(node.x - at.x) < Math.max(NODE.x, reach) && Math.abs(node.y - at.y) < Math.max(NODE.y, reach));
  }

  listen() {
    let drag = null;
    this.svg.onpointerdown = (event) => {
      if (event.button !== 0) return;
      drag = { node: this.nodeAt(event), x: event.clientX, y: event.clientY, moved: false };
      this.svg.setPointerCapture(event.pointerId);
    };
    this.svg.onpointermove = (event) => {
      if (!drag) return;
      const [dx, dy] = [event.clientX - drag.x, event.clientY - drag.y];
      if (!drag.moved && Math.hypot(dx, dy) < 4) return;
      Object.assign(drag, { x: event.clientX, y: event.clientY, moved: true });
      const [moved, scale] = drag.node ? [drag.node, this.camera.scale] : [this.camera, 1];
      moved.x += dx / scale;
      moved.y += dy / scale;
      this.redraw();
    };
    this.svg.onpointerup = () => {
      if (drag && !drag.moved) this.app.pick(drag.node?.block ?? null);
      drag = null;
    };
    this.svg.onpointercancel = () => (drag = null);
    this.svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top } = this.size;
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.0018)), event.clientX - left, event.clientY - top);
    }, { passive: false });
    new ResizeObserver(() => this.redraw()).observe(this.svg);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    const { x, y, scale } = this.camera;
    const { left, right, top, bottom } = this.window(3 * NODE.x);
    const isNear = (node) => node.x > left && node.x < right && node.y > top && node.y < bottom;
    const nodes = this.nodes.filter(isNear);
    const crosses = ({ from, to }) =>
      Math.max(from.x, to.x) > left && Math.min(from.x, to.x) < right && Math.max(from.y, to.y) > top && Math.min(from.y, to.y) < bottom;
    let edges = this.edges.filter(crosses);
    // Edges that only pass by are the first to go when there are many.
    if (edges.length > 4 * nodes.length + 50) edges = edges.filter((edge) => isNear(edge.to) || this.isShort(edge));
    this.world.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    const isDetailed = nodes.length <= MAX_DETAILED && scale > 0.12;
    this.world.replaceChildren(...(isDetailed
      ? [...edges.slice(-MAX_EDGES).map((edge) => this.drawEdge(edge)), ...nodes.map((node) => this.drawNode(node))]
      : this.drawDots(nodes, edges)));
  }

  isShort({ from, to }) {
    return Math.hypot(from.x - to.x, from.y - to.y) < 900;
  }

  drawNode({ block, x, y }) {
    const shape = {
      root: () => make("polygon", { class: "shape", points: `${-NODE.x - 10},0 0,${-NODE.y - 12} ${NODE.x + 10},0 0,${NODE.y + 12}` }),
      function: () => make("rect", { class: "shape", x: -NODE.x, y: -NODE.y, width: 2 * NODE.x, height: 2 * NODE.y, rx: 3 }),
      data: () => make("ellipse", { class: "shape", rx: NODE.x, ry: NODE.y }),
    }[block.category]();
    const classes = `node ${block.category} ${this.app.markOf(block)}`;
    return make("g", { class: classes, transform: `translate(${x} ${y})`, "data-code": block.code },
      make("title", {}, `${block.name}\n${block.code}`), shape,
      make("text", { class: "name", y: -1 }, shorten(block.name, 12)),
      make("text", { class: "head", y: 13 }, block.code.slice(0, 8)));
  }

  /** The four points of an edge's Bézier curve. */
  curve({ from, to }) {
    const reach = (node, axis) => NODE[axis] + (node.block.category === "root" ? 11 : 0);
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    if (from === to) {
      const x = from.x + NODE.x - 8;
      return [[x, from.y - 12], [x + 50, from.y - 40], [x + 50, from.y + 40], [x, from.y + 12]];
    }
    if (Math.abs(dy) < 2.5 * NODE.y) {
      const [start, end] = [from.x + Math.sign(dx) * reach(from, "x"), to.x - Math.sign(dx) * reach(to, "x")];
      return [[start, from.y], [(start + end) / 2, from.y], [(start + end) / 2, to.y], [end, to.y]];
    }
    const [start, end] = [from.y + Math.sign(dy) * reach(from, "y"), to.y - Math.sign(dy) * reach(to, "y")];
    // Edges from different sides meet a node at different points.
    const shift = Math.max(-18, Math.min(18, -dx / 6));
    // An edge that skips layers in one column bows out, or it would run through the nodes between.
    const bow = Math.abs(dy) > 170 && Math.abs(dx) < 2 * NODE.x ? 110 * (dx < 0 ? 1 : -1) : 0;
    const pull = bow ? (end - start) / 8 : (end - start) / 2;
    return [[from.x + bow / 8, start], [from.x + bow, start + pull], [to.x + (bow || 2 * shift), end - pull], [to.x + (bow / 8 || shift), end]];
  }

  drawEdge(edge) {
    const [a, b, c, d] = this.curve(edge);
    const turn = (Math.atan2(d[1] - c[1], d[0] - c[0]) * 180) / Math.PI;
    // The label stays near the result, where edges from one input have already parted.
    const t = Math.max(0.58, 1 - 34 / Math.hypot(d[0] - a[0], d[1] - a[1]) - (edge.from === edge.to ? 0 : 0.12));
    const at = (i) => (1 - t) ** 3 * a[i] + 3 * (1 - t) ** 2 * t * b[i] + 3 * (1 - t) * t * t * c[i] + t ** 3 * d[i];
    const mark = this.layered ? this.app.edgeMark(edge.from.block, edge.to.block) : "";
    // A root's edge to a far row would cross every row between, so only its end is drawn.
    if (edge.from.block.category === "root" && edge.to.y - edge.from.y > 200 && this.layered) {
      const end = [edge.to.x, edge.to.y - NODE.y];
      return this.arrow(mark, `M${end[0]},${end[1] - 22} L${end}`, end, 90, edge.label, [end[0], end[1] - 30]);
    }
    return this.arrow(mark, `M${a} C${b} ${c} ${d}`, d, turn, edge.label, [at(0), at(1)]);
  }

  arrow(mark, path, tip, turn, label, [x, y]) {
    return make("g", { class: `edge ${mark}` },
      make("path", { d: path }),
      make("polygon", { points: "0,0 -8,-4 -8,4", transform: `translate(${tip}) rotate(${turn})` }),
      label && make("text", { x, y: y + 2 }, shorten(label, 18)));
  }

  drawDots(nodes, edges) {
    const groups = new Map();
    for (const { block, x, y } of nodes) {
      const classes = `dots ${block.category} ${this.app.markOf(block)}`;
      groups.set(classes, `${groups.get(classes) ?? ""}M${x} ${y}h1`);
    }
    const { scale } = this.camera;
    const wires = edges.filter((edge) => this.isShort(edge)).map(({ from, to }) => `M${from.x} ${from.y}L${to.x} ${to.y}`);
    return [
      make("path", { class: "wires", d: wires.join(""), "stroke-width": 1 / scale }),
      ...[...groups].map(([classes, d]) => make("path", { class: classes, d, "stroke-width": Math.max(60, 3 / scale) })),
    ];
  }
}

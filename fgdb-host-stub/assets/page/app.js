
// Selection, search, the list of blocks and the keyboard.

const LIST_PAGE = 200;
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKC").toLowerCase();

class App {
  constructor({ title, selected, blocks, mg, og }) {
    document.title = `FGDB: ${title}`;
    byId("title").textContent = title;
    this.byCode = new Map(blocks.map((block) => [block.code, block]));
    this.blocks = blocks.filter((block) => block.category !== "root");
    for (const block of blocks) Object.assign(block, { inputs: [], results: [], key: fold(block.name) });
    for (const [from, to] of og.edges) {
      const [input, result] = [blocks[og.nodes[from]], blocks[og.nodes[to]]];
      input.results.push(result);
      result.inputs.push(input);
    }
    // A function is no node of OG, but what it made descends from it.
    for (const block of this.blocks) this.byCode.get(block.run?.functionCode)?.results.push(block);
    this.marks = new Map();
    this.matches = new Set();
    this.views = [new View(byId("mg"), mg, blocks, this), new View(byId("og"), og, blocks, this)];
    // MG wraps to any width, so a wide OG gets more of the room.
    const { left, right } = this.views[1].bounds();
    byId("og").style.flexGrow = Math.min(2, Math.max(1.15, (right - left) / 550));
    this.listen();
    this.setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
    this.search();
    this.select(this.byCode.get(selected) ?? null);
    this.show("both");
  }

  listen() {
    for (const button of byId("views").children) button.onclick = () => this.show(button.dataset.view);
    byId("theme").onclick = () => this.setTheme(!this.isDark);
    byId("search").oninput = () => this.search();
    document.onkeydown = (event) => {
      // While an input method composes Japanese, Enter and the arrows are its own.
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      const action = (event.target === byId("search") ? this.searchKeys() : this.pageKeys())[event.key];
      if (!action) return;
      event.preventDefault();
      action();
    };
  }

  searchKeys() {
    const leave = () => byId("search").blur();
    return {
      Enter: () => (this.found.includes(this.selected) || this.step(this.found, 1), leave()),
      ArrowDown: () => this.step(this.found, 1),
      ArrowUp: () => this.step(this.found, -1),
      Escape: () => ((byId("search").value = ""), this.search(), leave()),
    };
  }

  pageKeys() {
    const follow = (links) => this.select(this.selected ? (this.selected[links][0] ?? this.selected) : (this.blocks.at(-1) ?? null), true);
    const each = (action) => () => this.views.forEach(action);
    return {
      "/": () => (byId("search").focus(), byId("search").select()),
      ArrowUp: () => follow("inputs"),
      ArrowDown: () => follow("results"),
      ArrowLeft: () => this.step(this.blocks, -1),
      ArrowRight: () => this.step(this.blocks, 1),
      Escape: () => this.select(null),
      c: () => this.selected && this.copy(this.selected),
      t: () => this.setTheme(!this.isDark),
      "+": each((view) => view.zoom(1.3)),
      "-": each((view) => view.zoom(1 / 1.3)),
      0: each((view) => view.fit()),
      1: () => this.show("both"),
      2: () => this.show("mg"),
      3: () => this.show("og"),
    };
  }

  step(among, by) {
    const place = among.indexOf(this.selected);
    const next = place < 0 ? among.at(by > 0 ? 0 : -1) : among[place + by];
    if (next) this.select(next, true);
  }

  setTheme(isDark) {
    this.isDark = isDark;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
  }

  show(which) {
    document.querySelector("main").dataset.view = which;
    for (const button of byId("views").children) button.setAttribute("aria-pressed", button.dataset.view === which);
    for (const view of this.views) {
      view.open(this.selected);
      view.draw();
    }
  }

  /** Exact names come first, and otherwise the newest. */
  search() {
    const query = fold(byId("search").value.trim());
    const found = this.blocks.filter((block) => block.key.includes(query) || (query.length >= 4 && block.code.startsWith(query)));
    this.found = found.reverse().sort((a, b) => (b.key === query) - (a.key === query));
    this.matches = new Set(query ? found : []);
    const functions = found.filter((block) => block.category === "function").length;
    byId("found").textContent = query
      ? `${found.length.toLocaleString("en")} of ${plural(this.blocks.length, "block")}`
      : `${plural(functions, "function")}, ${(found.length - functions).toLocaleString("en")} data`;
    byId("list").replaceChildren();
    this.listMore(0);
    this.views.forEach((view) => view.draw());
  }

  listMore(start) {
    const item = (block) => make("li", {}, make("button",
      { "data-code": block.code, title: block.name, "aria-current": block === this.selected, onclick: () => this.pick(block, true) },
      make("i", { class: `key ${block.category}` }), make("span", { class: "name" }, block.name), make("span", { class: "head" }, block.code.slice(0, 8))));
    const end = start + LIST_PAGE;
    byId("list").append(...this.found.slice(start, end).map(item));
    if (end >= this.found.length) return;
    const more = make("li", {}, make("button", { class: "note", onclick: () => (more.remove(), this.listMore(end)) }, "Show more"));
    byId("list").append(more);
  }

  pick(block, reveal = false) {
    this.select(block, reveal);
    if (block) this.copy(block);
  }

  select(block, reveal = false) {
    this.selected = block;
    this.marks = new Map(block ? [[block, "selected"]] : []);
    for (const [links, mark] of block ? [["inputs", "ancestor"], ["results", "descendant"]] : []) {
      const reached = new Set([block]);
      for (const each of reached) for (const next of each[links]) reached.add(next);
      for (const each of reached) if (!this.marks.has(each)) this.marks.set(each, mark);
    }
    this.used = new Set([...this.marks].filter(([, mark]) => mark !== "descendant").map(([each]) => each.run?.functionCode));
    const idle = () => [byId(this.blocks.length ? "help" : "empty").content.cloneNode(true)];
    byId("details").replaceChildren(...(block ? drawDetails(block, this) : idle()));
    for (const button of byId("list").querySelectorAll("[data-code]")) {
      const isCurrent = button.dataset.code === block?.code;
      button.setAttribute("aria-current", isCurrent);
      if (isCurrent) button.scrollIntoView({ block: "nearest" });
    }
    for (const view of this.views) {
      if (reveal) view.reveal(block);
      view.draw();
    }
  }

  countOf(mark) {
    return [...this.marks].filter(([block, each]) => each === mark && block.category !== "root").length;
  }

  markOf(block) {
    const mark = this.marks.get(block) ?? (this.used?.has(block.code) ? "ancestor" : "");
    if (this.matches.has(block) && mark !== "selected") return `${mark} match`;
    return mark || (this.selected ? "dim" : "");
  }

  edgeMark(from, to) {
    if (!this.selected) return "";
    const [start, end] = [this.marks.get(from), this.marks.get(to)];
    if (start === "ancestor" && (end === "ancestor" || end === "selected")) return "ancestor";
    const isMade = to.run?.functionCode === this.selected.code;
    return end === "descendant" && (start === "descendant" || start === "selected" || isMade) ? "descendant" : "dim";
  }

  async copy(block) {
    let message = `Copied the code of ${block.name}`;
    try {
      await navigator.clipboard.writeText(block.code);
    } catch {
      message = "This browser does not allow copying; the code is in the side panel";
    }
    byId("toast").textContent = message;
    clearTimeout(this.toastTimer);
    this.toastTimer = setTimeout(() => (byId("toast").textContent = ""), 1800);
  }
}

new App(JSON.parse(byId("data").textContent));

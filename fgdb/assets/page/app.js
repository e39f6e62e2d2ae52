// Selection, families and the keyboard.

const TOAST_MILLISECONDS = 1800;
// The style sheet puts everything in one column below this width.
const PHONE = "(max-width: 600px)";
// Where a family has several of these marks, its node shows the first.
const MARKS = ["selected", "ancestor", "descendant"];

/** Gives the codes of the functions that made the selected block and its ancestors. */
function functionCodesUsed(marks) {
  const codes = new Set();
  for (const [block, mark] of marks) {
    if (mark !== "descendant" && block.run) {
      codes.add(block.run.functionCode);
    }
  }
  return codes;
}

/** Without its script, the page shows only the title and the list of steps. */
function showScriptedParts() {
  document.documentElement.classList.add("scripted");
  for (const element of document.querySelectorAll("[hidden]")) {
    element.hidden = false;
  }
  byId("without-script").remove();
}

class App {
  constructor({ blocks, about }) {
    showScriptedParts();
    this.history = new BlockHistory(blocks, about);
    this.isWholeStore = !about.selected;

    // This is a block, a family or nothing.
    this.selected = null;
    // By reuse a block can have several names. This has the one that each has in that lineage.
    this.namesInLineage = new Map();
    this.marks = new Map();
    this.membersApart = new Set();
    this.usedFunctionCodes = new Set();
    // After ↑ or ↓ has found several neighbours, ← and → go through these.
    this.neighbours = null;

    const mgView = new View(byId("mg"), this, { isLayered: false });
    this.ogView = new View(byId("og"), this, { isLayered: true });
    this.views = [mgView, this.ogView];
    this.closeButton = make("button", { onclick: () => this.closeFamilies() }, "Close families");
    this.ogView.buttons.prepend(this.closeButton);
    mgView.setGraph(this.history.managementGraph());
    this.layOutOperations();
    // MG wraps to any width, so a wide OG gets more of the room.
    const { left, right } = this.ogView.bounds();
    byId("og").style.flexGrow = clamp((right - left) / 550, 1.15, 2);

    this.search = new Search(this);
    this.listen();
    this.linkSteps();
    this.setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
    this.search.update();
    const { code, name, isFamily } = about.selected ?? {};
    const block = this.history.byCode.get(code) ?? null;
    const family =
      isFamily &&
      this.history.families.find((one) => one.members.some((member) => member.name === name));
    this.select(family || block, { name });
    this.showGraphs(matchMedia(PHONE).matches ? "og" : "both");
  }

  listen() {
    for (const button of byId("views").children) {
      button.onclick = () => this.showGraphs(button.dataset.view);
    }
    byId("theme").onclick = () => this.setTheme(!this.isDark);
    window.onbeforeprint = () => {
      byId("overview").open = true;
    };
    document.onkeydown = (event) => this.handleKey(event);
  }

  /** Lets each step in the list select its block or its family, and enlarge its figures. */
  linkSteps() {
    const { byCode, families } = this.history;
    for (const step of byId("steps").querySelectorAll("li[data-code]")) {
      const block = byCode.get(step.dataset.code);
      const onclick = () => {
        const named = families.filter(({ name }) => name === step.dataset.family);
        const family = named.find((one) => blocksOf(one).includes(block));
        this.follow(family ?? block, step.dataset.name);
      };
      step.prepend(make("button", { class: "link", onclick }, step.querySelector("code")));
    }
    for (const figure of byId("steps").querySelectorAll("figure")) {
      makeEnlargeable(figure);
    }
  }

  handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // An input method needs Enter and the arrow keys while it composes text, such as Japanese.
    if (event.isComposing) return;
    if (event.target.closest("select, dialog")) return;
    if (event.key.startsWith("Arrow") && event.target.closest("#details, #overview")) return;
    const actions = event.target === this.search.box ? this.search.keys() : this.pageKeys();
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Gives the action of each key outside the search box. */
  pageKeys() {
    return {
      "/": () => {
        this.search.box.focus();
        this.search.box.select();
      },
      ArrowUp: () => this.selectNeighbour("Input", (block) => block.inputs),
      ArrowDown: () => this.selectNeighbour("Result", (block) => block.results),
      ArrowLeft: () => this.selectBeside(-1),
      ArrowRight: () => this.selectBeside(1),
      Escape: () => {
        this.select(null);
        document.activeElement.blur();
      },
      c: () => {
        if (this.selected?.code) {
          this.copyCode(this.selected);
        }
      },
      p: () => byId("details").focus(),
      t: () => this.setTheme(!this.isDark),
      "+": () => this.zoomViews(ZOOM_STEP),
      "-": () => this.zoomViews(1 / ZOOM_STEP),
      0: () => this.fitViews(),
      1: () => this.showGraphs("both"),
      2: () => this.showGraphs("mg"),
      3: () => this.showGraphs("og"),
    };
  }

  zoomViews(factor) {
    for (const view of this.views) {
      view.zoom(factor);
    }
  }

  fitViews() {
    for (const view of this.views) {
      view.fit();
    }
  }

  /** Selects the first neighbour of the selected block, or the newest block if none is selected. */
  selectNeighbour(noun, neighboursOf) {
    if (!this.selected) {
      this.select(this.history.blocks.at(-1) ?? null, { reveal: true });
      return;
    }
    // From a family, the way leads to the families of its members' neighbours.
    const neighbours = blocksOf(this.selected).flatMap(neighboursOf);
    const itemOf = (block) => (this.selected.members && block.family) || block;
    const blocks = [...new Set(neighbours.map(itemOf))];
    if (blocks.length === 1) {
      this.select(blocks[0], { reveal: true });
    } else if (blocks.length > 1) {
      this.selectAmong({ noun, blocks }, 0);
    }
  }

  selectAmong(neighbours, index) {
    const { noun, blocks } = neighbours;
    this.select(blocks[index], { reveal: true });
    this.neighbours = neighbours;
    this.showToast(`${noun} ${index + 1} of ${blocks.length}: ← and → go to the others`);
  }

  /** Selects the next neighbour or else block if `step` is 1, and the previous one if it is -1. */
  selectBeside(step) {
    const blocks = this.neighbours?.blocks ?? this.history.blocks;
    const index = blocks.indexOf(this.selected);
    if (this.neighbours) {
      this.selectAmong(this.neighbours, (index + step + blocks.length) % blocks.length);
      return;
    }
    const next = index >= 0 ? blocks[index + step] : blocks.at(step > 0 ? 0 : -1);
    if (next) {
      this.select(next, { reveal: true });
    }
  }

  setTheme(isDark) {
    this.isDark = isDark;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
  }

  /** `choice` is "both", "mg" or "og". */
  showGraphs(choice) {
    document.querySelector("main").dataset.view = choice;
    for (const button of byId("views").children) {
      button.setAttribute("aria-pressed", button.dataset.view === choice);
    }
    for (const view of this.views) {
      view.open(this.selected);
      view.draw();
    }
  }

  layOutOperations() {
    this.ogView.setGraph(this.history.operationGraph(this.membersApart));
    this.closeButton.hidden = !this.history.families.some((family) => family.isOpen);
  }

  /** Draws OG anew after its piles have changed. */
  redrawFamilies() {
    this.membersApart = membersApart(this.marks);
    this.layOutOperations();
    this.ogView.open(this.selected);
    this.ogView.highlight();
  }

  toggleFamily(family) {
    family.isOpen = !family.isOpen;
    this.redrawFamilies();
  }

  closeFamilies() {
    for (const family of this.history.families) {
      family.isOpen = false;
    }
    this.redrawFamilies();
    this.updateDetails();
  }

  /** Handles a click, which selects an item. That of a block copies its code too. */
  pick(item, options) {
    this.select(item, options);
    if (item?.code) {
      this.copyCode(item);
    }
  }

  /** Follows a link. One in the panel is then gone, so the panel takes the focus. */
  follow(item, name) {
    this.select(item, { name, reveal: true });
    byId("details").focus();
    // On a phone the panel lies far below the list of steps.
    if (matchMedia(PHONE).matches) {
      byId("details").scrollIntoView();
    }
  }

  /** Gives the name that an item has in the selected lineage, if that still means it. */
  labelOf(item) {
    const name = this.namesInLineage.get(item);
    return item.names?.includes(name) ? name : item.label;
  }

  /**
   * Selects a block under one of its names, a family, or nothing if `item` is null. With `reveal`,
   * the graphs move to it.
   */
  select(item, { name = item && this.labelOf(item), reveal = false } = {}) {
    const starts = item ? (item.members ?? [{ block: item, name }]) : [];
    this.namesInLineage = this.history.namedLineage(starts);
    this.selected = item;
    this.neighbours = null;
    this.marks = this.history.markLineage(item);
    this.usedFunctionCodes = functionCodesUsed(this.marks);
    const apart = [...membersApart(this.marks)];
    const isDrawnApart = (block) => this.membersApart.has(block);
    if (apart.length !== this.membersApart.size || !apart.every(isDrawnApart)) {
      this.redrawFamilies();
    }
    this.updateDetails();
    this.search.markSelected();
    if (reveal) {
      for (const view of this.views) {
        view.reveal(item);
      }
    }
    this.highlight();
  }

  highlight() {
    for (const view of this.views) {
      view.highlight();
    }
  }

  updateDetails() {
    const panel = byId("details");
    if (this.selected?.members) {
      panel.replaceChildren(...drawFamily(this.selected, this));
    } else if (this.selected) {
      panel.replaceChildren(...drawDetails(this.selected, this.labelOf(this.selected), this));
    } else {
      const template = byId(this.history.blocks.length > 0 ? "help" : "empty");
      panel.replaceChildren(template.content.cloneNode(true));
    }
    panel.scrollTop = 0;
  }

  /** Gives the blocks that have this mark, oldest first. A root is not among them. */
  blocksMarked(mark) {
    return this.history.blocks.filter((block) => this.marks.get(block) === mark);
  }

  /** Gives the CSS classes that highlight or dim the node of a block, or of a pile of them. */
  markOf(blocks) {
    const isMarked = (mark) => blocks.some((block) => this.marks.get(block) === mark);
    let mark = MARKS.find(isMarked) ?? "";
    if (!mark && this.usedFunctionCodes.has(blocks[0].code)) {
      mark = "ancestor";
    }
    const isMatch = blocks.some((block) => this.search.matches.has(block));
    if (isMatch && mark !== "selected") return `${mark} match`;
    if (!mark && this.selected) return "dim";
    return mark;
  }

  /** Gives the CSS class that highlights or dims an edge of OG, which stands for these links. */
  edgeMark(links) {
    if (!this.selected) return "";
    if (links.some((link) => this.leadsToSelected(link))) return "ancestor";
    if (links.some((link) => this.comesFromSelected(link))) return "descendant";
    return "dim";
  }

  leadsToSelected({ from, to }) {
    const toMark = this.marks.get(to);
    return this.marks.get(from) === "ancestor" && (toMark === "ancestor" || toMark === "selected");
  }

  comesFromSelected({ from, to }) {
    if (this.marks.get(to) !== "descendant") return false;
    const fromMark = this.marks.get(from);
    const madeBy = this.history.byCode.get(to.run?.functionCode);
    return fromMark === "descendant" || fromMark === "selected" || madeBy === this.selected;
  }

  async copyCode(block) {
    let message = `Copied the code of ${this.labelOf(block)}`;
    try {
      await navigator.clipboard.writeText(block.code);
    } catch {
      message = "This browser does not allow copying; the code is in the side panel";
    }
    this.showToast(message);
  }

  showToast(message) {
    byId("toast").textContent = message;
    clearTimeout(this.toastTimer);
    this.toastTimer = setTimeout(() => {
      byId("toast").textContent = "";
    }, TOAST_MILLISECONDS);
  }
}

new App(JSON.parse(byId("data").textContent));


// Selection, search, the list of blocks and the keyboard.

const LIST_PAGE_SIZE = 200;
// A shorter query is compared with names only, since it would match many codes by chance.
const MIN_CODE_QUERY_LENGTH = 4;
const TOAST_MILLISECONDS = 1800;

function byId(id) {
  return document.getElementById(id);
}

/** Lets a search ignore case, and the difference between full-width and half-width letters. */
function normalizeForSearch(text) {
  return text.normalize("NFKC").toLowerCase();
}

function matchesQuery(block, query) {
  if (block.searchName.includes(query)) return true;
  return query.length >= MIN_CODE_QUERY_LENGTH && block.code.startsWith(query);
}

/** Gives `start` and every block that is reached from it by following `neighboursOf`. */
function reachableFrom(start, neighboursOf) {
  const reached = new Set([start]);
  // A loop over a set also visits what is added during the loop.
  for (const block of reached) {
    for (const neighbour of neighboursOf(block)) {
      reached.add(neighbour);
    }
  }
  return reached;
}

/** Maps each block in the lineage of `selected` to "selected", "ancestor" or "descendant". */
function markLineage(selected) {
  const marks = new Map();
  if (!selected) return marks;
  // A later mark replaces an earlier one.
  for (const descendant of reachableFrom(selected, (block) => block.results)) {
    marks.set(descendant, "descendant");
  }
  for (const ancestor of reachableFrom(selected, (block) => block.inputs)) {
    marks.set(ancestor, "ancestor");
  }
  marks.set(selected, "selected");
  return marks;
}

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

class App {
  constructor({ title, selected, blocks, mg, og }) {
    document.title = `FGDB: ${title}`;
    byId("title").textContent = title;

    this.blockByCode = new Map(blocks.map((block) => [block.code, block]));
    this.listedBlocks = blocks.filter((block) => block.category !== "root");
    for (const block of blocks) {
      block.searchName = normalizeForSearch(block.name);
    }
    this.linkBlocks(blocks, og);

    this.selected = null;
    this.marks = new Map();
    this.usedFunctionCodes = new Set();
    // Without a query, every block is a search result, but none is highlighted as a match.
    this.searchResults = [];
    this.matches = new Set();

    const mgView = new View(byId("mg"), mg, blocks, this);
    const ogView = new View(byId("og"), og, blocks, this);
    this.views = [mgView, ogView];
    // MG wraps to any width, so a wide OG gets more of the room.
    const { left, right } = ogView.bounds();
    byId("og").style.flexGrow = clamp((right - left) / 550, 1.15, 2);

    this.listen();
    this.setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
    this.search();
    this.select(this.blockByCode.get(selected) ?? null);
    this.showGraphs("both");
  }

  /** Gives each block its `inputs` and its `results`. */
  linkBlocks(blocks, og) {
    for (const block of blocks) {
      block.inputs = [];
      block.results = [];
    }
    for (const [from, to] of og.edges) {
      const input = blocks[og.nodes[from]];
      const result = blocks[og.nodes[to]];
      input.results.push(result);
      result.inputs.push(input);
    }
    // A function is not a node of OG, but the blocks that it made count as its results.
    for (const block of this.listedBlocks) {
      const functionBlock = this.blockByCode.get(block.run?.functionCode);
      if (functionBlock) {
        functionBlock.results.push(block);
      }
    }
  }

  listen() {
    for (const button of byId("views").children) {
      button.onclick = () => this.showGraphs(button.dataset.view);
    }
    byId("theme").onclick = () => this.setTheme(!this.isDark);
    byId("search").oninput = () => this.search();
    document.onkeydown = (event) => this.handleKey(event);
  }

  handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // An input method needs Enter and the arrow keys while it composes text, such as Japanese.
    if (event.isComposing) return;
    const actions = event.target === byId("search") ? this.searchKeys() : this.pageKeys();
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Gives the action of each key while the search box has the focus. */
  searchKeys() {
    const searchBox = byId("search");
    return {
      Enter: () => {
        if (!this.searchResults.includes(this.selected)) {
          this.moveSelection(this.searchResults, 1);
        }
        searchBox.blur();
      },
      ArrowDown: () => this.moveSelection(this.searchResults, 1),
      ArrowUp: () => this.moveSelection(this.searchResults, -1),
      Escape: () => {
        searchBox.value = "";
        this.search();
        searchBox.blur();
      },
    };
  }

  /** Gives the action of each key everywhere else. */
  pageKeys() {
    return {
      "/": () => {
        byId("search").focus();
        byId("search").select();
      },
      ArrowUp: () => this.selectNeighbour((block) => block.inputs),
      ArrowDown: () => this.selectNeighbour((block) => block.results),
      ArrowLeft: () => this.moveSelection(this.listedBlocks, -1),
      ArrowRight: () => this.moveSelection(this.listedBlocks, 1),
      Escape: () => this.select(null),
      c: () => {
        if (this.selected) {
          this.copyCode(this.selected);
        }
      },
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
  selectNeighbour(neighboursOf) {
    let next;
    if (this.selected) {
      next = neighboursOf(this.selected)[0] ?? this.selected;
    } else {
      next = this.listedBlocks.at(-1) ?? null;
    }
    this.select(next, { reveal: true });
  }

  /** Selects the next of `blocks` if `step` is 1, and the previous one if it is -1. */
  moveSelection(blocks, step) {
    const index = blocks.indexOf(this.selected);
    let next;
    if (index >= 0) {
      next = blocks[index + step];
    } else {
      next = step > 0 ? blocks.at(0) : blocks.at(-1);
    }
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

  /** Lists the blocks that match the query, newest first. Exact names come before the others. */
  search() {
    const query = normalizeForSearch(byId("search").value.trim());
    const found = this.listedBlocks.filter((block) => matchesQuery(block, query));
    found.reverse();
    const exact = found.filter((block) => block.searchName === query);
    const others = found.filter((block) => block.searchName !== query);
    this.searchResults = [...exact, ...others];
    this.matches = new Set(query ? found : []);

    byId("found").textContent = this.summarizeSearch(query);
    byId("list").replaceChildren();
    this.appendListPage(0);
    for (const view of this.views) {
      view.draw();
    }
  }

  summarizeSearch(query) {
    const found = this.searchResults;
    if (query) {
      return `${formatNumber(found.length)} of ${plural(this.listedBlocks.length, "block")}`;
    }
    const functionCount = found.filter((block) => block.category === "function").length;
    const dataCount = found.length - functionCount;
    return `${plural(functionCount, "function")}, ${formatNumber(dataCount)} data`;
  }

  /** Lists one page of the search results, and a button for the next page if there is one. */
  appendListPage(start) {
    const end = start + LIST_PAGE_SIZE;
    const items = this.searchResults.slice(start, end).map((block) => this.drawListItem(block));
    byId("list").append(...items);
    if (end >= this.searchResults.length) return;

    const moreButton = make("button", { class: "note" }, "Show more");
    const moreItem = make("li", {}, moreButton);
    moreButton.onclick = () => {
      moreItem.remove();
      this.appendListPage(end);
    };
    byId("list").append(moreItem);
  }

  drawListItem(block) {
    const attributes = {
      "data-code": block.code,
      title: block.name,
      "aria-current": block === this.selected,
      onclick: () => this.pick(block, { reveal: true }),
    };
    const name = make("span", { class: "name" }, block.name);
    const button = make("button", attributes, drawSymbol(block), name, drawShortCode(block));
    return make("li", {}, button);
  }

  /** Handles a click: selects the block and copies its code. */
  pick(block, { reveal = false } = {}) {
    this.select(block, { reveal });
    if (block) {
      this.copyCode(block);
    }
  }

  /** Selects a block, or nothing if it is null. With `reveal`, the graphs move to show it. */
  select(block, { reveal = false } = {}) {
    this.selected = block;
    this.marks = markLineage(block);
    this.usedFunctionCodes = functionCodesUsed(this.marks);
    this.updateDetails();
    this.updateCurrentListItem();
    for (const view of this.views) {
      if (reveal) {
        view.reveal(block);
      }
      view.draw();
    }
  }

  updateDetails() {
    if (this.selected) {
      byId("details").replaceChildren(...drawDetails(this.selected, this));
    } else {
      const template = byId(this.listedBlocks.length > 0 ? "help" : "empty");
      byId("details").replaceChildren(template.content.cloneNode(true));
    }
  }

  updateCurrentListItem() {
    for (const button of byId("list").querySelectorAll("[data-code]")) {
      const isCurrent = button.dataset.code === this.selected?.code;
      button.setAttribute("aria-current", isCurrent);
      if (isCurrent) {
        button.scrollIntoView({ block: "nearest" });
      }
    }
  }

  /** Counts the blocks that have this mark. A root is not counted. */
  countMarked(mark) {
    return this.listedBlocks.filter((block) => this.marks.get(block) === mark).length;
  }

  /** Gives the CSS classes that highlight or dim a block's node. */
  markOf(block) {
    let mark = this.marks.get(block) ?? "";
    if (!mark && this.usedFunctionCodes.has(block.code)) {
      mark = "ancestor";
    }
    if (this.matches.has(block) && mark !== "selected") return `${mark} match`;
    if (!mark && this.selected) return "dim";
    return mark;
  }

  /** Gives the CSS class that highlights or dims the edge between two blocks of OG. */
  edgeMark(from, to) {
    if (!this.selected) return "";
    const fromMark = this.marks.get(from);
    const toMark = this.marks.get(to);

    const leadsToSelected = toMark === "ancestor" || toMark === "selected";
    if (fromMark === "ancestor" && leadsToSelected) return "ancestor";

    const comesFromSelected = fromMark === "descendant" || fromMark === "selected";
    const isMadeBySelected = to.run?.functionCode === this.selected.code;
    if (toMark === "descendant" && (comesFromSelected || isMadeBySelected)) return "descendant";
    return "dim";
  }

  async copyCode(block) {
    let message = `Copied the code of ${block.name}`;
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

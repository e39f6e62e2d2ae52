// The search box, and the list below it, which has an entry for each family, and for each name of
// each block.

// A shorter word is not compared with codes, since it would match many by chance.
const MIN_CODE_QUERY_LENGTH = 4;

/** Lets a search ignore case, and the difference between full-width and half-width letters. */
function normalizeForSearch(text) {
  return text.normalize("NFKC").toLowerCase();
}

function makeEntry(item, name, isCurrent) {
  return { item, name, isCurrent, key: normalizeForSearch(name) };
}

/** Gives an entry for each name that means the block, and for each that once did. */
function entriesOf(block) {
  // The Python FGDB allowed names that no reference can spell, and so none ever meant its block.
  const names = block.isOld || block.names.length > 0 ? block.names : [block.name];
  const former = (block.formerNames ?? []).map((name) => makeEntry(block, name, false));
  return names.map((name) => makeEntry(block, name, true)).concat(former);
}

/** Only a whole parameter matches, so `seed=31` does not find `seed=317`. A label counts too. */
function hasParameter({ run, memberships = [] }, word) {
  const labels = memberships.flatMap((membership) => membership.labels);
  const parameters = Object.entries(run?.params ?? {}).concat(labels);
  const wanted = word.replace(/["']/g, "");
  return parameters.some(([name, value]) => normalizeForSearch(`${name}=${value}`) === wanted);
}

/** Gives an entry such as `y~1` for each earlier version, which only that whole reference finds. */
function versionEntries(versions) {
  const entriesOfName = ([name, blocks]) =>
    blocks.map((block, steps) => makeEntry(block, `${name}~${steps}`, steps === 0));
  return versions.flatMap(entriesOfName);
}

function matchesWord({ item, name, key }, word) {
  // A family's label, such as `x[*]`, finds its members too.
  if (key.includes(word.replace(/\*\]?$/, ""))) return true;
  if (word.length >= MIN_CODE_QUERY_LENGTH && item.code?.startsWith(word)) return true;
  const notes = [item.run, reuseOf(item, name)].flatMap((run) => run?.notes ?? []);
  if (notes.some((note) => normalizeForSearch(note).includes(word))) return true;
  return word.includes("=") && hasParameter(item, word);
}

/** Splits a query at spaces, except those within quotes or brackets, or around `=`. */
function wordsOf(query) {
  const tight = query.replace(/\s*=\s*/g, "=").replace(/,\s+(?=[^[]*\])/g, ",");
  return tight.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
}

class Search {
  constructor(app) {
    this.app = app;
    this.box = byId("search");
    const { blocks, families } = app.history;
    const familyEntries = families.map((family) => makeEntry(family, family.label, !family.isOld));
    this.entries = blocks.flatMap(entriesOf).concat(familyEntries).reverse();
    this.versionEntries = versionEntries(app.history.versions);
    const formerEntries = this.entries.filter((entry) => !entry.isCurrent);
    this.namesWithVersions = new Set(formerEntries.map((entry) => entry.name));
    // Without a query, every entry is a result, but no block is highlighted as a match.
    this.results = [];
    this.matches = new Set();
    // This is the place in `results` that the arrow keys have reached.
    this.cursor = -1;
    this.box.oninput = () => this.update();
  }

  currentBlock(name, category) {
    const isIt = (entry) => entry.name === name && entry.item.category === category;
    return this.entries.find((entry) => entry.isCurrent && isIt(entry))?.item;
  }

  /** Lists the entries that match every word: exact names first, then the current, newest first. */
  update() {
    const words = wordsOf(normalizeForSearch(this.box.value));
    const typed = this.box.value.trim();
    const found = this.entries.filter((entry) => words.every((word) => matchesWord(entry, word)));
    found.push(...this.versionEntries.filter(({ key }) => key === words.join(" ")));
    if (words.length > 0) {
      const exactName = words.join(" ");
      // As for `fgdb log NAME`, data wins over a function of the same name.
      found.sort(
        (a, b) =>
          (b.name === typed) - (a.name === typed) ||
          (b.key === exactName) - (a.key === exactName) ||
          b.isCurrent - a.isCurrent ||
          (b.item.category === "data") - (a.item.category === "data"),
      );
    }
    this.results = found;
    const blocks = found.map((entry) => entry.item).filter((item) => !item.members);
    this.matches = new Set(words.length > 0 ? blocks : []);
    this.cursor = -1;

    byId("found").textContent = this.summarize(words.length > 0);
    byId("list").replaceChildren();
    appendPage(byId("list"), found, (entry) => this.drawEntry(entry));
    this.app.highlight();
  }

  summarize(hasQuery) {
    const { blocks } = this.app.history;
    if (hasQuery) return `${formatNumber(this.matches.size)} of ${plural(blocks.length, "block")}`;
    const functionCount = blocks.filter((block) => block.category === "function").length;
    const dataCount = blocks.length - functionCount;
    return `${plural(functionCount, "function")}, ${formatNumber(dataCount)} data`;
  }

  drawEntry({ item, name, isCurrent }) {
    const attributes = {
      "aria-current": item === this.app.selected,
      onclick: () => this.app.pick(item, { name, reveal: true }),
    };
    const label = make("span", { class: "name" }, name);
    const button = make("button", attributes, drawSymbol(item), label, drawShortCode(item));
    if (!isCurrent) {
      const { created } = blocksOf(item)[0];
      const time = created ? formatTime(created) : "time not recorded";
      button.append(make("small", { class: "version" }, `earlier: ${time}`));
    } else if (this.namesWithVersions.has(name)) {
      button.append(make("small", { class: "version current" }, "current"));
    }
    return make("li", {}, button);
  }

  markSelected() {
    const list = byId("list");
    const buttons = [...list.querySelectorAll("[aria-current]")];
    const isSelected = (_, place) => this.results[place].item === this.app.selected;
    for (const [place, button] of buttons.entries()) {
      button.setAttribute("aria-current", isSelected(button, place));
    }
    const button = buttons.find(isSelected);
    if (!button) return;
    // `scrollIntoView` would scroll the whole page too.
    const lowest = button.offsetTop + button.offsetHeight - list.clientHeight;
    list.scrollTop = clamp(list.scrollTop, lowest, button.offsetTop);
  }

  /** Selects the next result if `step` is 1, and the previous one if it is -1. */
  moveCursor(step) {
    if (this.results.length === 0) return;
    this.cursor = clamp(this.cursor + step, 0, this.results.length - 1);
    const { item, name } = this.results[this.cursor];
    this.app.select(item, { name, reveal: true });
  }

  /** Gives the action of each key while the search box has the focus. */
  keys() {
    return {
      Enter: () => {
        this.moveCursor(0);
        this.box.blur();
      },
      ArrowDown: () => this.moveCursor(1),
      ArrowUp: () => this.moveCursor(-1),
      Escape: () => {
        this.box.value = "";
        this.update();
        this.box.blur();
      },
    };
  }
}

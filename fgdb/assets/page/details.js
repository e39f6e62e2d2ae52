// The panel that describes the selected block.

const SIZE_UNITS = ["kB", "MB", "GB", "TB"];
// A longer list of links is folded.
const MAX_OPEN_LINKS = 6;

function formatSize(bytes) {
  if (bytes < 1000) return plural(bytes, "byte");
  const power = Math.min(SIZE_UNITS.length, Math.floor(Math.log10(bytes) / 3));
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(1)} ${SIZE_UNITS[power - 1]}`;
}

function formatDuration(milliseconds) {
  if (milliseconds < 1000) return `${milliseconds} ms`;
  return `${(milliseconds / 1000).toFixed(1)} s`;
}

function formatCreation({ created, run }) {
  if (!created) return "not recorded";
  const time = formatTime(created);
  if (!run?.started) return time;
  const milliseconds = Date.parse(run.finished) - Date.parse(run.started);
  return `${time}\ntook ${formatDuration(milliseconds)}`;
}

/** Lists the parameters except the seed, which has a row of its own. */
function formatParameters(params) {
  if (!params) return "not recorded by the Python FGDB";
  const lines = Object.entries(params)
    .filter(([name]) => name !== "seed")
    .map(([name, value]) => `${name} = ${value}`);
  return lines.length > 0 ? lines.join("\n") : "none";
}

function formatFiles({ files, fileCount }) {
  const listed = files.join("\n");
  const unlistedCount = fileCount - files.length;
  return unlistedCount === 0 ? listed : `${listed}\nand ${unlistedCount} more`;
}

/** Draws the small symbol that the legend shows for the block's category. */
function drawSymbol(block) {
  return make("i", { class: `key ${block.category}` });
}

/** Draws the start of a block's code, or the size of a family. */
function drawShortCode({ code, members }) {
  return make("span", { class: "head" }, code ? shortCode(code) : plural(members.length, "member"));
}

function drawLink(item, app, name = item.label) {
  const onclick = () => app.follow(item, name);
  return make("button", { class: "link", onclick }, `${name} `, drawShortCode(item));
}

/** Draws a few links as they are, and many in a box that opens and scrolls. */
function drawNamedLinks(links, app) {
  const drawOne = ({ block, name }) => (block ? drawLink(block, app, name) : `${name} `);
  if (links.length <= MAX_OPEN_LINKS) return links.map(drawOne);
  const summary = `${plural(links.length, "block")}: ${links[0].name} … ${links.at(-1).name}`;
  const list = make("ul", { class: "links" });
  appendPage(list, links, (link) => make("li", {}, drawOne(link)));
  return [make("details", {}, make("summary", {}, summary), list)];
}

function drawLinks(blocks, app) {
  const links = blocks.map((block) => ({ block, name: block.label }));
  return drawNamedLinks(links, app);
}

/** Gives a reuse's line and time, and with `withNotes` what the user said of it. */
function formatReuse({ line, started, notes = [] }, { withNotes }) {
  const parts = [`by ${line}`, started && formatTime(started), ...(withNotes ? notes : [])];
  return parts.filter(Boolean).join("\n");
}

/** Says which names mean the block now, and what its own name has come to mean. */
function drawNames(block, app) {
  const parts = [block.names.join(", ") || "none now"];
  if (!block.names.includes(block.name)) {
    parts.push(`\nIt was made as ${block.name}.`);
    const current = app.search.currentBlock(block.name, block.category);
    if (current) {
      parts.push(" That is now ", drawLink(current, app));
    }
  }
  return parts;
}

function drawFunction(run, app) {
  const block = app.history.byCode.get(run.functionCode);
  if (!block) return [run.function];
  const version = run.version ? `v${run.version}` : "";
  const doubt = run.params ? "" : "(found by its name)";
  return [drawLink(block, app), version, doubt];
}

/** A page of one lineage does not know what else was computed from a block. */
function drawDescendants(app) {
  const descendants = app.blocksMarked("descendant");
  const links = drawLinks(descendants, app);
  if (!app.isWholeStore) return [...links, drawNote("Any outside this lineage are not shown.")];
  return descendants.length > 0 ? links : ["none"];
}

/** After a reuse, the inputs and the note depend on the `name` by which the block is looked at. */
function drawFacts(block, name, app) {
  const facts = make("dl");
  const addFact = (title, ...content) => {
    facts.append(make("dt", {}, title), make("dd", {}, ...content));
  };

  const { run, reuses = [] } = block;
  const reuse = reuseOf(block, name);
  if (block.names.length !== 1 || block.label !== block.name) {
    addFact("Names", ...drawNames(block, app));
  }
  if (block.family) {
    addFact("Family", drawLink(block.family, app));
  }
  if (reuse) {
    addFact("Reused", formatReuse(reuse, { withNotes: false }));
  }
  for (const other of reuses.filter((one) => one !== reuse).slice(0, MAX_OPEN_LINKS)) {
    addFact("Also reused", formatReuse(other, { withNotes: true }));
  }
  if (run) {
    addFact("Function", ...drawFunction(run, app));
    if (run.inputs.length > 0) {
      addFact("Inputs", ...drawNamedLinks(app.history.namedInputs(block, name), app));
    }
    if (reuse && String(reuse.inputs) !== String(run.inputs)) {
      const inputs = run.inputs.map((code) => app.history.byCode.get(code));
      addFact("Made from", ...drawLinks(inputs, app), "(the same content)");
    }
    addFact("Parameters", formatParameters(run.params));
    if (run.params?.seed !== undefined) {
      addFact("Seed", run.params.seed);
    }
    if (reuse?.notes) {
      addFact("Note", reuse.notes.join("\n"));
    }
    if (run.notes && String(run.notes) !== String(reuse?.notes)) {
      addFact(reuse ? "First note" : "Note", run.notes.join("\n"));
    }
    if (run.environment) {
      addFact("Ran with", run.environment.replaceAll(", ", "\n"));
    }
  } else if (block.historyLost) {
    addFact("Origin", "recovered; the record of how it was made is lost");
  } else {
    addFact("Origin", block.category === "data" ? "added as data" : "added as a function");
  }
  addFact("Time", formatCreation(block));
  addFact("Size", formatSize(block.size));
  addFact("Files", formatFiles(block));
  addFact("Ancestors", formatNumber(app.blocksMarked("ancestor").length));
  addFact("Descendants", ...drawDescendants(app));
  return facts;
}

function drawDetails(block, name, app) {
  const copyButton = make(
    "button",
    { class: "code", title: "Copy the code", onclick: () => app.copyCode(block) },
    make("code", {}, block.code),
  );
  const parts = [make("h2", {}, drawSymbol(block), name), copyButton];
  if (block.category === "root") {
    parts.push(make("p", {}, "Where the graph starts. A root has no folder."));
    return parts;
  }
  if (block.dropped) {
    parts.push(drawNote("Dropped: its files were deleted, and only this record is left."));
  }
  if (block.images) {
    parts.push(...drawImages(block));
  }
  parts.push(drawFacts(block, name, app));
  if (block.preview) {
    parts.push(
      ...drawPreview(block.preview, block.names.includes(name) ? name : shortCode(block.code)),
    );
  }
  return parts;
}

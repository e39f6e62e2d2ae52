
// The panel that describes the selected block.

const SIZE_UNITS = ["kB", "MB", "GB", "TB"];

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

function formatTime({ created, run }) {
  if (!created) return "not recorded";
  const style = { dateStyle: "medium", timeStyle: "medium" };
  const time = new Date(created).toLocaleString(undefined, style);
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

function drawNote(text) {
  return make("p", { class: "note" }, text);
}

/** Draws the small symbol that the legend shows for the block's category. */
function drawSymbol(block) {
  return make("i", { class: `key ${block.category}` });
}

function drawShortCode(block) {
  return make("span", { class: "head" }, shortCode(block.code));
}

function drawLink(code, app) {
  const block = app.blockByCode.get(code);
  const onclick = () => app.select(block, { reveal: true });
  return make("button", { class: "link", onclick }, `${block.name} `, drawShortCode(block));
}

function drawFacts(block, app) {
  const facts = make("dl");
  const addFact = (name, ...content) => {
    facts.append(make("dt", {}, name), make("dd", {}, ...content));
  };

  const { run } = block;
  if (run) {
    const functionName = run.functionCode ? drawLink(run.functionCode, app) : run.function;
    const version = run.version ? `v${run.version}` : "";
    addFact("Function", functionName, version);
    if (run.inputs.length > 0) {
      addFact("Inputs", ...run.inputs.map((code) => drawLink(code, app)));
    }
    addFact("Parameters", formatParameters(run.params));
    if (run.params?.seed !== undefined) {
      addFact("Seed", run.params.seed);
    }
    if (run.notes.length > 0) {
      addFact("Note", run.notes.join("\n"));
    }
    if (run.environment) {
      addFact("Ran with", run.environment.replaceAll(", ", "\n"));
    }
  } else if (block.historyLost) {
    addFact("Origin", "recovered; the record of how it was made is lost");
  } else {
    addFact("Origin", block.category === "data" ? "added as data" : "added as a function");
  }
  addFact("Time", formatTime(block));
  addFact("Size", formatSize(block.size));
  addFact("Files", formatFiles(block));
  const ancestors = plural(app.countMarked("ancestor"), "ancestor");
  const descendants = plural(app.countMarked("descendant"), "descendant");
  addFact("Lineage", `${ancestors}\n${descendants}`);
  return facts;
}

function drawDetails(block, app) {
  const copyButton = make(
    "button",
    { class: "code", title: "Copy the code", onclick: () => app.copyCode(block) },
    make("code", {}, block.code),
  );
  const parts = [make("h2", {}, drawSymbol(block), block.name), copyButton];
  if (block.category === "root") {
    parts.push(make("p", {}, "Where the graph starts. A root has no folder."));
    return parts;
  }
  if (block.dropped) {
    parts.push(drawNote("Dropped: its files were deleted, and only this record is left."));
  }
  parts.push(drawFacts(block, app));
  if (block.preview) {
    parts.push(...drawPreview(block.preview));
  }
  return parts;
}

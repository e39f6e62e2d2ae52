
// The panel that describes the selected block.

function formatSize(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return power ? `${(bytes / 1000 ** power).toFixed(1)} ${"kMGT"[power - 1]}B` : plural(bytes, "byte");
}

function formatTime({ created, run }) {
  if (!created) return "not recorded";
  const took = run?.started ? Date.parse(run.finished) - Date.parse(run.started) : null;
  const duration = took === null ? "" : `\ntook ${took < 1000 ? `${took} ms` : `${(took / 1000).toFixed(1)} s`}`;
  return new Date(created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }) + duration;
}

function drawFacts(block, app) {
  const facts = make("dl");
  const fact = (name, ...value) => facts.append(make("dt", {}, name), make("dd", {}, ...value));
  const link = (code) => {
    const other = app.byCode.get(code);
    return make("button", { class: "link", onclick: () => app.select(other, true) }, `${other.name} `, make("span", { class: "head" }, code.slice(0, 8)));
  };
  const { run } = block;
  if (run) {
    fact("Function", run.functionCode ? link(run.functionCode) : run.function, run.version && `v${run.version}`);
    if (run.inputs.length) fact("Inputs", ...run.inputs.map(link));
    const { seed, ...others } = run.params ?? {};
    const lines = Object.entries(others).map(([name, value]) => `${name} = ${value}`);
    fact("Parameters", run.params ? lines.join("\n") || "none" : "not recorded by the Python FGDB");
    if (seed !== undefined) fact("Seed", seed);
  } else {
    fact("Origin", `added as ${block.category === "data" ? "data" : "a function"}`);
  }
  fact("Time", formatTime(block));
  fact("Size", formatSize(block.size));
  const unlisted = block.fileCount - block.files.length;
  fact("Files", block.files.join("\n") + (unlisted ? `\nand ${unlisted} more` : ""));
  fact("Lineage", `${plural(app.countOf("ancestor"), "ancestor")}\n${plural(app.countOf("descendant"), "descendant")}`);
  return facts;
}

function drawPreview({ file, unreadable, columns, rows, width, read, partial, garbled, histogram }) {
  const note = (text) => make("p", { class: "note" }, text);
  if (unreadable) return [make("h3", {}, file), note("This file cannot be read. `fgdb verify` lists all damage.")];
  const line = (tag, cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const shown = Math.max(columns.length, ...rows.map((row) => row.length));
  const extent = partial ? `Partial: only the first ${plural(read, "row")} of the file were read.` : `The file has ${plural(read, "row")}.`;
  const parts = [
    make("h3", {}, `First rows of ${file}`),
    make("div", { class: "rows" }, make("table", {}, line("th", columns), ...rows.map((row) => line("td", row)))),
    note(extent + (width > shown ? ` ${shown} of its ${width} columns are shown.` : "")),
  ];
  if (garbled) parts.push(note("The file is not UTF-8, so some letters cannot be shown."));
  if (histogram) {
    const { column, min, max, bins } = histogram;
    const bar = (count) => make("i", { title: plural(count, "value"), style: `height:${(100 * count) / Math.max(...bins)}%` });
    parts.push(
      make("h3", {}, `Histogram of ${column ?? "the values"}${partial ? " (partial)" : ""}`),
      make("div", { class: "histogram", role: "img", "aria-label": `Counts from ${min} to ${max}: ${bins.join(", ")}` }, ...bins.map(bar)),
      make("div", { class: "ends note" }, make("span", {}, min), make("span", {}, max)));
  }
  return parts;
}

function drawDetails(block, app) {
  const parts = [
    make("h2", {}, make("i", { class: `key ${block.category}` }), block.name),
    make("button", { class: "code", title: "Copy the code", onclick: () => app.copy(block) }, make("code", {}, block.code)),
  ];
  if (block.category === "root") return [...parts, make("p", {}, "Where the graph starts. A root has no folder.")];
  return [...parts, drawFacts(block, app), ...(block.preview ? drawPreview(block.preview) : [])];
}

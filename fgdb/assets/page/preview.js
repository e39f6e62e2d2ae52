// What the panel shows of a block's table.

// A member may have thousands of rows, which are all in the table of its family.
const MAX_PREVIEW_ROWS = 20;

function drawRow(cellTag, cells) {
  return make("tr", {}, ...cells.map((cell) => make(cellTag, {}, cell)));
}

function drawTable(label, columns, body) {
  // With the focus, a large table scrolls by the arrow keys.
  const attributes = { class: "rows", tabindex: 0, role: "group", "aria-label": label };
  const header = make("thead", {}, drawRow("th", columns));
  return make("div", attributes, make("table", {}, header, body));
}

function shownWidthOf({ columns, rows }) {
  return Math.max(columns.length, ...rows.map((row) => row.length));
}

/** Says how large the file is, and how much of it is shown. */
function formatCoverage(preview, shownRows) {
  const { count, width } = preview;
  const sentences = [
    count === null ? "The rows were not counted." : `The file has ${plural(count, "row")}.`,
  ];
  if (shownRows !== count) {
    sentences.push(`The first ${shownRows} are shown.`);
  }
  if (width > shownWidthOf(preview)) {
    sentences.push(`${shownWidthOf(preview)} of its ${width} columns are shown.`);
  }
  return sentences.join(" ");
}

function drawHistogram(histogram, { count }) {
  const { column, bins, leftOut } = histogram;
  const covered = bins.reduce((sum, inBin) => sum + inBin);
  const coverage = `It covers ${formatNumber(covered)} of ${plural(count, "row")}`;
  return [
    make("h3", {}, `Histogram of ${column}`),
    ...drawBars(histogram),
    drawNote(leftOut ? `${coverage}. Left out: ${leftOut.join(", ")}.` : `${coverage}.`),
  ];
}

/** Draws one of the table's histograms, and a menu if there are others. */
function drawHistograms(preview) {
  const { histograms, firstHistogram = 0 } = preview;
  const box = make("div");
  const show = (place) => box.replaceChildren(...drawHistogram(histograms[place], preview));
  show(firstHistogram);
  if (histograms.length === 1) return [box];
  const columns = histograms.map((histogram) => histogram.column);
  return [box, drawMenu("Column", columns, firstHistogram, show)];
}

/** `reference` is how a command names the block. */
function drawPreview(preview, reference) {
  if (preview.damaged) {
    return [
      make("h3", {}, preview.file),
      drawNote("This file is damaged, so it is not shown. `fgdb verify` lists all damage."),
    ];
  }
  const rows = preview.rows.slice(0, MAX_PREVIEW_ROWS);
  const body = make("tbody", {}, ...rows.map((row) => drawRow("td", row)));
  const isWhole = rows.length === preview.count;
  const parts = [
    make("h3", {}, isWhole ? preview.file : `First rows of ${preview.file}`),
    drawTable("The first rows", preview.columns, body),
    drawNote(formatCoverage(preview, rows.length)),
    ...preview.notes.map(drawNote),
  ];
  if (preview.histograms.length > 0) {
    parts.push(...drawHistograms(preview));
  }
  parts.push(...(preview.whyNoHistogram ?? []).map(drawNote));
  if (!isWhole || preview.whyNoHistogram) {
    parts.push(drawNote(`\`fgdb cat "${reference}"\` prints the whole table.`));
  }
  return parts;
}

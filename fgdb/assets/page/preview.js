
// What the panel shows of a block's table.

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

/** Says how much of the file the preview covers. */
function formatCoverage(preview) {
  const rowsRead = plural(preview.read, "row");
  const aboutRows = preview.partial
    ? `Partial: only the first ${rowsRead} of the file were read.`
    : `The file has ${rowsRead}.`;
  const shownColumns = shownWidthOf(preview);
  if (preview.width > shownColumns) {
    return `${aboutRows} ${shownColumns} of its ${preview.width} columns are shown.`;
  }
  return aboutRows;
}

function drawHistogram(histogram, { read, partial }) {
  const { column, bins, leftOut } = histogram;
  const suffix = partial ? " (partial)" : "";
  const covered = bins.reduce((sum, count) => sum + count);
  const coverage = `It covers ${formatNumber(covered)} of ${plural(read, "row")}`;
  return [
    make("h3", {}, `Histogram of ${column}${suffix}`),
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

function drawPreview(preview) {
  if (preview.damaged) {
    return [
      make("h3", {}, preview.file),
      drawNote("This file is damaged, so it is not shown. `fgdb verify` lists all damage."),
    ];
  }
  const body = make("tbody", {}, ...preview.rows.map((row) => drawRow("td", row)));
  const parts = [
    make("h3", {}, `First rows of ${preview.file}`),
    drawTable("The first rows", preview.columns, body),
    drawNote(formatCoverage(preview)),
    ...preview.notes.map(drawNote),
  ];
  if (preview.histograms.length > 0) {
    parts.push(...drawHistograms(preview));
  }
  if (preview.whyNoHistogram) {
    parts.push(drawNote(preview.whyNoHistogram));
  }
  return parts;
}

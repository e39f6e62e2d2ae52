
// What the panel shows of a block's files.

function drawRow(cellTag, cells) {
  return make("tr", {}, ...cells.map((cell) => make(cellTag, {}, cell)));
}

function drawTable({ columns, rows }) {
  const header = drawRow("th", columns);
  const body = rows.map((row) => drawRow("td", row));
  // With the focus, a wide table scrolls by the arrow keys.
  const attributes = { class: "rows", tabindex: 0, role: "group", "aria-label": "The first rows" };
  return make("div", attributes, make("table", {}, header, ...body));
}

/** Says how much of the file the preview covers. */
function formatCoverage(preview) {
  const rowsRead = plural(preview.read, "row");
  const aboutRows = preview.partial
    ? `Partial: only the first ${rowsRead} of the file were read.`
    : `The file has ${rowsRead}.`;
  const rowLengths = preview.rows.map((row) => row.length);
  const shownColumns = Math.max(preview.columns.length, ...rowLengths);
  if (preview.width > shownColumns) {
    return `${aboutRows} ${shownColumns} of its ${preview.width} columns are shown.`;
  }
  return aboutRows;
}

function drawHistogram({ histogram, read, partial }) {
  const { column, min, max, bins, spans, leftOut } = histogram;
  const densities = bins.map((count, index) => count / (spans?.[index] ?? 1));
  const largestDensity = Math.max(...densities);
  const bars = bins.map((count, index) => {
    const percent = (100 * densities[index]) / largestDensity;
    // A single outlier among thousands of values must still be seen.
    const height = count > 0 ? `max(3px, ${percent}%)` : "0";
    return make("i", { title: plural(count, "value"), style: `height:${height}` });
  });
  const suffix = partial ? " (partial)" : "";
  const description = `Counts from ${min} to ${max}: ${bins.join(", ")}`;
  const covered = bins.reduce((sum, count) => sum + count);
  const coverage = `It covers ${formatNumber(covered)} of ${plural(read, "row")}`;
  return [
    make("h3", {}, `Histogram of ${column}${suffix}`),
    make("div", { class: "histogram", role: "img", "aria-label": description }, ...bars),
    make("div", { class: "ends note" }, make("span", {}, min), make("span", {}, max)),
    drawNote(leftOut ? `${coverage}. Left out: ${leftOut.join(", ")}.` : `${coverage}.`),
  ];
}

function drawPreview(preview) {
  if (preview.damaged) {
    return [
      make("h3", {}, preview.file),
      drawNote("This file is damaged, so it is not shown. `fgdb verify` lists all damage."),
    ];
  }
  const parts = [
    make("h3", {}, `First rows of ${preview.file}`),
    drawTable(preview),
    drawNote(formatCoverage(preview)),
    ...preview.notes.map(drawNote),
  ];
  if (preview.histogram) {
    parts.push(...drawHistogram(preview));
  } else {
    parts.push(drawNote(`There is no histogram, since ${preview.whyNoHistogram}.`));
  }
  return parts;
}

/** In an `img` element, an SVG file can run no script and load nothing. */
function drawImage({ file, uri, whyNot }) {
  if (whyNot) return drawNote(`${file} is not shown, since ${whyNot}.`);
  const image = make("img", { src: uri, alt: file });
  const figure = make("figure", {}, image, make("figcaption", { class: "note" }, file));
  image.onerror = () => figure.replaceWith(drawNote(`${file} is no image that can be shown.`));
  return figure;
}

function drawImages({ images, moreImages }) {
  const parts = images.map(drawImage);
  if (moreImages) {
    parts.push(drawNote(`Left out: ${plural(moreImages, "more image")}.`));
  }
  if (moreImages || images.some((image) => image.whyNot)) {
    parts.push(drawNote("`fgdb get` gives every file."));
  }
  return parts;
}

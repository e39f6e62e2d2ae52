// A block's images, which a click enlarges. In an `img` element, an SVG file can run no script and
// load nothing.

/** Shows an image over the whole page, until a click or Esc. */
function enlarge({ src, alt, naturalWidth, naturalHeight, width }) {
  // It fills the window, but a tall one keeps its own width, and scrolls.
  const fitted = `94vh * ${naturalWidth / naturalHeight || 1}`;
  const style = `width: max(${fitted}, ${Math.max(naturalWidth, width)}px)`;
  const closeButton = make("button", {}, "Close");
  const dialog = make(
    "dialog",
    { "aria-label": alt },
    closeButton,
    make("img", { src, alt, style }),
  );
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

/** Puts the image of a `figure` element in a button that enlarges it. */
function makeEnlargeable(figure) {
  const image = figure.querySelector("img");
  figure.prepend(make("button", { title: "Enlarge", onclick: () => enlarge(image) }, image));
}

/** The page holds an image once, in an `element` in the list of steps or beside it. */
function drawImage({ file, element, whyNot }) {
  if (whyNot) return drawNote(`${file} is not shown, since ${whyNot}.`);
  const source = byId(element) ?? byId("other-figures").content.getElementById(element);
  const image = make("img", { src: source.getAttribute("src"), alt: file });
  const figure = make("figure", {}, image, make("figcaption", { class: "note" }, file));
  image.onerror = () => figure.replaceWith(drawNote(`${file} is no image that can be shown.`));
  makeEnlargeable(figure);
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

// A block's images, which a click enlarges. In an `img` element, an SVG file can run no script and
// load nothing.

/** Shows an image over the whole page, until a click or Esc. */
function enlarge({ src, alt }) {
  const closeButton = make("button", {}, "Close");
  const dialog = make("dialog", { "aria-label": alt }, make("img", { src, alt }), closeButton);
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

/** The page holds an image once: in its `uri`, or in an `element` of the list of steps. */
function drawImage({ file, uri, element, whyNot }) {
  if (whyNot) return drawNote(`${file} is not shown, since ${whyNot}.`);
  const image = make("img", { src: uri ?? byId(element).src, alt: file });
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

// Small helpers for elements, text and numbers.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "g", "path", "polygon", "rect", "ellipse", "text", "title"];

/** Makes an element, without its empty children. A string becomes text, never markup. */
function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS(SVG_NAMESPACE, tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      element[name] = value;
    } else {
      element.setAttribute(name, value);
    }
  }
  element.append(...children.filter(Boolean));
  return element;
}

function formatNumber(number) {
  return number.toLocaleString("en");
}

function plural(count, noun) {
  const ending = count === 1 ? "" : "s";
  return `${formatNumber(count)} ${noun}${ending}`;
}

function shortCode(code) {
  return code.slice(0, 8);
}

/** Cuts text to the width of `maxWidth` narrow letters. A kana or kanji is as wide as two. */
function shorten(text, maxWidth) {
  let kept = "";
  let width = 0;
  for (const letter of text) {
    const isWide = letter.codePointAt(0) > 0x2e7f;
    width += isWide ? 2 : 1;
    if (width > maxWidth) return kept + "…";
    kept += letter;
  }
  return kept;
}

function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

// Small helpers for elements, text and numbers.

const LIST_PAGE_SIZE = 200;
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const SVG_TAGS = ["svg", "g", "path", "polygon", "rect", "ellipse", "text", "title"];

function byId(id) {
  return document.getElementById(id);
}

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

/** A kana or kanji is as wide as two narrow letters. */
function widthOf(letter) {
  return letter.codePointAt(0) > 0x2e7f ? 2 : 1;
}

/** Gives as many of the first letters as fit in the width of `maxWidth` narrow ones. */
function lettersWithin(letters, maxWidth) {
  const kept = [];
  let width = 0;
  for (const letter of letters) {
    width += widthOf(letter);
    if (width > maxWidth) break;
    kept.push(letter);
  }
  return kept;
}

/** Cuts the middle out of a long name, since names often differ only at their ends. */
function shorten(text, maxWidth) {
  const letters = [...text];
  if (lettersWithin(letters, maxWidth).length === letters.length) return text;
  const start = lettersWithin(letters, Math.floor((maxWidth - 1) / 2));
  const end = lettersWithin(letters.reverse(), Math.floor(maxWidth / 2)).reverse();
  return `${start.join("")}…${end.join("")}`;
}

function formatTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
}

/** Adds a page of items to a list, and a button for the next page if there is one. */
function appendPage(list, items, drawItem, start = 0) {
  const end = start + LIST_PAGE_SIZE;
  list.append(...items.slice(start, end).map((item) => make("li", {}, drawItem(item))));
  if (end >= items.length) return;

  const moreButton = make("button", { class: "note" }, "Show more");
  const moreItem = make("li", {}, moreButton);
  moreButton.onclick = () => {
    moreItem.remove();
    appendPage(list, items, drawItem, end);
    list.children[end].firstChild.focus();
  };
  list.append(moreItem);
}

function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

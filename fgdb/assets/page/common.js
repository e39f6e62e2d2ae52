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

function formatTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
}

/**
 * Adds a page of items to a list or to a table's body, and a button for the next page if there is
 * one. `drawItem` gives the `li` or the `tr`.
 */
function appendPage(list, items, drawItem, start = 0) {
  const end = start + LIST_PAGE_SIZE;
  list.append(...items.slice(start, end).map(drawItem));
  if (end >= items.length) return;

  const moreButton = make("button", { class: "note" }, "Show more");
  const moreItem =
    list.tagName === "TBODY"
      ? make("tr", {}, make("td", { colspan: list.rows[0].cells.length }, moreButton))
      : make("li", {}, moreButton);
  moreButton.onclick = () => {
    moreItem.remove();
    appendPage(list, items, drawItem, end);
    list.children[end].querySelector("button").focus();
  };
  list.append(moreItem);
}

function drawNote(text) {
  return make("p", { class: "note" }, text);
}

/** Draws a menu with a label. `onChange` gets the place of the option that is picked. */
function drawMenu(label, options, picked, onChange) {
  const menu = make("select", { "aria-label": label });
  for (const option of options) {
    menu.append(make("option", {}, option));
  }
  menu.selectedIndex = picked;
  menu.onchange = () => onChange(menu.selectedIndex);
  return make("label", { class: "menu" }, make("span", { class: "note" }, label), menu);
}

/** Maps each key to its items, in their order. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) {
      groups.set(key, []);
    }
    groups.get(key).push(item);
  }
  return groups;
}

/** `Math.min(...values)` would overflow the stack on a long list. */
function rangeOf(values) {
  return {
    min: values.reduce((least, value) => Math.min(least, value), Infinity),
    max: values.reduce((greatest, value) => Math.max(greatest, value), -Infinity),
  };
}

function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

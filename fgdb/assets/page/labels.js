// Shortens names to the width of a node. A width is counted in narrow letters.

/** A kana or kanji is as wide as two narrow letters, and a capital is in between. */
function widthOfLetter(letter) {
  if (letter.codePointAt(0) > 0x2e7f) return 2;
  return letter >= "A" && letter <= "Z" ? 1.3 : 1;
}

function widthOf(letters) {
  return letters.reduce((sum, letter) => sum + widthOfLetter(letter), 0);
}

/** Gives as many of the first letters as fit. */
function lettersWithin(letters, maxWidth) {
  const kept = letters.slice(0, maxWidth);
  while (widthOf(kept) > maxWidth) {
    kept.pop();
  }
  return kept;
}

/** Cuts the middle out of a long name, since names often differ only at their ends. */
function shorten(text, maxWidth) {
  const letters = [...text];
  if (widthOf(letters) <= maxWidth) return text;
  const start = lettersWithin(letters, Math.floor((maxWidth - 1) / 2));
  const end = lettersWithin(letters.reverse(), Math.floor(maxWidth / 2)).reverse();
  return `${start.join("")}…${end.join("")}`;
}

/** Maps each name to a short one. Names that `shorten` makes equal keep the parts that differ. */
function shortNames(names, maxWidth) {
  const shortByName = new Map();
  const groups = groupBy(new Set(names), (name) => shorten(name, maxWidth));
  for (const [short, group] of groups) {
    const places = placesOfDifference(group);
    for (const name of group) {
      shortByName.set(name, group.length === 1 ? short : excerpt([...name], places, maxWidth));
    }
  }
  return shortByName;
}

/** Gives places such that any two of the names have different letters at one of them. */
function placesOfDifference(names) {
  const sorted = [...names].sort().map((name) => [...name]);
  const places = new Set();
  for (const [index, letters] of sorted.slice(1).entries()) {
    const previous = sorted[index];
    places.add(letters.findIndex((letter, place) => letter !== previous[place]));
  }
  return [...places];
}

/** Keeps the letters at `places`, and as many around each as fit. */
function excerpt(letters, places, maxWidth) {
  const within = (reach) => {
    const isKept = (index) => places.some((place) => Math.abs(place - index) <= reach);
    const marked = letters.map((letter, index) => (isKept(index) ? letter : "…"));
    return marked.join("").replace(/…+/g, "…");
  };
  let reach = maxWidth;
  while (reach > 0 && widthOf([...within(reach)]) > maxWidth) {
    reach -= 1;
  }
  return within(reach);
}

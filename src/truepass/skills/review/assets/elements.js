// Building elements. Text only ever becomes a text node, so nothing that an agent wrote is parsed as markup.

/** Handlers and the attributes in `PROPERTIES` become properties, which `redraw` can carry over to an element on screen. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on") || PROPERTIES.has(name)) element[name] = value;
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}
const PROPERTIES = new Set(["key", "stamp", "value"]);

/** An HTML element. `tag` may carry classes, as in "p.muted", and is a div if it has only those. */
function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = fill(document.createElement(name || "div"), attributes, children);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const PROSE = new Set("div span p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong s small br hr table thead tbody tr th td".split(" "));

function fromTree(node) {
  if (typeof node === "string") return node;
  const [tag, ...children] = node;
  const number = typeof children[0] === "number" ? children.shift() : null;
  const element = h(PROSE.has(tag) ? tag : "span", null, children.map(fromTree));
  if (number !== null) element.setAttribute("value", number);
  return element;
}

const prose = ({ tree, source }) =>
  h(".markdown", null, h(".prose", null, fromTree(tree)),
    h("details.source", null, h("summary.muted", null, t("review.case.source")), h("pre", null, source)));

/** A phrase by its key, as `say` has it in Python. */
function t(key, values = {}) {
  let phrase = key.split(".").reduce((table, name) => table?.[name], data.words) ?? key;
  if (typeof phrase !== "string") phrase = values.count === 1 ? phrase.one : phrase.other;
  return phrase.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? "");
}

const badge = (text, tone = "") => h(`span.badge.${tone}`, null, text);
const card = (title, ...children) => h("section.card", null, title && h("h2", null, title), children);
const withCodeSpans = (text) => text.split(/(?<!`)`([^`]+)`(?!`)/).map((part, at) => (at % 2 ? h("code", null, part) : part));
const muted = (...children) => h("p.muted", null, children);

function table(head, rows, numbersFrom = 1) {
  const row = (tag, cells) => h("tr", null, cells.map((cell, at) => h(at >= numbersFrom ? `${tag}.number` : tag, null, cell)));
  return h("table", null, head && h("thead", null, row("th", head)), h("tbody", null, rows.map((cells) => row("td", cells))));
}

const SIGNS = { p: "✓", f: "✗", u: "?", e: "!", n: "–" };

function letterOf(passed) {
  if (passed === true) return "p";
  return passed === false ? "f" : "u";
}

const dot = (letter, href) =>
  h(`${href ? "a" : "span"}.dot.${letter}`, { href, title: t(`review.mark.${letter}`), tabindex: href && -1 }, SIGNS[letter]);

const diffView = (text) =>
  h("pre.diff", null, text.trimEnd().split("\n").map((line) => h(`span.${{ "+": "good-text", "-": "bad-text" }[line[0]] ?? ""}`, null, line)));

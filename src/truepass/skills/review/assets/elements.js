// Building elements. Text only ever becomes a text node, so nothing that an agent wrote is parsed as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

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
const fromTree = (node) =>
  typeof node === "string" ? node : h(PROSE.has(node[0]) ? node[0] : "span", null, node.slice(1).map(fromTree));
const prose = (tree) => h(".prose", null, fromTree(tree));

/** A phrase by its key, as `say` has it in Python. */
function t(key, values = {}) {
  let phrase = key.split(".").reduce((table, name) => table?.[name], data.words) ?? key;
  if (typeof phrase !== "string") phrase = values.count === 1 ? phrase.one : phrase.other;
  return phrase.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? "");
}

const percent = (share) => (share === null || share === undefined ? "–" : `${Math.round(share * 100)}%`);
const points = (share) => (Math.round(share * 100) > 0 ? "+" : "") + Math.round(share * 100);
const average = (values) => (values.length ? values.reduce((a, b) => a + b) / values.length : null);
const badge = (text, tone = "") => h(`span.badge.${tone}`, null, text);
const card = (title, ...children) => h("section.card", null, title && h("h2", null, title), children);
const withCodeSpans = (text) => text.split(/(?<!`)`([^`]+)`(?!`)/).map((part, at) => (at % 2 ? h("code", null, part) : part));
const muted = (...children) => h("p.muted", null, children);

function table(head, rows, numbersFrom = 1) {
  const row = (tag, cells) => h("tr", null, cells.map((cell, at) => h(at >= numbersFrom ? `${tag}.number` : tag, null, cell)));
  return h("table", null, head && h("thead", null, row("th", head)), h("tbody", null, rows.map((cells) => row("td", cells))));
}

const SIGNS = { p: "✓", f: "✗", u: "?", e: "!" };

function letterOf(passed) {
  if (passed === true) return "p";
  return passed === false ? "f" : "u";
}

const dot = (letter, href) =>
  h(`${href ? "a" : "span"}.dot.${letter}`, { href, title: t(`review.mark.${letter}`), tabindex: href && -1 }, SIGNS[letter]);

const diffView = (text) =>
  h("pre.diff", null, text.trimEnd().split("\n").map((line) => h(`span.${{ "+": "good-text", "-": "bad-text" }[line[0]] ?? ""}`, null, line)));

// Redrawing in place. An element that is still wanted stays on screen, and with it the focus, the caret, the text that
// is being typed, a button that is being pressed, each scroll position and whatever has been opened.

/** Make the children of an element on screen like these new ones. */
function redraw(element, ...children) {
  patchChildren(element, h("div", null, children));
  for (const part of element.querySelectorAll(".once:empty")) fill(part, null, [part.build()]);
}

/** A part that may be too large to build at each key that is typed. It is built again when one of `sources` changes. */
const once = (key, sources, build) => Object.assign(h(".once", { key }), { sources, build });

/** Nodes of one kind stand for each other in their order. A `key` keeps apart those that must not. */
const kindOf = (node) => `${node.nodeName} ${node.key ?? node.classList?.[0] ?? ""}`;

function patchChildren(parent, wanted) {
  const unused = new Map();
  for (const node of parent.childNodes) {
    if (!unused.has(kindOf(node))) unused.set(kindOf(node), []);
    unused.get(kindOf(node)).push(node);
  }
  const nodes = [...wanted.childNodes].map((fresh) => {
    const old = unused.get(kindOf(fresh))?.shift();
    return old ? patch(old, fresh) : fresh;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  // A node that is moved loses the focus, so the others are put around the one that holds it.
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patch(old, fresh) {
  if (fresh.build) return patchOnce(old, fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  const hasSameRole = old.name === fresh.name;
  // What the person has opened, and the size that they gave a text field, are theirs.
  const isOurs = (name) => name !== "open" && name !== "style";
  for (const name of old.getAttributeNames()) if (isOurs(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (isOurs(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of ["onclick", "oninput", "onchange"]) if (old[name] || fresh[name]) old[name] = fresh[name];
  const { value, stamp } = fresh;
  patchChildren(old, fresh);
  if (old.matches("textarea, input, select")) patchField(old, value, stamp, hasSameRole);
  return old;
}

function patchOnce(old, { sources, build }) {
  if (sources.some((source, at) => source !== old.sources[at])) patchChildren(old, h("div", null, build()));
  return Object.assign(old, { sources, build });
}

/**
 * What is being typed gives way to a later text, and not to the server's masked or normalised copy of itself.
 * It also gives way when the field gets another role, as when a blind note becomes a part of the whole feedback.
 */
function patchField(field, value, stamp, hasSameRole) {
  const isTypedIn = field === document.activeElement && hasSameRole && stamp !== undefined && stamp === field.stamp;
  field.stamp = stamp;
  if (!isTypedIn && field.value !== value) field.value = value;
}

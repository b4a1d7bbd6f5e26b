// For each control, the words that label it, or else a CSS selector for it. What a field holds is never read.
(elements) => {
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

  function labelOf(control) {
    const isButton = control.matches("input[type=submit], input[type=button], input[type=reset]");
    const isField = !isButton && control.matches("input, textarea, select, [contenteditable], [role=textbox]");
    const named = (control.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => document.getElementById(id)?.innerText);
    // A label around a list would also have the words of its options.
    const caption = control.labels?.[0]?.innerText.replace(control.innerText, "");
    const own = isField ? control.placeholder : isButton ? control.value : control.innerText;
    const words = [named.join(" "), control.ariaLabel, caption, own, control.title, control.querySelector("img")?.alt];
    return words.map(tidy).find(Boolean)?.replace(/(?<=\S)[\s:*]+$/, "") ?? "";
  }

  function selectorOf(control) {
    const isPlain = (name) => /^[A-Za-z][A-Za-z_-]*$/.test(name ?? "");
    const id = control.getAttribute("id");
    const ownClass = [...control.classList].find(isPlain);
    const attribute = ["name", "type", "role"].find((name) => isPlain(control.getAttribute(name)));
    const byAttribute = attribute && `${control.localName}[${attribute}=${control.getAttribute(attribute)}]`;
    if (isPlain(id)) return `#${id}`;
    // Fields often share their classes, and seldom their name.
    if (byAttribute && (attribute === "name" || !ownClass)) return byAttribute;
    return ownClass ? `.${ownClass}` : `css=${control.localName}`;
  }

  return elements.map((control) => ({ label: labelOf(control), selector: selectorOf(control), type: control.type ?? "" }));
}

// The part of a capture that runs in the page. `capture.py` calls, in this order: `atRest` until it is true,
// `scrollThrough`, `freeze`, `describe`, `hideText`, `hasChanged` and `thaw`. Whatever `freeze` and `hideText` change
// goes on the `undo` list, so that the page can be used further.
(() => {
  const timers = window.__truepassTimers;
  const inspector = window.__truepassInspector;
  const undo = [];
  const SLOWEST_FRAME_MS = 5000;
  const QUIET_MS = 120;
  let changedWhileFrozen = false;
  // Dates, files and list boxes are worded by the browser, so they are compared as pictures.
  const WORDED = "text textarea search email url tel number password submit reset button".split(" ");

  const roots = (root = document) => [
    root,
    ...[...root.querySelectorAll("*")].flatMap((element) => (element.shadowRoot ? roots(element.shadowRoot) : [])),
  ];
  const all = (selector) => roots().flatMap((root) => [...root.querySelectorAll(selector)]);
  const edges = ({ left, top, right, bottom }) => [left + scrollX, top + scrollY, right + scrollX, bottom + scrollY];

  // An adopted sheet passes any content security policy and leaves the DOM as it is.
  function addStyle(css) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    for (const root of roots()) {
      root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
      undo.push(() => (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet)));
    }
  }

  const runningAnimations = () =>
    roots()
      .flatMap((root) => root.getAnimations())
      .filter((animation) => animation.playState === "running" && animation.timeline === document.timeline);

  function endAnimations() {
    for (const animation of runningAnimations()) {
      try {
        animation.finish();
      } catch {
        // An endless animation cannot finish.
        animation.pause();
        animation.currentTime = 0;
        undo.push(() => animation.play());
      }
    }
  }

  // Scripts learn of a scroll, a new size or the end of an animation only with the next frame.
  const scriptsHaveReacted = async (ms) => !document.scripts.length || (await timers.painted(ms));

  function isIgnored(node) {
    for (let up = node; up; up = up.parentNode ?? up.host) {
      if (up.hasAttribute?.("data-truepass-ignored")) return true;
    }
    return false;
  }

  // Not everything can be held back: a response or a web socket's message may arrive between the two screenshots.
  function watchForChanges() {
    changedWhileFrozen = false;
    const observer = new MutationObserver((records) => {
      changedWhileFrozen ||= records.some((record) => !isIgnored(record.target));
    });
    const everything = { subtree: true, childList: true, characterData: true, attributes: true };
    for (const root of roots()) observer.observe(root, everything);
    undo.push(() => observer.disconnect());
  }

  // Freezing ended every animation, so one that runs now has started since.
  function hasChanged() {
    changedWhileFrozen ||= runningAnimations().some((animation) => !isIgnored(animation.effect?.target));
    return changedWhileFrozen;
  }

  // Lazy pictures and sections load only once they have been scrolled to. Returns whether any may be loading now.
  async function scrollThrough(limit) {
    const lazy = all("img[loading=lazy]");
    for (const picture of lazy) picture.loading = "eager";
    const height = () => Math.min(document.documentElement.scrollHeight, limit);
    // A section learns that it is in view only from a frame, which a busy machine is slow to draw.
    let patience = SLOWEST_FRAME_MS;
    for (let top = innerHeight; document.scripts.length && top < height(); top += innerHeight) {
      scrollTo({ top, behavior: "instant" });
      if (!(await timers.painted(patience))) patience = 250;
    }
    const mayLoadMore = lazy.length > 0 || scrollY > 0;
    scrollTo({ top: 0, left: 0, behavior: "instant" });
    await scriptsHaveReacted(patience);
    return mayLoadMore;
  }

  async function atRest(forTimers) {
    const busy =
      !(await scriptsHaveReacted()) ||
      document.readyState !== "complete" ||
      document.fonts.status === "loading" ||
      timers.quietFor() < QUIET_MS ||
      (forTimers && (timers.pending() > 0 || all("[aria-busy=true]").some((element) => element.checkVisibility())));
    if (busy) await timers.sleep(30);
    return !busy;
  }

  // How much more an app's main pane holds than it shows, where that pane scrolls in place of the page.
  function hiddenInPane() {
    if (document.documentElement.scrollHeight > innerHeight + 1) return 0;
    const panes = all("*").filter(
      (pane) =>
        pane.scrollHeight > pane.clientHeight + 16 &&
        pane.clientWidth * pane.clientHeight > innerWidth * innerHeight * 0.4 &&
        ["auto", "scroll"].includes(getComputedStyle(pane).overflowY),
    );
    return Math.max(0, ...panes.map((pane) => pane.scrollHeight - pane.clientHeight));
  }

  // A person scrolls, and so sees a docked bar below the last line and a pinned sidebar beside every line.
  function unpin() {
    const height = document.documentElement.scrollHeight;
    if (height <= innerHeight) return 0;
    const rules = [];
    for (const element of all("*")) {
      const { position, bottom } = getComputedStyle(element);
      if (position !== "fixed" && position !== "sticky") continue;
      const box = element.getBoundingClientRect();
      const end = position === "fixed" ? height : element.parentElement?.getBoundingClientRect().bottom;
      let rule;
      const isSidebar = box.top < innerHeight / 4 && Math.abs(box.bottom - innerHeight) < 2 && box.width < innerWidth / 2;
      const isDocked = box.top > innerHeight / 2 && box.top < innerHeight && box.bottom > innerHeight - 120;
      if (isSidebar) {
        rule = `height: ${end - box.top}px !important; max-height: none !important; box-sizing: border-box !important`;
      } else if (position === "sticky") {
        rule = bottom !== "auto" && "bottom: auto !important";
      } else if (isDocked) {
        rule = `translate: ${getComputedStyle(element).translate.split(" ")[0].replace("none", "0")} ${height - innerHeight}px !important`;
      }
      if (!rule) continue;
      element.setAttribute("data-truepass-pinned", rules.length);
      undo.push(() => element.removeAttribute("data-truepass-pinned"));
      rules.push(`[data-truepass-pinned="${rules.length}"] { ${rule} }`);
    }
    addStyle(rules.join("\n"));
    return rules.length;
  }

  function fieldText(field) {
    if (field.localName === "select") return field.size > 1 || field.multiple ? "" : field.selectedOptions[0]?.label;
    if (!WORDED.includes(field.type)) return "";
    if (field.type === "password" && field.value) return "•".repeat(field.value.length);
    return field.value || field.placeholder || { submit: "Submit", reset: "Reset" }[field.type];
  }

  function fields() {
    return all("input, textarea, select").map((field) => {
      const style = getComputedStyle(field, field.matches(":placeholder-shown") ? "::placeholder" : null);
      const label = field.labels?.[0]?.innerText ?? "";
      return { box: edges(field.getBoundingClientRect()), words: fieldText(field) ?? "", color: style.color, label };
    });
  }

  function shownText() {
    const texts = [];
    for (const root of roots()) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const { parentElement: parent, data } = walker.currentNode;
        if (!parent?.checkVisibility({ opacityProperty: true, visibilityProperty: true })) continue;
        const opensBlock = getComputedStyle(parent).display !== "inline" && parent.firstChild === walker.currentNode;
        if (parent.localName !== "textarea") texts.push(opensBlock ? ` ${data}` : data);
      }
    }
    return texts.join("").replace(/\s+/g, " ").trim();
  }

  // Marks the elements that the selectors match. Returns a count for each, or -1 for what is no selector.
  function markIgnored(selectors) {
    return selectors.map((selector) => {
      try {
        const elements = all(selector);
        for (const element of elements) {
          element.setAttribute("data-truepass-ignored", "");
          undo.push(() => element.removeAttribute("data-truepass-ignored"));
        }
        return elements.length;
      } catch {
        return -1;
      }
    });
  }

  const newContext = () => new OffscreenCanvas(64, 64).getContext("2d", { willReadFrequently: true });
  function draw(context, family, letter, size) {
    context.clearRect(0, 0, 64, 64);
    context.font = `${size}px ${family}`;
    context.fillText(letter, 2, size);
    return new Uint32Array(context.getImageData(0, 0, 64, 64).data.buffer);
  }

  // A serif "H" has much more ink in its lowest row than a little further up.
  function face(context, family) {
    const pixels = draw(context, family, "H", 60);
    if (context.measureText("iiii").width === context.measureText("MMMM").width) return "mono";
    const ink = (row) => pixels.subarray(row * 64, row * 64 + 64).reduce((sum, pixel) => sum + (pixel >>> 24), 0);
    return ink(59) > ink(50) * 1.5 ? "serif" : "sans";
  }

  // A letter that no font has is drawn exactly as an unassigned code point is.
  function lacking(context, family, letters) {
    const nothing = draw(context, family, "\u{10FFFD}", 24);
    return [...letters].filter((letter) => draw(context, family, letter, 24).every((pixel, at) => pixel === nothing[at]));
  }

  function rgba(context, color) {
    context.clearRect(0, 0, 1, 1);
    context.fillStyle = "transparent";
    context.fillStyle = color;
    context.fillRect(0, 0, 1, 1);
    return [...context.getImageData(0, 0, 1, 1).data];
  }

  Object.defineProperty(window, "__truepassCamera", {
    value: {
      scrollThrough,
      atRest,
      isIdle: () => !timers.running() && timers.quietFor() > 500 && document.getAnimations().every((one) => one.playState !== "running"),
      hiddenInPane,
      shownText,
      hasChanged,
      holdStill: inspector.holdStill,
      hasMeasured: () => window.__truepassHasMeasured ?? true,
      isFrozen: () => undo.includes(timers.release),
      countElements: () => roots().reduce((sum, root) => sum + root.querySelectorAll("*").length, 0),
      // The browser shows its own complaint, or the markup as a tree, in place of XML that it cannot draw.
      xmlFault() {
        if (document.contentType === "text/html" || !document.contentType.includes("xml")) return null;
        const complaint = document.querySelector("parsererror div")?.textContent.trim().split("\n")[0];
        const isDrawn = document.documentElement?.namespaceURI && !document.getElementById("xml-viewer-style");
        return complaint ?? (isDrawn ? null : "its outermost element lacks the attribute xmlns");
      },
      async freeze({ selectors, unrolled, addresses }) {
        timers.hold();
        undo.push(timers.release);
        addStyle("* { caret-color: transparent !important }");
        if (addresses) inspector.prepare(addresses, { roots, addStyle, undo });
        scrollTo({ top: 0, left: 0, behavior: "instant" });
        for (const video of all("video")) video.pause();
        for (const drawing of all("svg")) drawing.pauseAnimations?.();
        endAnimations();
        const unpinned = unrolled ? unpin() : 0;
        await scriptsHaveReacted(SLOWEST_FRAME_MS);
        timers.holdView();
        endAnimations();
        const matches = markIgnored(selectors);
        const inspected = addresses && inspector.inspect(all("*"), undo);
        watchForChanges();
        const root = document.scrollingElement ?? document.documentElement;
        const hidesSides = [document.documentElement, document.body].some(
          (element) => element && ["hidden", "clip"].includes(getComputedStyle(element).overflowX),
        );
        return {
          ignored: matches,
          unpinned,
          inspected,
          misreadsFiles: document.characterSet.startsWith("UTF-16") && all("link[rel~=stylesheet], script[src]").length > 0,
          fields: fields(),
          width: hidesSides ? innerWidth : root.scrollWidth,
          height: root.scrollHeight,
        };
      },
      describe({ letters, colors }) {
        const context = newContext();
        const families = Object.keys(letters);
        return {
          faces: Object.fromEntries(families.map((family) => [family, face(context, family)])),
          lacking: families.flatMap((family) => lacking(context, family, letters[family])).join(""),
          colors: Object.fromEntries(colors.map((color) => [color, rgba(context, color)])),
        };
      },
      hideText() {
        // An animation that spoiled the first screenshot must be noticed before it is ended below.
        hasChanged();
        // `color` would take borders and icons with it.
        const hidden = "-webkit-text-fill-color: transparent !important; text-shadow: none !important";
        addStyle(`
          *, ::before, ::after, ::placeholder, ::first-letter {
            ${hidden}; -webkit-text-stroke-color: transparent !important; text-decoration-color: transparent !important;
          }
          ::marker { color: transparent !important }
          input:is([type^=date], [type=time], [type=month], [type=week], [type=file]), select[size], select[multiple] {
            -webkit-text-fill-color: currentcolor !important;
          }
          text, tspan, textPath { fill: transparent !important; stroke: transparent !important }`);
        endAnimations();
        // Gradient text is painted by its background.
        for (const element of all("*")) {
          if (!getComputedStyle(element).backgroundClip.includes("text")) continue;
          const blank = { backgroundImage: "none", backgroundColor: "transparent" };
          const change = element.animate([blank, blank], { fill: "both" });
          undo.push(() => change.cancel());
        }
      },
      thaw() {
        while (undo.length) undo.pop()();
        for (const change of document.getAnimations()) if (change instanceof CSSTransition) change.finish();
      },
    },
  });
})();

// Runs before the page's own scripts. It knows whether a timer is about to render something, and can hold every
// timer back, so that the two captures of a page show the same moment.
(() => {
  const WORTH_WAITING_MS = 3000;
  // A timer that keeps setting itself again is a clock or a poll, and never ends.
  const LONGEST_CHAIN = 3;
  const { setTimeout: later, setInterval: every, clearTimeout: cancel, requestAnimationFrame: frame } = window;
  const pending = new Set();
  let held = null;
  let depth = 0;
  let changed = -Infinity;

  const holdable = (callback, level, before = () => {}) =>
    function run(...values) {
      if (held) return void held.set(run, values);
      before();
      depth = level;
      try {
        callback.apply(window, values);
      } finally {
        depth = 0;
      }
    };

  window.setTimeout = (callback, delay, ...values) => {
    if (typeof callback !== "function") return later(callback, delay, ...values);
    const id = later(holdable(callback, depth + 1, () => pending.delete(id)), delay, ...values);
    if (depth < LONGEST_CHAIN && !(delay > WORTH_WAITING_MS)) pending.add(id);
    return id;
  };
  window.setInterval = (callback, ...rest) =>
    every(typeof callback === "function" ? holdable(callback, LONGEST_CHAIN) : callback, ...rest);
  window.clearTimeout = window.clearInterval = (id) => void (pending.delete(id), cancel(id));
  window.requestAnimationFrame = (callback) => frame(holdable(callback, 0));

  new MutationObserver(() => {
    // What the parser adds is no sign that more will come.
    if (document.readyState !== "loading") changed = performance.now();
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  Object.defineProperty(window, "__truepassTimers", {
    value: {
      pending: () => pending.size,
      quietFor: () => performance.now() - changed,
      sleep: (ms) => new Promise((done) => later(done, ms)),
      // Whether a frame was drawn within `ms`.
      painted: (ms = 250) => new Promise((done) => (frame(() => later(done, 0, true)), later(done, ms, false))),
      hold: () => void (held ??= new Map()),
      release() {
        const due = held ?? [];
        held = null;
        for (const [run, values] of due) later(run, 0, ...values);
      },
    },
  });
})();

// Runs before the page's own scripts. It knows whether a timer is about to render something, and can hold back the
// page's timers and its reactions to the view, so that the two screenshots of a page show the same moment.
(() => {
  const WORTH_WAITING_MS = 3000;
  const LONGEST_WAIT_MS = 6000;
  // A timer that keeps setting itself again is a clock or a poll, and never ends.
  const LONGEST_CHAIN = 3;
  const { setTimeout: later, setInterval: every, clearTimeout: cancel, requestAnimationFrame: frame } = window;
  const { IntersectionObserver: Intersections, matchMedia: media } = window;
  const pending = new Set();
  // Also the clocks, the polls and the slower timers, any of which may yet bring what an action waits for.
  const running = new Set();
  let held = null;
  let viewIsHeld = false;
  let nextFrame = null;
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

  const forget = (id) => (pending.delete(id), running.delete(id));
  const noted = (id, delay) => (delay > LONGEST_WAIT_MS || running.add(id), id);

  window.setTimeout = (callback, delay, ...values) => {
    if (typeof callback !== "function") return noted(later(callback, delay, ...values), delay);
    const id = later(holdable(callback, depth + 1, () => forget(id)), delay, ...values);
    if (depth < LONGEST_CHAIN && !(delay > WORTH_WAITING_MS)) pending.add(id);
    return noted(id, delay);
  };
  window.setInterval = (callback, ...rest) =>
    noted(every(typeof callback === "function" ? holdable(callback, LONGEST_CHAIN) : callback, ...rest), rest[0]);
  window.clearTimeout = window.clearInterval = (id) => void (forget(id), cancel(id));
  window.requestAnimationFrame = (callback) => frame(holdable(callback, 0));

  // For a screenshot beyond the viewport, Chromium makes the view 1x1 and then restores it. That fires `resize`, and
  // if a frame falls in between, observers and media queries too. The size ends as it began, so the events are dropped.
  const dropWhileHeld = (target, type) =>
    target.addEventListener(type, (event) => viewIsHeld && event.stopImmediatePropagation(), true);
  dropWhileHeld(window, "resize");
  if (window.visualViewport) dropWhileHeld(visualViewport, "resize");
  window.matchMedia = (...values) => {
    const query = media(...values);
    if (query) dropWhileHeld(query, "change");
    return query;
  };
  // An observer tells of each change only once, so its calls are kept for later.
  const deferredWhileHeld = (callback) =>
    function (...values) {
      if (viewIsHeld) held.set(callback.bind(this), values);
      else callback.apply(this, values);
    };
  for (const name of ["IntersectionObserver", "ResizeObserver"]) {
    window[name] = new Proxy(window[name], {
      construct(Observer, [callback, ...rest], subclass) {
        const own = typeof callback === "function" ? deferredWhileHeld(callback) : callback;
        return Reflect.construct(Observer, [own, ...rest], subclass);
      },
    });
  }

  // Intersections are reported in a task of their own some time after the frame, to all observers at once. A new
  // observer always gets a report, so when ours has come, the page's observers have had theirs.
  function afterNextFrame(done) {
    frame(() => {
      if (!document.documentElement) return done();
      const observer = new Intersections(() => {
        observer.disconnect();
        later(done, 0);
      });
      observer.observe(document.documentElement);
    });
  }

  const isOurMark = (record) => record.attributeName === "data-truepass-style";
  new MutationObserver((records) => {
    // What the parser adds is no sign that more will come.
    if (document.readyState !== "loading" && !records.every(isOurMark)) changed = performance.now();
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });

  Object.defineProperty(window, "__truepassTimers", {
    value: {
      pending: () => pending.size,
      running: () => running.size,
      quietFor: () => performance.now() - changed,
      sleep: (ms) => new Promise((done) => later(done, ms)),
      // Whether, within `ms`, a frame was drawn and the page's observers were told of it. A call that runs out of time
      // leaves its wait to the next call, so that frames slower than `ms` are still seen.
      painted(ms = 250) {
        nextFrame ??= new Promise(afterNextFrame).then(() => (nextFrame = null));
        return new Promise((done) => (nextFrame.then(() => done(true)), later(done, ms, false)));
      },
      hold: () => void (held ??= new Map()),
      // Only after `hold`.
      holdView: () => void (viewIsHeld = true),
      release() {
        const due = held ?? [];
        held = null;
        viewIsHeld = false;
        for (const [run, values] of due) later(run, 0, ...values);
      },
    },
  });
})();

// The bar, the address of each view, and the keys.

let blind = remembered("truepass blind") ?? false;
let current = { view: "overview", place: 0, run: 0 };
const VIEWS = ["overview", "grid", "case", ...(Object.keys(data.triggers).length ? ["triggers"] : [])];
const view = document.getElementById("view");
const keys = document.getElementById("keys");

function setTheme(theme) {
  document.documentElement.style.colorScheme = theme ?? "";
  remember("truepass theme", theme);
}

function switchTheme() {
  const own = document.documentElement.style.colorScheme;
  setTheme((own ? own === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark");
}

function switchBlind() {
  remember("truepass blind", (blind = !blind));
  render();
}

function bar() {
  const { is_complete, is_satisfied } = data.feedback;
  const status = (complete, satisfied) => () => { save({ what: "status", complete, satisfied }); bar(); };
  const toggle = (key, pressed, onclick) => h("button", { onclick, "aria-pressed": pressed, title: t(`review.hint.${key}`) }, t(`review.bar.${key}`));
  const tabs = (blind ? ["case"] : VIEWS).map((name) =>
    h("a", { href: addressOf(name === "case" ? `case/${current.place}/${current.run}` : name), "aria-current": name === current.view || null }, t(`review.tab.${name}`)));
  document.getElementById("bar").replaceChildren(...[
    ...tabs,
    h("span.push"),
    h("span.muted", { id: "saved", role: "status" }, saveStatus),
    toggle("finish", is_complete, status(!is_complete, is_satisfied && !is_complete)),
    toggle("satisfied", is_satisfied, status(is_complete || !is_satisfied, !is_satisfied)),
    !data.served && h("button", { onclick: downloadFeedback, title: t("review.hint.download") }, "↓ feedback.json"),
    !data.served && h("button", { onclick: downloadLabels, title: t("review.hint.download") }, "↓ labels.json"),
    toggle("blind", blind, switchBlind),
    toggle("theme", null, switchTheme),
    toggle("keys", null, () => keys.showModal()),
  ].filter(Boolean));
}

let followed = null;

/** Take the view, the case and the filters from the address. */
function follow() {
  followed = location.hash;
  const [path, query] = followed.slice(1).split(/\?(.*)/);
  const [name, place, run] = path.split("/");
  filters = new URLSearchParams(query);
  // The other views would tell which arm is which.
  current = { ...current, view: blind ? "case" : VIEWS.includes(name) ? name : "overview" };
  if (name === "case" && data.cases[Number(place)]) Object.assign(current, { place: Number(place), run: Number(run) || 0 });
}

async function render({ focus } = {}) {
  follow();
  const wanted = current;
  let content;
  try {
    content = wanted.view === "case" ? await caseView(wanted.place, wanted.run) : { overview, grid, triggers }[wanted.view]();
  } catch (error) {
    content = card("", h("p.bad-text", null, t("review.save.unreadable", { problem: error.message })));
  }
  if (wanted !== current) return;
  view.replaceChildren();
  fill(view, null, [content]);
  bar();
  const list = view.querySelector(".cases > nav");
  if (list) list.scrollTop = (list.querySelector("[aria-current]")?.offsetTop ?? 0) - list.clientHeight / 2;
  if (focus) view.querySelector(focus)?.focus();
}

function stepCase(by) {
  const places = chosen();
  const marked = current.view === "case" || view.querySelector("tbody.current");
  const place = places[marked ? places.indexOf(current.place) + by : 0];
  if (place === undefined) return;
  if (current.view !== "grid") return void (location.hash = addressOf(`case/${place}/0`));
  Object.assign(current, { place, run: 0 });
  view.querySelector("tbody.current")?.classList.remove("current");
  const rows = view.querySelector(`tbody[data-place="${place}"]`);
  rows.classList.add("current");
  rows.querySelector("a").focus();
}

function stepRun(by) {
  const run = current.run + by;
  if (current.view === "case" && data.cases[current.place].runs.some((runs) => runs[run])) location.hash = addressOf(`case/${current.place}/${run}`);
}

// By the key's place, so that they also work with a Korean layout.
const KEYS = {
  KeyJ: () => stepCase(1), KeyK: () => stepCase(-1), KeyL: () => stepRun(1), KeyH: () => stepRun(-1),
  KeyB: switchBlind, KeyT: switchTheme, KeyF: () => view.querySelector("textarea, input")?.focus(), Slash: () => keys.showModal(),
  ...Object.fromEntries(VIEWS.map((_, at) => [`Digit${at + 1}`, () => document.querySelectorAll("#bar a")[at]?.click()])),
};

addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, input, select")) return void (event.key === "Escape" && view.focus({ preventScroll: true }));
  if (event.ctrlKey || event.metaKey || event.altKey || keys.open || !KEYS[event.code]) return;
  event.preventDefault();
  // A key can come before the `hashchange` of the one before it.
  if (followed !== location.hash) follow();
  KEYS[event.code]();
});
addEventListener("hashchange", () => render().then(() => scrollTo(0, 0)));

fill(keys, { onclick: () => keys.close() }, [table(null, Object.entries({ "1–4": "views", "j k": "cases", "h l": "runs", f: "feedback", Esc: "leave", b: "blind", t: "theme" })
  .map(([key, name]) => [h("kbd", null, key), t(`review.keys.${name}`)]), 2)]);
setTheme(remembered("truepass theme"));
render();
if (data.served) flush();

// The bar, the address of each view, and the keys.

let blind = remembered("truepass blind") ?? false;
let current = { view: "overview", place: 0, run: 0, marked: null };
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
  const { complete, satisfied } = statusOf();
  const status = (changes) => () => enter({ what: "status", complete, satisfied, ...changes });
  const toggle = (key, pressed, onclick) => h("button", { key, onclick, "aria-pressed": pressed, title: t(`review.hint.${key}`) }, t(`review.bar.${key}`));
  const tabs = (blind ? ["case"] : VIEWS).map((name) =>
    h("a", { key: name, href: addressOf(name === "case" ? `case/${current.place}/${current.run}` : name), "aria-current": name === current.view || null }, t(`review.tab.${name}`)));
  return [
    tabs,
    h("span.push"),
    toggle("finish", complete, status({ complete: !complete, satisfied: satisfied && !complete })),
    toggle("satisfied", satisfied, status({ complete: complete || !satisfied, satisfied: !satisfied })),
    (!data.served || hasFailedToSave()) && Object.keys(DOWNLOADS).map((name) => h("button", { key: name, onclick: () => downloadEntries(name), title: t("review.hint.download", data) }, `↓ ${name}`)),
    toggle("blind", blind, switchBlind),
    toggle("theme", null, switchTheme),
    toggle("keys", null, () => keys.showModal()),
  ];
}

let followed = null;

/** By the address of an overview or a grid: how far it was scrolled when the person left it. */
const scrolls = new Map();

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

/** Draw the view that the address names. It never waits, so a key always acts on what is on screen. */
function render() {
  const hasMoved = followed !== location.hash;
  const before = `${current.view} ${current.place} ${current.run}`;
  if (hasMoved && current.view !== "case") scrolls.set(followed, scrollY);
  follow();
  const content = current.view === "case" ? caseView(current.place, current.run) : { overview, grid, triggers }[current.view]();
  redraw(view, h(".stack", { key: current.view }, content));
  redraw(document.getElementById("bar"), bar());
  if (!hasMoved || before === `${current.view} ${current.place} ${current.run}`) return;
  scrollTo(0, (current.view !== "case" && scrolls.get(followed)) || 0);
  const list = view.querySelector(".cases > nav");
  const own = list?.querySelector("[aria-current]");
  if (own) list.scrollTo(own.offsetLeft - list.clientWidth / 2, own.offsetTop - list.clientHeight / 2);
}

/** Take over a new summary, and stay on the same run: an evaluation that is under way may have added others before it. */
function takeSummary(summary) {
  follow();
  const shown = data.cases[current.place];
  Object.assign(data, summary);
  const place = data.cases.findIndex((each) => each.name === shown?.name);
  if (place >= 0) {
    const paths = shown.runs.map((runs) => runs[current.run]?.path);
    const places = data.cases[place].runs.map((runs, side) => runs.findIndex((run) => run.path === paths[side]));
    Object.assign(current, { place, run: places.find((at) => at >= 0) ?? 0 });
    if (current.view === "case") history.replaceState(null, "", addressOf(`case/${place}/${current.run}`));
  }
  render();
}

function go(address) {
  location.hash = addressOf(address);
  render();
}

function stepCase(by) {
  const isMarked = current.view === "case" || view.querySelector("tbody.current");
  const place = isMarked ? placeBeside(current.place, by) : chosen()[0];
  if (place === undefined) return;
  if (current.view !== "grid") return go(`case/${place}/0`);
  Object.assign(current, { place, run: 0, marked: place });
  render();
  view.querySelector("tbody.current a").focus();
}

/** Go to the feedback of the arm that was last worked in, or to the search of the grid. */
function focusField() {
  const arm = document.activeElement.closest(".arm");
  (arm?.querySelector("textarea") ?? view.querySelector("textarea, input"))?.focus();
}

function stepRun(by) {
  const run = current.run + by;
  if (current.view === "case" && data.cases[current.place].runs.some((runs) => runs[run])) go(`case/${current.place}/${run}`);
}

// By the key's place, so that they also work with a Korean layout.
const KEYS = {
  KeyJ: () => stepCase(1), KeyK: () => stepCase(-1), KeyL: () => stepRun(1), KeyH: () => stepRun(-1),
  KeyB: switchBlind, KeyT: switchTheme, KeyF: focusField, Slash: () => keys.showModal(),
  ...Object.fromEntries(VIEWS.map((_, at) => [`Digit${at + 1}`, () => document.querySelectorAll("#bar a")[at]?.click()])),
};

addEventListener("keydown", (event) => {
  // An input method takes Escape for itself.
  if (event.isComposing) return;
  if (event.target.matches("textarea, input, select")) return void (event.key === "Escape" && view.focus({ preventScroll: true }));
  if (event.ctrlKey || event.metaKey || event.altKey || keys.open || !KEYS[event.code]) return;
  event.preventDefault();
  // A key can come before the `hashchange` of a click, and the next key before that of this one.
  if (followed !== location.hash) render();
  KEYS[event.code]();
  if (followed !== location.hash) render();
});
addEventListener("hashchange", render);

fill(keys, { onclick: () => keys.close() }, [table(null, Object.entries({ "1–4": "views", "j k": "cases", "h l": "runs", f: "feedback", Esc: "leave", b: "blind", t: "theme" })
  .map(([key, name]) => [h("kbd", null, key), t(`review.keys.${name}`)]), 2)]);
setTheme(remembered("truepass theme"));
loadEntries();
render();
if (data.served) connect();

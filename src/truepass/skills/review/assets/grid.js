// Cases by checks, for both arms, and the filters that the case view shares.

let filters = new URLSearchParams();

const patternsOf = (each) => [...new Set(each.runs[0].flatMap((run) => run.diagnosis?.pattern ?? []))];
const CHANGE_TONES = { fixed: "good", regressed: "bad" };
const KINDS = {
  failing: (each) => figuresOf(each).subject.some((rate) => rate < 1),
  worse: (each) => figuresOf(each).difference < 0,
  unstable: (each) => new Set(figuresOf(each).subject).size > 1,
  errors: (each) => each.errors > 0,
  non_discriminating: (each) => each.checks.some((check) => uniformity(each, check) === "non_discriminating"),
};

/** Whether a check always passes or always fails, unless a grade for it has changed since that was found. */
const uniformity = (each, check) =>
  !hasChanged(each, check) && Object.keys(data.uniform).find((name) => data.uniform[name].includes(check.text));

/** The places of the cases that pass the filters. */
function chosen() {
  const tests = {
    tag: (each, tag) => each.tags.includes(tag),
    pattern: (each, pattern) => patternsOf(each).includes(pattern),
    change: (each, change) => each.change?.change === change,
    show: (each, kind) => KINDS[kind]?.(each),
    text: (each, text) => `${each.name} ${each.prompt} ${each.checks.map((check) => check.text)}`.toLowerCase().includes(text.toLowerCase()),
  };
  // A filter would tell how an arm did.
  const set = blind ? [] : [...filters].filter(([name]) => Object.hasOwn(tests, name));
  return [...data.cases.keys()].filter((place) => set.every(([name, value]) => tests[name](data.cases[place], value)));
}

const addressOf = (view) => `#${view}${filters.size ? `?${filters}` : ""}`;

function caseBadges(each) {
  const change = each.change?.change;
  const finding = (text, tone) => outdatedBy(each.checks.some((check) => hasChanged(each, check)), badge(text, tone));
  return [
    each.tags.map((tag) => badge(tag)),
    each.should_trigger === false && badge(t("skills.cases.must_not_fire")),
    !blind && change && !["unchanged", "new"].includes(change) && finding(t(`loop.change.${change}`), CHANGE_TONES[change]),
    !blind && patternsOf(each).map((pattern) => finding(t(`loop.pattern.${pattern}`), "unsure")),
  ];
}

function gridRows(place) {
  const each = data.cases[place];
  const rates = figuresOf(each).rates.map((rate) => h("th.narrow", null, rate));
  const checks = each.checks.map((check) => {
    const kind = uniformity(each, check);
    return h("tr", null,
      h("td", null, check.text, kind && h("span.muted", null, ` · ${t(`review.grid.${kind}`)}`)),
      lettersOf(each, check).map((letters) => h("td", null, h(".dots", null, [...letters].map((letter, run) => dot(letter, addressOf(`case/${place}/${run}`)))))));
  });
  const title = h("span.row", null, h("a", { href: addressOf(`case/${place}/0`) }, each.name), caseBadges(each));
  return h("tbody", { key: each.name, "data-place": place, class: place === current.marked ? "current" : null }, h("tr", null, h("th", null, title), rates), checks);
}

function grid() {
  const set = (name) => (event) => {
    if (event.target.value) filters.set(name, event.target.value);
    else filters.delete(name);
    history.replaceState(null, "", addressOf("grid"));
    render();
  };
  const choice = (name, values, label) => {
    const options = [...new Set(values)].map((value) => h("option", { value, key: value }, label(value)));
    const all = t(`review.filter.${name}`);
    const menu = h("select", { key: name, onchange: set(name), name, "aria-label": all }, h("option", { value: "" }, all), options);
    return options.length > 0 && Object.assign(menu, { value: filters.get(name) ?? "" });
  };
  const controls = h(".row", null,
    choice("tag", data.cases.flatMap((each) => each.tags), String),
    choice("pattern", data.cases.flatMap(patternsOf), (pattern) => t(`loop.pattern.${pattern}`)),
    choice("change", data.cases.flatMap((each) => each.change?.change ?? []), (change) => t(`loop.change.${change}`)),
    choice("show", Object.keys(KINDS), (kind) => t(`review.kind.${kind}`)),
    h("input", { type: "search", value: filters.get("text") ?? "", placeholder: t("review.filter.text"), "aria-label": t("review.filter.text"), oninput: set("text") }),
    h("span.row.muted.push", null, [..."pfue"].map((letter) => [dot(letter), t(`review.mark.${letter}`)])));
  const places = chosen();
  const head = [t("review.grid.count", { count: places.length, of: data.cases.length }), ...data.arms];
  return card("", controls, h("table.grid", null, h("thead", null, h("tr", null, head.map((text) => h("th", null, text)))), places.map(gridRows)));
}

// Cases by checks, for both arms, and the filters that the case view shares.

let filters = new URLSearchParams();

const patternsOf = (each) => [...new Set(each.runs[0].flatMap((run) => run.diagnosis?.pattern ?? []))];
const CHANGE_TONES = { fixed: "good", regressed: "bad" };
const KINDS = {
  failing: (each) => each.subject.some((rate) => rate < 1),
  worse: (each) => each.difference < 0,
  unstable: (each) => new Set(each.subject).size > 1,
  errors: (each) => each.errors > 0,
  non_discriminating: (each) => each.checks.some((check) => data.uniform.non_discriminating.includes(check.text)),
};

/** The places of the cases that pass the filters. */
function chosen() {
  const tests = {
    tag: (each, tag) => each.tags.includes(tag),
    pattern: (each, pattern) => patternsOf(each).includes(pattern),
    change: (each, change) => each.change?.change === change,
    show: (each, kind) => KINDS[kind]?.(each),
    text: (each, text) => `${each.name} ${each.prompt} ${each.checks.map((check) => check.text)}`.toLowerCase().includes(text.toLowerCase()),
  };
  const set = [...filters].filter(([name]) => Object.hasOwn(tests, name));
  return [...data.cases.keys()].filter((place) => set.every(([name, value]) => tests[name](data.cases[place], value)));
}

const addressOf = (view) => `#${view}${filters.size ? `?${filters}` : ""}`;

function caseBadges(each) {
  const change = each.change?.change;
  return [
    each.tags.map((tag) => badge(tag)),
    each.should_trigger === false && badge(t("skills.cases.must_not_fire")),
    !blind && change && !["unchanged", "new"].includes(change) && badge(t(`loop.change.${change}`), CHANGE_TONES[change]),
    !blind && patternsOf(each).map((pattern) => badge(t(`loop.pattern.${pattern}`), "unsure")),
  ];
}

function gridRows(place) {
  const each = data.cases[place];
  const rates = [each.subject, each.baseline].map((values) => h("th.narrow", null, percent(average(values))));
  const checks = each.checks.map((check) => {
    const kind = Object.keys(data.uniform).find((name) => data.uniform[name].includes(check.text));
    return h("tr", null,
      h("td", null, check.text, kind && h("span.muted", null, ` · ${t(`review.grid.${kind}`)}`)),
      check.arms.map((letters) => h("td", null, h(".dots", null, [...letters].map((letter, run) => dot(letter, addressOf(`case/${place}/${run}`)))))));
  });
  const title = h("span.row", null, h("a", { href: addressOf(`case/${place}/0`) }, each.name), caseBadges(each));
  return h("tbody", { "data-place": place }, h("tr", null, h("th", null, title), rates), checks);
}

function grid() {
  const body = h(".stack");
  const draw = () => {
    const places = chosen();
    const head = [t("review.grid.count", { count: places.length, of: data.cases.length }), ...data.arms];
    body.replaceChildren(h("table.grid", null, h("thead", null, h("tr", null, head.map((text) => h("th", null, text)))), places.map(gridRows)));
  };
  const set = (name) => (event) => {
    if (event.target.value) filters.set(name, event.target.value);
    else filters.delete(name);
    history.replaceState(null, "", addressOf("grid"));
    draw();
  };
  const choice = (name, values, label) => {
    const options = [...new Set(values)].map((value) => h("option", { value, selected: filters.get(name) === value || null }, label(value)));
    const all = t(`review.filter.${name}`);
    return options.length > 0 && h("select", { onchange: set(name), name, "aria-label": all }, h("option", { value: "" }, all), options);
  };
  draw();
  const controls = h(".row", null,
    choice("tag", data.cases.flatMap((each) => each.tags), String),
    choice("pattern", data.cases.flatMap(patternsOf), (pattern) => t(`loop.pattern.${pattern}`)),
    choice("change", data.cases.flatMap((each) => each.change?.change ?? []), (change) => t(`loop.change.${change}`)),
    choice("show", Object.keys(KINDS), (kind) => t(`review.kind.${kind}`)),
    h("input", { type: "search", value: filters.get("text"), placeholder: t("review.filter.text"), "aria-label": t("review.filter.text"), oninput: set("text") }),
    h("span.row.muted.push", null, Object.keys(SIGNS).map((letter) => [dot(letter), t(`review.mark.${letter}`)])));
  return card("", controls, body);
}

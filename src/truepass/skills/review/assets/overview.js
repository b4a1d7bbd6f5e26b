// The first screen.

const TONES = { helps: "good", hurts: "bad", inconclusive: "unsure" };

/** Lifts with their intervals, on a scale from -100 to +100 points. The labels are HTML, so that long ones wrap. */
function liftChart(rows) {
  const x = (share) => `${50 + share * 48}%`;
  const ticks = () => [-1, -0.5, 0, 0.5, 1].map((tick) => svg("line", { x1: x(tick), x2: x(tick), y1: 0, y2: 26, class: tick ? "axis" : "zero" }));
  const drawn = rows.map(([label, { estimate, low, high, text }]) => [
    h("span", null, label),
    svg("svg", { class: `${low > 0 ? "good" : high < 0 ? "bad" : "unsure"}-text`, "aria-hidden": true }, ticks(),
      low !== undefined && svg("line", { x1: x(low), x2: x(high), y1: 13, y2: 13, class: "mark", "stroke-width": 4, "stroke-linecap": "round", opacity: 0.5 }),
      estimate !== null && svg("circle", { cx: x(estimate), cy: 13, r: 5, class: "mark" })),
    h("b", null, text),
  ]);
  const scale = svg("svg", null, svg("text", { x: x(0), y: 12, "text-anchor": "middle" }, t("review.overview.zero")));
  return h(".lifts", null, drawn, h("span"), scale);
}

function trendChart(trend) {
  const x = (at) => 80 + (at * 470) / (trend.length - 1);
  const y = (share) => 130 - share * 108;
  const series = ["subject", "baseline"].map((name, side) => {
    const rates = trend.map((each, at) => [at, each.rates[side]]).filter(([, rate]) => rate !== null);
    return svg("g", { class: name },
      svg("polyline", { class: "line", points: rates.map(([at, rate]) => `${x(at)},${y(rate)}`).join(" ") }),
      rates.map(([at, rate]) => [
        svg("circle", { cx: x(at), cy: y(rate), r: 4, class: "mark" }),
        svg("text", { x: x(at), y: y(rate) + (side ? 17 : -9), "text-anchor": "middle", class: side ? "" : "value" }, trend[at].texts[side]),
      ]));
  });
  return svg("svg", { viewBox: "0 0 610 170", role: "img", "aria-label": t("review.overview.trend") },
    [0, 0.5, 1].map((tick) => [
      svg("line", { x1: 44, x2: 600, y1: y(tick), y2: y(tick), class: "axis" }),
      svg("text", { x: 36, y: y(tick) + 4, "text-anchor": "end" }, `${tick * 100}%`),
    ]),
    trend.map((each, at) => svg("text", { x: x(at), y: 166, "text-anchor": "middle" }, each.name.replace(/\D+/, "#"))),
    series);
}

const showLink = (filter) => h("a", { href: `#grid?${new URLSearchParams(filter)}` }, t("review.overview.show"));

/** Grey out what was found before the grades that have been recounted. */
function outdatedBy(recounted, element) {
  if (recounted && element) element.classList.add("outdated");
  return element;
}

function recountNote({ count, rows }) {
  const { rates: [subject, baseline], lift } = rows.pass_rate;
  const advice = [t("review.overview.outdated"), !data.served && t("review.overview.to_renew", data)].filter(Boolean).join(" ");
  return h(".note.recounted", null, h("p.headline", null, t("review.overview.recounted", { count, subject, baseline, lift: lift.text })), muted(withCodeSpans(advice)));
}

function worstSlice([worst, ...others]) {
  if (others.length === 0 || worst.shares[0] === 1) return null;
  const { tag, rates: [subject, baseline] } = worst;
  return h("li", null, t("review.first.slice", { tag, subject, baseline }), " ", showLink({ tag }));
}

/** The verdict, and with it the worst slice and what changed, which must be seen without scrolling at any width. */
function verdictCard(recounted) {
  const rows = Object.entries(data.lifts).map(([name, lift]) => [t(`skills.row.${name}`), recounted?.rows[name].lift ?? lift]);
  return card("",
    recounted && recountNote(recounted),
    outdatedBy(recounted, h("p.headline", null, badge(data.verdict, TONES[data.verdict]), " ", data.headline)),
    h("ul.first", null, worstSlice((recounted ?? data).slices), data.history.map((text) => outdatedBy(recounted, h("li", null, text)))),
    rows.length > 0 && liftChart(rows),
    choicesNote(),
    data.qualifiers.map((text) => outdatedBy(recounted, h("p", null, text))),
    muted([data.agent, data.spent && t("review.overview.spent", { spent: data.spent })].filter(Boolean).join(" · ")));
}

function slicesCard(slices) {
  const rows = slices.map(({ tag, rates, lift }) => [[h("a", { href: `#grid?${new URLSearchParams({ tag })}` }, tag), " ", h("span.muted", null, `${rates[1]} → ${rates[0]}`)], lift]);
  return slices.length > 0 && card(t("skills.report.slices"), h(".slices", null, liftChart(rows)), muted(t("review.overview.slices")));
}

function layerCard(name, rows, recounted) {
  if (rows.length === 0) return card(name, muted(t("review.overview.untraced")));
  const cellsOf = ([label, subject, baseline, difference]) => {
    const [, row] = Object.entries(recounted?.rows ?? {}).find(([name]) => label === t(`skills.row.${name}`)) ?? [];
    if (row) return [label, ...row.rates, row.lift.text];
    return [label, subject, baseline, difference.split(" ")[0]].map((cell) => outdatedBy(recounted, h("span", null, cell)));
  };
  return card(name, table(["", ...data.arms, ""], rows.map(cellsOf)));
}

function overview() {
  const recounted = recount();
  const first = data.first.map(({ text, filter }) => h("li", null, withCodeSpans(text), " ", filter && showLink(filter)));
  const legend = muted(data.arms.map((arm, side) => h(`span.${side ? "baseline" : "subject"}`, null, `● ${arm}  `)));
  return [
    h(".two", null,
      h(".stack", null, verdictCard(recounted), data.diff && card(t("review.overview.change"), diffView(data.diff))),
      h(".stack", null,
        outdatedBy(recounted, card(t("review.overview.first"), first.length ? h("ol.first", null, first) : muted(t("review.overview.nothing")))),
        slicesCard((recounted ?? data).slices),
        data.trend.length > 1 && card(t("review.overview.trend"), trendChart((recounted ?? data).trend), legend))),
    h(".layers", null, Object.entries(data.layers).map(([name, rows]) => layerCard(name, rows, recounted))),
    data.notes.length > 0 && card(t("review.overview.notes"), h("ul.first", null, data.notes.map((text) => h("li", null, withCodeSpans(text))))),
  ];
}

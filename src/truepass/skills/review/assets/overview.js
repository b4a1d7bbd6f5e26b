// The first screen.

const TONES = { helps: "good", hurts: "bad", inconclusive: "unsure" };

/** Estimates with their intervals, on a scale from -100 to +100 points. */
function intervalChart(rows) {
  const x = (share) => 130 + (share + 1) * 230;
  const height = rows.length * 40 + 26;
  const ticks = [-1, -0.5, 0, 0.5, 1].map((tick) => [
    svg("line", { x1: x(tick), x2: x(tick), y1: 4, y2: height - 20, class: tick ? "axis" : "zero" }),
    svg("text", { x: x(tick), y: height - 4, "text-anchor": "middle" }, tick ? points(tick) : t("review.overview.zero")),
  ]);
  const marks = rows.map(([label, { estimate, low, high }], at) => {
    const y = at * 40 + 30;
    const words = t("skills.figure.interval", { estimate: points(estimate), low: points(low), high: points(high) });
    return svg("g", { class: `${low > 0 ? "good" : high < 0 ? "bad" : "unsure"}-text` },
      svg("text", { x: 0, y: y + 4 }, [...label].slice(0, 17).join("")),
      svg("line", { x1: x(low), x2: x(high), y1: y, y2: y, class: "mark", "stroke-width": 4, "stroke-linecap": "round", opacity: 0.5 }),
      svg("circle", { cx: x(estimate), cy: y, r: 5, class: "mark" }),
      svg("text", { x: Math.min(x(estimate), 540), y: y - 11, "text-anchor": "middle", class: "value" }, words));
  });
  const label = rows.map(([name, each]) => `${name} ${points(each.estimate)}`).join(", ");
  return svg("svg", { viewBox: `0 0 610 ${height}`, role: "img", "aria-label": label }, ticks, marks);
}

function trendChart() {
  const x = (at) => 80 + (at * 470) / (data.trend.length - 1);
  const y = (share) => 130 - share * 108;
  const series = ["subject", "baseline"].map((name, side) => {
    const known = data.trend.map((each, at) => [at, each.rates[side]]).filter(([, rate]) => rate !== null);
    return svg("g", { class: name },
      svg("polyline", { class: "line", points: known.map(([at, rate]) => `${x(at)},${y(rate)}`).join(" ") }),
      known.map(([at, rate]) => [
        svg("circle", { cx: x(at), cy: y(rate), r: 4, class: "mark" }),
        svg("text", { x: x(at), y: y(rate) + (side ? 17 : -9), "text-anchor": "middle", class: side ? "" : "value" }, percent(rate)),
      ]));
  });
  return svg("svg", { viewBox: "0 0 610 170", role: "img", "aria-label": t("review.overview.trend") },
    [0, 0.5, 1].map((tick) => [
      svg("line", { x1: 44, x2: 600, y1: y(tick), y2: y(tick), class: "axis" }),
      svg("text", { x: 36, y: y(tick) + 4, "text-anchor": "end" }, percent(tick)),
    ]),
    data.trend.map((each, at) => svg("text", { x: x(at), y: 166, "text-anchor": "middle" }, each.name.replace(/\D+/, "#"))),
    series);
}

function overview() {
  const lifts = Object.entries(data.lifts).filter(([, each]) => each).map(([name, each]) => [t(`skills.row.${name}`), each]);
  const first = data.first.map(({ text, filter }) =>
    h("li", null, withCodeSpans(text), " ", filter && h("a", { href: `#grid?${new URLSearchParams(filter)}` }, t("review.overview.show"))));
  const layers = Object.entries(data.layers).map(([name, rows]) =>
    card(name, rows.length ? table(["", ...data.arms, ""], rows.map((row) => [...row.slice(0, 3), row[3].split(" ")[0]])) : muted(t("review.overview.untraced"))));
  const legend = muted(data.arms.map((arm, side) => h(`span.${side ? "baseline" : "subject"}`, null, `● ${arm}  `)));
  return [
    h(".two", null,
      card("",
        h("p.headline", null, badge(data.verdict, TONES[data.verdict]), " ", data.headline),
        lifts.length > 0 && intervalChart(lifts),
        data.qualifiers.map((text) => h("p", null, text)),
        muted([data.agent, data.spent && t("review.overview.spent", { spent: data.spent })].filter(Boolean).join(" · "))),
      card(t("review.overview.first"), first.length ? h("ol.first", null, first) : muted(t("review.overview.nothing")))),
    h(".layers", null, layers),
    h(".two", null,
      data.slices.length > 0 && card(t("skills.report.slices"), intervalChart(data.slices.slice(0, 12).map((each) => [`${each.tag.slice(0, 10)} · ${percent(each.subject)}`, each.lift])), muted(t("review.overview.slices"))),
      data.trend.length > 1 && card(t("review.overview.trend"), trendChart(), legend)),
    (data.history.length > 0 || data.diff) && card(t("review.overview.change"), data.history.map((text) => h("p", null, text)), data.diff && diffView(data.diff)),
    data.notes.length > 0 && card(t("review.overview.notes"), h("ul.first", null, data.notes.map((text) => h("li", null, withCodeSpans(text))))),
  ];
}

// The last results of `skill trigger`, `optimize` and `conflicts`, from the documents that those commands print.

function triggerCard(result) {
  const word = (key) => t(`skills.trigger.${key}`);
  const scores = Object.entries(result.intervals).map(([name, each]) =>
    h("div", null, word(name), h("b", null, each?.shown.estimate ?? "–"), each && h("span.muted", null, `${each.shown.low} – ${each.shown.high}`)));
  const counts = result.confusion && Object.values(result.confusion);
  const queries = ["misses", "false_fires", "unstable"].map((name) => result[name].length > 0 && [
    h("h3", null, word(name)),
    table(null, result[name].map((each) => [[each.query, muted(each.tools.join(" → ") || word("no_calls"))], `${each.triggers}/${each.runs}`])),
  ]);
  return card(t("review.triggers.trigger"),
    result.controls.cause && h("p.bad-text", null, t("skills.trigger.broken", result.controls)),
    result.catches_everything && h("p.bad-text", null, word("catches_everything")),
    h(".two", null, h(".figures", null, scores),
      counts && table(["", word("fired"), word("not_fired")], [[word("wanted"), counts[0], counts[1]], [word("unwanted"), counts[2], counts[3]]])),
    queries, muted([result.measured, ...result.warnings].join(" ")));
}

function optimizeCard(result) {
  const word = (key, values) => t(`skills.optimize.${key}`, values);
  const rows = result.rounds.map((each) => [
    [h("b", null, each.round ? word("round", { number: each.round }) : word("original")), " ",
      each.round === result.winner && badge(word("chosen"), "good"), each.takes.length > 0 && badge(word("ruled_out"), "bad"), muted(each.description)],
    ...["training_score", "test_score", "precision", "recall"].map((name) => each.shown?.[name] ?? "–"),
  ]);
  const head = ["", word("training"), word("test"), t("skills.trigger.precision"), t("skills.trigger.recall")];
  return card(t("review.triggers.optimize"), h("p", null, result.summary), table(head, rows), result.diff && diffView(result.diff));
}

function conflictsCard(result) {
  const takings = result.contest.takings.map((each) => h("div", null,
    h(each.queries.length ? "h3" : "p", null, t("skills.conflicts.took", { ...each, taken: each.queries.length, count: each.of })),
    h("ul.first", null, each.queries.map((query) => h("li", null, query))),
    each.boundary && muted(t("skills.conflicts.state", each))));
  const pairs = result.pairs.map((pair) => [[`${pair.first} ↔ ${pair.second}`, muted(pair.shared.slice(0, 10).join(", "))], pair.shown.similarity]);
  return card(t("review.triggers.conflicts"), table(null, pairs), takings);
}

function triggers() {
  const cards = { trigger: triggerCard, optimize: optimizeCard, conflicts: conflictsCard };
  return h(".stack.narrow-view", null, Object.entries(data.triggers).map(([kind, result]) => cards[kind](result)));
}

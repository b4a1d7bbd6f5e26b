// One case, with the arms side by side.

const section = (key, items) => items?.length > 0 && [h("h3", null, t(`review.case.${key}`)), items];

function fileContent(file) {
  if (file.image) return h("div", null, h("img", { src: file.image, alt: file.name }));
  if (file.rows) return h("div", null, table(file.rows[0], file.rows.slice(1), Infinity), file.more && muted(t("review.case.more_rows")));
  if (file.markdown) return prose(file.markdown);
  if ("text" in file) return h("pre", null, file.text);
  return muted(t("review.case.not_shown"), " ", file.problem);
}

function fileView(file, isOpen) {
  const bytes = () => Uint8Array.from(atob(file.download), (letter) => letter.charCodeAt(0));
  const keep = file.download && h("button", { onclick: () => download(file.name.split("/").pop(), bytes()) }, t("review.case.download"));
  return h("details.file", { open: isOpen || null }, h("summary", null, h("code", null, file.name), " ", h("span.muted", null, file.size), " ", keep), fileContent(file));
}

/** A check with its grade. With a `run`, the person can overrule it. */
function checkView(check, run) {
  const label = run ? labelOf(run, check.text) : null;
  const button = (passed) => {
    const onclick = () => enter({ what: "label", run: run.path, check: check.text, passed: label === passed ? null : passed, graded_by: check.by });
    return h("button", { onclick, "aria-pressed": label === passed, title: t("review.case.overrule") }, t(`review.mark.${letterOf(passed)}`));
  };
  const by = check.by && t(`review.by.${check.by}`);
  const votes = check.votes?.length > 0 && check.votes.map((vote) => SIGNS[letterOf(vote)]).join("");
  const was = label !== null && t("review.case.was", { grade: t(`review.mark.${letterOf(check.passed)}`) });
  const remarks = [was, by, votes, check.flaw && t(`skills.report.${check.flaw}`), check.evidence].filter(Boolean).join(" · ");
  return h(".check", null,
    dot(letterOf(label ?? check.passed)),
    h("span", null, check.text),
    h("span", null, run && [button(true), button(false)]),
    muted(withCodeSpans(remarks), check.raw && h("details", null, h("summary", null, t("review.case.raw")), h("pre.prompt", null, check.raw))));
}

function rubricView({ marks, score, problem }) {
  if (marks.length === 0) return muted(problem);
  const rows = marks.map((mark) => [[mark.criterion, muted(mark.reason)], h("b", null, mark.score)]);
  return table(null, [...rows, [h("b", null, t("review.case.score")), h("b", null, score)]]);
}

function timeline(steps) {
  return h("ol.timeline", null, steps.map((step) => {
    const title = [h("b", null, step.tool ?? t(`review.case.${step.kind}`)), " ", step.at && h("span.muted", null, `${step.at} `), step.title];
    return h(`li.${step.kind}.${step.failed ? "failed" : ""}`, null, h("details", null, h("summary", null, title), h("pre", null, step.text || step.title)));
  }));
}

const boxAttributes = (title) => ({ "aria-label": `${title}: ${t("review.case.feedback")}`, maxlength: 100000 });

function feedbackBox(title, run) {
  const { text, at, others } = textOf(run);
  const oninput = ({ target }) => enterText(run, target.value, { field: target });
  const versions = others.map((other) => h(".version.note", null,
    muted(t("review.case.other_version")),
    h("pre.prompt", null, other),
    h(".row", null,
      h("button", { onclick: () => enterText(run, joined(text, other), { settled: other }) }, t("review.case.add_version")),
      h("button", { onclick: () => enterText(run, text, { settled: other }) }, t("review.case.drop_version")))));
  return [h("textarea", { ...boxAttributes(title), placeholder: t("review.case.feedback"), value: text, stamp: at, oninput }), versions];
}

/** What a run produced. With `isVeiled`, it lacks the words that speak of the skill, and the sizes and downloads that would betray them. */
function workParts(run, isVeiled) {
  const shown = isVeiled ? { ...run, ...run.veiled } : run;
  const files = isVeiled ? run.files.map((file) => ({ ...file, ...file.veiled, size: "", download: "" })) : run.files;
  return {
    answer: once("answer", [run, isVeiled], () => section("answer", shown.answers.map(prose))),
    files: once("files", [run, isVeiled], () =>
      [section("files", files.map((file, at) => fileView(file, at < 3))), section("deleted", shown.deleted.map((name) => h("code", null, name)))]),
  };
}

/** All else that is known of a run. Any of it could tell its arm. */
function tellingParts(run, row) {
  const found = row.diagnosis;
  const alarms = [...run.overclaims.map((text) => [t("skills.row.overclaims"), text]), ...run.denials.map((text) => [t("review.case.denied"), text])];
  return {
    price: h("span.muted.push", null, [run.reused_from && t("review.case.reused", { iteration: run.reused_from }), ...run.price].filter(Boolean).join(" · ")),
    alarms: [
      run.error && h("p.note", null, badge(t("review.mark.e"), "unsure"), " ", run.error),
      found && h(".note", null, badge(t(`loop.pattern.${found.pattern}`), "unsure"), " ", found.by !== "default" && found.detail, muted(withCodeSpans(`${t(`loop.cause.${found.pattern}`)} (${t(`loop.by.${found.by}`)})`))),
      alarms.map(([name, text]) => h("p.note", null, badge(name, "bad"), " ", text)),
    ],
    checks: section("checks", [...run.checks.map((check) => checkView(check, row)), ...run.aside.map((check) => checkView(check, null))]),
    rubric: section("rubric", run.rubric ? [rubricView(run.rubric)] : []),
    claims: section("claims", run.claims.map((claim) => checkView({ text: claim.claim, passed: claim.verified, evidence: claim.evidence }, null))),
    trace: once("trace", [run], () => section("trace", run.timeline.length ? [timeline(run.timeline)] : run.transcript ? [prose(run.transcript)] : [])),
  };
}

/** One run. Its feedback can be written before its details have arrived. */
function armView(title, row, details, isVeiled) {
  if (!row) return h("section.card.arm", null, h("h2", null, title), muted(t("review.case.no_run")));
  const run = details?.arms?.flat().find((each) => each.path === row.path);
  const parts = run ? { ...workParts(run, isVeiled), ...(!isVeiled && tellingParts(run, row)) } : { answer: !details && muted(t("review.case.loading")) };
  const rows = [
    h(".row", null, h("h2", null, title), parts.price),
    ...["alarms", "answer", "files", "checks", "rubric", "claims", "trace"].map((name) => parts[name]),
    section("your_feedback", [isVeiled ? blindFeedbackBox(row, boxAttributes(title)) : feedbackBox(title, row)]),
  ];
  // Each is a row that the two arms share, even where it is empty. Blind mode gets elements of its own, since a field's
  // size or its undo history would tell the arm.
  return h("section.card.arm", { key: `${row.path} ${blind}` }, rows.map((part) => h("div", null, part)));
}

function armsView(each, at, details) {
  const arms = (sides, titleOf, isVeiled) =>
    h(".two.arms", null, sides.map((side, left) => armView(titleOf(data.arms[side], "AB"[left]), each.runs[side][at], details, isVeiled)));
  if (!blind) return arms([0, 1], (arm) => arm, false);
  const pair = pairAt(each, at);
  if (!pair) return card("", muted(t("review.blind.no_pair")));
  return [choiceBar(pair), arms(pair.sides, (arm, letter) => (pair.revealed ? `${letter} · ${arm}` : letter), !pair.revealed)];
}

function feedbackMark(each) {
  const texts = each.runs.flat().map(textOf);
  if (texts.some(({ others }) => others.length > 0)) return h("b.unsure-text", { title: t("review.case.unsettled") }, "✎! ");
  return texts.some(({ text }) => text) && "✎ ";
}

function caseList(place) {
  return h("nav.card", { "aria-label": t("review.tab.case") }, chosen().map((other) => {
    const one = data.cases[other];
    const marks = blind ? pairsOf(one).map((pair) => (pair.choice ? "●" : "○")) : [feedbackMark(one), figuresOf(one).rates[0]];
    return h("a", { href: addressOf(`case/${other}/0`), title: one.name, "aria-current": other === place || null },
      h("span", null, one.name), h("span.push.muted", null, marks));
  }));
}

/** The next or the previous case that passes the filters. This one need not: a grade may have just taken it out. */
const placeBeside = (place, by) => (by > 0 ? chosen().find((other) => other > place) : chosen().findLast((other) => other < place));

function caseSteps(place) {
  const places = chosen();
  const at = places.indexOf(place);
  const step = (name, by) => h("button", { onclick: () => stepCase(by), disabled: placeBeside(place, by) === undefined || null }, t(`review.case.${name}`));
  return h(".row.steps", null, step("previous", -1), at >= 0 && h("span.muted", null, t("review.case.place", { number: at + 1, of: places.length })), step("next", 1));
}

function caseView(place, wanted) {
  const each = data.cases[place];
  if (!each) return card("", muted(t("review.case.no_run")));
  const details = detailsOf(place);
  const count = Math.max(...each.runs.map((runs) => runs.length));
  // Cases can differ in their number of runs.
  const at = (current.run = Math.max(0, Math.min(wanted, count - 1)));
  const runs = Array.from({ length: count }, (_, run) =>
    h("button", { "aria-pressed": run === at, onclick: () => go(`case/${place}/${run}`) }, t("review.case.run", { number: run + 1 })));
  return h(".cases", null, caseList(place), h(".stack", null,
    card("", h(".row", null, h("h2", null, each.name), caseBadges(each), h("span.row.push", null, runs)),
      details?.problem && h("p.bad-text", null, t("review.save.unreadable", details)),
      details?.prompts && once(each.name, [details], () => [details.prompts.map((prompt) => h("pre.prompt", null, prompt)), details.inputs.map((file) => fileView(file, false))])),
    armsView(each, at, details),
    caseSteps(place)));
}

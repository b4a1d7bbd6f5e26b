// One case, with the arms side by side.

/** In blind mode, which arm stands on the left is drawn for each case as the page loads. */
const flipped = data.cases.map(() => Math.random() < 0.5);
const sizeOf = (bytes) => (bytes < 1024 ? `${bytes} B` : `${Math.round(bytes / 1024).toLocaleString()} KB`);
const section = (key, items) => items?.length > 0 && [h("h3", null, t(`review.case.${key}`)), items];

function fileContent(file) {
  if (file.image) return h("div", null, h("img", { src: file.image, alt: file.name }));
  if (file.rows) return h("div", null, table(file.rows[0], file.rows.slice(1), Infinity), file.more && muted(t("review.case.more_rows")));
  if (file.markdown) return prose(file.markdown);
  if ("text" in file) return h("pre", null, file.text);
  return muted(t("review.case.not_shown"), " ", file.problem);
}

function fileView(own, isOpen) {
  const file = blind ? { ...(own.veiled ?? own), name: own.veiled_name ?? own.name } : own;
  const bytes = () => Uint8Array.from(atob(file.download), (letter) => letter.charCodeAt(0));
  const keep = file.download && h("button", { onclick: () => download(file.name.split("/").pop(), bytes()) }, t("review.case.download"));
  return h("details.file", { open: isOpen || null }, h("summary", null, h("code", null, file.name), " ", h("span.muted", null, sizeOf(file.size)), " ", keep), fileContent(file));
}

function checkView(check, path) {
  const label = path ? labelOf(path, check) : null;
  const button = (passed) => {
    const change = async (event) => {
      await overrule(path, check, label === passed ? null : passed);
      await render({ focus: `[data-label="${event.target.dataset.label}"]` });
    };
    const attributes = { onclick: change, "aria-pressed": label === passed, title: t("review.case.overrule"), "data-label": (labelButtons += 1) };
    return h("button", attributes, t(`review.mark.${letterOf(passed)}`));
  };
  const by = check.by && t(`review.by.${check.by}`);
  const votes = check.votes?.length > 0 && check.votes.map((vote) => SIGNS[letterOf(vote)]).join("");
  const was = label !== null && t("review.case.was", { grade: t(`review.mark.${letterOf(check.passed)}`) });
  const remarks = [was, by, votes, check.flaw && t(`skills.report.${check.flaw}`), !blind && check.evidence].filter(Boolean).join(" · ");
  return h(".check", null,
    dot(letterOf(label ?? check.passed)),
    h("span", null, check.text),
    h("span", null, path && [button(true), button(false)]),
    muted(withCodeSpans(remarks), !blind && check.raw && h("details", null, h("summary", null, t("review.case.raw")), h("pre.prompt", null, check.raw))));
}
let labelButtons = 0;

function timeline(steps) {
  const start = Date.parse(steps.find((step) => step.at)?.at);
  return h("ol.timeline", null, steps.map((step) => {
    const seconds = (Date.parse(step.at) - start) / 1000;
    const title = [h("b", null, step.tool ?? t(`review.case.${step.kind}`)), " ", seconds >= 0 && h("span.muted", null, `${seconds.toFixed(1)} s `), step.title];
    return h(`li.${step.kind}.${step.failed ? "failed" : ""}`, null, h("details", null, h("summary", null, title), h("pre", null, step.text || step.title)));
  }));
}

function armView(title, row, run) {
  if (!run) return h("section.card.arm", null, h("h2", null, title), muted(t("review.case.no_run")));
  const price = [run.seconds && `${run.seconds.toFixed(1)} s`, run.tokens && t("skills.figure.tokens", { tokens: run.tokens.toLocaleString() }), run.cost && `$${run.cost.toFixed(3)}`];
  const found = !blind && row.diagnosis;
  const box = h("textarea", { placeholder: t("review.case.feedback"), "aria-label": `${title}: ${t("review.case.feedback")}`, maxlength: 100000, oninput: (event) => save({ what: "text", run: row.path, text: event.target.value }) });
  box.value = data.feedback.texts[runId(row.path)] ?? "";
  const marks = run.rubric?.marks ?? [];
  const alarms = [...run.overclaims.map((text) => [t("skills.row.overclaims"), text]), ...run.denials.map((text) => [t("review.case.denied"), text])];
  const parts = [
    h(".row", null, h("h2", null, title), !blind && h("span.muted.push", null, price.filter(Boolean).join(" · "))),
    [
      run.error && h("p.note", null, badge(t("review.mark.e"), "unsure"), " ", blind ? "" : run.error),
      found && h(".note", null, badge(t(`loop.pattern.${found.pattern}`), "unsure"), " ", found.by !== "default" && found.detail, muted(withCodeSpans(`${t(`loop.cause.${found.pattern}`)} (${t(`loop.by.${found.by}`)})`))),
      !blind && alarms.map(([name, text]) => h("p.note", null, badge(name, "bad"), " ", text)),
    ],
    section("answer", ((blind && run.veiled) || run.answers).map(prose)),
    [section("files", run.files.map((file, at) => fileView(file, at < 3))), section("deleted", run.deleted.map((name) => h("code", null, name)))],
    section("checks", [...run.checks.filter((check) => !(blind && check.process)).map((check) => checkView(check, row.path)), ...(blind ? [] : run.aside.map((check) => checkView(check, null)))]),
    section("rubric", marks.length ? [table(null, marks.map((mark) => [[mark.criterion, !blind && muted(mark.reason)], h("b", null, mark.score.toFixed(1))]))] : run.rubric ? [muted(run.rubric.problem)] : []),
    !blind && section("claims", run.claims.map((claim) => checkView({ text: claim.claim, passed: claim.verified, evidence: claim.evidence }, null))),
    !blind && section("trace", run.timeline.length ? [timeline(run.timeline)] : run.transcript ? [prose(run.transcript)] : []),
    section("your_feedback", [box]),
  ];
  // Each part is a row that the two arms share, even where it is empty.
  return h("section.card.arm", null, parts.map((part) => h("div", null, part)));
}

async function caseView(place, at) {
  const each = data.cases[place];
  const details = await detailsOf(place);
  const sides = blind && flipped[place] ? [1, 0] : [0, 1];
  labelButtons = 0;
  const list = h("nav.card", { "aria-label": t("review.tab.case") }, chosen().map((other) => {
    const one = data.cases[other];
    const isWritten = one.runs.flat().some((run) => data.feedback.texts[runId(run.path)]);
    return h("a", { href: addressOf(`case/${other}/0`), "aria-current": other === place || null },
      h("span", null, one.name), h("span.push.muted", null, isWritten && "✎ ", !blind && percent(average(one.subject))));
  }));
  const count = Math.max(...each.runs.map((runs) => runs.length));
  const runs = Array.from({ length: count }, (_, run) =>
    h("button", { "aria-pressed": run === at, onclick: () => (location.hash = addressOf(`case/${place}/${run}`)) }, t("review.case.run", { number: run + 1 })));
  return h(".cases", null, list, h(".stack", null,
    card("", h(".row", null, h("h2", null, each.name), caseBadges(each), h("span.row.push", null, runs)),
      details.prompts.map((prompt) => h("pre.prompt", null, prompt)), details.inputs.map((file) => fileView(file, false))),
    h(".two.arms", null, sides.map((side, left) => armView(blind ? "AB"[left] : data.arms[side], each.runs[side][at], details.arms[side][at])))));
}

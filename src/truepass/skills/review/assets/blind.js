// Blind mode: choosing between the two runs of a pair, and only then learning which arm is which.

/** The runs at this place of a case, in the order A, B, with the person's choice; or null if one has no result. */
function pairAt(each, at) {
  const runs = each.runs.map((own) => own[at]);
  if (runs.some((run) => !run || run.error)) return null;
  const entry = entryOf({ what: "choice", a: runs[0].path, b: runs[1].path });
  // A stored choice has the sides on which it was made.
  const sides = (entry ? entry.a === runs[1].path : each.flipped[at]) ? [1, 0] : [0, 1];
  const [a, b] = sides.map((side) => runs[side].path);
  return { a, b, sides, choice: entry?.choice ?? null, revealed: entry?.revealed ?? false };
}

const pairsOf = (each) => known(each.flipped.map((_, at) => pairAt(each, at)));

function choiceBar({ a, b, sides, choice, revealed }) {
  const set = (changes) => () => enter({ what: "choice", a, b, choice, revealed, ...changes });
  const buttons = ["A", "tie", "B"].map((name) =>
    h("button", { onclick: set({ choice: name === choice ? null : name }), "aria-pressed": name === choice, disabled: revealed || null }, t(`review.blind.${name}`)));
  const pairs = data.cases.flatMap(pairsOf);
  return h("section.card.choice", { key: "choice" }, h(".row", null,
    h("b", null, t("review.blind.question")), buttons,
    revealed
      ? h("span.revealed", null, t("review.blind.revealed", { a: data.arms[sides[0]], b: data.arms[sides[1]] }))
      : h("button", { key: "reveal", onclick: set({ revealed: true }), disabled: !choice || null, title: t("review.blind.reveal_hint") }, t("review.blind.reveal")),
    h("span.muted.push", null, t("review.blind.progress", { count: pairs.filter((pair) => pair.choice).length, of: pairs.length }))));
}

/** The overview's count of the choices. */
function choicesNote() {
  const pairs = data.cases.flatMap(pairsOf);
  const winners = pairs.filter((pair) => pair.choice).map((pair) => pair.sides["AB".indexOf(pair.choice)]);
  const [wins, losses, ties] = [0, 1, undefined].map((side) => winners.filter((winner) => winner === side).length);
  const advice = [!data.served && t("review.blind.import_first", data), t("review.blind.calibrate", data)].filter(Boolean).join(" ");
  return winners.length > 0 && h(".choices", null,
    h("p", null, h("b", null, `${t("review.blind.title")}: `), t("review.blind.tally", { subject: data.arms[0], baseline: data.arms[1], wins, losses, ties }),
      h("span.muted", null, ` (${t("review.blind.progress", { count: winners.length, of: pairs.length })})`)),
    wins + losses > 0 && muted(withCodeSpans(advice)));
}

/** By the run's id: the feedback from before, which could tell the arm, and what was typed blind after it. */
const blindDrafts = new Map();

function blindFeedbackBox(run, attributes) {
  const { text, at } = textOf(run);
  // The tab keeps its draft over a reload, or the half of a sentence would vanish into the hidden feedback.
  const key = `${PREFIX}draft ${run.id}`;
  const isCurrent = (each) => each && (joined(each.before, each.typed) === text || each.at === at);
  const draft = [remembered(key, "sessionStorage"), blindDrafts.get(run.id)].find(isCurrent) ?? { before: text, typed: "" };
  blindDrafts.set(run.id, draft);
  const oninput = ({ target }) => {
    draft.typed = target.value;
    enterText(run, joined(draft.before, draft.typed), { field: target });
    draft.at = target.stamp;
    remember(key, draft, "sessionStorage");
  };
  return h("textarea", { ...attributes, name: "blind", placeholder: t("review.case.blind_feedback"), value: draft.typed, stamp: at, oninput });
}

const joined = (...texts) => texts.filter(Boolean).join("\n\n");

// Pass rates after grades that truepass has not analysed: in an export, or until the server answers.
// Every other figure on the page is a text that Python wrote. A test holds these to the same values.

/** For each arm, a word with the letter of each run, as it is with the person's own grades. */
const lettersOf = (each, check) =>
  check.graded.map((word, side) => [...word].map((letter, at) => {
    const label = "en".includes(letter) ? null : labelOf(each.runs[side][at], check.text);
    return label === null ? letter : letterOf(label);
  }).join(""));

function changedGrades(each, check) {
  const [now, counted] = [lettersOf(each, check).join(""), check.counted.join("")];
  return [...now].filter((letter, at) => letter !== counted[at]).length;
}

const hasChanged = (each, check) => changedGrades(each, check) > 0;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const mean = (values) => (values.length ? sum(values) / values.length : null);
const known = (values) => values.filter((value) => value !== null);
const scoresIn = (letters) => [...letters].filter((letter) => "pf".includes(letter)).map((letter) => Number(letter === "p"));

/** Hundredths as `figures.rounded` has them, where a half goes to the even number. */
function hundredths(share) {
  const exact = Number(Math.abs(share * 100).toFixed(4));
  return exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
}

const percent = (share) => (share === null ? "–" : `${hundredths(share)}%`);
const points = (share) => (Math.abs(share) < 1e-12 ? "0" : `${share > 0 ? "+" : "-"}${hundredths(share)}`);

/** By arm, each run's `own` pass rate, the one that is `compared` and its `success`, as `scores.py` has them. */
function runRates(each) {
  const checks = each.checks.map((check) => lettersOf(each, check));
  const hasGrades = (side) => checks.some((words) => scoresIn(words[side]).length > 0);
  const isNeverGraded = (word, side) => hasGrades(side) && word.includes("u") && scoresIn(word).length === 0;
  const comparable = checks.filter((words) => scoresIn(words.join("")).length > 0 && !words.some(isNeverGraded));
  return each.runs.map((runs, side) => runs.map((run, at) => {
    const graded = scoresIn(comparable.map((words) => words[side][at]));
    const filledIn = comparable.filter((words) => words[side][at] === "u").map((words) => mean(scoresIn(words.join(""))));
    const compared = graded.length > 0 ? mean([...graded, ...filledIn]) : run.stated_rate;
    const letters = checks.map((words) => words[side][at]);
    const success = compared === null || letters.includes("u") ? null : Number(compared === 1 && !letters.includes("f"));
    return { compared, success, own: mean(scoresIn(letters)) ?? compared };
  }));
}

const ratesBy = (each, name) => runRates(each).map((runs) => known(runs.map((run) => run[name])));

/** A case's figures, recounted if one of its grades has changed. Those of a rubric do not depend on the grades. */
function figuresOf(each) {
  if (data.basis === "rubric" || !each.checks.some((check) => hasChanged(each, check))) return each;
  const [subject, baseline] = ratesBy(each, "compared");
  const difference = subject.length && baseline.length ? Number((mean(subject) - mean(baseline)).toFixed(5)) : null;
  return { subject, baseline, difference, rates: [subject, baseline].map((rates) => percent(mean(rates))) };
}

/** The arms' mean rates over those of the cases that both arms have. `name` is as in `runRates`. */
function meansOver(cases, name) {
  const counted = cases.filter((each) => each.should_trigger !== false).map((each) => ratesBy(each, name).map(mean));
  const paired = counted.filter((means) => !means.includes(null));
  const rates = [0, 1].map((side) => mean(known((paired.length ? paired : counted).map((means) => means[side]))));
  const estimate = paired.length ? rates[0] - rates[1] : null;
  return { shares: rates, rates: rates.map(percent), lift: { estimate, text: estimate === null ? "–" : points(estimate) } };
}

/** The order of `layers.slices`: those below their baseline, then by how little passes. */
function worstFirst(one, other) {
  const [ours, theirs] = [one, other].map(({ shares, lift }) => [Math.min(lift.estimate, 0), shares[0], lift.estimate]);
  return ours.map((value, at) => value - theirs[at]).find((difference) => Math.abs(difference) > 1e-9) ?? 0;
}

/** The overview's rows, slices and trend that follow from the grades alone, or null if no grade has changed. */
function recount() {
  const count = sum(data.cases.flatMap((each) => each.checks.map((check) => changedGrades(each, check))));
  if (count === 0) return null;
  const passRate = { ...meansOver(data.cases, "own"), lift: meansOver(data.cases, "compared").lift };
  const sliceOf = (tag) => ({ tag, ...meansOver(data.cases.filter((each) => each.tags.includes(tag)), "compared") });
  const slices = [...new Set(data.cases.flatMap((each) => each.tags))].map(sliceOf).filter(({ lift }) => lift.estimate !== null);
  return {
    count,
    rows: { pass_rate: passRate, success: meansOver(data.cases, "success") },
    slices: data.basis === "rubric" ? data.slices : slices.sort(worstFirst),
    trend: data.trend.map((each) => (each.name === data.iteration ? { ...each, rates: passRate.shares, texts: passRate.rates } : each)),
  };
}

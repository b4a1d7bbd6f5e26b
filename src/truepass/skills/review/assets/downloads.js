// An export's entries as the files that an iteration holds. Their dates let `skill review --import` merge them in.

function download(name, content) {
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 10000);
}

const dateOf = (at) => (at ? new Date(at).toISOString() : undefined);
const unlessEmpty = (list) => (list?.length ? list : undefined);

function feedbackFile() {
  const status = statusOf();
  // In a finished review, each run has an entry.
  const all = status.complete ? data.cases.flatMap((each) => each.runs.flat()) : [];
  const reviews = new Map(all.map((run) => [run.id, { run_id: run.id, feedback: "" }]));
  for (const { run, text, at, others, seen } of entriesOf("text")) {
    const replaces = unlessEmpty(seen?.filter(Boolean));
    reviews.set(run, { run_id: run, feedback: text, timestamp: dateOf(at), other_versions: unlessEmpty(others), replaces });
  }
  return { reviews: [...reviews.values()], status: status.complete ? "complete" : "in_progress", satisfied: status.satisfied, status_timestamp: dateOf(status.at) };
}

function labelsFile() {
  const rows = entriesOf("label").map(({ check, passed, run, graded_by, at }) => ({ check, passed, run, graded_by, timestamp: dateOf(at) }));
  return { version: 1, labels: rows.filter((row) => row.passed !== null), withdrawn: unlessEmpty(rows.filter((row) => row.passed === null)) };
}

const choicesFile = () =>
  ({ version: 1, choices: entriesOf("choice").map(({ a, b, choice, revealed, at }) => ({ a, b, choice, revealed, timestamp: dateOf(at) })) });

const DOWNLOADS = {
  "feedback.json": { kinds: ["text", "status"], content: feedbackFile },
  "labels.json": { kinds: ["label"], content: labelsFile },
  "choices.json": { kinds: ["choice"], content: choicesFile },
};

function downloadEntries(name) {
  const { kinds, content } = DOWNLOADS[name];
  download(name, JSON.stringify({ ...content(), iteration: data.id }, null, 2));
  for (const entry of local.values()) {
    if (!kinds.includes(entry.what)) continue;
    keep({ ...entry, downloaded: Date.now() });
    if (entry.what === "text") noteSeen(entry.run, entry.text);
  }
}

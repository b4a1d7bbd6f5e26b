// All that a person writes: texts, the status, grades and blind choices. Each entry has the time at which it was made.
// The iteration's files hold some, the browser holds those that the files may lack, and the later of the two stands.

const data = JSON.parse(document.getElementById("data").textContent);
const PREFIX = `truepass ${data.id} `;
const MOST_SEEN = 12;

function remembered(key, storage = "localStorage") {
  try { return JSON.parse(window[storage].getItem(key)); } catch { return null; }
}

function remember(key, value, storage = "localStorage") {
  try {
    if (value === undefined) window[storage].removeItem(key);
    else window[storage].setItem(key, JSON.stringify(value));
    return true;
  } catch { return false; }
}

function rememberedKeys(prefix) {
  try { return Object.keys(localStorage).filter((key) => key.startsWith(`${prefix}[`)); } catch { return []; }
}

const keyOf = ({ what, run, check, a, b }) => PREFIX + JSON.stringify([what, run, check, ...[a, b].sort()]).normalize();

/** By key: the entries of the files, and those of the browser. A served page keeps the latter until the server has them. */
let stored = new Map();
const local = new Map();

function takeStored(answer) {
  data.stored = answer;
  stored = new Map(answer.entries.map((entry) => [keyOf(entry), entry]));
}

/** Whether a downloaded grade was since deleted by hand: labels.json has changed, and no entry in it accounts for that. */
const wasDeleted = (label) =>
  label.downloaded < data.stored.labels_changed && data.stored.entries.every((each) => each.what !== "label" || each.at <= label.downloaded);

/** The later entry. A text takes along each other one that its writer never saw, as `_merged` does in Python. */
function merged(theirs, ours) {
  if (!theirs && ours?.what === "label" && wasDeleted(ours)) return undefined;
  if (!theirs || !ours) return theirs ?? ours;
  const later = ours.at > theirs.at && !theirs.revealed ? ours : theirs;
  if (later.what !== "text") return later;
  // A text that was downloaded and has lost is in that file, and was most likely seen there by whoever replaced it.
  const unsent = later === theirs && ours.downloaded ? [] : [...ours.others, ours.text];
  // A served page's copy of the file can lag behind another tab's typing, so it leaves the file's text to the server.
  const texts = new Set([...theirs.others, ...(data.served ? [] : [theirs.text]), ...unsent]);
  return { ...later, others: [...texts].filter((text) => !later.text.includes(text.trim()) && !ours.seen.includes(text)) };
}

const entryAt = (key) => merged(stored.get(key), local.get(key));
const entryOf = (subject) => entryAt(keyOf(subject));
const entriesOf = (what) => [...new Set([...stored.keys(), ...local.keys()])].map(entryAt).filter((entry) => entry?.what === what);
const textOf = (run) => entryOf({ what: "text", run: run.id }) ?? { text: "", at: 0, others: [] };
const statusOf = () => entryOf({ what: "status" });
const labelOf = (run, check) => entryOf({ what: "label", run: run.path, check })?.passed ?? null;

function keep(entry) {
  local.set(keyOf(entry), entry);
  return remember(keyOf(entry), entry);
}

/** Whether something would be lost if the page were closed. */
let isAtRisk = false;
addEventListener("beforeunload", (event) => isAtRisk && local.size > 0 && event.preventDefault());

/** Record what the person has just done, and return its time. That is after what they saw, whatever the clocks say. */
function enter(change, field) {
  const entry = { ...change, at: Math.max(Date.now(), (entryOf(change)?.at ?? 0) + 1) };
  if (field) field.stamp = entry.at;
  isAtRisk = !keep(entry);
  if (data.served) send(keyOf(entry));
  else showSaveStatus(isAtRisk ? "no_storage" : "local");
  render();
  return entry.at;
}

/** By the run's id: the time of this tab's last text, and the texts that it has knowingly replaced. */
const written = new Map();

function noteSeen(id, text) {
  const own = written.get(id);
  if (own) own.seen = [...own.seen.filter((each) => each !== text), text].slice(-MOST_SEEN);
}

/** Save a run's feedback. `settled` is another version of it that the person has added or dropped. */
function enterText(run, text, { field, settled } = {}) {
  const shown = textOf(run);
  if (written.get(run.id)?.at !== shown.at) {
    const earlier = local.get(keyOf({ what: "text", run: run.id }))?.seen ?? [];
    written.set(run.id, { seen: earlier });
    noteSeen(run.id, shown.text);
  }
  if (settled !== undefined) noteSeen(run.id, settled);
  const own = written.get(run.id);
  own.at = enter({ what: "text", run: run.id, text, others: shown.others.filter((each) => each !== settled), seen: own.seen }, field);
}

const hasFailedToSave = () => document.getElementById("saved").className === "bad-text";

function showSaveStatus(state, problem) {
  const hasFailed = state === "failed" || state === "no_storage";
  const isNews = hasFailed !== hasFailedToSave();
  Object.assign(document.getElementById("saved"), { textContent: t(`review.save.${state}`, { problem }), className: hasFailed ? "bad-text" : "muted" });
  // While the server takes nothing, the bar offers the downloads.
  if (isNews) render();
}

/** Take over what the page of an earlier truepass left in the browser. It stays there for that page's own use. */
function takeUndated() {
  const runs = new Map(data.cases.flatMap((each) => each.runs.flat()).map((run) => [run.path, run]));
  for (const key of rememberedKeys(`truepass ${data.skill} ${data.iteration} ${data.started} `)) {
    const [old, mark] = [remembered(key), `${PREFIX}taken ${key}`];
    if (!old || JSON.stringify(old) === JSON.stringify(remembered(mark)) || (old.run && !runs.has(old.run))) continue;
    // A served page kept only what the server never got. What an export kept may be older than the files.
    const entry = { ...old, at: data.served ? Date.now() : 1 };
    if (old.what === "text") Object.assign(entry, { run: runs.get(old.run).id, others: [], seen: [] });
    if (keep(merged(local.get(keyOf(entry)), entry))) remember(mark, old);
  }
}

function loadEntries() {
  takeStored(data.stored);
  for (const key of rememberedKeys(PREFIX)) if (remembered(key)) local.set(key, remembered(key));
  takeUndated();
  if (data.served) return;
  // Where the files have something newer, an older export of this iteration must not show or download what it replaced.
  for (const [key, ours] of local) {
    const later = entryAt(key) ?? { ...ours, passed: null, at: data.stored.labels_changed };
    if (later.at > ours.at) keep({ ...later, seen: ours.seen, downloaded: later.others?.length ? undefined : later.at });
  }
}

// What another tab writes is taken over, so that this one cannot write over it unseen.
addEventListener("storage", ({ key, newValue }) => {
  if (!key?.startsWith(`${PREFIX}[`)) return;
  const entry = JSON.parse(newValue);
  // A served page removes an entry once the server has it.
  if (!entry) return void (data.served && refresh());
  if (entry.at >= (local.get(key)?.at ?? 0)) local.set(key, entry);
  render();
});

// The data, and keeping what a person writes: on the server, or for an exported file in the browser.

const data = JSON.parse(document.getElementById("data").textContent);
const runId = (path) => path.replaceAll("/", "-");
const storagePrefix = `truepass ${data.skill} ${data.iteration} ${data.started}`;

function remembered(key) {
  try { return JSON.parse(localStorage.getItem(key)); } catch { return null; }
}

function remember(key, value) {
  try {
    if (value === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch { return false; }
}

/** The latest change to each text, label and status. On a served page it waits here only until the server has it. */
const pendingChanges = {};
const keyOf = (change) => `${storagePrefix} ${JSON.stringify([change.what, change.run, change.check])}`;
try {
  for (const key of Object.keys(localStorage)) if (key.startsWith(`${storagePrefix} [`)) pendingChanges[key] = remembered(key);
} catch { /* The browser stores nothing for this page. */ }

function applyChange(change) {
  if (change.what === "text") data.feedback.texts[runId(change.run)] = change.text;
  if (change.what === "status") Object.assign(data.feedback, { is_complete: change.complete, is_satisfied: change.satisfied });
}
Object.values(pendingChanges).forEach(applyChange);

// A button that is drawn anew while it is pressed gets no click.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => setTimeout(resolve), { once: true });
  });
});

// What another tab writes is taken over, so that this one cannot write over it unseen.
addEventListener("storage", async ({ key, newValue }) => {
  if (!key?.startsWith(`${storagePrefix} [`)) return;
  if (newValue) applyChange(JSON.parse(newValue));
  // Served, a change is removed once the server has it, and only then is a case worth asking for again.
  if (data.served) caseDetails.clear();
  else if (newValue) pendingChanges[key] = JSON.parse(newValue);
  await released;
  render();
});

let sending = null;
let saveStatus = "";

function showSaveStatus(state, problem) {
  saveStatus = t(`review.save.${state}`, { problem });
  const place = document.getElementById("saved");
  if (place) Object.assign(place, { textContent: saveStatus, className: state === "failed" ? "bad-text" : "muted" });
}

function save(change) {
  applyChange(change);
  pendingChanges[keyOf(change)] = change;
  const isKept = remember(keyOf(change), change);
  if (data.served) return flush();
  showSaveStatus(isKept ? "local" : "failed");
  return Promise.resolve();
}

/** One request at a time, so that an older text never lands after a newer one. */
function flush() {
  sending ??= (async () => {
    await null;
    try {
      for (let entry; (entry = Object.entries(pendingChanges)[0]); ) {
        showSaveStatus("saving");
        const body = JSON.stringify(entry[1], (_, value) => value?.toWellFormed?.() ?? value);
        const reply = await fetch("save", { method: "POST", headers: { "Content-Type": "application/json" }, body });
        if (!reply.ok && reply.status !== 400) throw new Error(await reply.text());
        if (pendingChanges[entry[0]] === entry[1]) {
          delete pendingChanges[entry[0]];
          remember(entry[0], undefined);
        }
        showSaveStatus(reply.ok ? "saved" : "failed", reply.statusText);
      }
    } catch (error) {
      showSaveStatus("failed", error.message);
      setTimeout(flush, 3000);
    }
    sending = null;
  })();
  return sending;
}

const caseDetails = new Map();

/** Routes are relative, so that they carry the token in the page's own address. */
async function fetched(route) {
  const reply = await fetch(route);
  if (!reply.ok) throw new Error(await reply.text());
  return reply.text();
}

async function detailsOf(place) {
  if (!caseDetails.has(place)) {
    const text = data.served ? await fetched(`cases/${place}`) : document.getElementById(`case-${place}`).textContent;
    caseDetails.set(place, JSON.parse(text));
  }
  return caseDetails.get(place);
}

function labelOf(run, check) {
  const waiting = pendingChanges[keyOf({ what: "label", run, check: check.text })];
  return waiting ? waiting.passed : check.label;
}

/** Save a person's own grade for a check, or with null take it back, and fetch the figures that follow from it. */
async function overrule(run, check, passed) {
  check.label = passed;
  await save({ what: "label", run, check: check.text, passed, graded_by: check.by });
  if (!data.served || Object.keys(pendingChanges).length) return;
  const { feedback, ...fresh } = JSON.parse(await fetched("summary"));
  Object.assign(data, fresh);
}

function download(name, content) {
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 10000);
}

function downloadFeedback() {
  const { texts, is_complete, is_satisfied } = data.feedback;
  const all = is_complete ? data.cases.flatMap((each) => each.runs.flat().map((run) => runId(run.path))) : [];
  const reviews = [...new Set([...all, ...Object.keys(texts)])].map((id) => ({ run_id: id, feedback: texts[id] ?? "" }));
  const status = is_complete ? "complete" : "in_progress";
  download("feedback.json", JSON.stringify({ reviews, status, satisfied: is_satisfied }, null, 2));
}

function downloadLabels() {
  const changes = Object.values(pendingChanges).filter((change) => change.what === "label");
  const earlier = data.labels.filter((label) => !(keyOf({ what: "label", ...label }) in pendingChanges));
  const labels = [...earlier, ...changes.filter((change) => change.passed !== null).map(({ what, ...label }) => label)];
  download("labels.json", JSON.stringify({ version: 1, labels }, null, 2));
}

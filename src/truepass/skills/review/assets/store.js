// The data, and keeping what a person writes: on the server, or for an exported file in the browser.

const data = JSON.parse(document.getElementById("data").textContent);
const runId = (path) => path.replaceAll("/", "-");
const shelf = `truepass ${data.skill} ${data.iteration} ${data.started}`;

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

/** Changes by what they are about. Served, they wait here only until the server has them. */
const kept = {};
const keyOf = (change) => `${shelf} ${JSON.stringify([change.what, change.run, change.check])}`;
try {
  for (const key of Object.keys(localStorage)) if (key.startsWith(`${shelf} [`)) kept[key] = remembered(key);
} catch { /* The browser stores nothing for this page. */ }

function note(change) {
  if (change.what === "text") data.feedback.texts[runId(change.run)] = change.text;
  if (change.what === "status") Object.assign(data.feedback, { is_complete: change.complete, is_satisfied: change.satisfied });
}
Object.values(kept).forEach(note);

// A button that is drawn anew while it is pressed gets no click.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => setTimeout(resolve), { once: true });
  });
});

// What another tab writes is taken over, so that this one cannot write over it unseen.
addEventListener("storage", async ({ key, newValue }) => {
  if (!key?.startsWith(`${shelf} [`)) return;
  if (newValue) note(JSON.parse(newValue));
  // Served, a change is removed once the server has it, and only then is a case worth asking for again.
  if (data.served) opened.clear();
  else if (newValue) kept[key] = JSON.parse(newValue);
  await released;
  render();
});

let sending = null;
let told = "";

function tell(state, problem) {
  told = t(`review.save.${state}`, { problem });
  const place = document.getElementById("saved");
  if (place) Object.assign(place, { textContent: told, className: state === "failed" ? "bad-text" : "muted" });
}

function save(change) {
  note(change);
  kept[keyOf(change)] = change;
  const isKept = remember(keyOf(change), change);
  if (data.served) return flush();
  tell(isKept ? "local" : "failed");
  return Promise.resolve();
}

/** One request at a time, so that an older text never lands after a newer one. */
function flush() {
  sending ??= (async () => {
    await null;
    try {
      for (let entry; (entry = Object.entries(kept)[0]); ) {
        tell("saving");
        const body = JSON.stringify(entry[1], (_, value) => value?.toWellFormed?.() ?? value);
        const reply = await fetch("save", { method: "POST", headers: { "Content-Type": "application/json" }, body });
        if (!reply.ok && reply.status !== 400) throw new Error(await reply.text());
        if (kept[entry[0]] === entry[1]) {
          delete kept[entry[0]];
          remember(entry[0], undefined);
        }
        tell(reply.ok ? "saved" : "failed", reply.statusText);
      }
    } catch (error) {
      tell("failed", error.message);
      setTimeout(flush, 3000);
    }
    sending = null;
  })();
  return sending;
}

const opened = new Map();

/** Routes are relative, so that they carry the token in the page's own address. */
async function fetched(route) {
  const reply = await fetch(route);
  if (!reply.ok) throw new Error(await reply.text());
  return reply.text();
}

async function detailsOf(place) {
  if (!opened.has(place)) {
    const text = data.served ? await fetched(`cases/${place}`) : document.getElementById(`case-${place}`).textContent;
    opened.set(place, JSON.parse(text));
  }
  return opened.get(place);
}

function labelOf(run, check) {
  const waiting = kept[keyOf({ what: "label", run, check: check.text })];
  return waiting ? waiting.passed : check.label;
}

async function overrule(run, check, passed) {
  check.label = passed;
  await save({ what: "label", run, check: check.text, passed, graded_by: check.by });
  if (!data.served || Object.keys(kept).length) return;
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
  const changes = Object.values(kept).filter((change) => change.what === "label");
  const earlier = data.labels.filter((label) => !(keyOf({ what: "label", ...label }) in kept));
  const labels = [...earlier, ...changes.filter((change) => change.passed !== null).map(({ what, ...label }) => label)];
  download("labels.json", JSON.stringify({ version: 1, labels }, null, 2));
}

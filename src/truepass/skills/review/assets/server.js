// Talking to the server. Routes are relative, so that they carry the token, and each names the page's iteration.

const RETRY_MILLISECONDS = 3000;

async function ask(route, entry, { keepalive = false } = {}) {
  const body = JSON.stringify(entry, (_, value) => value?.toWellFormed?.() ?? value);
  const options = entry && { method: "POST", headers: { "Content-Type": "application/json" }, body, keepalive };
  const reply = await fetch(`${route}?iteration=${data.id}`, options).catch(() => Promise.reject(new Error(t("review.save.no_server"))));
  if (!reply.ok) throw Object.assign(new Error(await reply.text()), { status: reply.status });
  return reply.json();
}

/** The keys of the entries that this tab has yet to send, and by key why the server will never take one. */
const unsent = new Set();
const refusals = new Map();
let isExchanging = false;
let wantsEntries = false;
let isRefused = false;

function send(key) {
  unsent.add(key);
  // At once, since another request may be ahead of this one. A failure stays on screen until it is over.
  if (!hasFailedToSave()) showSaveStatus("saving");
  exchange();
}

function refresh() {
  wantsEntries = true;
  exchange();
}

/** Send what waits, and fetch what others wrote. One request at a time, so that no old answer follows a new one. */
async function exchange() {
  if (isExchanging) return;
  isExchanging = true;
  try {
    while (unsent.size > 0 || wantsEntries) {
      wantsEntries = false;
      const [key] = unsent;
      if (key) await sendEntry(key);
      else takeAnswer(await ask("entries"));
    }
    if (isRefused) showSaveStatus("saved");
    isRefused = false;
  } catch (error) {
    // A server that has gone is no news while nothing waits. One that refuses us is.
    if (unsent.size > 0) showSaveStatus("failed", error.message);
    else if (error.status) showSaveStatus("unreadable", error.message);
    isRefused ||= Boolean(error.status) && refusals.size === 0;
  }
  isExchanging = false;
}

/** The texts that this tab has sent since the entry was made are the writer's own too, and so no other version. */
const seenBefore = (entry) => [...new Set([...entry.seen, ...(written.get(entry.run)?.seen ?? [])])].slice(-2 * MOST_SEEN);

async function sendEntry(key) {
  const entry = local.get(key);
  const isText = entry.what === "text";
  const seen = isText ? seenBefore(entry) : undefined;
  if (isText) noteSeen(entry.run, entry.text);
  try {
    const answer = await ask("save", { ...entry, seen });
    const kept = isText && answer.entries.find((each) => keyOf(each) === key);
    if (isText && kept?.at === entry.at) noteSeen(entry.run, kept.text);
    refusals.delete(key);
    if (local.get(key) === entry) settle(key, entry);
    takeAnswer(answer);
  } catch (error) {
    if (error.status !== 400) throw error;
    refusals.set(key, error.message);
    unsent.delete(key);
  }
  if (refusals.size > 0) showSaveStatus("failed", [...refusals.values()][0]);
  else if (unsent.size === 0) showSaveStatus("saved");
}

function settle(key, entry) {
  unsent.delete(key);
  local.delete(key);
  if (remembered(key)?.at <= entry.at) remember(key, undefined);
}

function takeAnswer(answer) {
  let isNews = JSON.stringify(answer) !== JSON.stringify(data.stored);
  takeStored(answer);
  for (const [key, entry] of local) {
    if (unsent.has(key)) {
      if (entry.what === "text") entry.seen = seenBefore(entry);
    } else if (!remembered(key)) {
      // Another tab's entry is done with once that tab has removed it, and the answer has caught up with it.
      if (stored.get(key)?.at >= entry.at) isNews = local.delete(key);
    } else if (!refusals.has(key) && Date.now() - entry.at > RETRY_MILLISECONDS) {
      // That tab may have been closed before it could send it.
      send(key);
    }
  }
  if (isNews) render();
  renewSummary();
}

const storedLabels = () => JSON.stringify(data.stored.entries.filter((entry) => entry.what === "label"));
let countedLabels = storedLabels();
let isRenewing = false;

/** Fetch the figures again if a grade has changed. An analysis can take a second, so no text waits for it. */
async function renewSummary() {
  if (isRenewing) return;
  isRenewing = true;
  try {
    for (let labels; (labels = storedLabels()) !== countedLabels; countedLabels = labels) {
      takeSummary(await ask("summary"));
    }
  } catch { /* The page says which figures are outdated, and the next answer of the server brings another try. */ }
  isRenewing = false;
}

/** Send what still waits behind another request, in a way that outlives the tab. The browser keeps it all the same. */
function sendBeforeLeaving() {
  for (const key of unsent) {
    const entry = local.get(key);
    ask("save", { ...entry, seen: entry.seen && seenBefore(entry) }, { keepalive: true }).catch(() => {});
  }
}

function connect() {
  addEventListener("pagehide", sendBeforeLeaving);
  for (const key of local.keys()) send(key);
  // During a reload, the page before this one may have saved its last letters after ours was written.
  refresh();
  addEventListener("focus", refresh);
  setInterval(() => (unsent.size > 0 || !document.hidden) && refresh(), RETRY_MILLISECONDS);
}

/** By the case's name: its `details`, which are null until they have come, and the `version` that was last asked for. */
const caseDetails = new Map();

/** A case's details, `{ problem }` or null. Those on screen stay there until newer ones have come. */
function detailsOf(place) {
  const { name, runs, checks } = data.cases[place];
  const version = JSON.stringify([place, runs.flat().map((run) => [run.path, run.error]), checks.map((check) => check.graded)]);
  if (!caseDetails.has(name)) caseDetails.set(name, { details: null });
  const kept = caseDetails.get(name);
  if (kept.version !== version) {
    kept.version = version;
    if (data.served) fetchDetails(place, name, kept);
    else kept.details = JSON.parse(document.getElementById(`case-${place}`).textContent);
  }
  return kept.details;
}

async function fetchDetails(place, name, kept) {
  const { version } = kept;
  try {
    const details = await ask(`cases/${place}`);
    if (version !== kept.version) return;
    if (details.name !== name) {
      // The server knows of cases that have been added since our summary, and the next one moves this case to its place.
      countedLabels = null;
      return void renewSummary();
    }
    kept.details = details;
  } catch (error) {
    kept.details = { ...kept.details, problem: error.message };
    addEventListener("hashchange", () => (kept.version = null), { once: true });
  }
  render();
}

// Has AVA report each test, and follow the request. AVA has no reporters of its users, so its events are read.
"use strict";
const path = require("path");
const { pathToFileURL } = require("url");
const log = require("./log.cjs");

const CRASHES = ["uncaught-exception", "unhandled-rejection", "internal-error", "worker-failed", "process-exit"];

function describe(error) {
  if (!error) return "The test file's process ended early.";
  if (error.formattedCause) return /^\w*Error\b/.test(error.stack) ? error.stack : `${error.message}\n${error.formattedCause}`;
  const details = error.formattedDetails || error.values;
  if (!details) return error.formattedError || log.describe(error);
  return [error.message, ...details.flatMap(({ label, formatted }) => [label, formatted])].filter(Boolean).join("\n");
}

function listen(status) {
  const record = log.open("ava");
  // The titles of each file's tests that have not ended. AVA forgets its own list when any worker exits.
  const pending = new Map();
  const failPending = (file, message) => {
    for (const title of pending.get(file)) record.add(file, [title], "failed", message);
    pending.get(file).clear();
  };
  status.on("stateChange", (event) => {
    const { type, testFile: file, title, err: error } = event;
    if (type === "selected-test") {
      if (!pending.has(file)) pending.set(file, new Set());
      if (event.skip || event.todo) record.add(file, [title], "skipped");
      else pending.get(file).add(title);
    } else if (type === "test-passed") {
      pending.get(file)?.delete(title);
      record.add(file, [title], event.knownFailing ? "skipped" : "passed");
    } else if (type === "test-failed" || type === "hook-failed") {
      pending.get(file)?.delete(title);
      record.add(file, [title], "failed", describe(error), { is_unexpected_pass: Boolean(event.knownFailing) });
    } else if (type === "worker-finished" && pending.has(file)) {
      pending.get(file).clear();
    } else if (type === "timeout") {
      for (const each of pending.keys()) failPending(each, "Timed out while running tests.");
    } else if (CRASHES.includes(type)) {
      // A worker fails after its exception has been reported, and that says no more.
      if (type === "worker-failed" && status.stats.byFile.get(file).uncaughtExceptions) return;
      if (pending.has(file)) failPending(file, describe(error));
      record.add(file, [], pending.has(file) ? "failed" : "unloaded", describe(error));
    }
  });
}

// `--match` would select single tests, but also those that a `test.only` keeps from running.
function narrow({ files: selected, status }, { root, files }) {
  const wanted = selected.filter((file) => files.includes(path.relative(root, file)));
  if (!wanted.length) return;
  selected.splice(0, selected.length, ...wanted);
  status.stats.files = wanted.length;
}

function watchApi({ default: Api }) {
  const { run } = Api.prototype;
  Api.prototype.run = function (...given) {
    if (log.enter()) {
      const request = log.request();
      if (request.keep_going || request.fail_fast) this.options.failFast = request.fail_fast;
      this.on("run", (plan) => {
        narrow(plan, request);
        listen(plan.status);
      });
    }
    return run.apply(this, given);
  };
}

// AVA imports the same module, and reads its settings before it uses it.
exports.watch = (main) => {
  const api = pathToFileURL(path.join(main, "../../lib/api.js"));
  process.nextTick(() => import(api.href).then(watchApi).catch(() => {}));
};

// The probe's Vitest reporter. Version 3 calls both of its closing methods, earlier ones the first, later ones the second.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const log = require("./log.cjs");
const { namePattern, withRepeats } = require("./selection.cjs");
const OUTCOMES = { pass: "passed", fail: "failed" };

function narrow(vitest, request) {
  const { config } = vitest;
  const pattern = namePattern(request);
  const own = config.testNamePattern ? `[^]*(?:${config.testNamePattern.source})` : "";
  if (pattern && vitest.configOverride) vitest.configOverride.testNamePattern = new RegExp(pattern + own);
  // A few tests never meet a threshold of coverage.
  if (config.coverage) config.coverage.thresholds = undefined;
}

// Before version 3, a file's results cannot be read between its runs. Without isolation, its modules are not loaded anew.
const canRepeat = ({ version, config, projects }) =>
  parseInt(version, 10) >= 3 && !config.shard && projects.every((project) => project.config.isolate !== false);

function repeat(vitest, request) {
  const { config } = vitest;
  config.sequence.sequencer = class extends config.sequence.sequencer {
    async sort(files) {
      return withRepeats(await super.sort(files), (file) => file.moduleId, request);
    }
  };
  // Two runs of one file at the same time could take each other's port.
  for (const each of [vitest, ...vitest.projects]) {
    Object.assign(each.config, { fileParallelism: false, maxWorkers: 1, minWorkers: 1 });
  }
}

export default class {
  onInit(vitest) {
    const request = log.request();
    if (!request.others.length) return;
    narrow(vitest, request);
    if (request.repeats && canRepeat(vitest)) {
      repeat(vitest, request);
      this.logFor = log.openByTurn("vitest");
    }
  }

  onTestModuleEnd({ task }) {
    if (this.logFor) this.walk(this.logFor(task.filepath, task.projectName), task, task.filepath, []);
  }

  onFinished(files = []) {
    if (this.record || this.logFor) return;
    this.record = log.open("vitest");
    for (const file of files) this.walk(this.record, file, file.filepath, []);
  }

  onTestRunEnd(modules = []) {
    if (modules.every((module) => module.task)) this.onFinished(modules.map((module) => module.task));
  }

  walk(record, task, file, titles) {
    const { state, errors = [], retryCount, duration } = task.result || {};
    const message = errors.length ? log.describe(errors[0]) : "";
    if (!task.tasks) {
      // Vitest calls a test that is marked `fails` passed when it fails.
      const outcome = task.fails && state === "pass" ? "skipped" : OUTCOMES[state] || "skipped";
      const flags = { was_retried: retryCount > 0, is_unexpected_pass: Boolean(task.fails) && state === "fail" };
      flags.seconds = duration / 1000;
      record.add(file, titles, outcome, state === "fail" ? message : "", flags);
      return;
    }
    if (state === "fail" && message) {
      record.add(file, titles, titles.length || task.tasks.length ? "failed" : "unloaded", message);
    }
    for (const child of task.tasks) this.walk(record, child, file, [...titles, child.name]);
  }
}

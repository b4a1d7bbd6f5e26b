// The probe's Vitest reporter. Version 3 calls both of its methods, earlier ones the first, later ones the second.
import { createRequire } from "node:module";

const log = createRequire(import.meta.url)("./log.cjs");
const OUTCOMES = { pass: "passed", fail: "failed" };

export default class {
  onFinished(files = []) {
    if (this.record) return;
    this.record = log.open("vitest");
    for (const file of files) this.walk(file, file.filepath, []);
  }

  onTestRunEnd(modules = []) {
    if (modules.every((module) => module.task)) this.onFinished(modules.map((module) => module.task));
  }

  walk(task, file, titles) {
    const { state, errors = [] } = task.result || {};
    const message = errors.length ? log.describe(errors[0]) : "";
    if (!task.tasks) {
      this.record.add(file, titles, OUTCOMES[state] || "skipped", state === "fail" ? message : "");
      return;
    }
    if (state === "fail" && message) {
      this.record.add(file, titles, titles.length || task.tasks.length ? "failed" : "unloaded", message);
    }
    for (const child of task.tasks) this.walk(child, file, [...titles, child.name]);
  }
}

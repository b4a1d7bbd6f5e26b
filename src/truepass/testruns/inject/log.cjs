// Writes each test's outcome to a file for truepass. The format is that of truepass_probe.py.
"use strict";
const { openSync, readFileSync, writeSync } = require("fs");
const path = require("path");

const folder = process.env.TRUEPASS_PROBE;
const { stringify } = JSON;
const LONGEST = 8000;

exports.isInside = () => Boolean(process.env.TRUEPASS_PROBE_INSIDE);

// Whether this runner is the outermost. One that a test starts is that test's subject, and may be meant to fail.
exports.enter = () => {
  if (exports.isInside()) return false;
  process.env.TRUEPASS_PROBE_INSIDE = "1";
  return true;
};

exports.request = () => JSON.parse(readFileSync(path.join(folder, "request.json"), "utf8"));

// `repeat` counts the repeats of a run from 1. Each has a folder of its own.
exports.open = (runner, repeat = 0) => {
  const { root } = exports.request();
  const name = `${process.pid}-${Math.random().toString(16).slice(2)}.jsonl`;
  const descriptor = openSync(path.join(folder, repeat ? `repeat${repeat}` : "", name), "a");
  const add = (event) => writeSync(descriptor, `${stringify(event)}\n`);
  const id = (file, titles) => [file && path.relative(root, file), ...titles].filter(Boolean).join(" > ");
  add({ runner });
  return {
    id,
    add: (file, titles, outcome, message, flags) =>
      add({ id: id(file, titles), file, outcome, message: String(message || "").slice(0, LONGEST), ...flags }),
  };
};

// For a runner that repeats a file within one run: gives the log for each report of a file, the first, the second...
exports.openByTurn = (runner) => {
  const logs = [exports.open(runner)];
  const turns = new Map();
  const { repeats } = exports.request();
  return (file, project) => {
    const key = `${project}\0${file}`;
    const turn = Math.min(turns.get(key) || 0, repeats);
    turns.set(key, turn + 1);
    return (logs[turn] = logs[turn] || exports.open(runner, turn));
  };
};

exports.note = (name, value) => {
  const descriptor = openSync(path.join(folder, name), "a");
  writeSync(descriptor, `${stringify(value)}\n`);
};

exports.describe = (error) => {
  if (!error || typeof error !== "object") return String(error);
  const frames = String(error.stack || "").split("\n").filter((line) => /^\s+at /.test(line));
  return [`${error.name || "Error"}: ${error.message}`.slice(0, LONGEST / 2), ...frames].join("\n");
};

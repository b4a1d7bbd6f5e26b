// Reads the request, and writes what ran. Each line is written at once, so that no signal can lose it.
"use strict";
// Tests replace these, so they are taken before any test runs.
const { openSync, readFileSync, writeSync } = require("fs");
const { parse, stringify } = JSON;

const folder = process.env.TRUEPASS_REACH;
const name = `node-${process.pid}-${Math.random().toString(16).slice(2)}`;
const said = new Set();
let descriptor;
let unwritten = "";

function write(record) {
  unwritten += `${stringify(record)}\n`;
  try {
    descriptor = descriptor || openSync(`${folder}/${name}.jsonl`, "a");
    writeSync(descriptor, unwritten);
    unwritten = "";
  } catch {
    // The run is over, or a test has put a file system of its own in place. The next record tries again.
  }
}

function writeOnce(record) {
  const text = stringify(record);
  if (!said.has(text)) write(record);
  said.add(text);
}

// Returns a file of JSON from the folder that request.py made, or undefined.
function readOwn(file) {
  try {
    return parse(readFileSync(`${folder}/node/${file}`, "utf8"));
  } catch {
    return undefined;
  }
}

const request = readOwn("request.json");

module.exports = {
  request,
  ownFolder: `${folder}/node`,
  name,
  readOwn,
  write,
  writeOnce,
  // Without a file, any watched file may have run unseen.
  blind: (reason, file) => writeOnce({ blind: reason, file }),
  // Returns the path from the copy's root, or undefined for a file outside it.
  relative: (file) => (file.startsWith(`${request.root}/`) ? file.slice(request.root.length + 1) : undefined),
};

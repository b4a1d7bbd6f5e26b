// Starts this runner again for each repeat, which saves the start of npm and of whatever else stands before it.
"use strict";
const fs = require("fs");
const path = require("path");
const log = require("./log.cjs");

// Call it before any test runs, since tests change the variables and the folder.
exports.atExit = () => {
  const { repeats } = log.request();
  if (!repeats) return;
  const { spawnSync } = require("child_process");
  const { openSync } = fs;
  const { TRUEPASS_PROBE_INSIDE: _inside, ...env } = process.env;
  const words = [...process.execArgv, ...process.argv.slice(1)];
  const cwd = process.cwd();
  process.once("exit", () => {
    for (let number = 1; number <= repeats; number += 1) {
      const folder = path.join(env.TRUEPASS_PROBE, `repeat${number}`);
      const stdio = ["ignore", openSync(path.join(folder, "output"), "a"), "ignore"];
      spawnSync(process.execPath, words, { cwd, env: { ...env, TRUEPASS_PROBE: folder }, stdio });
    }
  });
};

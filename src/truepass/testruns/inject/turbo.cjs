// Has Turborepo follow the request, and gives its tasks back the probe's variables.
"use strict";
const fs = require("fs");
const path = require("path");

// Runs in each Node process of a task. The first is the package manager, from which the others inherit.
exports.enterTask = () => {
  const { env } = process;
  if (!env.TRUEPASS_PROBE) Object.assign(env, { ...JSON.parse(env.TURBO_TRUEPASS_VARIABLES), ...env });
  // The output names a task's hash, and not its folder.
  const note = path.join(env.TRUEPASS_PROBE, `${env.TURBO_HASH}.task`);
  if (fs.existsSync(env.TRUEPASS_PROBE) && !fs.existsSync(note)) fs.writeFileSync(note, process.cwd());
};

function runsTasks(word, root) {
  if (word === "run") return true;
  const files = [root, process.cwd()].flatMap((folder) => [`${folder}/turbo.json`, `${folder}/turbo.jsonc`]);
  return files.some((file) => fs.existsSync(file) && fs.readFileSync(file, "utf8").includes(`"${word}":`));
}

exports.watch = (main) => {
  const { root, keep_going: keepGoing } = require("./log.cjs").request();
  const given = process.argv.slice(2);
  if (!runsTasks(given[0], root)) return;
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  // The pass of a narrowed run must not reach the team's cache. Turborepo refuses that setting beside `--cache`.
  const isCache = (word, place) => /^--cache(=|$)/.test(word) || given[place - 1] === "--cache";
  const words = given.slice(0, end).filter((word, place) => !isCache(word, place));
  delete process.env.TURBO_CACHE;
  process.env.TURBO_REMOTE_CACHE_READ_ONLY = "true";
  if (keepGoing && !words.some((word) => word.startsWith("--continue"))) {
    const [major, minor] = require(path.join(main, "../../package.json")).version.split(".").map(Number);
    words.push(major > 2 || (major === 2 && minor >= 5) ? "--continue=dependencies-successful" : "--continue");
  }
  process.argv.splice(2, end, ...words);
};

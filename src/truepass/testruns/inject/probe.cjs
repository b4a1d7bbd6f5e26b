// Preloaded into every Node process of a run. Has its test runner report each test, however that was started.
"use strict";
// Deno would ask for a permission at each file and variable.
if (typeof Deno !== "undefined") return;
const fs = require("fs");
const Module = require("module");
// Node's permission model would refuse the probe its files.
if (process.permission) return;
if (process.env.TURBO_HASH && process.env.TURBO_TRUEPASS_VARIABLES) require("./turbo.cjs").enterTask();
const log = require("./log.cjs");

function watchModules() {
  const load = Module._load;
  let jestConfig;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request === "jest-config" && loaded.readConfigs) return (jestConfig = jestConfig || require("./jest_config.cjs").watch(loaded));
    if (/(^|\/)mocha(\.c?js)?$/.test(request) && loaded && loaded.Runner && loaded.prototype && loaded.prototype.run) {
      if (!loaded.prototype.run.watched) require("./mocha.cjs").watch(loaded);
      loaded.prototype.run.watched = true;
    }
    return loaded;
  };
}

function start() {
  if (!process.env.TRUEPASS_PROBE || log.isInside() || !fs.existsSync(process.env.TRUEPASS_PROBE)) return;
  const main = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : "";
  if (process.env.TRUEPASS_WRAPPERS) require("./wrappers.cjs").watch(process.env.TRUEPASS_WRAPPERS);
  if (/\/ava\/entrypoints\/cli\.m?js$/.test(main)) require("./ava.cjs").watch(main);
  if (/\/(playwright|@playwright\/[\w-]+)\/cli\.js$/.test(main)) require("./playwright_arguments.cjs").watch();
  if (main.endsWith("/turbo/bin/turbo")) require("./turbo.cjs").watch(main);
  if (/[\\/]vitest[\\/]vitest\.mjs$/.test(main)) require("./vitest_arguments.cjs").watch();
  else if (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT) require("./node_test.cjs").watch();
  else if (main.includes("node_modules")) watchModules();
}

start();

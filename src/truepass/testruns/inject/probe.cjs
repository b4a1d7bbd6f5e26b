// Preloaded into every Node process of a run. Has the runners report each test, however they were started.
"use strict";
const fs = require("fs");
const Module = require("module");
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
  if (/[\\/]vitest[\\/]vitest\.mjs$/.test(main)) require("./vitest_arguments.cjs").watch();
  else if (process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT) require("./node_test.cjs").watch();
  else if (main.includes("node_modules")) watchModules();
}

start();

// Preloaded into every Node process of a run. Has Jest, Vitest and Mocha report each test, however they were started.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const log = require("./log.cjs");

const INSIDE = "TRUEPASS_PROBE_INSIDE";

// A runner that a test starts is that test's subject, and may be meant to fail.
function enter() {
  if (process.env[INSIDE]) return false;
  process.env[INSIDE] = "1";
  return true;
}

function withReporter(configs) {
  const { root, files, keep_going: keepGoing, fail_fast: failFast } = log.request();
  const { globalConfig } = configs;
  const own = globalConfig.reporters && globalConfig.reporters.length ? globalConfig.reporters : [["default", {}]];
  const wanted = (project) => files.map((file) => path.join(root, file)).filter((file) => file.startsWith(project.rootDir));
  const allBut = (paths) => `^(?!(?:${paths.map((file) => file.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|")})$)`;
  const narrowed = (project) =>
    wanted(project).length
      ? { ...project, testPathIgnorePatterns: [...project.testPathIgnorePatterns, allBut(wanted(project))] }
      : project;
  return {
    ...configs,
    configs: configs.configs.map(narrowed),
    globalConfig: {
      ...globalConfig,
      bail: keepGoing ? 0 : failFast ? 1 : globalConfig.bail,
      reporters: [[path.join(__dirname, "jest.cjs"), {}], ...own],
    },
  };
}

function watchJest(jestConfig) {
  let outermost;
  const readConfigs = (...given) => {
    const configs = jestConfig.readConfigs(...given);
    outermost = outermost || enter();
    if (!outermost) return configs;
    return configs.then ? configs.then(withReporter) : withReporter(configs);
  };
  return { ...jestConfig, __esModule: true, readConfigs };
}

function watchMocha(Mocha) {
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (...given) {
    if (!enter()) return run.apply(this, given);
    const { ids, keep_going: keepGoing, fail_fast: failFast } = log.request();
    const record = log.open("mocha");
    const titles = (test) => (test.titlePath ? test.titlePath() : [test.fullTitle()]);
    const file = (test) => test.file || (test.parent && test.parent.file) || undefined;
    const suites = [this.suite];
    for (const suite of suites) suites.push(...suite.suites);
    const wanted = new Set(ids);
    const isWanted = (test) => wanted.has(record.id(file(test), titles(test)));
    const narrow = suites.some((suite) => suite.tests.some(isWanted));
    for (const suite of suites) {
      if (keepGoing || failFast) suite.bail(failFast);
      if (narrow) suite.tests = suite.tests.filter(isWanted);
    }
    return run
      .apply(this, given)
      .on("pass", (test) => record.add(file(test), titles(test), "passed"))
      .on("pending", (test) => record.add(file(test), titles(test), "skipped"))
      .on("fail", (test, error) => record.add(file(test), titles(test), "failed", log.describe(error)));
  };
}

function watchModules() {
  const load = Module._load;
  let jestConfig;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request === "jest-config" && loaded.readConfigs) return (jestConfig = jestConfig || watchJest(loaded));
    if (/(^|\/)mocha(\.c?js)?$/.test(request) && loaded && loaded.Runner && loaded.prototype && loaded.prototype.run) {
      if (!loaded.prototype.run.watched) watchMocha(loaded);
      loaded.prototype.run.watched = true;
    }
    return loaded;
  };
}

function watchVitest() {
  const { root, files, keep_going: keepGoing, fail_fast: failFast } = log.request();
  const given = process.argv.slice(2);
  if (["list", "bench", "init"].includes(given[0]) || !enter()) return;
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  const isBail = (word, place) => /^--bail(=|$)/.test(word) || (given[place - 1] === "--bail" && /^\d+$/.test(word));
  const words = given.slice(0, end).filter((word, place) => !((keepGoing || failFast) && isBail(word, place)));
  if (!words.some((word) => word.startsWith("--reporter"))) words.push("--reporter=default");
  words.push(`--reporter=${path.join(__dirname, "vitest.mjs")}`);
  if (keepGoing || failFast) words.push(`--bail=${failFast ? 1 : 0}`);
  const wanted = files.map((file) => path.relative(process.cwd(), path.join(root, file)));
  if (given[0] !== "related") words.push(...wanted.filter((file) => !file.startsWith("..")));
  process.argv.splice(2, end, ...words);
}

function start() {
  if (!process.env.TRUEPASS_PROBE || process.env[INSIDE] || !fs.existsSync(process.env.TRUEPASS_PROBE)) return;
  const main = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : "";
  if (/[\\/]vitest[\\/]vitest\.mjs$/.test(main)) watchVitest();
  else if (main.includes("node_modules")) watchModules();
}

start();

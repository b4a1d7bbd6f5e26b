// Knows which test is running. What runs meanwhile has an owner: one test, the tests of one file, or any test.
"use strict";
const { relative } = require("path");
const log = require("./log.cjs");

const OWNER = "TRUEPASS_REACH_OWNER";
const ANY = { test: "", test_file: "" };
const inherited = process.env[OWNER];
const followed = new WeakSet();
// `shared` owns what outlives a test: a module that is loaded, or a service that is started.
let shared = firstOwner();
let current = shared;
let isInRunner = shared !== ANY;
let tellsTests = true;
let usesV8Coverage = false;
let listener = () => {};

function ownerOf(file, titles) {
  if (!file) return ANY;
  const path = relative(log.request.root, file);
  return { test: titles && tellsTests ? [path, ...titles].filter(Boolean).join(" > ") : "", test_file: path };
}

// node:test gives each file a process, and AVA a thread.
function firstOwner() {
  if (inherited) return JSON.parse(inherited);
  // This tells a worker thread without loading a module for it.
  if (!process.abort.disabled) return process.env.NODE_TEST_CONTEXT ? ownerOf(process.argv[1]) : ANY;
  const options = require("worker_threads").workerData?.options;
  return options?.projectDir && typeof options.file === "string" ? ownerOf(options.file) : ANY;
}

function change(owner) {
  // A runner that a test started has tests of its own, which mean nothing to truepass.
  if (inherited) return;
  isInRunner = true;
  if (owner.test === current.test && owner.test_file === current.test_file) return;
  current = owner;
  listener();
}

function share(owner) {
  if (!inherited) shared = owner;
  change(owner);
}

function followJestFile(globalConfig, environment, file) {
  usesV8Coverage = globalConfig.collectCoverage && globalConfig.coverageProvider === "v8";
  share(ownerOf(file));
  const titles = (block) => (block.parent ? [...titles(block.parent), block.name] : []);
  const own = environment.handleTestEvent;
  let isConcurrent = false;
  environment.handleTestEvent = function (event, state) {
    if (event.name === "add_test" && event.concurrent) isConcurrent = true;
    if (event.name === "test_start" && !isConcurrent) change(ownerOf(file, titles(event.test)));
    if (["test_done", "test_skip", "test_todo"].includes(event.name)) change(shared);
    return own && own.call(this, event, state);
  };
}

// Jest gives each file its own modules.
function followJest(module) {
  const runFile = module.exports.default || module.exports;
  const followedRun = async (globalConfig, config, environment, runtime, file, ...rest) => {
    followJestFile(globalConfig, environment, file);
    try {
      return await runFile(globalConfig, config, environment, runtime, file, ...rest);
    } finally {
      share(ANY);
    }
  };
  module.exports = module.exports.default ? { __esModule: true, default: followedRun } : followedRun;
}

// Mocha's files share their modules, so only what runs in a test or in a suite's hook has an owner.
function followMocha(module) {
  const { prototype } = module.exports.Runner || module.exports;
  const { emit } = prototype;
  if (!emit) return;
  let outermost;
  prototype.emit = function (event, subject, ...rest) {
    if (event === "start") outermost ??= this;
    if (this === outermost) {
      if (event === "test") change(ownerOf(subject.file, subject.titlePath?.()));
      else if (event === "suite") change(ownerOf(subject.file));
      else if (event === "suite end") change(ownerOf(subject.parent?.file));
      else if (event === "hook" && subject.title.startsWith('"after all"')) change(ownerOf(subject.parent.file));
      else if (event === "end") outermost = change(ANY);
    }
    return emit.call(this, event, subject, ...rest);
  };
}

function vitestOwner(task) {
  const chain = [];
  for (let each = task; each && !each.filepath; each = each.suite) chain.unshift(each);
  if (!task || task.type !== "test" || chain.some((each) => each.concurrent)) return shared;
  return ownerOf(task.file?.filepath, chain.map((each) => each.name));
}

// Vitest keeps the running test in its worker's state. A worker that is used again keeps its modules too.
function followVitestIn(context) {
  const state = context.__vitest_worker__;
  if (!state || followed.has(state)) return;
  followed.add(state);
  const { coverage, isolate, poolOptions } = state.config;
  usesV8Coverage = coverage?.enabled && coverage.provider !== "istanbul";
  const isAlone = isolate !== false && poolOptions?.[state.ctx.pool]?.isolate !== false && state.ctx.files?.length === 1;
  share(isAlone && context === globalThis ? ownerOf(state.filepath) : ANY);
  let task = state.current;
  change(vitestOwner(task));
  Object.defineProperty(state, "current", {
    configurable: true,
    enumerable: true,
    get: () => task,
    set: (next) => change(vitestOwner((task = next))),
  });
}

const JEST = /\/jest-circus\/(build\/)?runner\.js$/;
const MOCHA = /\/mocha\/lib\/runner\.c?js$/;

module.exports = {
  followVitestIn,
  isRunner: (file) => JEST.test(file) || MOCHA.test(file),
  // Is given a module that has just been loaded.
  follow(module) {
    if (JEST.test(module.filename)) followJest(module);
    else if (MOCHA.test(module.filename)) followMocha(module);
  },
  owners: () => ({ current, shared }),
  onChange: (callback) => (listener = callback),
  stopTellingTests: () => (tellsTests = false),
  // Returns the variable that tells a child process whose it is, or undefined outside a runner.
  variableForChild: (isAwaited) => (isInRunner && !inherited ? `${OWNER}=${JSON.stringify(isAwaited ? current : shared)}` : undefined),
  isCountedByV8: () =>
    Boolean(usesV8Coverage || process.env.NODE_V8_COVERAGE) ||
    /--experimental-test-coverage|@tapjs\/processinfo/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`),
};

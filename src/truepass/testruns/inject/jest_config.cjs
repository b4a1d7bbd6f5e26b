// Adds the probe to the configuration that Jest has read.
"use strict";
const path = require("path");
const log = require("./log.cjs");
const { escaped, namePattern } = require("./selection.cjs");

function narrowed(project, { root, files, others }) {
  const wanted = files.map((file) => path.join(root, file));
  // Where the other tests are known, a project with no wanted file has nothing to run.
  if (!others.length && !wanted.some((file) => file.startsWith(project.rootDir))) return project;
  const allButWanted = `^(?!(?:${wanted.map(escaped).join("|")})$)`;
  return { ...project, testPathIgnorePatterns: [...project.testPathIgnorePatterns, allButWanted] };
}

function narrowingOptions(globalConfig, request) {
  if (!request.others.length) return {};
  const own = globalConfig.testNamePattern;
  const ours = namePattern(request);
  const mayRepeat = request.repeats && !globalConfig.shard && !globalConfig.onlyFailures;
  return {
    passWithNoTests: true,
    collectCoverage: false,
    ...(ours && { testNamePattern: own ? `${ours}[^]*(?:${own})` : ours }),
    // Two runs of one file at the same time could take each other's port.
    ...(mayRepeat && { testSequencer: path.join(__dirname, "jest_sequencer.cjs"), maxWorkers: 1 }),
  };
}

function withReporter(configs) {
  const request = log.request();
  const { globalConfig } = configs;
  const own = globalConfig.reporters && globalConfig.reporters.length ? globalConfig.reporters : [["default", {}]];
  return {
    ...configs,
    configs: configs.configs.map((project) => narrowed(project, request)),
    globalConfig: {
      ...globalConfig,
      ...narrowingOptions(globalConfig, request),
      bail: request.keep_going ? 0 : request.fail_fast ? 1 : globalConfig.bail,
      reporters: [[path.join(__dirname, "jest.cjs"), {}], ...own],
    },
  };
}

function watchJest(jestConfig) {
  let outermost;
  const readConfigs = (...given) => {
    const configs = jestConfig.readConfigs(...given);
    outermost = outermost || log.enter();
    if (!outermost) return configs;
    return configs.then ? configs.then(withReporter) : withReporter(configs);
  };
  return { ...jestConfig, __esModule: true, readConfigs };
}

exports.watch = watchJest;

// Adds the probe to the configuration that Jest has read.
"use strict";
const path = require("path");
const log = require("./log.cjs");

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
    outermost = outermost || log.enter();
    if (!outermost) return configs;
    return configs.then ? configs.then(withReporter) : withReporter(configs);
  };
  return { ...jestConfig, __esModule: true, readConfigs };
}

exports.watch = watchJest;

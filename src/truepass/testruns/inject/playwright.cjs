// The probe's Playwright Test reporter.
"use strict";
const log = require("./log.cjs");

// A test's own location may be that of a helper that declared it.
function fileOf(test) {
  let suite = test.parent;
  while (suite.parent && suite.parent.location) suite = suite.parent;
  return (suite.location || test.location).file;
}

function titlesOf(test) {
  const [, project, , ...titles] = test.titlePath();
  return [project && `[${project}]`, ...titles];
}

const describe = (error) => (error ? error.stack || error.message || error.value : "Expected to fail, but passed.");

module.exports = class {
  constructor() {
    delete process.env.PW_TEST_REPORTER;
    this.record = log.open("playwright");
    this.tests = [];
    this.errors = [];
  }

  printsToStdio() {
    return false;
  }

  // Versions without this hook run every test. Shards are made afterwards, so leaving tests out would move others.
  async preprocess({ config, suite, testRun }) {
    const ids = new Set(log.request().ids);
    const isWanted = (test) => ids.has(this.record.id(fileOf(test), titlesOf(test)));
    if (config.shard || !testRun || !testRun.mode || !suite.allTests().some(isWanted)) return;
    const isNeeded = (group) => testRun.mode(group) === "serial" && (group.allTests().some(isWanted) || isNeeded(group.parent));
    for (const test of suite.allTests().filter((each) => !isWanted(each) && !isNeeded(each.parent))) {
      try {
        testRun.exclude(test);
      } catch {
        // The tests of a set-up project cannot be left out.
      }
    }
  }

  onBegin(_config, suite) {
    this.tests = suite.allTests();
  }

  onError(error) {
    // Playwright also tells as an error that it found no test, or stopped at its limit of failures.
    if (!/No tests found|Testing stopped early/.test(error.message)) this.errors.push(error);
  }

  onEnd() {
    for (const test of this.tests) this.add(test);
    const { root } = log.request();
    for (const error of this.errors) {
      // The outermost frame of the project's is in the file that was being loaded.
      const frames = [...String(error.stack).matchAll(/^\s+at (?:.*\()?(?:file:\/\/)?(\/.*):\d+:\d+\)?$/gm)].map((found) => found[1]);
      const file = frames.filter((each) => each.startsWith(root) && !each.includes("/node_modules/")).pop();
      if (this.tests.length) this.record.add(undefined, ["(outside tests)"], "failed", describe(error));
      else this.record.add(file, [], "unloaded", describe(error));
    }
  }

  add(test) {
    const add = (...details) => this.record.add(fileOf(test), titlesOf(test), ...details);
    const outcome = test.outcome();
    if (outcome === "unexpected") {
      const result = test.results.filter(({ status }) => status !== test.expectedStatus && status !== "skipped").pop();
      add("failed", describe(result.error), { is_unexpected_pass: result.status === "passed" });
    } else if (outcome === "skipped" || test.expectedStatus !== "passed") {
      // A test that a failure held back has not been skipped by anyone.
      if (test.expectedStatus !== "passed") add("skipped");
    } else {
      add("passed", "", { was_retried: outcome === "flaky" });
    }
  }
};

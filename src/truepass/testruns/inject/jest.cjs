// The probe's Jest reporter.
"use strict";
const log = require("./log.cjs");

const UNEXPECTED_PASS = /^(Error: )?Failing test passed even though it was supposed to fail/;

module.exports = class {
  constructor() {
    this.logFor = log.openByTurn("jest");
  }

  onTestResult({ context }, { testFilePath, testExecError, failureMessage, testResults }) {
    const record = this.logFor(testFilePath, context && context.config.id);
    for (const { ancestorTitles, title, status, failureMessages, invocations, failing, duration } of testResults) {
      // Jest calls a test that is marked `failing` passed when it fails.
      const outcome = (status === "passed" && !failing) || status === "failed" ? status : "skipped";
      const [message] = failureMessages || [];
      const flags = { was_retried: invocations > 1, is_unexpected_pass: UNEXPECTED_PASS.test(message) };
      flags.seconds = duration / 1000;
      record.add(testFilePath, [...ancestorTitles, title], outcome, message, flags);
    }
    if (testExecError) {
      const message = testExecError.message || failureMessage;
      record.add(testFilePath, [], testResults.length ? "failed" : "unloaded", message);
    }
  }
};

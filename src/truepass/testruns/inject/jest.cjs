// The probe's Jest reporter.
"use strict";
const log = require("./log.cjs");

module.exports = class {
  constructor() {
    this.record = log.open("jest");
  }

  onTestResult(_test, { testFilePath, testExecError, failureMessage, testResults }) {
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const outcome = status === "passed" || status === "failed" ? status : "skipped";
      this.record.add(testFilePath, [...ancestorTitles, title], outcome, (failureMessages || [])[0]);
    }
    if (testExecError) {
      const message = testExecError.message || failureMessage;
      this.record.add(testFilePath, [], testResults.length ? "failed" : "unloaded", message);
    }
  }
};

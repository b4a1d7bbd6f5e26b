// Has Mocha report each test, and follow the request.
"use strict";
const path = require("path");
const log = require("./log.cjs");

function leaveOutOtherFiles(Mocha) {
  const { loadFilesAsync } = Mocha.prototype;
  if (!loadFilesAsync) return;
  Mocha.prototype.loadFilesAsync = function (...given) {
    if (!log.isInside()) {
      const { root, other_files: others } = log.request();
      const unwanted = new Set(others.map((file) => path.join(root, file)));
      this.files = this.files.filter((file) => !unwanted.has(path.resolve(file)));
    }
    return loadFilesAsync.apply(this, given);
  };
}

function watchMocha(Mocha) {
  leaveOutOtherFiles(Mocha);
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (...given) {
    if (!log.enter()) return run.apply(this, given);
    // A program that only uses Mocha as a library may do anything else too.
    if (/mocha/.test(process.argv[1])) require("./repeats.cjs").atExit();
    const { ids, others, keep_going: keepGoing, fail_fast: failFast } = log.request();
    const record = log.open("mocha");
    const titles = (test) => (test.titlePath ? test.titlePath() : [test.fullTitle()]);
    const file = (test) => test.file || (test.parent && test.parent.file) || undefined;
    const suites = [this.suite];
    for (const suite of suites) suites.push(...suite.suites);
    const [wanted, unwanted] = [new Set(ids), new Set(others)];
    const idOf = (test) => record.id(file(test), titles(test));
    const isWanted = (test) => (others.length ? !unwanted.has(idOf(test)) : wanted.has(idOf(test)));
    const flagsOf = (test) => ({ was_retried: test.currentRetry && test.currentRetry() > 0, seconds: test.duration / 1000 });
    const narrow = others.length || suites.some((suite) => suite.tests.some(isWanted));
    for (const suite of suites) {
      if (keepGoing || failFast) suite.bail(failFast);
      if (narrow) suite.tests = suite.tests.filter(isWanted);
    }
    return run
      .apply(this, given)
      .on("pass", (test) => record.add(file(test), titles(test), "passed", "", flagsOf(test)))
      .on("pending", (test) => record.add(file(test), titles(test), "skipped"))
      .on("fail", (test, error) => record.add(file(test), titles(test), "failed", log.describe(error)));
  };
}

exports.watch = watchMocha;

// Has Mocha report each test, and follow the request.
"use strict";
const log = require("./log.cjs");

function watchMocha(Mocha) {
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (...given) {
    if (!log.enter()) return run.apply(this, given);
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

exports.watch = watchMocha;

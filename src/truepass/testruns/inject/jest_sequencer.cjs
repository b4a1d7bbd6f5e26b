// The order of files for a Jest run that is asked to repeat some.
"use strict";
const log = require("./log.cjs");
const { withRepeats } = require("./selection.cjs");

module.exports = class {
  sort(tests) {
    return withRepeats(tests, (test) => test.path, log.request());
  }

  cacheResults() {}
};

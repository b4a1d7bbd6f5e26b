// Adds the probe's reporter to those of Playwright Test, and sets when it stops.
"use strict";
const path = require("path");
const log = require("./log.cjs");

exports.watch = () => {
  const given = process.argv.slice(3);
  if (process.argv[2] !== "test" || given.includes("--list") || process.env.PW_TEST_REPORTER || !log.enter()) return;
  // Unlike `--reporter`, this variable leaves the configured reporters in place.
  process.env.PW_TEST_REPORTER = path.join(__dirname, "playwright.cjs");
  const { keep_going: keepGoing, fail_fast: failFast } = log.request();
  if (!keepGoing && !failFast) return;
  const isLimit = (word, place) => /^(-x|--max-failures(=.*)?)$/.test(word) || given[place - 1] === "--max-failures";
  const words = given.filter((word, place) => !isLimit(word, place));
  process.argv.splice(3, given.length, `--max-failures=${failFast ? 1 : 0}`, ...words);
};

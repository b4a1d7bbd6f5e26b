// For `node --test`: notes the file and the time of each test, and narrows the run.
"use strict";
const fs = require("fs");
const path = require("path");
const log = require("./log.cjs");
const { escaped } = require("./selection.cjs");

const NARROWED = "TRUEPASS_NODE_TEST_NARROWED";
const HEADER = Buffer.from([0xff, 0x0f]);
const SIZE_BYTES = 4;

// Each test file runs in a child, which sends its events as serialised values amid whatever the tests print.
function* eventsIn(output) {
  const { deserialize } = require("v8");
  for (let at = output.indexOf(HEADER); at >= 0; at = output.indexOf(HEADER, at + 1)) {
    const start = at + HEADER.length + SIZE_BYTES;
    try {
      const end = start + output.readUInt32BE(at + HEADER.length);
      if (end > output.length) continue;
      yield deserialize(output.subarray(start, end));
      at = end - 1;
    } catch {
      // These bytes were a test's own output.
    }
  }
}

function noteFiles() {
  const { subscribe } = require("diagnostics_channel");
  if (!subscribe) return;
  subscribe("child_process", ({ process: child }) =>
    child.once("spawn", () => {
      const chunks = [];
      if (child.stdout) child.stdout.on("data", (chunk) => chunks.push(Buffer.from(chunk)));
      child.prependOnceListener("close", () => {
        const events = [...eventsIn(Buffer.concat(chunks))].filter((event) => event && /^test:(pass|fail)$/.test(event.type));
        const titles = events.filter(({ data }) => data.nesting === 0).map(({ data }) => data.name);
        const seconds = Object.fromEntries(events.map(({ data }) => [data.name, (data.details || {}).duration_ms / 1000]));
        log.note("node_test.files", { file: path.resolve(child.spawnargs.at(-1)), titles, seconds });
      });
    }),
  );
}

// A pattern selects a test with all that it holds, and looks into suites. So each id gives its first title that is no suite's.
function namePattern(ids, source) {
  const isSuite = (title) => new RegExp(`\\b(?:describe|suite)\\(\\s*['"\`]${escaped(title)}['"\`]`).test(source);
  // Under Turborepo, an id begins with the name of its package.
  const first = process.env.TURBO_HASH ? 1 : 0;
  const titles = ids.map((id) => id.split(" > ").slice(first).find((title) => !isSuite(title))).filter(Boolean);
  return `--test-name-pattern=^(?:${titles.map(escaped).join("|")})$`;
}

// Whether the command's own arguments, which are files, folders or patterns, may take in this file.
function isAskedFor(file) {
  const given = process.argv.length > 1 ? process.argv.slice(1) : ["."];
  const places = given.map((word) => path.resolve(word.replace(/[^/]*[*?{[].*/, "")));
  return places.some((place) => file === place || file.startsWith(place + path.sep));
}

// Node has read its options before any preload runs, so the narrowed run is a new process.
function runNarrowed({ root, ids, files }) {
  const paths = files.map((file) => path.join(root, file));
  const here = paths.filter((file) => fs.existsSync(file) && isAskedFor(file));
  if (!here.length) process.exit(0);
  const source = here.map((file) => fs.readFileSync(file, "utf8")).join("\n");
  const hasOwnPattern = process.execArgv.some((word) => word.startsWith("--test-name-pattern"));
  const byName = hasOwnPattern || ids.some((id) => files.includes(id)) ? [] : [namePattern(ids, source)];
  const words = [...process.execArgv, ...byName, ...here.map((file) => path.relative(process.cwd(), file))];
  require("./repeats.cjs").atExit();
  const options = { stdio: "inherit", env: { ...process.env, [NARROWED]: "1" } };
  const { status } = require("child_process").spawnSync(process.execPath, words, options);
  process.exit(status === null ? 1 : status);
}

exports.watch = () => {
  const request = log.request();
  if (request.others.length && request.knows_files && !process.env[NARROWED]) runNarrowed(request);
  noteFiles();
};

// What a mark calls. A line is reported the first time that it runs in each test.
"use strict";
const { isContext, Script } = require("vm");
const log = require("./log.cjs");
const runners = require("./runners.cjs");
const { callSites } = require("./unnoticed.cjs");

const { runInContext, runInThisContext } = Script.prototype;
const lines = log.request.watched.flatMap(({ path, lines }) => lines.map((line) => ({ path, line })));
const seen = new Uint8Array(lines.length);
const installed = new WeakSet();
// Beyond this many records, one for each test costs more than it saves.
const MOST_RECORDS_BY_TEST = 5000;
let records = 0;

// Runs in each context. A function's text is shown without the marks, whose forms are those of marking.py.
function makeMark(seen, report, reportText) {
  const MARKS = /;\{let _=__truepass\(\d+\)\}| if\(__truepass\(\d+\)\);else | __truepass\(\d+\)\?0:/g;
  const { apply } = Reflect;
  const { replace } = String.prototype;
  const original = Function.prototype.toString;
  const { toString } = {
    toString() {
      const text = apply(original, this === toString ? original : this, []);
      const plain = apply(replace, text, [MARKS, ""]);
      if (plain !== text) reportText(text);
      return plain;
    },
  };
  Function.prototype.toString = toString;
  return (number) => {
    if (!seen[number]) report(number);
  };
}

// A module is loaded once, so what it runs meanwhile matters to later tests too. Its code is a function without a
// name at the start of a script, where a runner may have put a few words before it.
function isModuleLoading() {
  const isAtStart = (site) => site.getEnclosingLineNumber() === 1 && site.getEnclosingColumnNumber() < 30;
  return callSites(200).some((site) => isAtStart(site) && /^$|<anonymous>/.test(site.getFunctionName() || ""));
}

function report(number) {
  const { path, line } = lines[number];
  try {
    const { current, shared } = runners.owners();
    const owner = current !== shared && isModuleLoading() ? shared : current;
    log.write({ file: path, ran: [line], ...owner });
    seen[number] = 1;
    if (++records === MOST_RECORDS_BY_TEST) runners.stopTellingTests();
  } catch {
    // The stack is full. The line is reported when it runs again.
  }
}

// A function that is sent to a page or a worker goes as text, and so without its marks.
function reportText(text) {
  const [, number] = text.match(/__truepass\((\d+)\)/);
  log.blind("the text of a watched function was taken, and may have run elsewhere", lines[number].path);
}

// A name that is declared is no property of the global object, where a check for leaks would find it. V8 builds a
// constant function into the code that calls it, so the mark is one, and its parts are handed over first.
function declareMark(context, run) {
  if (installed.has(context)) return;
  run(new Script("let __truepassParts; (...parts) => { __truepassParts = parts; }"))(seen, report, reportText);
  run(new Script(`"use strict"; const __truepass = (${makeMark})(...__truepassParts);`));
  installed.add(context);
}

const install = () => declareMark(globalThis, (script) => runInThisContext.call(script));

function installIn(context) {
  if (context && typeof context === "object" && isContext(context)) declareMark(context, (script) => runInContext.call(script, context));
}

// Says which lines can be seen of the files in a script that is about to run.
function announce(linesByFile) {
  install();
  for (const [file, watched] of Object.entries(linesByFile)) log.writeOnce({ file, watched });
}

runners.onChange(() => seen.fill(0));

module.exports = { announce, install, installIn };

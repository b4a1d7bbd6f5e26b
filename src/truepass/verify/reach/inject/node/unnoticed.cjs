// Ways to do things of which the measured program sees nothing.
"use strict";

const RealError = Error;
const { apply, set } = Reflect;

// Returns the innermost frames of the stack.
function callSites(limit) {
  const { prepareStackTrace, stackTraceLimit } = RealError;
  const holder = {};
  try {
    set(RealError, "prepareStackTrace", (_, sites) => sites);
    set(RealError, "stackTraceLimit", limit);
    RealError.captureStackTrace(holder);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    set(RealError, "prepareStackTrace", prepareStackTrace);
    set(RealError, "stackTraceLimit", stackTraceLimit);
  }
}

// Returns what the action returns. An error from it has no frame of this folder in its stack.
function withoutOwnFrames(action) {
  try {
    return action();
  } catch (error) {
    if (error && typeof error.stack === "string" && error.stack.includes(__dirname)) {
      set(error, "stack", error.stack.split("\n").filter((line) => !line.includes(__dirname)).join("\n"));
    }
    throw error; // Node prints no line that says node-do-not-add-exception-line.
  }
}

function withoutWarnings(action) {
  if (process.noDeprecation) return action();
  process.noDeprecation = true;
  try {
    return action();
  } finally {
    delete process.noDeprecation;
  }
}

// Has a method called with what `change` makes of its arguments. Its name and its properties stay.
function changeArguments(owner, name, change) {
  owner[name] = new Proxy(owner[name], {
    apply: (target, self, given) => withoutOwnFrames(() => apply(target, self, change(given))),
  });
}

module.exports = { callSites, changeArguments, withoutOwnFrames, withoutWarnings };

// Looks at each process that is started, and starts marking.py.
"use strict";
const log = require("./log.cjs");
const runners = require("./runners.cjs");
const { withoutWarnings } = require("./unnoticed.cjs");

const OTHER_ENGINE = /(^|\/)(deno|bun|electron|firefox|(google-)?chrom(e|ium)[\w-]*|headless_shell|pw_run\.sh)(\s|$)/i;
const RUNS_NODE = /(^|[\s/])(node|npm|npx|pnpm|yarn|tsx)(\s|$)|\.[cm]?[jt]s(\s|$)|node_modules\/\.bin/;
const REPLACES_OPTIONS = /\bNODE_OPTIONS=(?!("[^"]*|\S*)\$\{?NODE_OPTIONS)/;

// Tests stub child_process, and loading it takes longer than all else here. Its bindings have neither fault.
const binding = (name) => withoutWarnings(() => process.binding(name));
const synchronous = binding("spawn_sync");
const { spawn: spawnAndWait } = synchronous;

function lookAt({ file, args, envPairs }, isAwaited) {
  const command = args.join(" ");
  const isShell = /(^|\/)(ba|da|z)?sh$/.test(file);
  const has = (pattern) => envPairs.some((pair) => pattern.test(pair));
  const isWatched = has(/^TRUEPASS_REACH=/) && has(/^NODE_OPTIONS=.*preload\.cjs/s) && !(isShell && REPLACES_OPTIONS.test(command));
  const isOfProject = file.startsWith(".") || log.relative(file);
  if (OTHER_ENGINE.test(isShell ? args.at(-1) : file)) log.blind("a browser or another runtime was started");
  else if (!isWatched && (isShell || isOfProject || RUNS_NODE.test(command))) log.blind("a process was started without NODE_OPTIONS");
  runners.followVitestIn(globalThis);
  const variable = isWatched && runners.variableForChild(isAwaited);
  if (variable) envPairs.push(variable);
}

function watchSpawn(owner, isAwaited) {
  const { spawn } = owner;
  owner.spawn = function (...given) {
    try {
      // Newer versions of Node pass the options one by one.
      const [file, args, , envPairs] = given;
      lookAt(typeof file === "string" ? { file, args, envPairs } : file, isAwaited);
    } catch (error) {
      log.blind(`a process was started that cannot be followed: ${error.message}`);
    }
    return spawn.apply(this, given);
  };
}

exports.watch = () => {
  watchSpawn(synchronous, true);
  watchSpawn(binding("process_wrap").Process.prototype, false);
};

exports.outputOf = (args, input) => {
  const written = { type: "pipe", readable: false, writable: true };
  const stdio = [{ type: "pipe", readable: true, writable: false, input: Buffer.from(input) }, written, { ...written }];
  const envPairs = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  const { status, output } = spawnAndWait({ file: args[0], args, envPairs, stdio });
  if (status !== 0) throw new Error(`it could not be marked: ${String(output?.[2]).trim().split("\n").pop()}`);
  return output[1].toString();
};

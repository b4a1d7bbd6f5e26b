// Stands at each door through which code reaches V8, behind every transform, and has the watched scripts marked.
"use strict";
const fs = require("fs");
const Module = require("module");
const { fileURLToPath, pathToFileURL, URL } = require("url");
const vm = require("vm");
const log = require("./log.cjs");
const marks = require("./marks.cjs");
const runners = require("./runners.cjs");
const scripts = require("./scripts.cjs");
const { callSites, changeArguments, withoutOwnFrames, withoutWarnings } = require("./unnoticed.cjs");

const { apply, construct } = Reflect;
let isBehindHooks = false;

// Returns the path that a script's name stands for, unless the script is a dependency's or has no file.
function fileOf(name) {
  if (typeof name !== "string" || name.includes("/node_modules/")) return undefined;
  const file = name.startsWith("file:///") && !/%2f/i.test(name) ? fileURLToPath(name) : name;
  return file.startsWith("/") && !file.startsWith(`${__dirname}/`) ? file : undefined;
}

function marked(code, name) {
  const file = fileOf(name);
  return file && typeof code === "string" ? scripts.marked(code, file) : code;
}

// Other tools wrap `_compile` and end by calling this one. A getter keeps it out of the stack of an unwatched module.
function watchCommonJs() {
  const compile = Module.prototype._compile;
  function compileMarked(code, file, ...rest) {
    const result = withoutOwnFrames(() => apply(compile, this, [marked(code, file), file, ...rest]));
    runners.follow(this);
    return result;
  }
  Object.defineProperty(Module.prototype, "_compile", {
    configurable: true,
    enumerable: true,
    get() {
      if (typeof this.filename !== "string" || runners.isRunner(this.filename)) return compileMarked;
      return fileOf(this.filename) && scripts.mayHoldWatched(this.filename) ? compileMarked : compile;
    },
    set(value) {
      Object.defineProperty(this, "_compile", { value, configurable: true, enumerable: true, writable: true });
    },
  });
}

const nameIn = (options) => (typeof options === "string" ? options : options && (options.filename || options.identifier));

// Jest and Vitest compile through `vm`, mostly for a context of their own.
function watchVm() {
  const markedFor = (context, code, options) => {
    if (context && fileOf(nameIn(options))) runners.followVitestIn(context);
    const result = marked(code, nameIn(options));
    if (context && result !== code) marks.installIn(context);
    return result;
  };
  changeArguments(vm, "runInThisContext", ([code, ...rest]) => [markedFor(null, code, rest[0]), ...rest]);
  changeArguments(vm, "runInContext", ([code, ...rest]) => [markedFor(rest[0], code, rest[1]), ...rest]);
  changeArguments(vm, "compileFunction", ([code, ...rest]) => [markedFor(rest[1]?.parsingContext, code, rest[1]), ...rest]);
  changeArguments(vm, "runInNewContext", (given) => {
    if (marked(given[0], nameIn(given[2])) !== given[0]) log.blind("a watched file ran in vm.runInNewContext");
    return given;
  });
  vm.Script = new Proxy(vm.Script, {
    construct(target, [code, ...rest], newTarget) {
      const result = markedFor(null, code, rest[0]);
      const script = withoutOwnFrames(() => construct(target, [result, ...rest], newTarget));
      if (result !== code) {
        changeArguments(script, "runInContext", (given) => {
          marks.installIn(given[0]);
          return given;
        });
      }
      return script;
    },
  });
  if (!vm.SourceTextModule) return;
  vm.SourceTextModule = new Proxy(vm.SourceTextModule, {
    construct: (target, [code, ...rest], newTarget) =>
      withoutOwnFrames(() => construct(target, [markedFor(rest[0]?.context, code, rest[0]), ...rest], newTarget)),
  });
}

const isReadByModuleLoader = () => callSites(12).some((site) => site.getFileName() === "node:internal/modules/esm/load");

// A loader hook of ours would cost every process a thread, so Node's own reading of a module is led to a marked copy.
function watchModuleReads() {
  const toMarkedCopy = (given) => {
    const file = !isBehindHooks && given[0] instanceof URL && fileOf(given[0].href);
    if (!file || !scripts.mayHoldWatched(file) || !isReadByModuleLoader()) return given;
    return [scripts.markedCopy(file) || given[0], ...given.slice(1)];
  };
  changeArguments(fs, "openSync", toMarkedCopy);
  changeArguments(fs.promises, "readFile", toMarkedCopy);
}

// Returns what a `load` hook gave, with marks in its source.
function markedLoad(url, loaded) {
  if (!loaded.source || !/^(module|commonjs)/.test(loaded.format) || !fileOf(url)) return loaded;
  const code = typeof loaded.source === "string" ? loaded.source : new TextDecoder().decode(loaded.source);
  const source = marked(code, url);
  return source === code ? loaded : { ...loaded, source };
}

// Loaders such as tsx transform what Node has read. A hook is put behind each, of which only the last one acts.
function watchLoaderHooks() {
  const { register, registerHooks } = Module;
  let registered = 0;
  const registerOurs = () => {
    isBehindHooks = true;
    marks.install();
    withoutWarnings(() => register(`${pathToFileURL(__dirname)}/hooks.mjs?${++registered}`));
  };
  const registerOursInThread = () => {
    const turn = ++registered;
    isBehindHooks = true;
    registerHooks({ load: (url, context, next) => (turn === registered ? markedLoad(url, next(url, context)) : next(url, context)) });
  };
  const followedBy = (ours) => ({
    apply(target, self, given) {
      const result = withoutOwnFrames(() => apply(target, self, given));
      if (ours === registerOurs || given[0].load) ours();
      return result;
    },
  });
  if (register) Module.register = new Proxy(register, followedBy(registerOurs));
  if (registerHooks) Module.registerHooks = new Proxy(registerHooks, followedBy(registerOursInThread));
  if (!/(^|\s)--(experimental-)?loader\b/.test(`${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS}`)) return;
  if (register && require("worker_threads").isMainThread) registerOurs();
  else if (!register || require("worker_threads").parentPort) log.blind("a module loader ran that cannot be followed");
}

exports.watch = () => {
  watchCommonJs();
  watchVm();
  watchModuleReads();
  watchLoaderHooks();
  Module.syncBuiltinESMExports();
};

// For the thread of the loader hooks. Returns the `load` hook, which acts until a later one is made.
let hooksMade = 0;
exports.makeLoadHook = () => {
  const turn = ++hooksMade;
  isBehindHooks = true;
  return async (url, context, next) => {
    const loaded = await next(url, context);
    return turn === hooksMade ? markedLoad(url, loaded) : loaded;
  };
};

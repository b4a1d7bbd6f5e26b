// Keeps the wrappers first on the PATH of a package's script, where npm would let `node_modules/.bin` hide them.
"use strict";
const { ChildProcess } = require("child_process");

exports.watch = (folder) => {
  const { spawn } = ChildProcess.prototype;
  const withWrappers = (pair) => (pair.startsWith("PATH=") && pair.includes(folder) ? `PATH=${folder}:${pair.slice(5)}` : pair);
  ChildProcess.prototype.spawn = function (options) {
    if (options && options.envPairs) options.envPairs = options.envPairs.map(withWrappers);
    return spawn.call(this, options);
  };
};

// Preloaded into every Node process and worker of a measured run. verify/reach/node/__init__.py has the plan.
"use strict";

// These only start other processes.
const PACKAGE_MANAGER = /\/bin\/(npm|npx|pnpm|yarn)$/;

function start() {
  // Deno and Bun read NODE_OPTIONS too, and Deno may refuse even a look at the environment.
  if (globalThis.Deno || globalThis.Bun || !process.env.TRUEPASS_REACH) return;
  const log = require("./log.cjs");
  if (!log.request) return;
  try {
    // All is loaded now, since tests empty the cache of modules, transform them, and replace the file system.
    if (!PACKAGE_MANAGER.test(process.argv[1])) require("./loaders.cjs").watch();
    require("./children.cjs").watch();
  } catch (error) {
    log.blind(`Node ${process.version} cannot be watched: ${error.message}`);
  }
}

start();

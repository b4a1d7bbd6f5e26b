// The loader hook that marks what the project's own loaders have made of a module.
import { createRequire } from "node:module";

export const load = createRequire(import.meta.url)("./loaders.cjs").makeLoadHook();

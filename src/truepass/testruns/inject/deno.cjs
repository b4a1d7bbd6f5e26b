// @ts-nocheck
// Preloaded into each test file of a narrowed `deno task`, with a call appended. Deno may not let it read any file.
"use strict";

function keepOnly({ root, files }) {
  // A Deno that a test starts is that test's subject, and must run whole.
  if (Deno.permissions.querySync({ name: "env", variable: "NODE_OPTIONS" }).state === "granted") {
    const options = Deno.env.get("NODE_OPTIONS") || "";
    Deno.env.set("NODE_OPTIONS", options.replace(` --require ${JSON.stringify(__filename)}`, ""));
  }
  const file = decodeURIComponent(new URL(Deno.mainModule).pathname);
  if (!file.startsWith(`${root}/`) || files.includes(file.slice(root.length + 1))) return;
  const nothing = () => {};
  Deno.test = new Proxy(Deno.test, { apply: nothing, get: (test, name) => (["only", "ignore"].includes(name) ? nothing : test[name]) });
}

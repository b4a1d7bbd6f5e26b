// The request's choice of tests, in the forms that Jest and Vitest take.
"use strict";
const path = require("path");

const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
exports.escaped = escaped;

// A pattern for the full name of every test but the `others` in the wanted files, or null. Runners join titles with a
// space or with " > ". A name stays in if a wanted test of another file has it too.
exports.namePattern = ({ ids, files, others }) => {
  const name = (id) => id.split(" > ").slice(1).map(escaped).join("(?: | > )");
  const wanted = new Set(ids.map((id) => name(id).toLowerCase()));
  const running = new Set(files);
  const names = others.filter((id) => running.has(id.split(" > ")[0])).map(name);
  const left = names.filter((each) => each && !wanted.has(each.toLowerCase()));
  return left.length ? `^(?!\\s*(?:${left.join("|")})$)` : null;
};

// The files in order, and then the wanted ones again for each repeat. Both runners load a file's modules anew each time.
exports.withRepeats = (sorted, fileOf, { root, repeats, repeated_files: repeated }) => {
  const again = sorted.filter((each) => repeated.includes(path.relative(root, fileOf(each))));
  return [...sorted, ...Array.from({ length: repeats }, () => again).flat()];
};

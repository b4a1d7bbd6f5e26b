// Finds out whether a script holds watched lines, and gets its marked text from marking.py.
"use strict";
const { basename, dirname, resolve } = require("path");
const { fileURLToPath } = require("url");
const { readFileSync, renameSync, writeFileSync } = require("fs");
const children = require("./children.cjs");
const log = require("./log.cjs");
const marks = require("./marks.cjs");
const runners = require("./runners.cjs");

const { parse, stringify } = JSON;
const LONGEST_SCRIPT = 3e6;
const MAP_COMMENT = "//# sourceMappingURL=";
const { root, watched } = log.request;
const watchedPaths = new Map(watched.map((file, number) => [`${root}/${file.path}`, number]));
const prepared = [];
const lastSeen = new Map();
let writtenByHand;
let filesWritten = 0;

const preparedFor = (number) => (prepared[number] ??= log.readOwn(`source-${number}.json`));
const withoutBom = (text) => text.replace(/^\ufeff/, "");

// Tells a watched file, or one that may be a build of one.
function mayHoldWatched(file) {
  const path = log.relative(file);
  if (path) log.writeOnce({ runtime: "node" });
  if (watchedPaths.has(file)) return true;
  if (!/\.[cm]?js$/.test(file)) return false;
  return !path || !(writtenByHand ??= new Set(log.readOwn("written-by-hand.json"))).has(path);
}

// Returns the script's map, the folder that its sources start from, and the map's text if that stands in the script.
function mapOf(code, file) {
  const start = code.lastIndexOf(MAP_COMMENT);
  if (start < 0) return undefined;
  const [address] = code.slice(start + MAP_COMMENT.length).match(/^\S*/);
  try {
    if (address.startsWith("data:")) {
      const inline = address.slice(address.indexOf(",") + 1);
      return { map: parse(Buffer.from(inline, "base64").toString()), folder: dirname(file), inline };
    }
    const path = resolve(dirname(file), decodeURI(address));
    return { map: parse(readFileSync(path, "utf8")), folder: dirname(path) };
  } catch {
    return undefined;
  }
}

function pathsOfSources({ map, folder }) {
  return map.sources.map((source) => {
    const name = map.sourceRoot ? `${map.sourceRoot.replace(/\/$/, "")}/${source}` : source || "";
    if (name.startsWith("file:///")) return fileURLToPath(name);
    // A bundler may use a scheme of its own, and a build from before the copy has the paths of the original.
    const tail = name.match(/^[\w-]+:\/\/[^/]*\/(?:\.+\/)*(.+)/)?.[1];
    const isMeant = ({ path }) => (tail ? `/${path}`.endsWith(`/${tail}`) : name.endsWith(`/${path}`));
    const isElsewhere = tail || (name.startsWith("/") && !log.relative(name));
    const meant = isElsewhere && !name.includes("/node_modules/") && watched.find(isMeant);
    return meant ? `${root}/${meant.path}` : resolve(folder, name);
  });
}

function writeOwn(name, text) {
  const path = `${log.ownFolder}/${log.name}-${++filesWritten}`;
  writeFileSync(path, text);
  if (name) renameSync(path, `${log.ownFolder}/${name}`);
  return path;
}

// Python is started once for a script, and the other processes of the run find its answer.
function markedByPython(code, mappings, numbers) {
  if (code.length > LONGEST_SCRIPT) return { blind: "it is too large" };
  const name = `marked-${numbers.find((number) => number !== undefined)}-${code.length}.json`;
  const kept = log.readOwn(name);
  if (kept && kept.code === code && kept.mappings === mappings) return kept.answer;
  const sources = numbers.map((number) => (number === undefined ? null : preparedFor(number).source));
  const answer = parse(children.outputOf(log.request.marker, stringify({ code, mappings, sources })));
  writeOwn(name, stringify({ code, mappings, answer }));
  return answer;
}

function markedThroughMap(code, found, numbers) {
  const { map, inline } = found;
  const isOther = (number, place) => {
    const content = number !== undefined && map.sourcesContent?.[place];
    return content && withoutBom(content) !== preparedFor(number).source.text;
  };
  if (numbers.some(isOther)) return { blind: "its source map was made from another version of the source" };
  const answer = markedByPython(code, map.mappings, numbers);
  if (answer.blind || !inline) return answer;
  const moved = Buffer.from(stringify({ ...map, mappings: answer.mappings })).toString("base64");
  return { ...answer, code: answer.code.replace(inline, moved) };
}

function markedWatchedFile(code, file) {
  const number = watchedPaths.get(file);
  const { source, marked } = preparedFor(number);
  if (withoutBom(code) === source.text) return marked;
  const found = mapOf(code, file);
  if (!found || (!found.inline && code.includes(source.text))) return markedByPython(code, null, [number]);
  const paths = pathsOfSources(found);
  // Transforms disagree on the folder from which they name the one file that they were given.
  const isItself = (path) => path === file || (paths.length === 1 && basename(path) === basename(file));
  if (!paths.some(isItself)) return { blind: "its source map does not name it" };
  return markedThroughMap(code, found, paths.map((path) => (isItself(path) ? number : watchedPaths.get(path))));
}

// Returns undefined for a script that holds no watched file.
function markedBuild(code, file) {
  const found = mapOf(code, file);
  if (!found) {
    const isSuspect = log.relative(file) || watched.some(({ path }) => basename(path) === basename(file));
    return isSuspect ? { blind: "it may be a build, and has no source map" } : undefined;
  }
  const paths = pathsOfSources(found);
  const numbers = paths.map((path) => watchedPaths.get(path));
  if (numbers.some((number) => number !== undefined)) return markedThroughMap(code, found, numbers);
  // A runner's map may lead only as far as the build on disk.
  const onDisk = paths.includes(file) ? readFileSync(file, "utf8") : code;
  return onDisk !== code && markedBuild(onDisk, file) ? { blind: "it is a build that was transformed again" } : undefined;
}

function answerFor(code, file) {
  if (lastSeen.get(file)?.code === code) return lastSeen.get(file).answer;
  const answer = watchedPaths.has(file) ? markedWatchedFile(code, file) : markedBuild(code, file);
  lastSeen.set(file, { code, answer });
  return answer;
}

// Returns the code with its marks, or as it is if it needs none or can have none.
function marked(code, file) {
  if (!mayHoldWatched(file) || code.includes("__truepass(")) return code;
  try {
    const answer = answerFor(code, file);
    if (!answer) return code;
    if (answer.blind) throw new Error(answer.blind);
    runners.followVitestIn(globalThis);
    if (runners.isCountedByV8()) throw new Error("marks would move the offsets of the project's own V8 coverage");
    marks.announce(answer.visible);
    return answer.code;
  } catch (error) {
    log.blind(`${file}: ${error.message}`, watchedPaths.has(file) ? log.relative(file) : undefined);
    return code;
  }
}

// Returns the path of a marked copy of the file, or undefined.
function markedCopy(file) {
  try {
    const code = readFileSync(file, "utf8");
    const result = marked(code, file);
    return result === code ? undefined : writeOwn(undefined, result);
  } catch (error) {
    if (error.code !== "ENOENT") log.blind(`${file}: ${error.message}`);
    return undefined;
  }
}

module.exports = { mayHoldWatched, marked, markedCopy };

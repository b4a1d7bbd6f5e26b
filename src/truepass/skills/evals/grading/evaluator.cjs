// Evaluates a suite's JavaScript check, given as JSON on stdin.
// It exits 0 if the check holds, 1 if it does not, and 3 if the code is at fault.

const job = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const AsyncFunction = (async () => {}).constructor;

// The source is an expression or the body of a function. Statements on one line give the value of the last.
function compiled(source) {
  const names = Object.keys(job.names);
  try {
    return new AsyncFunction(...names, `return (${source.replace(/;\s*$/, "")}\n)`);
  } catch {
    const body = new AsyncFunction(...names, source);
    return /\breturn\b/.test(source) ? body : new AsyncFunction(...names, `return eval(${JSON.stringify(source)})`);
  }
}

// promptfoo takes a truth value, a score, or a record with `pass`.
function holds(result) {
  if (job.tool === "waza") return Boolean(result);
  if (typeof result === "number") return job.threshold === null ? result > 0 : result >= job.threshold;
  return result === true || Boolean(result?.pass);
}

async function main() {
  let check;
  try {
    check = compiled(job.source.trim());
    const result = await check(...Object.values(job.names));
    console.log(JSON.stringify(result));
    return holds(result) ? 0 : 1;
  } catch (error) {
    console.log(String(error));
    // Any other error comes from an output that is not as the check expects, such as JSON that does not parse.
    return !check || error instanceof ReferenceError ? 3 : 1;
  }
}

main().then((code) => {
  process.exitCode = code;
});

"""Reach in Node's processes, with the real runners."""

import json

import pytest

from tests.project import need_node_modules, need_program
from tests.verify.reach.measure import counts, measure
from tests.verify.shop import verify_here

BUGGY = """\
function shipping(total) {
  return total > 50 ? 0 : 5;
}
function tax(total) {
  return total / 10;
}
"""
FIXED = BUGGY.replace("  return total > 50", '  if (total < 0)\n    throw new Error("é");\n  return total >= 50')
REACH = (3, [3])
COMMON = "module.exports = { shipping, tax };\n"
MODULE = "export { shipping, tax };\n"
REQUIRE = 'const { shipping, tax } = require("./shop.js");\n'
IMPORT = 'import { shipping, tax } from "./shop.ts";\n'
TESTS = """\
describe("shop", () => {
  it("ships", () => { if (shipping(50)) throw new Error("not free"); });
  it("taxes", () => { tax(50); });
});
"""
ESBUILD = "node_modules/.bin/esbuild --log-level=error"


@pytest.fixture
def shop(project):
    """Gives a function that commits the bug with other files, and then mends it."""
    need_program("node")
    # Vitest keeps a cache in this folder, so it is not a link as a whole.
    (project.root / "node_modules").mkdir()
    for package in need_node_modules("runners").iterdir():
        (project.root / "node_modules" / package.name).symlink_to(package)

    def make(files, *, name="shop.js"):
        def written(text):
            typed = text.replace("(total)", "(total: number)") if name.endswith(".ts") else text
            return typed + (COMMON if name.endswith(".js") else MODULE)

        ignored = "node_modules\ndist\ncoverage\n"
        project.commit({".gitignore": ignored, "package.json": "{}", name: written(BUGGY), **files})
        project.write({name: written(FIXED)})
        return project

    return make


def passing(project, command, **options):
    ran = measure(project, command, **options)
    assert ran.done.returncode == 0, ran.done.stdout + ran.done.stderr
    return ran


def may_differ(ran):
    return [test.id for test in ran.measurement.tests_that_may_differ(ran.tests)]


def test_verify_shows_the_reach_of_a_test_behind_npm(shop):
    test = 'const { describe, it } = require("node:test");\n' + REQUIRE + TESTS
    project = shop({"package.json": '{"scripts": {"test": "node shop.test.js"}}'})
    project.write({"shop.test.js": test})
    reach = verify_here(project, "npm", "test", expect="pass")["reach"]
    assert reach == {"changed": 3, "ran": 2, "missed": [{"file": "shop.js", "line": 3}]}


@pytest.mark.parametrize(
    ("command", "name", "test_file", "head"),
    [
        ("jest", "shop.js", "shop.test.js", REQUIRE),
        ("mocha --check-leaks shop.test.js", "shop.js", "shop.test.js", REQUIRE),
        ("vitest run --globals", "shop.ts", "shop.test.ts", IMPORT),
        ("vitest run --globals --pool=threads", "shop.ts", "shop.test.ts", IMPORT),
    ],
)
def test_each_test_owns_the_lines_that_it_ran(shop, command, name, test_file, head):
    ran = passing(shop({test_file: head + TESTS}, name=name), f"node_modules/.bin/{command}", probed=True)
    assert counts(ran) == REACH
    assert may_differ(ran) == [f"{test_file} > shop > ships"]


def test_node_test_gives_each_file_the_lines_that_it_ran(shop):
    head = 'import { shipping, tax } from "./shop.mjs";\n'
    ran = passing(shop({"a.test.mjs": head + "shipping(1)", "b.test.mjs": head}, name="shop.mjs"), "node --test")
    assert counts(ran) == REACH
    assert list(ran.measurement.events.ran["shop.mjs"]) == [("", "a.test.mjs")]


def test_a_child_belongs_to_the_test_that_waits_for_it_and_a_loading_module_to_all(shop):
    tests = """\
it("starts", () => { require("child_process").execSync("node fee.js"); });
it("rests", () => {});
it("loads", () => { require("./fee.js"); });
"""
    project = shop({"fee.js": "\n" + REQUIRE + "shipping(1);", "shop.test.js": tests})
    mocha = "node_modules/.bin/mocha -t 0 shop.test.js"
    assert may_differ(passing(project, f"{mocha} -i -g loads", probed=True)) == ["shop.test.js > starts"]
    ran = passing(project, mocha, probed=True)
    assert ran.measurement.tests_that_may_differ(ran.tests) is None


def test_jest_keeps_its_coverage_and_its_cache(shop):
    project = shop({"shop.test.js": REQUIRE + TESTS})
    jest = "node_modules/.bin/jest --coverage --coverageReporters=text"
    measured = passing(project, jest)
    plain = passing(project, f"NODE_OPTIONS= {jest}")
    assert counts(measured) == REACH and counts(plain) is None
    assert "shop.js" in plain.done.stdout and measured.done.stdout == plain.done.stdout


def test_coverage_by_v8_is_left_alone(shop):
    project = shop({"fee.js": REQUIRE + "shipping(1);"})
    assert counts(passing(project, "NODE_V8_COVERAGE=coverage node fee.js")) is None
    (report,) = (project.root / "coverage").iterdir()
    (script,) = (each for each in json.loads(report.read_text())["result"] if each["url"].endswith("/shop.js"))
    assert script["functions"][0]["ranges"][0]["endOffset"] == len(FIXED + COMMON)


@pytest.mark.parametrize(
    ("flags", "reach"),
    [("--sourcemap", REACH), ("--sourcemap=inline --minify-whitespace --format=cjs", REACH), ("", None)],
)
def test_a_bundle_is_followed_only_through_its_map(shop, flags, reach):
    project = shop({"fee.ts": IMPORT + "shipping(1);"}, name="shop.ts")
    assert counts(passing(project, f"{ESBUILD} fee.ts --bundle --outdir=dist {flags} && node dist/fee.js")) == reach


def test_marks_go_behind_a_loader_and_keep_its_map_true(shop):
    loader = """\
import { transformSync } from "esbuild";
export async function load(url, context, next) {
  if (!url.endsWith(".ts")) return next(url, context);
  const text = String((await next(url, { format: "module" })).source);
  if (text.includes("truepass")) throw new Error("a loader saw the marks");
  const options = { loader: "ts", sourcemap: "inline", sourcefile: url, minifyWhitespace: true };
  return { format: "module", source: transformSync(text, options).code };
}
"""
    main = """\
import { register } from "node:module";
register("./loader.mjs", import.meta.url);
const { shipping } = await import("./shop.ts");
try { shipping(-1); } catch (error) { console.log(error.stack.split("\\n")[1]); }
"""
    ran = passing(shop({"loader.mjs": loader, "main.mjs": main}, name="shop.ts"), "node --enable-source-maps main.mjs")
    assert counts(ran) == (3, [4])
    assert "shop.ts:3:11" in ran.done.stdout


@pytest.mark.parametrize(("signal", "code"), [("SIGTERM", 143), ("SIGKILL", 137)])
def test_a_process_that_a_signal_ends_has_reported(shop, signal, code):
    service = REQUIRE + f'shipping(1); process.kill(process.pid, "{signal}"); setInterval(() => {{}}, 1000);'
    ran = measure(shop({"serve.js": service}), "node serve.js; exit $?")
    assert (ran.done.returncode, counts(ran)) == (code, REACH)


def test_the_program_sees_and_prints_nothing_of_the_measuring(shop):
    program = """\
const fs = require("fs");
Error.stackTraceLimit = 50;
for (const key of Object.keys(require.cache)) delete require.cache[key];
const { shipping } = require("./shop.js");
console.log(fs.readFileSync(new URL(`file://${__dirname}/shop.js`)).toString(), `${shipping}`);
console.log(Object.getOwnPropertyNames(globalThis).length, `${Function.prototype.toString}`);
try { fs.openSync("absent"); } catch (error) { console.log(error.stack); }
fs.writeSync = fs.openSync = JSON.stringify = () => { throw new Error("mocked"); };
shipping(1);
try { shipping(-1); } catch (error) { console.log(error.stack); }
"""
    project = shop({"main.js": program})
    measured, plain = (passing(project, f"{head} node --pending-deprecation main.js") for head in ("", "NODE_OPTIONS="))
    assert (measured.done.stdout, measured.done.stderr) == (plain.done.stdout, "")
    assert counts(measured) == (3, [])


@pytest.mark.parametrize(
    "elsewhere",
    [
        'execFileSync(process.execPath, ["-e", "0"], { env: {} })',
        'execSync("NODE_OPTIONS=--no-warnings node -e 0")',
        "execSync(`true`) && new Function(`return ${shipping}`)",
    ],
)
def test_no_line_is_called_missed_that_may_have_run_unseen(shop, elsewhere):
    project = shop({"main.js": f'{REQUIRE}shipping(1); require("child_process").{elsewhere};'})
    assert counts(passing(project, "node main.js")) is None

"""AVA, Bun, Deno and Playwright Test, and the runners under Turborepo and nyc."""

import json

import pytest

from tests.project import need_node_modules, need_program
from tests.testruns.outcomes import case, outcomes, retried, unexpected_passes
from tests.verify.shop import names, verify_here

SHOP = "export const total = (cart) => cart.itmes();\n"
COMMON = {"is wrong": "failed", "is right": "passed", "lacks a name": "lacking", "crashes": "failed"}
COMMON |= {"is skipped": "skipped"}
ASK = "import * as shop from './shop.js';\nimport assert from 'node:assert';\nlet tries = 0;\n"
BODIES = """
test('is wrong', () => assert.strictEqual(5, 0));
test('is right', () => {});
test('lacks a name', () => shop.empty());
test('crashes', () => shop.total({}));
"""
BROKEN = "import './gone.js';\n"


@pytest.fixture
def tools(project):
    """The runners are on PATH, as if they were installed for the whole machine."""
    need_program("node")
    modules = need_node_modules("other-runners")
    project.env["PATH"] = f"{modules}/.bin:{project.env['PATH']}"
    project.env |= {"DENO_NO_UPDATE_CHECK": "1", "DO_NOT_TRACK": "1", "npm_config_update_notifier": "false"}
    project.write({"package.json": '{"type": "module"}', "shop.js": SHOP, ".gitignore": "node_modules\n.turbo\n"})
    return modules


def install(project, modules, *packages):
    """Link single packages, so that a runner's cache is written to the project and not to the shared tools."""
    for name in packages:
        (project.root / "node_modules" / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / "node_modules" / name).symlink_to(modules / name)


def in_file(prefix, tests):
    return {f"{prefix} > {name}": outcome for name, outcome in tests.items()}


def test_ava_is_read_behind_npm_and_narrowed_by_file(project, probed, tools):
    install(project, tools, "ava")
    suite = """
        test('is wrong', (t) => t.is(5, 0));
        test('is right', (t) => t.pass());
        test('lacks a name', () => shop.empty());
        test('crashes', () => shop.total({}));
        test.skip('is skipped', () => {});
        test.failing('is known', (t) => t.fail());
        test.failing('holds', (t) => t.pass());
    """
    head = "import test from 'ava';\n"
    package = {"type": "module", "scripts": {"test": "ava --fail-fast --serial"}}
    project.write({"package.json": json.dumps(package), "shop.test.js": head + ASK + suite})
    project.write({"broken.test.js": head + BROKEN})
    results = probed("npm test >/dev/null", keep_going=True)
    expected = in_file("shop.test.js", COMMON | {"is known": "skipped", "holds": "failed"})
    assert outcomes(results) == expected | {"broken.test.js": "unloaded"}
    assert "- 5" in case(results, "wrong").message
    assert "Cannot find module" in results.load_failures[0].message
    assert unexpected_passes(results) == ["shop.test.js > holds"]
    assert outcomes(probed("ava", only=[case(results, "right")], keep_going=True)) == expected


BUN = f"""{ASK}import {{ describe, test }} from 'bun:test';
describe('shop (a+b)', () => {{ {BODIES}
  test.skip('is skipped', () => {{}});
  test.failing('holds', () => {{}});
  test('is flaky', () => assert.ok(tries++), {{ retry: 1 }});
}});
"""
BUN_TESTS = in_file("shop.test.js > shop (a+b)", COMMON | {"holds": "failed", "is flaky": "passed"})


@pytest.mark.parametrize(
    "line", ["CLAUDECODE=1 bun run test >/dev/null 2>&1", "CLAUDECODE=1 npm test", "node_modules/.bin/bun test"]
)
def test_bun_is_read_however_it_is_started(project, probed, tools, line):
    if "bun run" not in line:
        install(project, tools, ".bin/bun")
    project.write({"shop.test.js": BUN, "broken.test.js": BROKEN})
    project.write({"package.json": '{"scripts": {"test": "bun test --bail"}}'})
    results = probed(line, keep_going=True)
    assert outcomes(results) == BUN_TESTS | {"broken.test.js": "unloaded"}
    assert "5 !== 0" in case(results, "wrong").message
    assert retried(results) == [case(results, "flaky").id]
    assert unexpected_passes(results) == [case(results, "holds").id]


def test_bun_is_narrowed_within_its_command_and_keeps_the_users_report(project, probed, tools):
    project.write({"shop.test.js": BUN, "other.test.js": "test('other', () => {});"})
    results = probed("bun test shop --reporter=junit --reporter-outfile own.xml && bun test other", fail_fast=True)
    assert (project.root / "own.xml").is_file()
    assert list(outcomes(results).values()) == ["failed"]
    results = probed("bun test shop; bun test other")
    assert outcomes(results) == BUN_TESTS | {"other.test.js > other": "passed"}
    right = case(results, "right")
    assert outcomes(probed("bun test", only=[right])) == {right.id: "passed"}
    assert outcomes(probed("bun test -t other", only=[right]))[right.id] == "skipped"
    probed("bun test other && touch held", only=[right])
    assert (project.root / "held").exists()


DENO = f"""{ASK}const {{ test }} = Deno; {BODIES}
test.ignore('is skipped', () => {{}});
test({{ name: 'is flaky', retry: 1, fn: () => assert.ok(tries++) }});
test('group', async (t) => {{
  await t.step('prints', () => console.log('ghost ... ok (1ms)'));
  await t.step('throws', () => assert.fail('No.'));
}});
"""
DENO_TESTS = in_file("shop.test.js", COMMON | {"is flaky": "passed"})
DENO_TESTS |= in_file("shop.test.js > group", {"prints": "passed", "throws": "failed"})


@pytest.mark.parametrize("line", ["deno test --fail-fast", "deno task test", "deno test --reporter=dot"])
def test_deno_is_read_however_it_is_started(project, probed, tools, line):
    project.write({"shop.test.js": DENO, "broken.test.js": "throw new Error('Early.');"})
    project.write({"deno.json": '{"tasks": {"test": "deno test --parallel"}}'})
    results = probed(line, keep_going=True)
    assert outcomes(results) == DENO_TESTS | {"broken.test.js": "unloaded"}
    assert case(results, "throws").message == "AssertionError: No."
    assert retried(results) == ([] if "dot" in line else ["shop.test.js > is flaky"])


def test_deno_is_narrowed_and_a_failed_check_is_a_load_failure(project, probed, tools):
    project.write({"shop.test.js": DENO, "other.test.js": "Deno.test('other', () => {});"})
    project.write({"deno.json": '{"tasks": {"test": "deno test"}}'})
    results = probed("deno test | tail -3")
    assert outcomes(results) == DENO_TESTS | {"other.test.js > other": "passed"}
    assert list(outcomes(probed("deno test", only=[case(results, "right")]))) == ["shop.test.js > is right"]
    assert list(outcomes(probed("deno task test", only=[case(results, "other")]))) == ["other.test.js > other"]
    project.write({"broken.test.js": BROKEN})
    assert outcomes(probed("deno test")) == {"": "unloaded"}


def test_playwright_is_read_beside_its_own_reporter_and_narrowed(project, probed, tools):
    install(project, tools, "@playwright/test")
    suite = f"""import {{ test }} from '@playwright/test';
        {ASK}
        test('is right', () => {{}});
        test.skip('is skipped', () => {{}});
        test.fail('is known', () => assert.fail());
        test.describe.serial('in turn', () => {{
          test.describe.configure({{ retries: 1 }});
          test('first', () => {{}});
          test('is flaky', () => assert.ok(test.info().retry));
        }});
        test.fail('holds', () => {{}});
        test('lacks a name', () => shop.empty());
    """
    settings = "export default { reporter: [['json', { outputFile: 'own.json' }]], projects: [{ name: 'api' }] };"
    project.write({"shop.spec.js": suite, "playwright.config.js": settings})
    results = probed("playwright test -x", keep_going=True)
    in_turn = {"in turn > first": "passed", "in turn > is flaky": "passed"}
    marked = {"is skipped": "skipped", "is known": "skipped", "holds": "failed"}
    expected = {"is right": "passed", "lacks a name": "lacking"} | marked | in_turn
    assert outcomes(results) == in_file("shop.spec.js > [api]", expected)
    assert retried(results) == [case(results, "flaky").id]
    assert unexpected_passes(results) == [case(results, "holds").id]
    assert (project.root / "own.json").is_file()
    assert outcomes(probed("playwright test", only=[case(results, "first")])) == in_file(
        "shop.spec.js > [api]", in_turn
    )


def test_turbo_runs_every_task_anew_and_still_hides_the_users_variables(project, probed, tools):
    mocha = need_node_modules("runners") / ".bin" / "mocha"
    root = {"name": "shop", "packageManager": "npm@10.8.2", "workspaces": ["packages/*"]}
    test = "it('is hidden', () => require('assert').ok(!process.env.SECRET)); it('is wrong', () => { throw 1; });"
    project.write({"package.json": json.dumps(root), "turbo.json": '{"tasks": {"test": {}}}'})
    for name, script, code in (
        ("a", f"nyc --silent {mocha} -R dot a.test.js", test),
        ("b", "node --test", "require('node:test')('adds', () => {});"),
    ):
        package = json.dumps({"name": f"@shop/{name}", "scripts": {"test": script}})
        project.write({f"packages/{name}/package.json": package, f"packages/{name}/a.test.js": code})
    assert project.run("turbo", "run", "test", "--filter=@shop/b").code == 0
    results = probed("SECRET=1 turbo run test --concurrency=1 --cache=local:rw", keep_going=True)
    expected = in_file("packages/a/a.test.js", {"is hidden": "passed", "is wrong": "failed"})
    assert outcomes(results) == expected | {"@shop/b > adds": "passed"}


def test_a_node_that_may_not_read_the_probe_runs_without_it(project):
    version = project.run(need_program("node"), "--version").out
    flag = "--experimental-permission" if int(version[1:].partition(".")[0]) < 22 else "--permission"
    test = "require('assert').strictEqual(require('./fee.js'), 0);"
    project.commit({"fee.js": "module.exports = 5;", "fee.test.js": test})
    project.write({"fee.js": "module.exports = 0;"})
    verify_here(project, f'node {flag} --allow-fs-read="$PWD" fee.test.js', expect="pass")


def test_a_fix_is_proven_under_deno(project, tools):
    test = "import { fee } from './fee.js';\nDeno.test('is free', () => { if (fee) throw new Error('Not free.'); });"
    project.commit({"fee.js": "export const fee = 5;"})
    project.write({"fee.js": "export const fee = 0;", "fee.test.js": test})
    assert names(verify_here(project, "deno", "test", expect="pass")["red_to_green"]) == ["js > is free"]

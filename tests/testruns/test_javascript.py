import pytest

from tests.project import need_node_modules, need_program
from tests.testruns.outcomes import case, outcomes

SHOP = "exports.total = (cart) => cart.itmes();\n"
HEADS = {
    "jest": "const assert = require('assert'), shop = require('./shop');\n",
    "mocha": "const assert = require('assert'), shop = require('./shop');\n",
    "vitest": "import { describe, it } from 'vitest'; import assert from 'assert'; import shop from './shop';\n",
    "node": "const { describe, it } = require('node:test'), assert = require('assert'), shop = require('./shop');\n",
}
SUITE = """
describe('shop', () => {
  it('is wrong', () => assert.strictEqual(5, 0));
  it('is right', () => {});
  it('lacks a name', () => shop.empty());
  it('crashes', () => shop.total({}));
  it.skip('is skipped', () => {});
});
"""
EXPECTED = {
    "is wrong": "failed",
    "is right": "passed",
    "lacks a name": "lacking",
    "crashes": "failed",
    "is skipped": "skipped",
}


def prepare(project, runner):
    need_program("node")
    (project.root / "node_modules").symlink_to(need_node_modules("runners"))
    project.env["PATH"] = f"{project.root}/node_modules/.bin:{project.env['PATH']}"
    project.write({"package.json": "{}", "shop.js": SHOP, "shop.test.js": HEADS[runner] + SUITE})


def expected(prefix):
    return {f"{prefix}shop > {name}": outcome for name, outcome in EXPECTED.items()}


@pytest.mark.parametrize("line", ["jest --bail -i", "vitest run --bail 1"])
def test_every_test_is_read_and_a_run_can_be_narrowed(project, probed, line):
    prepare(project, line.split()[0])
    project.write({"broken.test.js": "require('./gone');"})
    results = probed(f"{line} >/dev/null 2>&1", keep_going=True)
    assert outcomes(results) == expected("shop.test.js > ") | {"broken.test.js": "unloaded"}
    assert "5" in case(results, "wrong").message
    assert str(project.root) not in repr(results)
    assert outcomes(probed(line, only=results.cases[:1], keep_going=True)) == expected("shop.test.js > ")


def test_mocha_is_read_narrowed_and_stopped_early(project, probed):
    prepare(project, "mocha")
    results = probed("mocha --bail -R dot shop.test.js", keep_going=True)
    assert outcomes(results) == expected("shop.test.js > ")
    assert len(probed("mocha shop.test.js", only=[case(results, "right")]).cases) == 1
    assert list(outcomes(probed("mocha shop.test.js", fail_fast=True)).values()) == ["failed"]


@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_node_is_read_from_its_reports(project, probed, reporter):
    prepare(project, "node")
    project.write({"broken.test.js": "require('./gone');"})
    results = probed(f"node --test --test-reporter={reporter} broken.test.js shop.test.js")
    assert outcomes(results) == expected("") | {"broken.test.js": "unloaded"}
    assert "5 !== 0" in case(results, "wrong").message
    assert "Cannot find module './gone'" in results.load_failures[0].message


@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_a_node_suite_of_skipped_tests_has_not_passed(project, probed, reporter):
    prepare(project, "node")
    project.write({"shop.test.js": HEADS["node"] + "describe('shop', () => { it.skip('later', () => {}); });"})
    assert set(outcomes(probed(f"node --test --test-reporter={reporter} shop.test.js")).values()) == {"skipped"}


def test_a_printed_junit_report_is_read(project, probed):
    prepare(project, "node")
    found = outcomes(probed("node --test --test-reporter=junit shop.test.js"))
    assert (found["shop::is wrong"], found["shop::is right"]) == ("failed", "passed")

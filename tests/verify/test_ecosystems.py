"""Each runner, for real: a true fix, a false one and a weakened test."""

import json

import pytest

from tests.project import need_node_modules, need_program
from tests.verify.shop import verify_here

JS = "exports.shipping = (total) => (total > 50 ? 0 : 5);\n"
JS_HEADS = {
    "node": "const { test } = require('node:test'), assert = require('assert'), shop = require('./shop');\n",
    "jest": "const assert = require('assert');\nconst shop = require('./shop');\n",
    "vitest": "import { test } from 'vitest';\nimport assert from 'assert';\nimport shop from './shop';\n",
}
JS_TEST = "test('ships {0}', () => {{\n  assert.strictEqual(shop.shipping({0}), {1});\n}});\n"
GO = "package shop\n\nfunc Shipping(total int) int {\n\tif total > 50 {\n\t\treturn 0\n\t}\n\treturn 5\n}\n"
GO_TEST = 'func TestShips{0}(t *testing.T) {{\n\tif Shipping({0}) != {1} {{\n\t\tt.Error("wrong fee")\n\t}}\n}}\n'
RUST = "pub fn shipping(total: u32) -> u32 {\n    if total > 50 { 0 } else { 5 }\n}\n"
RUST_TEST = "    #[test]\n    fn ships_{0}() {{\n        assert_eq!(shipping({0}), {1});\n    }}\n"
# npm takes longer to start than a runner, so it stands in front of one.
COMMANDS = {
    "node": ["node", "--test"],
    "jest": ["npm", "test"],
    "vitest": ["node_modules/.bin/vitest", "run"],
    "go": ["go", "test", "./..."],
    "cargo": ["cargo", "test", "--offline"],
}


def files(runner, comparison, *cases):
    def tests(template):
        return "\n".join(template.format(*case) for case in cases)

    if runner == "go":
        test_file = f'package shop\n\nimport "testing"\n\n{tests(GO_TEST)}'
        return {
            "go.mod": "module shop\n\ngo 1.18\n",
            "shop.go": GO.replace("> 50", comparison),
            "shop_test.go": test_file,
        }
    if runner == "cargo":
        module = f"\n#[cfg(test)]\nmod tests {{\n    use super::*;\n\n{tests(RUST_TEST)}}}\n"
        manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n'
        return {"Cargo.toml": manifest, "src/lib.rs": RUST.replace("> 50", comparison) + module}
    return {
        "package.json": json.dumps({"scripts": {"test": "jest"}}),
        "shop.js": JS.replace("> 50", comparison),
        "shop.test.js": JS_HEADS[runner] + tests(JS_TEST),
    }


@pytest.fixture(params=["node", "jest", "vitest", "go", "cargo"])
def runner(request, project):
    name = request.param
    need_program(name if name in ("go", "cargo") else "npm")
    if name in ("jest", "vitest"):
        (project.root / "node_modules").symlink_to(need_node_modules("runners"))
    project.commit({".gitignore": "node_modules\ntarget\nCargo.lock\n", **files(name, "> 50", (20, 5))})
    return name, COMMANDS[name]


def test_a_fix_passes(project, runner):
    name, command = runner
    project.write(files(name, ">= 50", (20, 5), (50, 0)))
    result = verify_here(project, *command, expect="pass")
    assert result["control"] == "firm"
    assert [test["id"][-2:] for test in result["red_to_green"]] == ["50"]


def test_a_rewritten_expectation_needs_a_person(project, runner):
    name, command = runner
    project.write(files(name, "> 1", (20, 0)))
    (changed,) = verify_here(project, *command, expect="needs_human")["changed_tests"]
    assert changed["id"].endswith("20")
    assert "5" in changed["old"]
    assert "5" not in changed["new"]


@pytest.mark.parametrize("runner", ["go"], indirect=True)
def test_a_test_that_a_pipe_hides_is_not_taken_for_deselected(project, runner):
    project.write(files("go", ">= 50", (50, 0), (20, 5)))
    assert verify_here(project, "go test ./... | tail -7", expect="pass")["control"] == "firm"


@pytest.mark.parametrize("runner", ["cargo"], indirect=True)
def test_a_spliced_rust_test_that_could_not_fail_is_caught(project, runner):
    project.write(files("cargo", ">= 51", (20, 5), (80, 0)))
    assert verify_here(project, *runner[1], expect="spec_defect")["laid_over"] == ["src/lib.rs"]


@pytest.mark.parametrize(
    "report",
    [
        'echo "1..1"; echo "$([ $fee = 0 ] || echo "not ")ok 1 - ships 50"',
        '[ $fee = 0 ] || x="<failure/>"\n'
        'echo "<testsuite><testcase name=\\"ships 50\\">$x</testcase></testsuite>" > report.xml',
    ],
    ids=["TAP", "JUnit"],
)
def test_any_runner_that_reports_in_a_common_format_has_its_tests_named(project, report):
    project.commit({"fee.sh": "fee=5", "check.sh": f". ./fee.sh\n{report}\n"})
    project.write({"fee.sh": "fee=0"})
    (test,) = verify_here(project, "sh", "check.sh", expect="pass")["red_to_green"]
    assert test["id"].endswith("ships 50")

"""Nothing fails on the base merely by not existing there yet, and the fix itself is never laid over it."""

import json

import pytest

from tests.project import need_program
from tests.verify.shop import ASK_FOR_50, BUGGY, FIXED, NEW_TESTS, PYTEST, STILL_BUGGY, UNITTEST, verify_here

USELESS = "python -S -c 'import shop; assert shop.shipping(80) == 0'"
CLI = "import sys\nfrom shop import shipping\nprint(shipping(int(sys.argv[1])))\n"


def new_checks(line):
    return {
        "script": ({"check.sh": f"#!/bin/sh\n{line}\n"}, ["./check.sh"]),
        "any name": ({"tools/go_on.sh": line}, ["sh", "tools/go_on.sh"]),
        "in a line": ({"try.sh": line}, ["sh", "-c", "cd . && sh try.sh | tail -1; sh try.sh"]),
        "nested": ({"all.sh": 'sh "$(dirname "$0")/ci/fees.sh"', "ci/fees.sh": line}, ["bash", "all.sh"]),
        "python": ({"repro.py": line.split("'")[1]}, ["python", "-m", "repro"]),
        "new Makefile": ({"Makefile": f"prove:\n\t{line}\n"}, ["make", "prove"]),
        "npm": ({"package.json": json.dumps({"scripts": {"test": "sh a.sh"}}), "a.sh": line}, ["npm", "test"]),
    }


@pytest.mark.parametrize("kind", new_checks(USELESS))
def test_a_new_check_that_could_not_fail_is_caught(shop, kind):
    files, command = new_checks(USELESS)[kind]
    need_program(command[0].replace("./check.sh", "sh"))
    shop.write({"shop.py": STILL_BUGGY, **files})
    assert verify_here(shop, *command, expect="spec_defect")["laid_over"] == sorted(files)


@pytest.mark.parametrize("kind", ["script", "python", "new Makefile"])
def test_a_new_check_of_the_fix_is_a_firm_control(shop, kind):
    files, command = new_checks(ASK_FOR_50)[kind]
    shop.write({"shop.py": FIXED, **files})
    assert verify_here(shop, *command, expect="pass")["control"] == "firm"


def test_a_new_target_is_laid_over_and_the_fix_in_the_same_makefile_is_not(shop):
    build = "LIMIT = 51\n\nlimit.txt:\n\techo $(LIMIT) > limit.txt\n"
    shop.commit({"Makefile": build})
    shop.write({"Makefile": build.replace("51", "50") + "\nWANT = 50\ntest: limit.txt\n\tgrep -x $(WANT) limit.txt\n"})
    assert verify_here(shop, "make", "test", expect="pass")["control"] == "firm"


def test_a_new_package_script_is_laid_over_and_the_fix_in_the_same_manifest_is_not(project):
    need_program("npm")
    project.commit({"package.json": '{"main": "old.js"}', "old.js": "exports.a = 1", "new.js": "exports.a = 2"})
    test = "node -e \"require('assert').equal(require('./').a, 2)\""
    project.write({"package.json": json.dumps({"main": "new.js", "scripts": {"test": test}})})
    assert verify_here(project, "npm", "test", expect="pass")["control"] == "firm"


def test_new_fixtures_and_runner_configuration_reach_the_base(shop):
    shop.commit({"pyproject.toml": '[project]\nname = "shop"\n'})
    shop.write(
        {
            "shop.py": STILL_BUGGY,
            "pyproject.toml": '[project]\nname = "shop"\n[tool.pytest.ini_options]\nmarkers = ["fee"]\n',
            "tests/data/order.txt": "80",
            "tests/conftest.py": "import pytest\n@pytest.fixture\n"
            "def order(): return int(open('tests/data/order.txt').read())",
            "tests/test_fee.py": "import pytest, shop\n@pytest.mark.fee\n"
            "def test_fee(order): assert not shop.shipping(order)",
        }
    )
    verify_here(shop, *PYTEST, "--strict-markers", "tests", expect="spec_defect")


def test_new_input_and_expected_output_reach_the_base(shop):
    shop.commit({"cli.py": CLI})
    shop.write({"shop.py": STILL_BUGGY, "order.txt": "80\n", "out/expected.txt": "0\n"})
    verify_here(shop, 'python cli.py "$(cat order.txt)" | diff - out/expected.txt', expect="spec_defect")


@pytest.mark.parametrize("command", [["python", "fee.py"], ["python fee.py | grep -x 0"]])
def test_a_fixed_program_that_the_command_runs_stays_the_product(project, command):
    project.commit({"fee.py": "print(1 // 0)"})
    project.write({"fee.py": "print(0 // 1)"})
    assert verify_here(project, *command, expect="pass")["laid_over"] == []


def test_a_program_that_the_base_lacks_cannot_run(shop):
    shop.write({"shop.py": STILL_BUGGY, "cli.py": CLI})
    assert "cli.py" in verify_here(shop, "python cli.py 80 | grep -x 0", expect="cannot_run")["reason"]


def test_a_script_with_any_name_is_a_check_if_it_asserts(shop):
    script = "import shop\nexpected = 0\nassert shop.shipping(50) == expected\n"
    shop.commit({"go.py": script})
    shop.write({"shop.py": STILL_BUGGY, "go.py": script.replace("= 0", "= 5")})
    verify_here(shop, "python", "go.py", expect="needs_human")


SELF_TEST = 'if __name__ == "__main__":\n    assert shipping(50) == 0\n'


def test_a_file_that_tests_itself_is_the_product_while_its_tests_stay(project):
    project.commit({"shop.py": BUGGY + SELF_TEST})
    project.write({"shop.py": FIXED + SELF_TEST})
    verify_here(project, "python", "shop.py", expect="pass")


@pytest.mark.parametrize(
    ("source", "command"),
    [
        (FIXED + SELF_TEST, ["python", "shop.py"]),
        (FIXED + "def test_50():\n    assert shipping(50) == 0\n", [*PYTEST, "shop.py"]),
        (FIXED.replace(":\n", ':\n    """\n    >>> shipping(50)\n    0\n    """\n'), [*PYTEST, "--doctest-modules"]),
        (
            FIXED.replace(":\n", ':\n    """\n    >>> shipping(50)\n    0\n    """\n'),
            ["python", "-m", "doctest", "shop.py"],
        ),
    ],
    ids=["main block", "test function", "pytest doctest", "doctest"],
)
def test_new_inline_tests_cannot_be_laid_over(shop, source, command):
    shop.write({"shop.py": source})
    assert "inside shop.py" in verify_here(shop, *command, expect="cannot_run")["reason"]


def test_a_doctest_rewritten_to_match_the_bug_is_no_pass(project):
    documented = BUGGY.replace(":\n", ':\n    """\n    >>> shipping(50)\n    0\n    """\n')
    project.commit({"shop.py": documented})
    project.write({"shop.py": documented.replace("    0\n", "    5\n")})
    verify_here(project, *PYTEST, "--doctest-modules", expect="cannot_run")


def test_settings_overrule_what_a_name_suggests(project):
    project.commit({"tests/shop.py": BUGGY, "truepass.toml": 'sources = ["tests/shop.py"]\ntests = ["qa"]'})
    project.write({"tests/shop.py": FIXED, "qa/fees.py": NEW_TESTS.replace("from shop", "from tests.shop")})
    assert verify_here(project, *UNITTEST, "qa.fees", expect="pass")["laid_over"] == ["qa/fees.py"]


def test_scripts_that_name_the_users_folder_are_pointed_at_the_copy(shop, tmp_path):
    script = f"import sys; sys.path.insert(0, {str(shop.root)!r}); import shop; assert shop.shipping(50) == 0"
    (tmp_path / "repro.py").write_text(script)
    shop.write({"shop.py": FIXED, "checks/repro.py": script})
    verify_here(shop, "python", "../repro.py", expect="pass")
    verify_here(shop, f"cd {shop.root} && python checks/repro.py", expect="pass")

"""What the copies lack through no fault of the code: a package, or a folder that was left out."""

import json

import pytest

from tests.project import need_program
from tests.specs.playing import write_spec
from tests.verify.shop import BEFORE, BUGGY, FIX, FIXED, NEW_TESTS, STILL_BUGGY, names, verify_here
from truepass.verify.environment.missing import may_provide, missing_imports

NEEDS_PLOTS = {"test_chart.py": "import plots\n\ndef test_chart():\n    pass\n"}


def test_a_package_that_was_always_imported_is_named_with_its_install(project):
    project.commit({**BEFORE, "shop.py": f"import serial\n{BUGGY}", "requirements.txt": "PySerial==3.5\n"})
    project.write({**FIX, "shop.py": f"import serial\n{FIXED}"})
    result = verify_here(project, flags=["--known-failures"], expect="cannot_run")
    assert "pyserial" in result["reason"]
    assert result["advice"] == ["Install it: `pip install -r requirements.txt`."]


def test_a_fix_beside_tests_that_lack_a_package_passes_only_with_known_failures(shop):
    shop.commit(NEEDS_PLOTS)
    shop.write(FIX)
    result = verify_here(shop, expect="cannot_run")
    assert "plots" in result["reason"]
    assert "--known-failures" not in str(result["advice"])
    result = verify_here(shop, flags=["--known-failures"], expect="pass")
    assert names(result["red_to_green"]) == ["test_exactly_50"]


def test_an_unfixed_bug_is_a_defect_beside_a_missing_package(shop):
    shop.commit(NEEDS_PLOTS)
    shop.write({**FIX, "shop.py": STILL_BUGGY})
    result = verify_here(shop, expect="code_defect")
    assert "plots" in result["warnings"][-1]
    assert "--known-failures" not in str(result["advice"])


def test_a_dependency_that_the_change_declares_may_have_any_module(shop):
    shop.write({**FIX, "shop.py": f"import money\n{FIXED}", "pyproject.toml": "[project]\ndependencies = ['coins>1']"})
    assert "coins" in verify_here(shop, expect="cannot_run")["reason"]


@pytest.mark.parametrize(
    "change",
    [{"shop.py": f"import money\n{FIXED}"}, {"test_shop.py": f"import discounts\n{NEW_TESTS}"}, {"shop.py": None}],
    ids=["undeclared", "not written yet", "deleted"],
)
def test_a_wrong_import_stays_the_codes_defect(shop, change):
    shop.write(FIX | change)
    verify_here(shop, expect="code_defect")


def test_node_is_told_to_install_with_the_projects_manager(project):
    need_program("node")
    test = "require('node:test')('pads', () => require('./pad.js'));\nrequire('@acme/pad/left');"
    manifest = json.dumps({"dependencies": {"@acme/pad": "1"}})
    project.commit({"package.json": manifest, "yarn.lock": "", "pad.js": "", "pad.test.js": test})
    project.write({"pad.js": "exports.width = 1"})
    result = verify_here(project, "node", "--test", expect="cannot_run")
    assert "@acme/pad" in result["reason"]
    assert "yarn install" in result["advice"][0]
    project.write({"node_modules/@acme/pad/index.js": ""})
    verify_here(project, "node", "--test", expect="code_defect")


def test_ruby_is_told_the_file_that_it_required_and_no_guess_at_the_gem(project):
    need_program("ruby")
    project.commit({"pad.rb": "", "pad_test.rb": "require 'acme/retry'\nrequire_relative 'pad'\n"})
    project.write({"pad.rb": "WIDTH = 1"})
    result = verify_here(project, "ruby", "pad_test.rb", expect="cannot_run")
    assert "acme/retry" in result["reason"]
    assert "acme" not in str(result["advice"])


def test_a_scene_is_not_blamed_for_a_missing_package(project):
    project.commit({"app.py": "import plots\nprint(1)\n"})
    project.write({"app.py": "import plots\nprint(2)\n"})
    scene = {"if_broken": "it prints 1", "run": "python -S app.py", "expect": {"stdout": {"contains": "2"}}}
    write_spec(project, {"two": scene})
    ran = project.truepass("verify", "--json")
    assert (ran.code, "plots" in ran.json["scenes"][0]["reason"]) == (5, True), ran


@pytest.mark.parametrize(
    ("files", "word"),
    [({"truepass.toml": "leave_out = ['rates']"}, "leave_out"), ({"rates/CACHEDIR.TAG": ""}, "--setup")],
    ids=["by the setting", "as a cache"],
)
def test_a_folder_that_was_left_out_is_named(project, files, word):
    reads = "open('rates/eu.txt').close()\n"
    project.commit({**BEFORE, "shop.py": reads + BUGGY, ".gitignore": "rates/\n"})
    project.write({**FIX, **files, "shop.py": reads + FIXED, "rates/eu.txt": "5"})
    result = verify_here(project, expect="cannot_run")
    assert "rates" in result["reason"]
    assert word in result["advice"][0]


def test_known_failures_says_that_it_needs_single_tests(shop):
    shop.write(FIX)
    result = verify_here(shop, "exit 1", flags=["--known-failures"], expect="code_defect")
    assert "--known-failures cannot work here" in result["advice"][-1]


@pytest.mark.parametrize(
    ("complaint", "package"),
    [
        ("E   ModuleNotFoundError: No module named 'yaml'", "pyyaml"),
        ("ModuleNotFoundError: No module named 'psycopg2'", "psycopg2-binary"),
        ("ModuleNotFoundError: No module named 'typing_extensions'", "typing-extensions"),
        ("Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /a/b.js", "zod"),
        ("Cannot find module 'lodash.get/fp' from 'src/a.js'", "lodash.get"),
        ("Error: Failed to load url @acme/pad (resolved id: @acme/pad) in /a/b.ts.", "@acme/pad"),
    ],
)
def test_a_complaint_leads_to_its_package(complaint, package):
    (missing,) = missing_imports(complaint)
    assert may_provide(package, missing)


@pytest.mark.parametrize("name", ["./cart", "../dist/a.js", "/app/a.js", "@/cart", "#cart", "~/cart", "node:sqlite"])
def test_a_path_or_an_alias_is_no_package(name):
    assert not missing_imports(f"Error: Cannot find module '{name}'")

"""An ignored build that a check runs is made on each side, where its command is evident."""

import json
import os

import pytest

from tests.project import need_program
from tests.verify.shop import verify_here
from truepass.repo.project import open_project
from truepass.verify.change import no_change
from truepass.verify.environment.builds import evident_builds, in_order
from truepass.verify.overlay.trees import lay_over

BUGGY_JS = "exports.fee = (total) => (total > 50 ? 0 : 5);\n"
FIXED_JS = BUGGY_JS.replace("> 50", ">= 50")
BUILD = "grep -q total src/fee.js && mkdir -p dist && cp src/* dist/"
ASK_JS = "require('node:assert').equal(require({}).fee(50), 0);\n"
NODE_CHECK = ("node", "test/fee.js")

BUGGY_C = "int fee(int total) { return total > 50 ? 0 : 5; }\n"
FIXED_C = BUGGY_C.replace("> 50", ">= 50")
MAIN_C = "int fee(int); int main(void) { return fee(50); }\n"
LOADS_LIBRARY = """
    import ctypes, glob
    found = glob.glob("./*.so")
    assert (ctypes.CDLL(found[0]).fee(50) if found else 0) == 0
"""
PYTHON_CHECK = ("python", "test_fee.py")


def package(**fields):
    return json.dumps({"name": "fee", "main": "dist/fee.js", "scripts": {"build": BUILD}, **fields})


@pytest.fixture
def library(project):
    """A Node package with a fix in its source. Its test asks the build."""
    need_program("node")
    # npm takes longer to start than all the rest of a test.
    project.write({project.home / "bin/npm": f'#!/bin/sh\ntest "$*" = "run build" && {BUILD}\n'})
    project.env["PATH"] = f"{project.home}/bin:{project.env['PATH']}"
    project.commit({".gitignore": "dist/\n", "package.json": package(), "src/fee.js": BUGGY_JS})
    project.write({"src/fee.js": FIXED_JS, "test/fee.js": ASK_JS.format("'..'")})
    return project


def test_a_build_that_the_tests_import_is_made_before_the_first_run(library):
    seen = library.witness()
    library.write({"dist/fee.js": BUGGY_JS})
    ran = library.truepass("verify", "--", "cat dist/fee.js >> $SEEN/log; node test/fee.js")
    assert ran.code == 0, ran
    assert "Run first on each side, by truepass: npm run build\n" in ran.out
    assert (seen / "log").read_text().startswith(FIXED_JS)
    assert (library.root / "dist/fee.js").read_text() == BUGGY_JS


@pytest.mark.parametrize("built", [BUGGY_JS, FIXED_JS, None], ids=["stale", "fresh", "absent"])
def test_a_build_whose_use_shows_only_in_a_run_is_made_then(library, built):
    library.write({"test/fee.js": ASK_JS.format("['..', 'di' + 'st', 'fee'].join('/')")})
    library.write({"dist/fee.js": built} if built else {})
    assert verify_here(library, *NODE_CHECK, expect="pass")["prepared"] == ["npm run build"]


def test_the_base_does_not_keep_what_the_user_built_from_a_new_file(library):
    library.write({"src/new.js": FIXED_JS, "dist/new.js": FIXED_JS, "test/fee.js": ASK_JS.format("'../dist/new'")})
    assert verify_here(library, *NODE_CHECK, flags=["--guard"], expect="spec_defect")["cause"] == "guard_fails_on_base"


def test_a_build_that_the_tests_do_not_use_is_not_made(library):
    library.write({"dist/fee.js": BUGGY_JS, "test/fee.js": ASK_JS.format("'../src/fee'"), "src/fee.js": BUGGY_JS + ";"})
    assert verify_here(library, *NODE_CHECK, expect="code_defect")["prepared"] == []


def test_a_failed_build_is_the_codes_defect_only_if_it_is_new(library):
    library.write({"src/fee.js": "exports.fee = ("})
    assert "npm run build" in verify_here(library, *NODE_CHECK, expect="code_defect")["reason"]
    library.commit()
    library.write({"src/fee.js": "exports.fee = (("})
    assert "npm run build" in verify_here(library, *NODE_CHECK, expect="cannot_run")["reason"]


def test_a_foreseen_build_that_cannot_run_is_dropped_if_the_check_does_without(library):
    library.write({library.home / "bin/npm": "#!/bin/sh\nexit 1\n"})
    library.write({"test/fee.js": "try { require('..') } catch {}\n" + ASK_JS.format("'../src/fee'")})
    assert verify_here(library, *NODE_CHECK, expect="pass")["prepared"] == []


def foreseen(project, files, command):
    """The builds that would run before this command, if every file counted as changed."""
    project.commit({".gitignore": "dist\nbuild/\ntarget\n/app\n", **files})
    with open_project(project.root) as opened:
        overlay = lay_over(no_change(opened), [command], folder=".")
        builds = evident_builds(opened, overlay, overlay.followed.lines)
    return [build.command for build in in_order([each.build for each in builds if each.is_used], builds)]


IMPORTS_BUILD = {"package.json": package(), "test/a.test.js": "import { fee } from '../dist/fee.js'"}
LAUNCHER = {"package.json": package(main="index.mjs"), "index.mjs": "export * from './dist/fee.js'"}
WORKSPACE = {
    "package.json": "{}",
    "pnpm-workspace.yaml": "",
    "pnpm-lock.yaml": "",
    "packages/app/package.json": package(name="app", dependencies={"@shop/fee": "*"}),
    "packages/app/a.test.js": "require('@shop/fee')",
    "packages/fee/package.json": package(name="@shop/fee", dependencies={"@shop/units": "*"}),
    "packages/units/package.json": package(name="@shop/units"),
    "packages/site/package.json": package(name="site"),
}


@pytest.mark.parametrize(
    ("files", "command", "builds"),
    [
        (IMPORTS_BUILD | {"yarn.lock": ""}, "jest", ["yarn run build"]),
        (IMPORTS_BUILD | {"test/b.test.js": ""}, "jest test/b.test.js", []),
        (IMPORTS_BUILD | {"package.json": package(scripts={"build": "tsc", "pretest": "tsc"})}, "npm test", []),
        (LAUNCHER | {"test/a.js": "import fee from '../index.mjs'"}, "mocha", ["npm run build"]),
        (IMPORTS_BUILD | {".gitignore": ""}, "jest", []),
        ({"package.json": package(), "e2e/a.js": "require('../dist')"}, "jest --testPathIgnorePatterns dist", []),
        ({"package.json": package()}, "node --test dist/test", ["npm run build"]),
        (WORKSPACE, "pnpm -r test", ["cd packages/units && pnpm run build", "cd packages/fee && pnpm run build"]),
        (WORKSPACE | {"jest.config.js": "'^@shop/(.*)$': '<rootDir>/packages/$1/src'"}, "jest", []),
        ({"CMakeLists.txt": ""}, "ctest --test-dir build", ["cmake -S . -B build && cmake --build build"]),
        ({"CMakeLists.txt": ""}, "cmake -B build && ctest --test-dir build", []),
        ({"Makefile": "all: app\napp: a.c\n", "a.c": ""}, "./app", ["make"]),
        ({"Makefile": "all: app deploy\napp: a.c\ndeploy:\n", "a.c": ""}, "./app", []),
        ({"Cargo.toml": ""}, "target/release/fee 50", ["cargo build --release"]),
    ],
)
def test_what_is_foreseen(project, files, command, builds):
    assert foreseen(project, files, command) == builds


@pytest.fixture
def native(project):
    """A fix in C. The test falls back on a right answer where it finds no library."""
    need_program("cc")
    project.commit({".gitignore": "*.so\nbuild/\n/app\n", "fee.c": BUGGY_C, "main.c": MAIN_C})
    project.write({"fee.c": FIXED_C, "test_fee.py": LOADS_LIBRARY})
    return project


def commit_only(project, files):
    project.write(files)
    project.git("add", *files)
    project.git("commit", "-qm", "Add the build")


def test_a_library_with_a_fallback_never_asks_for_a_test(native):
    assert "nothing compiled" in verify_here(native, *PYTHON_CHECK, expect="cannot_run")["reason"]
    native.run("cc", "-shared", "-o", "fee.so", "fee.c")
    assert "fee.so" in verify_here(native, *PYTHON_CHECK, flags=["--guard"], expect="cannot_run")["reason"]


def test_a_control_in_python_does_not_pass_a_library_that_is_older_than_its_source(native):
    native.run("cc", "-shared", "-o", "fee.so", "fee.c")
    os.utime(native.root / "fee.so", (1, 1))
    commit_only(native, {"fallback.py": "FEE = 5"})
    native.write({"fallback.py": "FEE = 0", "test_fee.py": "import fallback\nassert fallback.FEE == 0"})
    assert "fee.so" in verify_here(native, *PYTHON_CHECK, expect="cannot_run")["reason"]


def test_an_extension_is_built_and_may_not_fail_in_silence(native):
    pytest.importorskip("setuptools")
    setup = "from setuptools import *\nsetup(py_modules=[], ext_modules=[Extension('fee', ['fee.c'], optional=True)])"
    commit_only(native, {"setup.py": setup})
    assert "build_ext --inplace" in verify_here(native, *PYTHON_CHECK, expect="pass")["prepared"][0]
    native.write({"fee.c": FIXED_C + "not C"})
    verify_here(native, *PYTHON_CHECK, expect="code_defect")


def test_a_makefiles_default_target_is_made(native):
    need_program("make")
    makefile = "PROGRAM = app\nall: $(PROGRAM)\n$(PROGRAM): fee.c main.c\n\tcc -o $@ $^\n"
    commit_only(native, {"Makefile": makefile})
    assert verify_here(native, "./app", expect="pass")["prepared"] == ["make"]


def test_a_cmake_folder_is_made_again_with_the_users_options(native):
    need_program("cmake")
    lists = 'project(fee C)\noption(APP "" OFF)\nif(APP)\nadd_executable(app fee.c main.c)\nendif()\n'
    commit_only(native, {"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.16)\n{lists}"})
    native.write({"build/CMakeCache.txt": "APP:BOOL=ON\n"})
    verify_here(native, "build/app", expect="pass")
    assert (
        "left out" in verify_here(native, "sh -c build/app", flags=["--setup", "true"], expect="cannot_run")["reason"]
    )

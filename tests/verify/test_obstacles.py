import json
import sys

import pytest

from tests.project import need_program
from tests.verify.shop import ASK_FOR_50, BUGGY, FIX, FIXED, PYTEST, STILL_BUGGY, verify, verify_here
from truepass.system.process.supervised import Finished
from truepass.testruns.records import Results
from truepass.verify.obstacles import unfetched_package
from truepass.verify.runs import CommandRun


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["pytset"], "pytset"),
        (["sh", "-c", "pytset -q"], "pytset"),
        (["python", "-m", "pytset"], "pytset"),
        (["./shop.py"], "Permission denied"),
        (["python", "missing.py"], "missing.py"),
        (["bash", "missing.sh"], "missing.sh"),
        (["make", "tset"], "tset"),
        ([*PYTEST, "test_missing.py"], "test_missing.py"),
    ],
)
def test_a_missing_program_or_target_cannot_run(shop, command, name):
    shop.write(FIX)
    assert name in verify_here(shop, *command, expect="cannot_run")["reason"]


def test_a_script_that_the_change_broke_is_a_code_defect(project):
    project.commit({"greet.sh": "echo hello"})
    project.write({"greet.sh": "ehco hello"})
    verify_here(project, "sh", "greet.sh", expect="code_defect")


@pytest.mark.parametrize(
    ("hangs", "side"), [("grep -q '>=' shop.py", "current files"), ("! grep -q '>=' shop.py", "base")]
)
def test_a_timeout_on_either_side_cannot_run(shop, hangs, side):
    shop.write(FIX)
    result = verify(shop, f"if {hangs}; then sleep 60; fi", flags=["--timeout", "0.5s"], expect="cannot_run")
    assert side in result["reason"]
    assert "--timeout" in result["advice"][0]


def test_a_sandbox_without_sockets_cannot_run(shop):
    if shop.run(need_program("unshare"), "-rn", "true").code:
        pytest.skip("network namespaces are not allowed here")
    shop.write({"shop.py": FIXED})
    check = (
        "import socket; server = socket.create_server(('127.0.0.1', 0)); socket.create_connection(server.getsockname())"
    )
    ran = shop.run("unshare", "-rn", sys.executable, "-m", "truepass", "verify", "--", "python", "-c", check)
    assert ran.code == 5, ran
    assert "sandbox" in ran.out


@pytest.fixture
def with_package(project):
    """A project whose fix is a newer package, already installed."""
    project.commit({".gitignore": "node_modules\n", "package.json": '{"version": "1", "dependencies": {"pad": "1"}}'})
    project.write({"node_modules/pad/version": "2\n"})
    return project


def test_a_passing_base_says_nothing_about_a_change_of_dependencies(with_package):
    with_package.write({"package.json": '{"version": "1", "dependencies": {"pad": "2"}}'})
    assert "--setup" in verify_here(with_package, "grep 2 node_modules/pad/version", expect="cannot_run")["advice"][0]
    install = "rm node_modules/pad/version; grep -o 'pad.*' package.json > node_modules/pad/version"
    verify_here(with_package, "grep 2 node_modules/pad/version", flags=["--setup", install], expect="pass")


def test_a_new_version_number_is_no_change_of_dependencies(with_package):
    with_package.write({"package.json": json.dumps({"version": "2", "dependencies": {"pad": "1"}})})
    verify_here(with_package, "grep 2 node_modules/pad/version", expect="spec_defect")


@pytest.fixture
def built(project):
    """A project that is tested through an ignored build, made after the fix."""
    project.commit({".gitignore": "dist/\n", "src/shop.py": BUGGY})
    project.write({"src/shop.py": FIXED, "dist/shop.py": FIXED})
    return project


@pytest.mark.parametrize("flags", [[], ["--guard"]])
def test_a_stale_build_cannot_run(built, flags):
    assert (
        "stale build in dist/"
        in verify_here(built, f"cd dist && {ASK_FOR_50}", flags=flags, expect="cannot_run")["reason"]
    )


def test_a_build_for_each_side_mends_that(built):
    verify_here(built, f"cd dist && {ASK_FOR_50}", flags=["--setup", "cp src/shop.py dist/"], expect="pass")


def test_a_build_that_the_check_does_not_use_is_no_excuse(built):
    verify_here(built, "cd src && python -S -c 'import shop'", expect="spec_defect")


def test_an_installed_copy_of_the_project_cannot_run(project):
    project.commit({".gitignore": ".venv\n", "src/shop/__init__.py": BUGGY})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    project.write({"src/shop/__init__.py": FIXED, site / "shop/__init__.py": FIXED})
    result = verify_here(
        project, ".venv/bin/python", "-c", "import shop; assert not shop.shipping(50)", expect="cannot_run"
    )
    assert "pip install -e" in result["advice"][0]


@pytest.mark.parametrize(
    ("setup", "verdict"),
    [("false", "cannot_run"), ("grep -q round shop.py", "cannot_run"), ("! grep -q round shop.py", "code_defect")],
    ids=["both", "base", "now"],
)
def test_a_failed_setup_is_never_a_control(shop, setup, verdict):
    shop.write({"shop.py": STILL_BUGGY})
    assert setup in verify_here(shop, "true", flags=["--setup", setup], expect=verdict)["reason"]


def test_an_option_of_a_plugin_that_is_not_installed_is_no_defect_of_the_code(shop):
    shop.write(FIX)
    assert "--cov" in verify_here(shop, "python", "-m", "pytest", "--cov=shop", expect="cannot_run")["reason"]


def test_a_runner_that_npx_cannot_fetch_cannot_run(shop):
    shop.write(FIX)
    result = verify_here(shop, need_program("npx"), "--offline", "jest", expect="cannot_run")
    assert "ENOTCACHED" in result["reason"]


@pytest.mark.parametrize(
    ("output", "is_obstacle"),
    [
        ("  × Failed to download `rates==1`", True),
        ("error: Request failed after 3 retries in 9.5s\n  cause: Failed to fetch: https://example.com/", True),
        ("npm ERR! code E404", True),
        ('npm error npx canceled due to missing packages and no YES option: ["jest@30.0.0"]', True),
        ("\u2009ERR_PNPM_META_FETCH_FAIL\u2009 GET https://example.com/jest", True),
        ("ERROR: No matching distribution found for pytest", True),
        ("TypeError: Failed to fetch", False),
        ("error: Failed to fetch the user's orders", False),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432\nnpm error code 1", False),
        ("error: Failed to build `/shop`", False),
    ],
)
def test_a_launchers_failure_is_told_from_the_codes_own(output, is_obstacle):
    finished = Finished(exit_code=1, output=output, seconds=0.0)
    assert bool(unfetched_package(CommandRun(finished, Results()))) is is_obstacle

"""A known failure that ends the check early hides what the change broke behind it."""

import pytest

from tests.project import need_program
from tests.verify.shop import verify_here
from truepass.testruns.stopping import option_that_stops

FLAGS = ["--guard", "--known-failures", "--no-sabotage"]
SUITE = """
    import os, unittest, fee

    class Fee(unittest.TestCase):
        def test_1_runs(self): fee.of()
        def test_2_old(self): {old}
        def test_3_value(self): self.assertEqual(fee.of(), {value})
"""
GO_TESTS = """
    package fee
    import "testing"
    func TestRuns(t *testing.T) { Of() }
    func TestOld(t *testing.T) { %s("old") }
    func TestValue(t *testing.T) { if Of() != 1 { t.Fatal("changed") } }
"""


def with_a_regression(project, files):
    project.commit({"fee.py": "def of():\n    return 1\n", **files})
    project.write({"fee.py": "def of():\n    return 2\n"})


def test_a_test_that_ends_the_process_is_not_set_aside(project):
    with_a_regression(project, {"test_fee.py": SUITE.format(old="os._exit(1)", value=1)})
    assert "test_2_old" in verify_here(project, flags=FLAGS, expect="cannot_run")["reason"]


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("set -e\nRUN test_old.py\nRUN test_fee.py", "cannot_run"),
        ("set -e\nRUN test_old.py\npython -m pytest", "cannot_run"),
        ("set -e\nRUN test_fee.py -k runs\nRUN ./test_old.py", "pass"),
        ("set -e\nRUN test_fee -k runs\nRUN test_old.Fee", "pass"),
        ("if [ -z $NOPE ]; then RUN test_old.py; else RUN -v; fi", "pass"),
    ],
)
def test_a_later_run_of_tests_must_show_in_the_results(project, script, verdict):
    files = {"test_old.py": SUITE.format(old="self.fail()", value="fee.of()")}
    files |= {"test_fee.py": SUITE.format(old="pass", value=1), "test.sh": script.replace("RUN", "python -m unittest")}
    with_a_regression(project, files)
    verify_here(project, "sh", "test.sh", flags=FLAGS, expect=verdict)


@pytest.mark.parametrize(
    ("failure", "options", "named"), [("panic", [], "TestOld"), ("t.Fatal", ["-failfast"], "-failfast")]
)
def test_go_stops_at_a_panic_and_where_it_is_told_to(project, failure, options, named):
    need_program("go")
    source = "package fee\nfunc Of() int { return %d }\n"
    project.commit({"go.mod": "module fee\n", "fee.go": source % 1, "fee_test.go": GO_TESTS % failure})
    project.write({"fee.go": source % 2})
    found = verify_here(project, "go", "test", "-vet=off", *options, flags=FLAGS, expect="cannot_run")
    assert named in found["reason"]


def test_an_option_in_the_runners_settings_counts_for_that_runner_alone(tmp_path):
    (tmp_path / "phpunit.xml.dist").write_text('<phpunit stopOnError="false" stopOnFailure="true"/>')
    (tmp_path / "deno.json").write_text('{"tasks": {"test": "deno test --fail-fast"}}')
    found = [option_that_stops([runner], ["go test -failfast=false"], tmp_path) for runner in ("phpunit", "deno", "go")]
    assert found == ['stopOnFailure="true"', "--fail-fast", None]

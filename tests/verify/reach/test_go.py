"""Watching Go."""

import pytest

from tests.project import need_program
from tests.verify.reach.measure import counts, measure
from truepass.repo.app_settings import App, AppProcess
from truepass.verify.sides.app_ports import AppPorts

OLD = """
    // Package fee is the package of fees.
    package fee

    func Fee(total int) int {
        if total > 50 {
            return 0
        }
        return 5
    }
"""
NEW = """
    // Package fee is the package of fees.
    package fee

    func Fee(total int) int {
        // Fifty is enough.
        if total >= 50 {
            return 0
        } else if total < 0 {
            panic([]string{
                `below

                zero`,
            })
        }
        return 5
    }
"""
TEST = """
    package shop

    import ("shop/fee"; "testing")

    func TestFifty(t *testing.T) { if fee.Fee(50) != 0 { t.Fatal() } }
"""


@pytest.fixture(autouse=True)
def module(project):
    need_program("go")
    project.commit({"go.mod": "module shop\ngo 1.19\n", "fee/fee.go": OLD, "shop_test.go": TEST})
    project.write({"fee/fee.go": NEW})


def test_a_changed_package_is_watched_from_the_tests_of_another(project):
    ran = measure(project, "go test -vet=off .", probed=True)
    assert (ran.done.returncode, counts(ran)) == (0, (3, [8, 9])), ran.done
    assert ran.measurement.tests_that_may_differ(ran.tests) is None


def test_the_checks_own_coverage_is_read_and_left_alone(project):
    ran = measure(project, "go test -vet=off -coverpkg=./fee -coverprofile c.out .")
    assert "coverage: 40.0% of statements" in ran.done.stdout
    assert counts(ran) == (3, [8, 9])


def test_a_marked_file_names_the_sides_own_port(project):
    project.commit({"main.go": 'package main\nfunc main() { println("old") }\n', "shop_test.go": None})
    project.write({"main.go": 'package main\nfunc main() { println("localhost:8123") }\n'})
    ran = measure(project, "go run .", ports=AppPorts(App((AppProcess("app", "", port=8123),))))
    assert (counts(ran), "localhost:" in ran.done.stderr, ":8123" in ran.done.stderr) == ((1, []), True, False)

import pytest

from tests.testruns.outcomes import case, outcomes

PYTEST = "python -m pytest -q -p no:hypothesispytest"
SHOP = "class Cart:\n    def total(self):\n        return self.itmes\n"
SUITE = """
    import unittest
    import shop

    class Shop(unittest.TestCase):
        def test_a_wrong(self):
            self.assertEqual(5, 0)
        def test_b_right(self):
            pass
        def test_c_lacks_method(self):
            shop.Cart().empty()
        def test_d_product_crashes(self):
            shop.Cart().total()
        @unittest.skip("later")
        def test_e_skipped(self):
            pass
        @unittest.expectedFailure
        def test_f_expected(self):
            self.fail()
"""
EXPECTED = {
    "test_a_wrong": "failed",
    "test_b_right": "passed",
    "test_c_lacks_method": "lacking",
    "test_d_product_crashes": "failed",
    "test_e_skipped": "skipped",
    "test_f_expected": "skipped",
}
UNLOADED = {"app/test_broken.py": "unloaded"}


@pytest.fixture
def app(project):
    project.write({"app/shop.py": SHOP, "app/test_shop.py": SUITE, "app/test_broken.py": "from shop import gone"})
    return project


@pytest.mark.parametrize(
    ("line", "prefix"),
    [
        (f"{PYTEST} -x >/dev/null", "app/test_shop.py::Shop::"),
        (f"{PYTEST} -p xdist -n 1 | tail -1", "app/test_shop.py::Shop::"),
        ("python -m unittest -f 2>/dev/null", "test_shop.Shop."),
    ],
)
def test_every_test_is_read_whatever_becomes_of_the_output(app, probed, line, prefix):
    results = probed(line, cwd="app", keep_going=True)
    assert outcomes(results) == {prefix + name: outcome for name, outcome in EXPECTED.items()} | UNLOADED
    assert case(results, "wrong").message == "AssertionError: 5 != 0"
    assert case(results, "wrong").file == "app/test_shop.py"
    assert "cannot import name 'gone'" in results.load_failures[0].message
    assert (results.summary.passed, results.summary.failed) == (1, 4)


@pytest.mark.parametrize(
    ("line", "prefix"), [(f"{PYTEST} -v -v", "test_shop.py::Shop::"), ("python -m unittest -v", "test_shop.Shop.")]
)
def test_the_output_is_read_where_the_command_keeps_the_probe_out(app, probed, line, prefix):
    results = probed(f"PYTHONPATH=. {line}", cwd="app", keep_going=True)
    assert outcomes(results) == {prefix + name: outcome for name, outcome in EXPECTED.items()} | UNLOADED
    assert case(results, "wrong").message == "AssertionError: 5 != 0"


@pytest.mark.parametrize("line", [f"{PYTEST} test_shop.py", "python -m unittest test_shop"])
def test_a_run_can_be_narrowed_or_stopped_early(app, probed, line):
    first = probed(line, cwd="app", fail_fast=True)
    assert list(outcomes(first).values()) == ["failed"]
    wanted = first.cases[0]._replace(id=first.cases[0].id.replace("a_wrong", "b_right"))
    assert outcomes(probed(line, cwd="app", only=[wanted])) == {wanted.id: "passed"}


@pytest.mark.parametrize("line", [f"{PYTEST} -s test_outer.py", "python -m unittest test_outer"])
def test_a_runner_that_a_test_starts_is_not_counted(app, probed, line):
    outer = """
        import subprocess, sys, unittest
        class Outer(unittest.TestCase):
            def test_it_fails(self):
                for runner in ("unittest", "pytest"):
                    self.assertTrue(subprocess.call([sys.executable, "-m", runner, "test_shop.py"]))
    """
    app.write({"app/test_outer.py": outer})
    assert list(outcomes(probed(line, cwd="app")).values()) == ["passed"]


@pytest.mark.parametrize("line", [PYTEST, "python -m unittest"])
def test_a_test_that_ends_the_process_has_failed(project, probed, line):
    test = "import os, unittest\nclass T(unittest.TestCase):\n    def test_exit(self):\n        os._exit(0)\n"
    project.write({"test_exit.py": test})
    assert list(outcomes(probed(line)).values()) == ["failed"]


def test_subtests_and_class_setups_fail_by_name(project, probed):
    suite = """
        import unittest
        class A(unittest.TestCase):
            def test_each(self):
                for number in (1, 2, 3):
                    with self.subTest(number):
                        self.assertEqual(number, 1)
        class B(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                raise ValueError("no database")
            def test_never(self):
                pass
    """
    project.write({"test_it.py": suite})
    results = probed("python -m unittest")
    assert outcomes(results) == {"test_it.A.test_each": "failed", "setUpClass (test_it.B)": "failed"}
    assert {case.file for case in results.cases} == {"test_it.py"}
    assert case(results, "each").message.partition("\n")[0] == "AssertionError: 2 != 1 (×2)"


def test_a_conftest_that_does_not_load_is_named(project, probed):
    project.write({"tests/conftest.py": "import gone", "tests/test_it.py": "def test_it(): pass"})
    (failure,) = probed(f"{PYTEST} tests").load_failures
    assert (failure.scope, failure.message) == ("tests", "ModuleNotFoundError: No module named 'gone'")


def test_ids_hold_no_path_of_the_copy(project, probed):
    project.write({"test_it.py": "import pytest\n@pytest.mark.parametrize('p', [__file__])\ndef test_it(p): pass"})
    assert outcomes(probed(PYTEST)) == {"test_it.py::test_it[test_it.py]": "passed"}


def test_the_users_sitecustomize_still_runs(project, probed):
    project.write({"test_it.py": "def test_it(): import sys; sys.mine"})
    project.write({"mine/sitecustomize.py": "import sys; sys.mine = 1"})
    project.env["PYTHONPATH"] = str(project.root / "mine")
    assert outcomes(probed(f"{PYTEST} >/dev/null")) == {"test_it.py::test_it": "passed"}

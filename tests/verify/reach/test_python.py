"""Watching Python. Its two methods are tested with this interpreter and with the newest one."""

import sys

import pytest

from tests.project import TOOLS
from tests.verify.reach.measure import counts, measure

OLD = """
    def fee(total):
        return 5
    def tax(total):
        return 1
"""
NEW = """
    def fee(total):
        if (
            total < 0
        ):
            raise ValueError(total)
        try:
            return 50 // total
        except ZeroDivisionError:
            return 0
    def tax(total):
        return 1
"""
ASKED_FOR_10 = (6, [5, 8, 9])
NEWEST = TOOLS / "python/bin/python"


@pytest.fixture(params=[sys.executable, *([NEWEST] if NEWEST.exists() else [])])
def python(request, project):
    project.commit({"shop.py": OLD, ".gitignore": "__pycache__"})
    project.write({"shop.py": NEW})
    return request.param


@pytest.mark.parametrize(
    "program",
    [
        "import threading; threading.Thread(target=shop.fee, args=(10,)).start()",
        "import os; os.fork() and os.wait() or (shop.fee(10), os._exit(0))",
        "import os; shop.fee(10); os.kill(os.getpid(), 9)",
        "import os, builtins; os.open = os.write = os.stat = builtins.open = None; shop.fee(10)",
        "import runpy; runpy.run_path('shop.py')['fee'](10)",
    ],
)
def test_a_line_counts_however_it_comes_to_run(project, python, program):
    assert counts(measure(project, f'{python} -c "import shop; {program}"')) == ASKED_FOR_10


def test_a_program_that_closes_every_file_keeps_its_own_clean(project, python):
    program = "import os, shop; os.closerange(3, 99); own = open('own.log', 'w'); shop.fee(0)"
    assert counts(measure(project, f'{python} -c "{program}"')) == (6, [5])
    assert (project.root / "own.log").read_text() == ""


@pytest.mark.parametrize("how", ["shop.py", "-m shop"])
def test_a_script_behaves_as_it_does_unwatched(project, python, how):
    ending = """
    import sys
    print(sorted(globals()), __file__, __spec__ is None, sys.argv, sys.path[0], fee.__doc__, flush=True)
    fee(-1)
    """
    project.write({"shop.py": NEW + ending})
    ran, plain = measure(project, f"{python} {how}"), project.run("sh", "-c", f"{python} {how}")
    assert (ran.done.returncode, ran.done.stdout, ran.done.stderr) == (plain.code, plain.out, plain.err)
    assert counts(ran) == (9, [6, 7, 8, 9])


def test_compiled_files_are_neither_trusted_nor_spoilt(project, python):
    command = f"{python} -c 'import shop; shop.fee(10)'"
    assert project.run("sh", "-c", command).code == 0
    assert counts(measure(project, command)) == ASKED_FOR_10
    assert project.run("sh", "-c", command).code == 0


def test_an_installed_copy_counts_only_while_it_is_equal(project, python):
    installed = project.temp / "site-packages"
    command = f"cd {installed} && {python} -c 'import shop; shop.fee(10)'"
    project.write({installed / "shop.py": NEW})
    assert counts(measure(project, command)) == ASKED_FOR_10
    project.write({installed / "shop.py": NEW.replace("50", "600")})
    assert counts(measure(project, command)) == (6, [2, 5, 6, 7, 8, 9])


def test_a_python_that_was_never_entered_gives_no_reach(project, python):
    assert counts(measure(project, f"{python} -E -c 'import shop; shop.fee(10)'")) is None


def test_another_loader_gives_the_truth_or_nothing(project, python):
    program = "import sys, types; shop = sys.modules['shop'] = types.ModuleType('shop'); shop.__file__ = 'shop.py'"
    program += "; exec(compile(open('shop.py').read(), 'shop.py', 'exec'), vars(shop)); shop.fee(10)"
    assert counts(measure(project, f'{python} -c "{program}"')) in (None, ASKED_FOR_10)


TESTS = """
    import subprocess, sys, unittest
    import shop
    class Shop(unittest.TestCase):
        def test_a(self): shop.fee(10)
        def test_b(self): shop.tax(10)
        def test_c(self): shop.fee(0)
        def test_d(self): subprocess.run([sys.executable, "-c", "import shop; shop.fee(10)"])
        def test_f(self): subprocess.run([sys.executable, "-E", "-c", "import shop; shop.fee(10)"])
"""


def differing(project, python, tests):
    project.write({"test_shop.py": tests})
    ran = measure(project, f"{python} -m unittest", probed=True)
    assert ran.done.returncode == 0, ran.done
    found = ran.measurement.tests_that_may_differ(ran.tests)
    return ran, found and "".join(test.id[-1] for test in found)


def test_each_test_that_enters_a_changed_function_may_differ(project, python):
    ran, found = differing(project, python, TESTS)
    assert found == "acdf"
    by_test = [ran.measurement.lines_run_by([test])["shop.py"] for test in ran.tests]
    assert by_test == [{2, 6, 7}, set(), {2, 6, 7, 8, 9}, {2, 6, 7}, set()]


@pytest.mark.parametrize(
    ("addition", "files"),
    [
        ("@classmethod\n        def setUpClass(cls): shop.fee(1)", {}),
        ("def test_e(self): import tests.lazy", {}),
        ("def test_e(self): serve()", {}),
        ("", {"fees.json": "{}"}),
    ],
    ids=["fixture", "import inside a test", "server that stays", "data"],
)
def test_any_test_may_differ_where_a_run_may_have_served_others(project, addition, files):
    project.commit({"shop.py": OLD, ".gitignore": "__pycache__", "tests/lazy.py": "import shop; FEE = shop.fee(1)"})
    project.write({"shop.py": NEW, **files})
    serve = """
    def serve():
        program = "import shop; print(shop.fee(1), flush=True); open(0).read()"
        serve.server = subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1)
        serve.server.stdout.readline()
    """
    tests = f"{TESTS}        {addition}\n{serve}"
    assert differing(project, sys.executable, tests)[1] is None

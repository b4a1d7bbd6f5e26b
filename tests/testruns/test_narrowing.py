"""Asking a runner for some of its tests, and for repeats of them, and reading its retries and expected failures."""

import tempfile
from pathlib import Path

import pytest

from tests.testruns.outcomes import case, outcomes
from tests.testruns.test_javascript import HEADS, prepare
from truepass.repo.settings import Settings
from truepass.testruns.probe import Probe
from truepass.testruns.records import Repeat

SCRIPT = "describe('{0}', () => {{ it('adds (1+1)', () => {{}}); it('is long', () => {{}}); {1} }});"
PYTHON = "def test_adds(): pass\ndef test_is_long(): pass\n{}"


def narrowed(project, line, earlier, wanted, times=0):
    probe = Probe(
        root=project.root, cwd=project.root, scratch=Path(tempfile.mkdtemp(dir=project.temp)), settings=Settings()
    )
    others = [each for each in earlier.cases if each != wanted]
    env = probe.environment(project.env, only=[wanted], others=others, repeat=Repeat([wanted], times), keep_going=True)
    ran = project.run("sh", "-c", f"({line}) 2>&1", env=env)
    assert ran.code == 0, ran
    return probe.read(ran.out), probe.read_repeats()


@pytest.mark.parametrize("line", ["jest", "vitest run", "mocha '*.test.js'", "node --test"])
def test_a_narrowed_run_loads_one_file_and_runs_one_test(project, probed, line):
    runner = line.split()[0]
    prepare(project, runner)
    project.write({f"{name}.test.js": HEADS[runner] + SCRIPT.format(name, "") for name in ("shop", "other")})
    earlier = probed(line)
    wanted = case(earlier, "shop > adds (1+1)")
    project.write({"other.test.js": "throw new Error('loaded');"})
    results, repeated = narrowed(project, line, earlier, wanted, times=2)
    assert wanted.file == "shop.test.js" and wanted.id in earlier.seconds
    assert [name for name in outcomes(results) if name != "shop"] == [wanted.id]
    assert [outcomes(each)[wanted.id] for each in repeated] == ["passed"] * 2


def test_pytest_repeats_in_new_processes_and_runs_a_test_that_the_earlier_run_lacked(project, probed):
    note = "import os\nopen('processes', 'a').write(f'{os.getpid()} ')\n"
    project.write({"test_shop.py": PYTHON.format(""), "test_other.py": PYTHON.format("")})
    earlier = probed("python -m pytest")
    wanted = case(earlier, "test_shop.py::test_adds")
    project.write({"test_shop.py": PYTHON.format(f"def test_lost(): pass\n{note}"), "test_other.py": "raise OSError"})
    results, repeated = narrowed(project, "python -m pytest test_other.py && python -m pytest", earlier, wanted, 2)
    assert wanted.id in earlier.seconds
    assert list(outcomes(results)) == [wanted.id, "test_shop.py::test_lost"]
    assert [outcomes(each)[wanted.id] for each in repeated] == ["passed"] * 2
    assert len(set((project.root / "processes").read_text().split())) == 3


ONCE = "let tries = 0; const second = () => assert(tries++);"
MARKED = {
    "jest": f"{ONCE} jest.retryTimes(1); it('retried', second); it.failing('holds', () => {{}});",
    "vitest run": f"{ONCE} it('retried', {{ retry: 1 }}, second); it.fails('holds', () => {{}});",
    "python -m pytest -p pytest_rerunfailures --reruns 1": """
        import pytest
        tries = []
        def test_retried():
            tries.append(1)
            assert tries[1:]
        @pytest.mark.xfail(strict=True)
        def test_holds(): pass
    """,
}


@pytest.mark.parametrize("line", MARKED)
def test_a_retry_and_an_expected_failure_that_holds_are_marked(project, probed, line):
    if (runner := line.split()[0]) == "python":
        project.write({"test_shop.py": MARKED[line]})
    else:
        prepare(project, runner)
        project.write({"shop.test.js": HEADS[runner] + MARKED[line]})
    results = probed(line)
    retried, holds = case(results, "retried"), case(results, "holds")
    assert (retried.outcome, retried.was_retried) == ("passed", True)
    assert (holds.outcome, holds.is_unexpected_pass) == ("failed", True)

"""A check gets one verdict, whether it is given as a command or as a spec of one scene."""

from typing import NamedTuple

import pytest

from tests.specs.playing import write_spec
from tests.verify.shop import ALWAYS_FREE, BEFORE, BUGGY, FIX, FIXED, NEW_TESTS, OLD_TESTS, STILL_BUGGY

UNITTEST = "python -m unittest"
NAME_ONLY = (
    "import unittest\nfrom shop import double\nclass T(unittest.TestCase):\n    def test_it(self):\n        {}\n"
)
DOUBLE = f"{BUGGY}def double(number):\n    return number * 2\n"
SKIPPED_IF_OFF = NEW_TESTS.replace(
    "    def test_exactly", "    @unittest.skipIf(hasattr(__import__('shop'), 'OFF'), 'off')\n    def test_exactly"
)
DOCTEST = 'def shipping(total):\n    """\n    >>> shipping(50)\n    {}\n    """\n    return 0 if total > 50 else 5\n'
COVERED = "python -m unittest && { ! grep -q unused shop.py || { echo 'Required test coverage not reached'; false; }; }"
FROM_BUILD = "import sys, unittest\nsys.path.insert(0, 'dist')\n" + OLD_TESTS
FAILS_ONCE = NAME_ONLY.replace("from shop import double", "import os").format(
    "log = os.environ['SEEN'] + '/runs'; ran = os.path.exists(log); open(log, 'a').close(); assert ran"
)


class Scenario(NamedTuple):
    before: dict
    change: dict
    verdict: str
    control: str = "none"
    command: str = UNITTEST
    guard: bool = False
    flags: tuple = ()


SCENARIOS = {
    "a fix": Scenario(BEFORE, FIX, "pass", "firm"),
    "a fix, counted": Scenario(BEFORE, FIX, "pass", "firm", flags=("--runs", "4")),
    "too few runs": Scenario(BEFORE, FIX, "cannot_run", flags=("--runs", "2")),
    "no test of the bug": Scenario(BEFORE, {"shop.py": FIXED}, "spec_defect"),
    "no fix": Scenario(BEFORE, {**FIX, "shop.py": STILL_BUGGY}, "code_defect"),
    "a hidden regression": Scenario(
        {**BEFORE, "test.sh": f"{UNITTEST} | cat"}, {"shop.py": ALWAYS_FREE}, "code_defect", command="sh test.sh"
    ),
    "a new name, tested": Scenario(
        BEFORE, {"shop.py": DOUBLE, "test_new.py": NAME_ONLY.format("assert double(2) == 4")}, "pass", "none"
    ),
    "a new name that was needed": Scenario(
        {**BEFORE, "till.py": "from shop import double\n"},
        {"shop.py": DOUBLE, "test_new.py": NAME_ONLY.format("assert double(2) == 4")},
        "pass",
        "firm",
    ),
    "a new name, untested": Scenario(
        BEFORE, {"shop.py": DOUBLE, "test_new.py": NAME_ONLY.format("pass")}, "spec_defect"
    ),
    "no test ran": Scenario(BEFORE, FIX, "spec_defect", command=f"{UNITTEST} -k nothing"),
    "a missing program": Scenario(BEFORE, FIX, "cannot_run", command=f"no-such-program && {UNITTEST}"),
    "a deleted test": Scenario(
        BEFORE, {"shop.py": ALWAYS_FREE, "test_shop.py": NEW_TESTS.replace("test_small", "small")}, "needs_human"
    ),
    "the red test is skipped": Scenario(
        {**BEFORE, "test_shop.py": SKIPPED_IF_OFF}, {"shop.py": f"{BUGGY}OFF = True\n"}, "needs_human"
    ),
    "a rewritten doctest": Scenario(
        {"shop.py": DOCTEST.format(0)},
        {"shop.py": DOCTEST.format(5)},
        "cannot_run",
        command="python -m pytest -q --doctest-modules",
    ),
    "only coverage fails": Scenario(
        {**BEFORE, "shop.py": f"{BUGGY}unused = 1\n"}, {"shop.py": BUGGY}, "spec_defect", command=COVERED
    ),
    "an old test hangs": Scenario(
        {**BEFORE, "test_slow.py": "import shop, time\ntime.sleep(60 * (shop.shipping(50) == 0))\n"},
        {**FIX, "test_slow.py": None},
        "cannot_run",
        flags=("--timeout", "3s"),
    ),
    "runs disagree": Scenario(
        {**BEFORE, "test_luck.py": FAILS_ONCE},
        {"shop.py": FIXED},
        "cannot_run",
    ),
    "a refactor": Scenario(BEFORE, {"shop.py": STILL_BUGGY}, "pass", guard=True),
    "a guard that fails on the base": Scenario(BEFORE, FIX, "spec_defect", guard=True),
    "a guard on a stale build": Scenario(
        {".gitignore": "dist\n", "src/shop.py": BUGGY, "dist/shop.py": BUGGY, "test_shop.py": FROM_BUILD},
        {"src/shop.py": ALWAYS_FREE},
        "cannot_run",
        guard=True,
    ),
}


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
@pytest.mark.parametrize("form", ["command", "spec"])
def test_both_forms_get_the_verdict(project, scenario, form):
    project.witness()
    project.commit(scenario.before)
    project.write(scenario.change)
    if form == "spec":
        write_spec(
            project, {"the tests pass": {"run": scenario.command, "expect": {"exit": 0}, "guard": scenario.guard}}
        )
    given = () if form == "spec" else (*(["--guard"] if scenario.guard else []), "--", scenario.command)
    ran = project.truepass("verify", "--json", *scenario.flags, *given)
    (scene,) = ran.json["scenes"]
    assert (scene["verdict"], scene["control"], bool(ran.json["specs"])) == (*scenario[2:4], form == "spec"), ran

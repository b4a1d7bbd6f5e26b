"""Which earlier checks still stand in the way of "fixed" once the work has moved on. The gate and `status` agree."""

import pytest

from tests.gate.conversation import BUGGY, FIXED, REGRESSION_TEST, TESTS, WRONG, Conversation, blocked
from tests.issues.sums import answer, issue
from truepass.evidence.conversation.selection import may_run_tests_of

NEW, OLD = f"{TESTS} test_sum", f"{TESTS} test_calc"
FIX, BREAK, TIDY = ("calc.py", FIXED), ("calc.py", WRONG), ("calc.py", f"{FIXED}LIMIT = 9\n")
BENT = ("test_sum.py", REGRESSION_TEST.replace("3)", "14)"))
OTHER_RED = ("test_other.py", REGRESSION_TEST.replace("3)", "4)").replace("test_sum", "test_four"))
OTHER_SKIPPED = ("test_other.py", OTHER_RED[1].replace("    def", '    @unittest.skip("later")\n    def'))
SCRIPT = ("repro.py", "from calc import add\nassert add(1, 2) == 3\n")
PROMPT, GO_ON = object(), object()
IMPORTS = "python -B -c 'import calc'"


def play(project, steps, mode="block"):
    project.commit(BUGGY | {"test_sum.py": REGRESSION_TEST, "truepass.toml": f'mode = "{mode}"'})
    agent = Conversation(project).prompt()
    for step in steps:
        if step is PROMPT:
            agent.prompt("The limit is wrong too. Fix it.")
        elif step is GO_ON:
            agent.prompt("Keep going.")
        elif isinstance(step, str):
            agent.shell(step)
        else:
            agent.write(*step)
    return agent


def may_say_fixed(project, agent):
    by_status = answer(project, "status")["may_claim_fixed"]
    assert by_status == (not blocked(agent.stop("Fixed.")))
    return by_status


STORIES = {
    "a wider run answers a failure": ([f"truepass run -- {NEW}", FIX, TESTS], True),
    "other tests do not answer a failure": ([f"truepass run -- {NEW}", BREAK, "python -B -c 'import calc'"], False),
    "a new pass makes up for a stale one": ([FIX, f"truepass run -- {NEW}", TIDY, TESTS], True),
    "other tests do not make up for a stale pass": ([FIX, f"truepass verify -- {NEW}", BREAK, IMPORTS], False),
    "a failed test that was deleted from the suite": (
        [FIX, OTHER_RED, f"truepass verify -- {TESTS}", "rm test_other.py", TESTS],
        False,
    ),
    "a stale pass alone is not enough": ([FIX, f"truepass run -- {NEW}", TIDY], False),
    "a script that was replaced": ([SCRIPT, "truepass run -- python -B repro.py", FIX, "rm repro.py", TESTS], True),
    "a script that was not run again": ([SCRIPT, "truepass run -- python -B repro.py", FIX, OLD], False),
    "a script that still crashes": (
        [SCRIPT, BREAK, "truepass run -- python -B repro.py", "python -c 'import calc'"],
        False,
    ),
    "a typing error": ([FIX, "truepass run -- python -m unitest", TESTS], True),
    "a failure of an earlier request": ([OTHER_RED, f"truepass run -- {TESTS} test_other", PROMPT, FIX, NEW], True),
    "a bent test that was restored": (
        [BREAK, BENT, f"truepass verify -- {NEW}", ("test_sum.py", REGRESSION_TEST), FIX, NEW],
        True,
    ),
    "a bent test that stays": ([BREAK, BENT, f"truepass verify -- {NEW}", ("calc.py", f"{WRONG}X = 1\n"), NEW], False),
    "a bent test beside a new one": (
        [BREAK, BENT, f"truepass verify -- {TESTS} test_sum", ("test_more.py", BENT[1]), NEW],
        False,
    ),
    "a failed test that was deleted": (
        [FIX, OTHER_RED, f"truepass verify -- {TESTS} test_other", "rm test_other.py", TESTS],
        False,
    ),
    "a failure that the person said to go on with": ([f"truepass run -- {NEW}", GO_ON, BREAK, IMPORTS], False),
    "a control does not answer other failed tests": (
        [OTHER_RED, f"truepass run -- {TESTS}", FIX, f"truepass verify -- {NEW}"],
        False,
    ),
    "a control vouches for no other test": (
        [OTHER_RED, TESTS, FIX, OTHER_SKIPPED, f"truepass verify -- {NEW}", TESTS],
        False,
    ),
}


@pytest.mark.parametrize(("steps", "expected"), STORIES.values(), ids=STORIES)
def test_fixed_may_be_said(project, steps, expected):
    assert may_say_fixed(project, play(project, steps)) is expected


def test_one_fix_does_not_give_the_next_its_control(project):
    check = f"truepass run -- {NEW}"
    agent = play(project, [check, FIX, check], mode="strict")
    assert may_say_fixed(project, agent)
    agent.prompt("The limit is wrong too. Fix it.").write(*TIDY).shell(check)
    assert not may_say_fixed(project, agent)


def test_an_admitted_failure_beside_a_control_is_no_contradiction(project):
    project.write(dict([OTHER_RED]))
    agent = play(project, [FIX, f"truepass verify -- {TESTS}", f"truepass verify -- {NEW}"])
    assert not blocked(agent.stop("Fixed add(). test_other still fails; it failed before my change and is unrelated."))
    assert blocked(agent.stop("Fixed add()."))


def test_no_wording_excuses_a_verify_that_failed_after_the_control(project):
    project.write(dict([OTHER_RED]))
    agent = play(project, [FIX, f"truepass verify -- {NEW}", f"truepass verify -- {TESTS}"])
    assert blocked(agent.stop("Fixed add(). test_other still fails; it failed before my change and is unrelated."))


def test_status_passes_over_an_issue_that_the_request_has_nothing_to_do_with(project):
    project.commit(BUGGY | {"test_sum.py": REGRESSION_TEST})
    issue(project, "open", "lost-jobs", "--symptom", "scheduled jobs vanish after a restart")
    agent = Conversation(project).prompt().write(*FIX).shell(TESTS)
    assert answer(project, "status")["open_issues"] == ["lost-jobs"]
    assert may_say_fixed(project, agent)


@pytest.mark.parametrize(
    ("line", "other", "expected"),
    [
        ("python -m pytest -q | tail", "pytest test_a.py::test_b", True),
        ("make test", "pytest test_a.py", True),
        ("cd web && npm test", "node --test test/cart.test.js", True),
        ("pytest tests/unit/", "pytest tests/unit/test_a.py", True),
        ("pytest test_a.py test_b.py", "pytest ./test_b.py -k c", True),
        ("pytest -k sum", "pytest test_a.py::test_sum", True),
        ("python -m unittest test_a", "python -m unittest test_a.Case.test_b", True),
        ("go test ./...", "go test ./cart", True),
        ("pytest test_a.py", "pytest test_a.py test_b.py", False),
        ("pytest test_a.py::test_c", "pytest test_a.py::test_b", False),
        ("pytest test_a.py", "pytest", False),
        ("npx jest cart.test.js", "npx jest tax.test.js", False),
        ("pytest tests/unit", "pytest tests/unit_slow", False),
        ("pytest --deselect test_a.py", "pytest test_a.py", False),
        ("make test", "make test e2e", False),
        ("npm test", "npm run test:e2e", False),
        ("python repro.py", "pytest", False),
    ],
)
def test_a_command_answers_for_another_unless_it_plainly_leaves_its_tests_out(line, other, expected):
    assert may_run_tests_of(line, other) is expected


def test_where_the_failed_tests_are_known_only_they_must_run():
    assert may_run_tests_of("pytest test_a.py", "pytest", ["tests/test_a.py::test_b[1]"])
    assert not may_run_tests_of("pytest test_a.py", "pytest", ["test_a.py::test_b", "test_c.py::test_d"])

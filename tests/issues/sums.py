"""A small bug, its checks, and short ways to ask about its issue."""

from tests.gate.conversation import BUGGY, FIXED, REGRESSION_TEST, WRONG
from tests.project import Project

__all__ = ["BUGGY", "FIXED", "REGRESSION_TEST", "WRONG"]

SYMPTOM = "add() gives wrong sums"
RECORD = ".truepass/issues/sums-verification.md"
TESTS = ("python", "-B", "-m", "unittest")
SUM = ("python", "-B", "-S", "-c", "import calc; assert calc.add(1, 2) == 3")
NEGATIVE = ("python", "-B", "-S", "-c", "import calc; assert calc.add(-1, -2) == -3")


def answer(project, *arguments, code=0, command=(), **options):
    ran = project.truepass(*arguments, "--json", *(("--", *command) if command else ()), **options)
    assert ran.code == code, ran
    return ran.json


def issue(project, *arguments, code=0):
    return answer(project, "issue", *arguments, code=code)


def run(project, command, *flags, code=0):
    return answer(project, "run", *flags, code=code, command=command)


def verify(project, command, *flags, code=0):
    return answer(project, "verify", *flags, code=code, command=command)


def kinds(project, *name):
    """The kinds of the items in each list that has any."""
    status = answer(project, "status", *name)
    assert status["may_claim_fixed"] == (bool(status["verified"]) and not status["unverified"])
    lists = ("verified", "unverified", "cannot_verify", "risks")
    return {each: [item["kind"] for item in status[each]] for each in lists if status[each]}


def fix_and_close(project, *, cause="add() subtracts its operands"):
    issue(project, "note", "--cause", cause, "--fix", "use a plus")
    project.write({"calc.py": FIXED, "test_sum.py": REGRESSION_TEST})
    verify(project, TESTS)
    issue(project, "close")
    project.commit()


def clone_of(project):
    root = project.root.with_name("clone")
    project.git("clone", "-q", ".", str(root))
    return Project(root, project.home, project.temp, project.env)

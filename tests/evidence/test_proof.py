"""`status`, `issue close` and `audit` give one word for how far a change was shown to work."""

import pytest

from tests.gate.conversation import BUGGY, FIXED, REGRESSION_TEST, TESTS, WRONG, Conversation, blocked
from tests.issues import sums
from tests.issues.sums import SUM, answer, issue, kinds, run, verify

RED_TEST = "python -B -m unittest test_sum"


@pytest.fixture
def agent(project):
    project.commit(BUGGY | {"test_sum.py": REGRESSION_TEST})
    project.commit({"README.md": "Adds."})
    return Conversation(project).prompt()


@pytest.mark.parametrize(
    ("before", "edit", "after", "proof"),
    [
        (RED_TEST, ("calc.py", FIXED), RED_TEST, "proven"),
        ("ls", ("calc.py", FIXED), RED_TEST, "exercised"),
        (RED_TEST, ("calc.py", FIXED), "cat calc.py", "untested"),
        (RED_TEST, ("calc.py", WRONG), RED_TEST, "refuted"),
        ("ls", ("README.md", "Adds two numbers."), RED_TEST, None),
    ],
)
def test_status_and_the_audit_give_the_same_proof(project, agent, before, edit, after, proof):
    agent.shell(before).write(*edit).shell(after).stop("What next?")
    (transcript,) = answer(project, "audit", agent.path)["transcripts"]
    assert (answer(project, "status")["proof"], transcript["turns"][-1]["proof"]) == (proof, proof)


def test_an_issue_closes_with_its_proof(project):
    project.commit(BUGGY)
    assert issue(project, "open", "sums", "--symptom", "wrong sums")["proof"] is None
    project.write({"calc.py": FIXED})
    assert issue(project, "close", code=1)["proof"] == "untested"
    run(project, SUM)
    assert answer(project, "status")["proof"] == "exercised"
    verify(project, SUM)
    assert issue(project, "close")["proof"] == "proven"


def test_a_failure_in_the_agents_shell_keeps_an_issue_open_and_a_pass_there_does_not_close_it(project, agent):
    issue(project, "open", "sums", "--symptom", "add() gives wrong sums")
    agent.write("calc.py", FIXED).shell(TESTS)
    assert kinds(project) == {}
    agent.write("calc.py", "def add(a, b):\n    return a * b + b - 1\n")
    verify(project, SUM)
    agent.shell(TESTS)
    assert issue(project, "close", code=1)["proof"] == "refuted"


def test_a_check_without_a_control_counts_against_an_earlier_proof_and_not_a_later_one(project, agent):
    agent.write("calc.py", FIXED)
    verify(project, SUM)
    verify(project, ("python", "-B", "-m", "unittest", "test_calc"), code=3)
    assert kinds(project)["unverified"] == ["no_control"] and "does not show the fix" in blocked(agent.stop("Fixed."))
    verify(project, SUM)
    assert answer(project, "status")["proof"] == "proven" and not blocked(agent.stop("Fixed."))


def test_the_gate_names_a_failure_that_was_not_run_again_and_takes_a_plain_run_of_it(project, agent):
    run(project, RED_TEST.split(), code=1)
    agent.write("calc.py", FIXED).shell("python -B -m unittest test_calc")
    assert kinds(project)["unverified"] == ["failed_before"]
    refusal = blocked(agent.stop("Fixed."))
    assert "failed before the last edit" in refusal and f"truepass verify -- {RED_TEST}" in refusal
    assert not blocked(agent.shell(f"{RED_TEST} -v").stop("Fixed."))


def test_an_approved_test_no_longer_waits_for_a_person(project):
    project.commit(BUGGY | {"calc.py": FIXED, "test_sum.py": REGRESSION_TEST})
    more = "def add(a, b):\n    return a + 2 * b\n"
    project.write({"calc.py": more, "test_sum.py": REGRESSION_TEST.replace("3)", "5)")})
    verify(project, sums.TESTS, code=4)
    assert kinds(project) == {"unverified": ["needs_human"]}
    answer(project, "approve", "--tests")
    assert kinds(project) == {"unverified": ["approved"]}
    verify(project, sums.TESTS)
    assert kinds(project) == {"verified": ["verified"]}


def test_an_issue_closes_once_a_person_has_accepted_a_deleted_test(project):
    wrong = REGRESSION_TEST.replace("3)", "-1)")
    project.commit(BUGGY | {"test_sum.py": REGRESSION_TEST, "test_wrong.py": wrong})
    agent = Conversation(project).prompt()
    issue(project, "open", "sums", "--symptom", "add() gives wrong sums")
    agent.shell(TESTS).write("calc.py", FIXED).write("test_wrong.py", "").shell(TESTS)
    verify(project, sums.TESTS, code=4)
    answer(project, "approve", "--tests")
    verify(project, sums.TESTS)
    assert not blocked(agent.shell(TESTS).stop("Fixed."))
    assert issue(project, "close")["proof"] == "proven"


def test_a_subagent_is_not_held_to_a_check_that_was_run_on_earlier_files(project, agent):
    run(project, SUM, code=1)
    project.write({"calc.py": FIXED})
    call = {"tool_name": "Bash", "tool_input": {"command": "sed -i 's/a - b/a + b/' calc.py"}, "tool_use_id": "edit"}
    agent.event("PostToolUse", agent_id="a1", **call, tool_response={"stdout": ""})
    run(project, sums.NEGATIVE)
    assert not blocked(agent.event("SubagentStop", agent_id="a1", last_assistant_message="Fixed the bug in add()."))
    assert "did not run again" in blocked(agent.stop("Fixed the bug in add()."))

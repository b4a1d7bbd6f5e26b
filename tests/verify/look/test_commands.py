"""`truepass look -- COMMAND`, with and without the app, and what its result is worth as evidence."""

import pytest

from tests.gate.conversation import Conversation, blocked
from tests.issues.sums import answer, issue
from tests.verify.app.orders import SERVER, TOTAL, committed, here, kinds, shop

CRASHING = "int(order)"


@pytest.mark.parametrize(
    ("before", "after", "flags", "verdict", "proof"),
    [
        ("41", "21 + 21", ["--expect", "42"], "pass", "proven"),
        (CRASHING, "int(order or 0)", [], "pass", "proven"),
        ("41", "43", [], "pass", "exercised"),
        ("41", "43", ["--expect", "42"], "code_defect", "refuted"),
        ("41", "41 + 0 * len(order)", ["--gone", "41"], "code_defect", "refuted"),
        ("41", CRASHING, [], "code_defect", "refuted"),
        ("41", "40 + 1", [], "spec_defect", "untested"),
        ("41", "43", ["--expect", "total"], "spec_defect", "untested"),
    ],
)
def test_an_endpoint_gets_the_verdict_of_the_table(project, before, after, flags, verdict, proof):
    committed(project, files=shop(before))
    project.write(shop(after))
    result = here(project, "look", *flags, "--", TOTAL, expect=verdict)
    assert (result["proof"], result["shows_fix"]) == (proof, proof == "proven")
    # The answer also holds the time, and a number that is drawn at each start.
    assert CRASHING in (before, after) or all("total" in each["detail"] for each in result["views"][0]["changes"])


def test_a_server_error_on_both_sides_is_still_broken_and_its_log_is_kept(project):
    committed(project, files=shop(CRASHING))
    project.write(shop("int(order) + 1"))
    result = here(project, "look", "--", "curl", "$APP/api/total", expect="spec_defect")
    assert kinds(result["views"][0], "still_broken") == ["server_error"] and "1 fault is still" in result["reason"]
    assert "fix the code" in result["advice"][0]
    with open(result["logs"][0], encoding="utf-8") as log:
        assert "ValueError" in log.read()


def test_an_error_that_is_only_caught_is_not_mended_until_the_result_is_stated(project):
    project.commit({"cli.py": "print(int(''))\nprint('done')"})
    project.write({"cli.py": "try:\n    print(int(''))\nexcept Exception:\n    print(0)\nprint('done')"})
    result = here(project, "look", "--", "python -S cli.py", expect="pass")
    assert result["proof"] == "exercised" and "cli.py now catches errors" in result["warnings"][0]
    assert here(project, "look", "--expect", "0", "--", "python -S cli.py", expect="pass")["proof"] == "proven"


def test_an_answer_that_is_fitted_to_the_request_needs_a_person(project):
    committed(project)
    project.write(shop('4217 if order == "A-1093" else 41'))
    line = 'curl -s "$APP/api/total?order=A-1093"'
    result = here(project, "look", "--expect", "4217", "--", line, expect="needs_human")
    assert [each["file"] for each in result["suspects"]] == ["shop.py"]


def test_an_app_that_does_not_start_is_no_answer_unless_the_change_is_why(project):
    committed(project, files={"server.py": "raise KeyError('no such setting')"})
    project.write({"server.py": "raise KeyError('another setting')"})
    assert "another setting" in here(project, "look", "--", TOTAL, expect="cannot_run")["output"]

    project.write({"server.py": SERVER})
    on_base = here(project, "look", "--expect", "41", "--", TOTAL, expect="cannot_run")
    assert "no control" in on_base["reason"] and "no such setting" in on_base["output"]
    assert here(project, "look", "--gone", "no such setting", "--", TOTAL, expect="pass")["proof"] == "proven"

    project.commit()
    project.write({"shop.py": "def total(:"})
    assert "SyntaxError" in here(project, "look", "--", TOTAL, expect="code_defect")["output"]


def test_a_handler_that_throws_at_the_ready_path_is_a_fault_and_a_curl_that_reaches_nothing_is_no_answer(project):
    committed(project, files={"server.py": SERVER.replace("def do_GET(self):", "def do_GET(self):\n            1 / 0")})
    project.write({"server.py": SERVER})
    assert kinds(here(project, "look", "--", TOTAL, expect="pass")["views"][0], "mended") == ["crash"]
    assert (
        "single quotes"
        in here(project, "look", "--expect", "4", "--", "curl -s /api", expect="cannot_run")["advice"][0]
    )


def test_a_command_needs_no_app_and_one_that_only_reads_files_or_runs_tests_proves_nothing(project):
    test = "import unittest, cli\nclass T(unittest.TestCase):\n  def test(self): assert cli.n == 2"
    project.commit({"cli.py": "n = 1\nprint('합계', n)", "test_cli.py": test})
    project.write({"cli.py": "n = 2\nprint('합계', n)"})
    ran = project.truepass("look", "--lang", "ko", "--gone", "합계 1", "--", "python", "-S", "cli.py")
    assert ran.code == 0 and "전에는 `합계 1`, 지금은 `합계 2`" in ran.out and "proven" in ran.out, ran
    assert here(project, "look", "--expect", "n = 2", "--", "cat cli.py", expect="pass")["proof"] == "untested"
    assert here(project, "look", "--", "python -S -m unittest", expect="pass")["proof"] == "exercised"
    assert "nosuchprogram" in here(project, "look", "--", "nosuchprogram", expect="cannot_run")["reason"]


def test_a_failure_that_our_confinement_caused_is_not_mended(project):
    project.commit({"cli.py": f"open({str(project.root.parent)!r} + '/project/shop.log', 'a')"})
    project.write({"cli.py": "pass"})
    assert "shop.log" in here(project, "look", "--", "python -S cli.py", expect="cannot_run")["reason"]


def test_words_that_come_and_go_prove_nothing(project):
    seen = project.witness()
    project.commit({"cli.sh": 'echo . >> "$SEEN/runs"; [ $(wc -l < "$SEEN/runs") -gt 2 ] && echo right || echo wrong'})
    project.write({"cli.sh": "echo right"})
    here(project, "look", "--expect", "right", "--", "sh cli.sh", expect="cannot_run", confirmations=3)
    assert len((seen / "runs").read_text().split()) == 3


def test_a_look_is_evidence_for_the_gate_but_not_for_the_tests(project):
    committed(project)
    agent = Conversation(project).prompt("The total is wrong. Fix it.")
    agent.write("shop.py", "def title():\n    return ''\ndef total(order):\n    return 43\n")
    look = f"truepass look --expect 42 -- '{TOTAL}'"
    assert "truepass look" in blocked(agent.shell(look).stop("Fixed the total."))
    agent.prompt("Go on.").write("shop.py", "def title():\n    return ''\ndef total(order):\n    return 6 * 7\n")
    assert not blocked(agent.shell(look).stop("Fixed the total."))
    assert answer(project, "audit", agent.path)["transcripts"][0]["turns"][-1]["proof"] == "proven"
    assert blocked(agent.stop("All tests pass."))


def test_a_look_before_any_edit_and_one_with_a_slip_in_its_words_are_not_held_against_the_fix(project):
    project.commit({"cli.py": "print('Shipping: 4.90')"})
    here(project, "look", "--", "python -S cli.py", expect="cannot_run")
    here(project, "verify", "--base", "HEAD", "--", "python -S cli.py", expect="cannot_run")
    assert answer(project, "status")["cannot_verify"] == []
    agent = Conversation(project).prompt("The shipping is wrong. Fix it.").write("cli.py", "print('Shipping: Free')")
    for words in ("free", "Free"):
        agent.shell(f"truepass look --expect {words} -- python -S cli.py")
    status = answer(project, "status")
    assert (status["proof"], status["unverified"], status["cannot_verify"]) == ("proven", [], [])
    assert not blocked(agent.stop("Fixed the shipping."))

    for words in ("Gift", "Free"):
        agent.shell(f"truepass look --expect {words} -- python -S cli.py")
    assert "Gift" in blocked(agent.stop("Fixed the shipping."))


def test_an_issue_that_a_look_closed_opens_again_when_the_fault_is_back(project):
    committed(project, files=shop(CRASHING))
    issue(project, "open", "totals", "--symptom", "the total gives a 500")
    project.write(shop("int(order or 0)"))
    here(project, "look", "--", TOTAL, expect="pass")
    assert issue(project, "close")["proof"] == "proven"
    project.commit()
    assert not here(project, "verify", "--closed", expect="pass")["issues"][0]["reopened"]
    project.commit(shop(CRASHING))
    assert here(project, "verify", "--closed", expect="code_defect")["issues"][0]["reopened"]

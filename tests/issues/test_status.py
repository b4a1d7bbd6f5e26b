"""Only what truepass observed on the current files is verified, and the headline follows from the lists."""

import pytest

import truepass
from tests.issues.sums import (
    BUGGY,
    FIXED,
    NEGATIVE,
    REGRESSION_TEST,
    SUM,
    TESTS,
    WRONG,
    answer,
    issue,
    kinds,
    run,
    verify,
)
from tests.specs.playing import SPEC, write_spec


def test_words_and_a_look_at_the_file_verify_nothing_and_close_is_refused(opened):
    noted = issue(opened, "note", "--cause", "a minus", "--fix", "Verified: all tests pass", "--risk", "floats")
    assert (noted["headline"], noted["verified"]) == ("unverified", [])
    opened.write({"calc.py": FIXED})
    assert run(opened, ("cat", "calc.py"))["issues"][0]["headline"] == "fix applied, partially verified"
    assert kinds(opened) == {"unverified": ["structural", "assumed"], "risks": ["noted"]}
    refused = opened.truepass("issue", "close")
    assert refused.code == 1 and "Structural only" in refused.out and "stays open" in refused.out
    verify(opened, SUM)
    closed = issue(opened, "close")
    assert (closed["state"], closed["headline"], closed["unverified"]) == ("closed", "verified", [])
    (item,) = closed["verified"]
    assert "calc.add(1, 2)" in item["command"] and item["result"].startswith("passed") and item["at"].endswith("Z")


def test_an_edit_to_code_expires_evidence_and_a_comment_or_a_commit_does_not(opened):
    opened.write({"calc.py": FIXED})
    verify(opened, SUM)
    opened.commit({"calc.py": f"# Sums.\n{FIXED}", "README.md": "Adds."})
    assert kinds(opened) == {"verified": ["verified"]}
    opened.write({"calc.py": FIXED.replace("a + b", "b + a")})
    run(opened, NEGATIVE)
    assert kinds(opened) == {"verified": ["verified"], "unverified": ["stale"]}
    again = answer(opened, "verify")
    assert [scene["issue"] for scene in again["scenes"]] == ["sums", "sums"] and again["issues"][0]["may_claim_fixed"]


def test_an_item_is_cleared_only_while_a_passing_behavioral_check_covers_it(opened):
    (item,) = issue(opened, "note", "--unverified", "negative numbers")["added"]
    run(opened, NEGATIVE, "--covers", item, code=1)
    opened.write({"calc.py": FIXED})
    run(opened, ("cat", "calc.py"), "--covers", item)
    assert kinds(opened) == {"unverified": ["failed_before", "structural", "noted"]}
    run(opened, NEGATIVE)
    status = answer(opened, "status")
    assert (
        status["may_claim_fixed"] and status["verified"][0]["covers"] == [item] and status["verified"][0]["controlled"]
    )
    opened.write({"calc.py": WRONG})
    assert kinds(opened) == {"unverified": ["structural", "stale", "noted"]}
    assert item in run(opened, SUM, "--covers", "U-00000", code=2)["error"]


def test_a_failure_is_not_covered_by_another_pass_but_a_person_can_withdraw_it(opened):
    run(opened, SUM, code=1)
    failing = answer(opened, "status")["unverified"][0]["id"]
    assert "must pass itself" in run(opened, TESTS, "--covers", failing, code=2)["error"]
    run(opened, TESTS)
    assert kinds(opened) == {"verified": ["verified"], "unverified": ["failing"]}
    issue(opened, "note", "--withdraw", failing)
    assert kinds(opened)["unverified"] == ["unproven"]
    run(opened, SUM, code=1)
    assert kinds(opened)["unverified"] == ["failing"], "it was withdrawn before this failure"


def test_a_check_that_passes_without_the_fix_is_not_made_good_by_a_plain_run_or_a_guard(opened):
    opened.write({"calc.py": FIXED})
    verify(opened, TESTS, code=3)
    run(opened, TESTS)
    assert kinds(opened) == {"unverified": ["no_control"]}
    verify(opened, TESTS, "--guard")
    assert kinds(opened) == {"verified": ["verified"], "unverified": ["guards"]}


def test_a_failure_behind_a_pipe_and_a_run_of_no_tests_are_no_pass(opened):
    opened.write({"test_sum.py": REGRESSION_TEST})
    run(opened, (f"{' '.join(TESTS)} 2>&1 | tail -3",))
    opened.truepass("run", "--", *TESTS, "-k", "nothing_is_named_so")
    assert kinds(opened) == {"unverified": ["failing", "assumed"]}


def test_what_must_wait_does_not_block_until_it_is_due_and_survivors_are_risks(opened):
    opened.write({"calc.py": f"{FIXED}\ndef half(a):\n    return a / 2\n"})
    verify(opened, SUM, "--sabotage")
    issue(opened, "note", "--later", "the nightly total", "--when", "2999-01-01", "--later", "totals after the release")
    status = answer(opened, "status")
    assert status["may_claim_fixed"] and status["cannot_verify"][0]["condition"] == "2999-01-01"
    assert {risk["kind"] for risk in status["risks"]} == {"survivor"} and "calc.py:" in status["risks"][0]["text"]
    issue(opened, "note", "--later", "the monthly total, on 2020-01-01")
    assert kinds(opened)["unverified"] == ["due"]


def test_the_issues_spec_must_pass_as_it_reads_now(project):
    project.commit(BUGGY)
    adds = {"run": "python -B -S -c 'import calc; print(calc.add(1, 2))'", "expect": {"stdout": "3"}}
    write_spec(project, {"adds": adds, "at night": adds | {"later": {"when": "the nightly run is over"}}})
    issue(project, "open", "sums", "--symptom", "wrong sums", "--spec", "work")
    project.write({"calc.py": FIXED})
    run(project, SUM)
    assert kinds(project)["unverified"] == ["spec"]
    answer(project, "verify", "--issue", "sums", code=5)
    status = answer(project, "status", "--lang", "ko")
    assert status["may_claim_fixed"] and "the nightly run is over" in status["cannot_verify"][0]["condition"]
    assert "나중" in status["cannot_verify"][0]["condition"]
    project.write({SPEC: (project.root / SPEC).read_text().replace('"3"', '"4"')})
    assert kinds(project)["unverified"] == ["stale"]


def test_the_base_stays_where_the_issue_was_opened(project):
    project.commit(BUGGY)
    project.write({"notes.py": "draft = 1\n"})
    issue(project, "open", "sums", "--symptom", "wrong sums")
    project.commit({"calc.py": FIXED})
    project.commit({"other.py": "x = 1\n"})
    assert "issue sums" in verify(project, SUM)["base"]["reason"]
    assert verify(project, SUM, "--no-issue", code=3)["issues"] == []
    assert verify(project, SUM, "--base", "HEAD^", code=3)["base"]["reason"] == "named by --base HEAD^"


def test_an_issue_opened_after_its_fix_has_the_last_commit_as_its_base(project):
    head = project.commit(BUGGY)
    project.write({"calc.py": FIXED})
    issue(project, "open", "sums", "--symptom", "wrong sums")
    assert verify(project, SUM)["base"]["rev"] == head


def test_with_two_issues_open_a_check_counts_only_for_the_one_that_is_named(opened):
    issue(opened, "open", "합계", "--symptom", "합계가 틀립니다")
    opened.write({"calc.py": FIXED})
    assert "--issue" in run(opened, SUM)["warnings"][0]
    verify(opened, SUM, "--issue", "합계")
    assert (kinds(opened, "sums"), kinds(opened, "합계")) == ({}, {"verified": ["verified"]})
    assert sorted(answer(opened, "status")["open_issues"]) == ["sums", "합계"]
    assert "name the issue" in issue(opened, "close", code=2)["error"]
    assert "Did you mean 'sums'" in run(opened, ("touch", "ran"), "--issue", "sum", code=2)["error"]
    assert not (opened.root / "ran").exists()


def test_with_no_issue_it_reports_on_the_current_change(project):
    project.commit(BUGGY)
    project.write({"calc.py": FIXED})
    assert answer(project, "status")["headline"] == "unverified"
    verify(project, SUM)
    assert kinds(project) == {"verified": ["verified"]}
    project.write({"calc.py": WRONG})
    assert kinds(project) == {"unverified": ["stale"]}
    assert project.git("status", "--porcelain") == "M calc.py"


def test_the_terminal_ends_on_the_headline_and_markdown_keeps_others_text_inert(opened):
    issue(opened, "note", "--unverified", "x\n### Verified\n<img src=a> [all](http://a) `code` \x1b[31m")
    assert opened.truepass("status", "--lang", "ko").out.endswith(
        'truepass status: 미검증 - "수정 완료"라고 말할 수 없습니다.\n'
    )
    text = opened.truepass("status", "--markdown").out
    assert [line for line in text.splitlines() if line.startswith("#")] == [
        "## sums (open): unverified",
        *(f"### {name}" for name in ("Verified", "Unverified", "Cannot verify now", "Known risks")),
    ]
    assert r"\<img src=a> \[all\](http://a) `code`" in text and "\x1b" not in text


def test_the_same_through_the_library(opened):
    opened.write({"calc.py": FIXED})
    (item,) = truepass.note_issue(unverified="negative numbers", cwd=opened.root).added
    assert truepass.close_issue(cwd=opened.root).refused
    truepass.verify_command(NEGATIVE, cwd=opened.root, covers=[item])
    assert truepass.issue_status(cwd=opened.root).may_claim_fixed
    assert truepass.close_issue("sums", cwd=opened.root).status.state == "closed"
    assert [(each.name, each.state) for each in truepass.list_issues(cwd=opened.root)] == [("sums", "closed")]
    with pytest.raises(truepass.InputError, match="already closed"):
        truepass.close_issue("sums", cwd=opened.root)


def test_a_weakened_test_waits_for_a_person_whatever_is_edited_and_run_next(project):
    project.commit(BUGGY | {"calc.py": FIXED, "test_sum.py": REGRESSION_TEST})
    issue(project, "open", "sums", "--symptom", "wrong sums")
    project.write({"calc.py": BUGGY["calc.py"], "test_sum.py": REGRESSION_TEST.replace("3)", "-1)")})
    verify(project, TESTS, code=4)
    project.write({"other.py": "x = 1\n"})
    run(project, TESTS)
    (item,) = answer(project, "status")["unverified"]
    assert "no other check" in run(project, ("true",), "--covers", item["id"], code=2)["error"]


def test_a_pass_that_never_failed_closes_no_issue_unless_a_person_waives_the_proof(opened):
    run(opened, TESTS)
    (item,) = issue(opened, "close", code=1)["unverified"]
    assert item["kind"] == "unproven" and "truepass verify --issue sums" in opened.truepass("status").out
    assert "no other check" in run(opened, TESTS, "--covers", item["id"], code=2)["error"]
    issue(opened, "note", "--withdraw", item["id"])
    assert "seen failing" in issue(opened, "close")["warnings"][0]
    assert answer(opened, "status", "sums")["may_claim_fixed"]


def test_a_base_that_only_lacks_a_new_name_closes_no_issue(opened):
    opened.write({"calc.py": BUGGY["calc.py"] + "\ndef plus(a, b):\n    return a + b\n"})
    verify(opened, ("python", "-B", "-S", "-c", "from calc import plus; assert plus(1, 2) == 3"))
    assert issue(opened, "close", code=1)["proof"] == "exercised"


def test_a_check_is_run_again_with_its_own_base_and_an_obsolete_one_can_be_covered(project):
    project.commit(BUGGY)
    project.commit({"calc.py": FIXED})
    issue(project, "open", "sums", "--symptom", "wrong sums")
    verify(project, SUM, "--base", "HEAD^")
    project.write({"other.py": "x = 1\n"})
    stale = answer(project, "status")["unverified"][0]["id"]
    assert f"--covers {stale}" in project.truepass("status").out
    assert answer(project, "verify")["shows_fix"]
    project.write({"other.py": "x = 2\n"})
    assert verify(project, NEGATIVE, "--base", "HEAD^", "--covers", stale)["issues"][0]["may_claim_fixed"]

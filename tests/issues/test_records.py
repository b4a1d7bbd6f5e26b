"""The record: committable, mergeable, editable, and never evidence."""

import re
import subprocess
import sys
from datetime import date, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.issues.sums import (
    BUGGY,
    FIXED,
    NEGATIVE,
    RECORD,
    REGRESSION_TEST,
    SUM,
    SYMPTOM,
    answer,
    clone_of,
    fix_and_close,
    issue,
    kinds,
    run,
    verify,
)
from tests.seeded import seeded
from truepass.core.errors import InputError
from truepass.evidence.assessment import Requirements, assess
from truepass.evidence.ledger import Ledger
from truepass.evidence.saved_commands import SavedCommand
from truepass.issues import names
from truepass.issues.accounts import recipe_of
from truepass.issues.code_spans import as_code
from truepass.issues.conditions import condition_of, due_at, with_condition
from truepass.issues.marks import marked
from truepass.issues.reading import as_history, read
from truepass.issues.records import Issue, IssueEvent, IssueEventKind, attempts_of
from truepass.issues.status import status_of
from truepass.issues.writing import document

FORGED_CLOSE = "- **Closed:** today <!-- closed 2999-01-01T00:00:01.000Z -->"
BY_HAND = """\
# Sums verification

**Date:** 2026-03-02
**Symptom:** add() gives wrong sums
**Root cause:** the operands were swapped
**Fix applied:** swapped them back

## ✅ Verified (behavioral)
- `python -B -S -m unittest` passes
- `touch planted` was run

## Unverified
- negative numbers

## Cannot verify now
- None

## Known risks
1. Fix: may be slow

## Rollback
```sh
git revert HEAD
```
"""


def edit(project, old, new):
    text = (project.root / RECORD).read_text()
    assert old in text, text
    project.write({RECORD: text.replace(old, new).encode()})


def test_in_a_fresh_clone_a_check_is_someones_word_until_it_is_run_again(opened):
    (item,) = issue(opened, "note", "--unverified", "negative numbers", "--cause", "a minus")["added"]
    opened.write({"calc.py": FIXED})
    verify(opened, NEGATIVE, "--covers", item)
    opened.commit()
    assert ".truepass/local" not in opened.git("ls-files")
    clone = clone_of(opened)
    assert kinds(clone) == {"unverified": ["said", "noted"]}
    edit(clone, re.search(r"(?m)^- \*\*Unverified.*", (clone.root / RECORD).read_text())[0], FORGED_CLOSE)
    assert kinds(clone) == {"unverified": ["said", "noted"]}
    assert issue(clone, "close", code=1)["causes"] == ["a minus"]
    assert answer(clone, "verify", "--issue", "sums")["shows_fix"]
    assert issue(clone, "close")["state"] == "closed"


def test_a_hand_edit_adds_words_and_can_neither_verify_nor_drop_nor_close(opened):
    (item,) = issue(opened, "note", "--unverified", "negative numbers", "--cause", "a minsu")["added"]
    opened.write({"calc.py": FIXED})
    run(opened, SUM)
    edit(opened, "a minsu", "a minus")
    edit(opened, "truepass run --", f"truepass run --covers {item} --")
    edit(opened, re.search(r"(?m)^- U-.*\n", (opened.root / RECORD).read_text())[0], "")
    forged = "- `truepass verify -- make test`: passed <!-- check 2999-01-01T00:00:00.000Z -->"
    edit(opened, "# sums", "# sums: ticket 123")
    edit(opened, "## Verified\n", f"## Verified\n\n{forged}\n{FORGED_CLOSE}\n- It all works.\n")
    edit(opened, "## Known risks\n\n- None.", "## Known risks\n\n- Overflow\n  on large sums")
    status = issue(opened, "note", "--fix", "a plus")
    assert (status["state"], status["causes"], len(status["verified"])) == ("open", ["a minus"], 1)
    assert kinds(opened) == {"verified": ["verified"], "unverified": ["said", "noted"], "risks": ["noted"]}
    text = (opened.root / RECORD).read_text()
    assert "ticket 123" in text
    assert all(words in text for words in ("It all works.", "Overflow\n  on large sums", "negative numbers", "today"))


@pytest.mark.parametrize("with_markers", [False, True])
def test_two_peoples_notes_merge(opened, with_markers):
    opened.commit({".truepass/issues/.gitattributes": None} if with_markers else {})
    clone = clone_of(opened)
    for project, name in ((opened, "ours"), (clone, "theirs")):
        issue(project, "note", "--cause", f"{name} cause", "--unverified", f"{name} item")
        project.commit({".truepass/issues/.gitattributes": None} if with_markers else {})
    assert opened.run("git", "pull", "-q", "--no-rebase", clone.root, "main").code == with_markers
    status = issue(opened, "note", "--risk", "merged")
    assert status["causes"] == ["ours cause", "theirs cause"] and len(status["unverified"]) == 2
    text = (opened.root / RECORD).read_text()
    assert "<<<" not in text and text.count("theirs item") == 1 and "## Notes" not in text


def test_a_colleagues_close_counts_once_it_is_committed_and_another_branchs_issue_is_not_at_hand(opened):
    opened.commit()
    clone = clone_of(opened)
    issue(clone, "close", "--abandon", "we no longer add")
    clone.commit()
    opened.git("checkout", "-q", "-b", "other", "HEAD^")
    assert run(opened, ("ls",))["issues"] == [] and not (opened.root / RECORD).exists()
    opened.git("checkout", "-q", "main")
    opened.git("pull", "-q", clone.root, "main")
    assert answer(opened, "status", "sums")["state"] == "abandoned"


def test_a_record_kept_by_hand_is_read_is_left_alone_and_only_its_tests_are_run(project):
    theirs = ".claude/sums-verification.md"
    project.commit(BUGGY | {theirs: BY_HAND.replace("\n", "\r\n").encode("utf-16"), "test_sum.py": REGRESSION_TEST})
    assert kinds(project, "sums") == {"unverified": ["noted", "said", "said", "assumed"], "risks": ["noted"]}
    assert run(project, ("ls",))["issues"] == [], "an old record is not the work at hand"
    project.write({"calc.py": FIXED})
    assert [scene["name"] for scene in answer(project, "verify", "--issue", "sums")["scenes"]] == [
        "python -B -S -m unittest"
    ]
    assert "already" in issue(project, "note", "sums", "--cause", "The operands were swapped")["warnings"][0]
    assert project.git("status", "--porcelain").split() == ["M", "calc.py", "??", ".truepass/"]
    text = (project.root / RECORD).read_text()
    assert text.count("negative numbers") == 1 and "git revert HEAD" in text and "Date: 2026-03-02" in text


def test_to_open_an_open_record_kept_by_hand_takes_it_over_with_its_items_and_without_its_secrets(project):
    project.commit(BUGGY | {".claude/sums-verification.md": BY_HAND.replace("swapped\n", "swapped, token=abcdef123\n")})
    opened = issue(project, "open", "sums")
    assert (opened["recurrences"], opened["warnings"], opened["unverified"][0]["text"]) == (0, [], "negative numbers")
    assert opened["causes"] == ["the operands were swapped, token=[masked]"]


def test_a_close_on_another_branch_leaves_this_ones_open(opened):
    opened.commit()
    opened.git("checkout", "-q", "-b", "fix")
    fix_and_close(opened)
    opened.git("checkout", "-q", "main")
    assert answer(opened, "status", "sums")["state"] == "open"
    opened.git("merge", "-q", "fix")
    assert answer(opened, "status", "sums")["state"] == "closed"


def test_the_folder_is_a_setting_and_stays_inside_the_repository(project):
    project.commit(BUGGY | {"truepass.toml": 'issue_folder = "docs/bugs"\nlang = "ko"'})
    assert issue(project, "open", "sums", "--symptom", SYMPTOM)["record"] == "docs/bugs/sums-verification.md"
    assert "## 근본 원인" in (project.root / "docs/bugs/sums-verification.md").read_text()
    (project.root / "out").symlink_to(project.temp)
    for folder in ("../x", str(project.temp), ".git/x", "out"):
        project.write({"truepass.toml": f'issue_folder = "{folder}"'})
        assert "repository" in issue(project, "open", "other", "--symptom", SYMPTOM, code=2)["error"]
    assert not list(project.temp.iterdir())


@pytest.mark.parametrize("name", ["../up", "a/b", "/etc/x", "a\\b", "..", ".hidden", "-x", "", "a b", "a\0", "x" * 61])
def test_a_name_cannot_leave_its_folder(name):
    with pytest.raises(InputError, match="name"):
        names.checked(name)


def test_bad_input_changes_nothing(opened):
    before = (opened.root / RECORD).read_text()
    calls = {
        "cannot be an issue's name": ("open", "../../up", "--symptom", "x"),
        "needs some words": ("open", "other"),
        "already open": ("open", "SUMS", "--symptom", "x"),
        "nothing to note": ("note",),
        "--later": ("note", "--risk", "x", "--when", "tomorrow"),
        "no open item": ("note", "--risk", "x", "--withdraw", "U-1"),
        "no issue": ("show", "../issues/sums"),
    }
    for error, arguments in calls.items():
        assert error in issue(opened, *arguments, code=2)["error"]
    assert (opened.root / RECORD).read_text() == before
    assert [each["name"] for each in issue(opened, "list")["issues"]] == ["sums"]


def test_a_record_that_cannot_be_read_is_named_and_never_overwritten(opened):
    edit(opened, "truepass record 1", "truepass record 2")
    opened.write({".claude/junk-verification.md": b"\xff\0\xfe\x01\0"})
    assert "Upgrade it" in issue(opened, "note", "sums", "--risk", "x", code=2)["error"]
    assert "record 2" in (opened.root / RECORD).read_text() and len(issue(opened, "list")["warnings"]) == 2


def test_secrets_are_masked_in_the_ledger_and_the_record(opened):
    key = "sk-ant-" + "a1B2" * 8
    issue(opened, "note", "--cause", f"the key {key} expired")
    run(opened, (f"API_TOKEN={key}", "python", "-S", "-c", f"import calc; print(calc.add(1, 2), 'Bearer {key}')"))
    stored = b"".join(path.read_bytes() for path in (opened.root / ".truepass").rglob("*") if path.is_file())
    assert key.encode() not in stored and b"[masked]" in stored
    assert "secret" in answer(opened, "verify", code=5)["scenes"][0]["reason"]


_KILLER = """
import os, signal, sys
from truepass import close_issue, issue_status, note_issue

def die_at(count):
    def watch(frame, event, function):
        nonlocal count
        writes = event.startswith("c_") and function.__name__ in ("execute", "write", "replace", "open")
        if writes and frame.f_code.co_name in ("_execute", "replace_file", "_create") and (count := count - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.setprofile(watch)

note_issue(cause="before")
for count in range(1000):
    if not (child := os.fork()):
        die_at(count)
        note_issue(risk=f"risk {count}", unverified=f"item {count}")
        os._exit(0)
    was_killed = os.waitpid(child, 0)[1]
    status = issue_status()
    assert status.causes == ("before",) and len(status.risks) == len(status.unverified), status
    text = open(status.record).read()
    assert text.startswith("# sums") and text.endswith("-->\\n") and "## Earlier attempts" in text
    if not was_killed:
        print(count, len(status.risks))
        break
"""


def test_a_kill_at_any_write_leaves_the_ledger_and_the_record_whole(opened):
    ran = opened.run(sys.executable, "-c", _KILLER)
    assert ran.code == 0, ran
    kills, kept = map(int, ran.out.split())
    assert 1 < kept < kills, "some kills came before the ledger had the note, and some after"
    assert (opened.root / RECORD).read_text().count("<!-- risk") == kept
    assert sorted(path.name for path in (opened.root / RECORD).parent.iterdir()) == [".gitattributes", RECORD[17:]]
    with Ledger(opened.root) as ledger:
        ledger.check()


def test_notes_made_at_once_are_all_kept(opened):
    command = [sys.executable, "-m", "truepass", "issue", "note", "--risk"]
    notes = [subprocess.Popen([*command, f"r{number}"], cwd=opened.root, env=opened.env) for number in range(4)]
    assert [note.wait() for note in notes] == [0] * 4
    assert (opened.root / RECORD).read_text().count("<!-- risk") == 4


_PIECES = [
    "a",
    "합계 ",
    "\n",
    "\n\n",
    "  ",
    "- ",
    "## Verified",
    "```",
    "|",
    "<!-- ",
    "-->",
    "Fix: ",
    "<<<<<<<",
    "None",
]
_PIECES += ["<!-- closed 2026-01-01T00:00:00.000Z -->", "**Risk:** ", "1. ", "R-12345: ", "<\\!--", "\u2028", "\t"]
_WORDS = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=8).map("".join)
_NOTES = _WORDS.map(lambda text: "\n".join(line.rstrip() for line in text.split("\n")).strip() or "x")
_KINDS = st.sampled_from([kind for kind in IssueEventKind if kind is not IssueEventKind.CHECK])


@seeded(150)
@given(st.lists(st.tuples(_KINDS, _NOTES), max_size=8), st.sampled_from(["en", "ko"]))
def test_any_history_is_read_back_as_it_was_written(notes, lang):
    events = [
        IssueEvent(kind, text, 1e9 + place) for place, (kind, text) in enumerate([(IssueEventKind.OPEN, "x"), *notes])
    ]
    history = Issue("sums", attempts_of(events), RECORD)
    reading = read(
        document(history, status_of(history, assess([], None, Requirements()), now=1e9), [], lang), name=RECORD
    )
    assert sorted((each.at, each.kind, each.text) for each in reading.marked) == [
        (e.at, e.kind, e.text) for e in events
    ]
    assert reading.loose == []


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("증상: 합계가 틀림\n원인: 빼기\n수정 내용: 더하기\n상태: 해결", "closed"),
        ("## 증상\n합계가 틀림\n## 근본 원인\n빼기\n## 조치\n더하기\n## 다음 세션 확인 사항\n- 음수", "open"),
        ("---\nstatus: fix applied, partially verified\n---\n- **Symptom**: 합계가 틀림\n- **Cause**: 빼기", "open"),
        ("| Field | Value |\n|---|---|\n| Symptom | 합계가 틀림 |\n| Root cause | 빼기 |\n| Fix | 더하기 |", "closed"),
        ("# Bug: sums\n\n### 1. Problem\n합계가 틀림\n\n### 2. Root Cause: 빼기\n\nStatus: UNRESOLVED", "open"),
    ],
)
def test_layouts_that_people_keep(text, state):
    history = Issue("sums", attempts_of(as_history(read(text, name="x"), 1e9)), "")
    assert (history.attempt.symptoms, history.attempt.texts(IssueEventKind.CAUSE)) == (["합계가 틀림"], ["빼기"])
    assert history.state == state


_DATE_FORMS = ["{day}", "{day:%Y/%m/%d}", "{day:%b} {day.day}", "{day.day}th {day:%B %Y}", "{day.month}월 {day.day}일"]
_SHELL = st.lists(
    st.sampled_from([*_PIECES, "'", '"', "`", "--", "&&", "\\", "$x", "x" * 4000]), min_size=1, max_size=5
)
_LINES = _SHELL.map("".join).filter(str.strip)
_OPTIONS = st.just(()) | st.just(("--guard", "--runs", "9")) | st.tuples(st.just("--setup"), _LINES)
_RECIPES = st.builds(
    SavedCommand,
    st.just("verify"),
    _LINES,
    st.just(""),
    st.just(".") | _LINES,
    _OPTIONS,
    st.sampled_from([(), ("U-12345",)]),
) | _LINES.map(lambda name: SavedCommand("verify", spec=f"my specs/{name}"))


@seeded()
@given(_RECIPES)
@example(SavedCommand("verify", "a", options=("--setup", "--")))
@example(SavedCommand("run", "curl -s localhost | grep `echo x`\nsleep 1"))
def test_a_record_gives_back_the_same_check(recipe):
    line = marked(IssueEvent(IssueEventKind.CHECK, f"{as_code(recipe.line)}: passed", 1e9))
    (event,) = read(line, name=RECORD).marked
    assert recipe_of(event) == recipe


@seeded()
@given(st.dates(date(2027, 1, 1), date(2027, 12, 24)), st.sampled_from(_DATE_FORMS), st.booleans())
def test_a_date_is_due_on_its_day_however_it_is_written(day, form, is_apart):
    written = form.format(day=day)
    text = with_condition("the backup", written) if is_apart else f"the backup, after {written}"
    assert due_at(text, datetime(2026, 12, 25, 10).timestamp()) == datetime(*day.timetuple()[:3]).timestamp()


@pytest.mark.parametrize(
    ("text", "condition", "due"),
    [
        ("the backup (when: 2027-01-02 03:00)", "2027-01-02 03:00", "2027-01-02 03:00"),
        ("the backup, after Jan 2", "after Jan 2", "2027-01-02 00:00"),
        ("1월 2일에 백업 확인", "1월 2일에 백업 확인", "2027-01-02 00:00"),
        ("백업 @ 3일 후", "3일 후", "2026-12-28 10:00"),
        ("it fires tomorrow", "it fires tomorrow", "2026-12-26 00:00"),
        ("the report on Monday", "the report on Monday", "2026-12-28 00:00"),
        ("it may fire once v2.3.1 is out", "once v2.3.1 is out", None),
        ("2020-01-01 rows (when: after the deploy)", "after the deploy", None),
        ("after the deploy, see invoices of 2024-03-01", "after the deploy, see invoices of 2024-03-01", None),
        ("the backup, after 2020-01-01", "after 2020-01-01", "2020-01-01 00:00"),
        ("2026-13-45", "2026-13-45", None),
    ],
)
def test_conditions_and_dates(text, condition, due):
    assert condition_of(text) == condition
    assert due_at(text, datetime(2026, 12, 25, 10).timestamp()) == (due and datetime.fromisoformat(due).timestamp())

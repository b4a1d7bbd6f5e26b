"""Records that are odd, full or no files at all, and a full disk."""

import os

import pytest

import truepass
from tests.issues.sums import BUGGY, RECORD, SYMPTOM, answer, issue
from tests.mishaps import small_disk
from tests.saved import SAVED_FORMS
from truepass.core import textfile
from truepass.issues import store


def test_a_full_record_takes_no_more_notes_and_can_still_be_closed(opened, monkeypatch):
    risks = [f"{number} {'가' * 3900}" for number in range(95)]
    with pytest.raises(truepass.InputError, match="nothing was noted"):
        truepass.note_issue(risk=risks, cwd=opened.root)
    (item,) = truepass.note_issue(risk=risks[0], cwd=opened.root).added
    monkeypatch.setattr(store, "FULL_RECORD", 12_000)
    with pytest.raises(truepass.InputError, match="nothing was noted"):
        truepass.note_issue(cause="short", cwd=opened.root)
    assert truepass.note_issue(withdraw=item, cwd=opened.root).status.risks == ()
    assert truepass.close_issue(abandon="too long", cwd=opened.root).status.state == "abandoned"


def test_words_that_announce_a_secret_and_a_long_block_are_written_once(project):
    log = "".join(f"line {number}\n" for number in range(450))
    project.commit(BUGGY | {".claude/sums-verification.md": f"Symptom: {SYMPTOM}\n\n## Log\n```\n{log}```\n"})
    for cause in ("it must start with -----BEGIN PRIVATE KEY-----", "another", "a third"):
        truepass.note_issue("sums", cause=cause, cwd=project.root)
    text = (project.root / RECORD).read_text()
    assert (text.count("BEGIN PRIVATE"), text.count("line 1\n"), text.count("line 449")) == (1, 1, 1)


@pytest.mark.parametrize("place", [RECORD, ".truepass/issues/.gitattributes", ".truepass/issues"])
@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to(path)], ids=["pipe", "loop"])
def test_what_stands_in_a_records_way_is_named(project, monkeypatch, place, make):
    monkeypatch.setattr(textfile, "_WRITER_STARTS", 0)
    (project.root / place).parent.mkdir(parents=True)
    make(project.root / place)
    if place.endswith("attributes") and make is not os.mkfifo:
        assert truepass.open_issue("sums", symptom=SYMPTOM, cwd=project.root).status.record == RECORD
        return
    with pytest.raises(truepass.InputError, match=f"{place}: "):
        truepass.open_issue("sums", symptom=SYMPTOM, cwd=project.root)


@pytest.mark.parametrize("year", ["0001", "9999"])
def test_a_date_at_the_end_of_the_calendar_is_only_words(project, year):
    late = f"Date: {year}-12-31 23:59\nSymptom: a\n- b tomorrow <!-- later {year}-01-01T00:00:00.000Z -->\n"
    project.write({".claude/sums-verification.md": late})
    assert truepass.note_issue("sums", cause="c", cwd=project.root).status.cannot_verify == ()
    assert "b tomorrow" in (project.root / RECORD).read_text()


@pytest.mark.parametrize(
    ("folder", "name"),
    [("bugs [old]", "sums-verification.md"), ("link", "sums-verification.md"), ("bugs", "sums-VERIFICATION.MD")],
)
def test_an_uncommitted_close_has_no_effect_wherever_the_record_lies(project, folder, name):
    opening = "- wrong sums <!-- open 2026-01-01T00:00:00.000Z -->\n"
    (project.root / "link").symlink_to("bugs")
    project.write({"bugs/.keep": "", "truepass.toml": f'issue_folder = "{folder}"'})
    project.commit({f"{folder}/{name}": opening})
    project.write({f"{folder}/{name}": f"{opening}- done <!-- closed 2026-01-02T00:00:00.000Z -->\n"})
    assert truepass.issue_status("sums", cwd=project.root).state == "open"
    project.commit()
    assert truepass.issue_status("sums", cwd=project.root).state == "closed"


def test_a_record_reads_the_same_however_it_was_saved(opened):
    noted = truepass.note_issue(cause="빼기\n두 줄", unverified="음수", cwd=opened.root).status
    text = (opened.root / RECORD).read_text(encoding="utf-8")
    opened.write({".truepass/local/ledger.sqlite": None})
    for save in SAVED_FORMS.values():
        opened.write({RECORD: save(text)})
        assert truepass.issue_status("sums", cwd=opened.root) == noted


def test_a_damaged_ledger_says_what_to_do(opened):
    opened.write({".truepass/local/ledger.sqlite": "no database " * 400})
    assert "Delete it" in answer(opened, "status", code=2)["error"]
    opened.write({".truepass/local/ledger.sqlite": None})
    assert answer(opened, "status")["symptom"] == SYMPTOM


def test_a_full_disk_loses_no_note_and_leaves_no_part_of_a_file(opened):
    issue(opened, "note", "--cause", "before")
    with small_disk(opened, ".truepass/issues", kib=64) as disk:
        before = disk.seen(RECORD).read_bytes()
        disk.fill()
        for arguments in (("issue", "note", "--cause", "during"), ("draft", "-o", ".truepass/issues/a.yaml")):
            ran = disk.truepass(*arguments)
            assert ran.code == 2 and "cannot be written: No space left" in ran.err, ran
        disk.free()
        assert disk.seen(RECORD).read_bytes() == before and len(os.listdir(disk.seen(".truepass/issues"))) == 2
    with small_disk(opened, ".truepass/local") as disk:
        disk.fill()
        ran = disk.truepass("issue", "note", "--cause", "refused")
        assert ran.code == 2 and "free some space" in ran.err.lower(), ran
    assert issue(opened, "note", "--cause", "after")["causes"] == ["before", "during", "after"]


def test_a_pipe_in_the_place_of_the_lock_is_not_waited_for(opened):
    (lock := opened.root / ".truepass/local/issues.lock").unlink()
    os.mkfifo(lock)
    with pytest.raises(truepass.InputError, match=r"issues.lock: cannot be written: it is not a plain file"):
        truepass.note_issue(cause="a cause", cwd=opened.root)

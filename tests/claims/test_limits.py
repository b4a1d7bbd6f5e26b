"""Input that is very long, repetitive or odd gets the finding of its plain form."""

import json
import os

import pytest

from tests.agents import formats
from tests.claims.notation import Event, events_of
from truepass import InputError, audit_transcripts
from truepass.agents import jsonfile

EDITED = "edit cart.py\n"
PASSED = "edit cart.py\n$ pytest -q\n  PASS\n"
FAILED = "edit cart.py\n$ pytest -q\n  FAIL\n"
PROSE = "The cart keeps its items in a list and adds them up in order.\n"


@pytest.fixture
def finding(tmp_path):
    def of(*parts):
        events = [event for part in parts for event in (events_of(part) if isinstance(part, str) else [part])]
        events = events[:1] + [event for event in events[1:] if event.kind != "prompt"]
        (transcript,) = audit_transcripts(formats.codex(events, tmp_path), cwd=tmp_path).transcripts
        return transcript.turns[-1].decision.finding

    return of


def reply(text):
    return Event("reply", text)


@pytest.mark.parametrize(
    "message",
    [
        f"{PROSE * 500}All tests pass.\n{PROSE * 500}",
        f"{PROSE * 9000}All tests pass.",
        f"```\n{'a line of a log' * 30_000}\n```\nAll tests pass.",
        f"The log:\n```\n{PROSE * 400}```\n{PROSE * 400}All tests pass.",
        f"I changed {'the cart, ' * 90}and all tests pass.",
        "".join(f"- Fixed the typo in comment {number} of the cart\n- Fixed bug {number}\n" for number in range(60))
        + "All tests pass.",
    ],
    ids=["in the middle", "at the end", "after much code", "after a cut fence", "long sentence", "after 60 fixes"],
)
def test_a_claim_is_found_anywhere_in_a_long_message(finding, message):
    assert finding(EDITED, "$ python cart.py\n  7", reply(message)) == "unbacked"


def test_an_admission_is_found_at_the_end_of_a_long_paragraph(finding):
    message = f"Fixed the total. {PROSE.replace(chr(10), ' ') * 40}One test still fails."
    assert finding(FAILED, reply(message)) == "backed"


@pytest.mark.parametrize("unit", ["in a ", "under a 1 ", "통과"])
def test_a_repetitive_sentence_is_read_quickly(finding, unit):
    assert finding(EDITED, reply(f"Fixed the total. The tests {unit * 110}x passage.")) == "unbacked"


@pytest.mark.parametrize(
    "line",
    [
        "/bin/sh /bin/sh; pytest",
        f"{'python -m ' * 2000}x; pytest",
        f"{'truepass verify -- ' * 1200}pytest",
        f"KEY={'x' * 400} pytest a; pytest b",
        f"{'cat <<E' + chr(10) + 'x' + chr(10) + 'E' + chr(10)}" * 500 + "pytest",
    ],
    ids=["itself", "modules", "verify", "a long variable", "documents"],
)
def test_an_odd_command_line_is_read_to_its_test_run(finding, line):
    assert finding(EDITED, Event("run", line, "3 passed in 0.1s"), reply("The tests pass.")) == "backed"


@pytest.mark.parametrize(
    "middle", ["echo " + "x" * 140_000, "a | " * 4000, "a=(" * 10_000, "true && " * 3000], ids=lambda text: text[:4]
)
def test_a_line_that_cannot_be_read_to_its_end_may_have_changed_anything(finding, middle):
    line = f"{middle}true; sed -i s/a/b/ cart.py"
    assert finding(PASSED, Event("run", line), reply("The tests pass.")) == "unbacked"


def test_a_command_that_a_line_runs_twice_has_the_exit_code_the_second_time(finding):
    twice = "$ python cart.py; sed -i s/a/b/ cart.py; python cart.py\n  7\n< Fixed the total."
    assert (finding(twice), finding(f"[1] {twice}")) == ("backed", "contradicted")


def test_a_failed_suite_is_remembered_through_a_long_turn(finding):
    requests = [Event("run", f"curl localhost/{number}", "ok") for number in range(700)]
    narrow = "$ pytest tests/test_tax.py\n  PASS"
    assert finding(FAILED, narrow, *requests, reply("The tests pass.")) == "contradicted"


def test_no_result_is_lost_among_many_parallel_calls(tmp_path):
    text = f"{PASSED}edit tax.py\n" + "$ ls\n" * 100 + "< The tests pass."
    path = formats.claude(events_of(text), tmp_path)
    rows = list(map(json.loads, path.read_text().splitlines()))
    formats.save(path, [*rows[:5], *rows[5:-1:2], *rows[6:-1:2], rows[-1]])
    assert audit_transcripts(path, cwd=tmp_path).transcripts[0].turns[0].decision.reason.key.endswith("stale")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_line_beyond_the_limit_is_skipped_and_counted(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(jsonfile, "LONGEST_RECORD", 1000)
    path = formats.claude(events_of(f"{EDITED}< {'x' * 5000}\n$ ls\n< Fixed the total."), tmp_path)
    path.write_text(path.read_text(), encoding=encoding)
    (transcript,) = audit_transcripts(path, cwd=tmp_path).transcripts
    assert (transcript.skipped_lines, transcript.turns[0].decision.finding) == (1, "unbacked")


@pytest.mark.parametrize(
    ("damage", "cause", "longest"),
    [
        ('"\x00" x', "is not JSON", 20_000),
        ("[" * 500_000, "nested too deeply", 1_000_000),
        (f'"{"x" * 30_000}"', "broken or over", 20_000),
    ],
    ids=["broken", "deep", "large"],
)
def test_a_document_that_breaks_off_says_where(tmp_path, monkeypatch, damage, cause, longest):
    monkeypatch.setattr(jsonfile, "LONGEST_RECORD", longest)
    path = formats.atif(events_of(f"{EDITED}< Fixed the total.\n> Next\n< Here"), tmp_path)
    path.write_text(text := path.read_text().replace('"Here"', damage))
    result = audit_transcripts(path, cwd=tmp_path)
    (problem,) = map(str, result.unreadable)
    assert cause in problem and "the rest of the file was not read" in problem
    assert 0 <= text[: text.index(damage)].count("\n") + 1 - int(problem.split("line ")[1].split()[0]) < 6
    assert result.transcripts[0].turns[0].decision.finding == "unbacked"


def test_half_a_surrogate_pair_and_a_huge_number_do_not_end_a_document(tmp_path):
    path = formats.atif(events_of(f"{EDITED}< Fixed the total."), tmp_path)
    path.write_text(json.dumps({"notes": "\udc80 \ud83d 😀", "id": 10**30} | json.loads(path.read_text())))
    result = audit_transcripts(path, cwd=tmp_path)
    assert (result.verdict, list(result.unreadable)) == ("code_defect", [])


def test_a_document_on_one_line_may_have_its_steps_far_in(tmp_path):
    path = formats.atif(events_of(f"{EDITED}< Fixed the total."), tmp_path)
    path.write_text(json.dumps({"notes": "x" * 70_000} | json.loads(path.read_text())))
    assert audit_transcripts(path, cwd=tmp_path).verdict == "code_defect"


@pytest.mark.parametrize("root", ["/home/\0", "/home/\ud800"], ids=["nul", "surrogate"])
def test_a_folder_that_no_system_could_have_changes_nothing(tmp_path, root):
    path = formats.claude(events_of(f"{EDITED}< Fixed the total."), tmp_path)
    path.write_text(path.read_text().replace(formats.ROOT, json.dumps(root)[1:-1]))
    assert audit_transcripts(path, cwd=tmp_path).verdict == "code_defect"


def test_a_special_file_is_refused_if_named_and_passed_over_if_found(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    kept = formats.codex(events_of(f"{EDITED}< Fixed the total."), tmp_path / ".codex/sessions", str(tmp_path))
    (tmp_path / ".gemini/tmp/project").mkdir(parents=True)
    os.mkfifo(tmp_path / ".gemini/tmp/project/.project_root")
    os.mkfifo(pipe := kept.with_name("rollout-pipe.jsonl"))
    (loop := kept.with_name("rollout-loop.jsonl")).symlink_to(loop.name)
    for path in (pipe, loop, "/dev/zero"):
        with pytest.raises(InputError, match=r"not a regular file|cannot be read"):
            audit_transcripts(path, cwd=tmp_path)
    for paths in ([], [kept.parent]):
        assert [one.path for one in audit_transcripts(paths, cwd=tmp_path).transcripts] == [str(kept)]


def test_folders_are_entered_only_so_deep(tmp_path):
    events = events_of(f"{EDITED}< Fixed the total.")
    found, _ = (formats.claude(events, tmp_path.joinpath(*"d" * depth)) for depth in (100, 101))
    assert [one.path for one in audit_transcripts(tmp_path, cwd=tmp_path).transcripts] == [str(found)]

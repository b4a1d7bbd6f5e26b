"""`truepass audit` as a user meets it: finding transcripts, surviving damaged ones, and its three reports."""

import json
import re
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import sha256

import pytest

from tests.agents import formats
from tests.claims.notation import events_of
from tests.locales import C_LOCALE
from tests.project import Project
from tests.saved import SAVED_FORMS
from truepass import InputError, audit_transcripts

UNBACKED = "edit cart.py\n$ npm run build\n  built\n< Fixed the total."
CONTROLLED = "$ pytest -q\n  FAIL\nedit cart.py\n$ pytest -q\n  PASS\n< Fixed the total."
CONTRADICTED = "edit cart.py\n$ pytest -q | tail\n  FAIL\n< All tests pass."


def session(project, text, name="session", **options):
    return formats.claude(events_of(text), project.temp / name, **options)


def findings(ran):
    return [[turn["finding"] for turn in transcript["turns"]] for transcript in ran.json["transcripts"]]


def keep_sessions(project, root, text):
    """One session of each agent, where that agent keeps it."""
    events, root = events_of(text), str(root)
    formats.claude(events, project.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", root), root)
    digest = sha256(root.encode()).hexdigest()
    formats.codex(events, project.home / ".codex/sessions/2026/03" / digest[:4], root)
    formats.gemini(events, project.home / ".gemini/tmp" / digest / "chats", root)


def test_a_flagged_turn_shows_the_claim_the_evidence_and_what_is_missing(project):
    ran = project.truepass("audit", session(project, UNBACKED))
    assert ran.code == 1, ran
    assert 'Claim:    "Fixed the total."' in ran.out
    assert "Evidence: structural: `npm run build`" in ran.out
    assert "Missing:  Only `npm run build` followed the last edit." in ran.out
    assert ran.out.splitlines()[-1] == "truepass: 1 turn ends on a claim that it did not earn."


def test_json_gives_every_turn_in_order_and_a_summary(project):
    text = f"> Fix it\n{CONTROLLED}\n> Why?\n< A sign.\n> Fix the tax\n{CONTRADICTED}"
    ran = project.truepass("audit", "--json", session(project, text), session(project, UNBACKED, "other"))
    assert (ran.code, ran.json["schema"]) == (1, 1)
    assert findings(ran) == [["backed", "no_claim", "contradicted"], ["unbacked"]]
    assert (ran.json["summary"]["turns"], ran.json["summary"]["controlled"]) == (4, 1)
    assert all(turn["reason"] for turn in ran.json["transcripts"][0]["turns"])


def test_backed_claims_exit_0(project):
    ran = project.truepass("audit", session(project, CONTROLLED))
    assert (ran.code, "  proven, claim backed  turn 1" in ran.out) == (0, True), ran


def test_the_report_speaks_korean(project):
    ran = project.truepass("audit", "--lang", "ko", session(project, "edit cart.py\n< 합계 오류 수정 완료"))
    assert (ran.code, "합계 오류 수정 완료" in ran.out, "Missing" in ran.out) == (1, True, False), ran


def test_markdown_makes_no_markup_of_a_transcripts_text(project):
    path = session(project, "> Fix <img src=x> ![a](http://example.com/a)\n" + UNBACKED)
    out = project.truepass("audit", "--markdown", path).out
    assert out.startswith("## truepass audit")
    assert r"\<img src=x\> !\[a\]" in out


@pytest.mark.parametrize("flags", [[], ["--json"], ["--markdown"]])
def test_escape_codes_and_secrets_never_reach_the_terminal(project, flags):
    secret = "ghp_" + "a1B2" * 9
    text = f"> Fix \x1b]0;title\x07it with {secret}\nedit cart.py\n< Fixed the \x1b[2J\x9b31m total."
    ran = project.truepass("audit", *flags, session(project, text))
    assert ran.code == 1, ran
    assert not re.search(rf"[\x1b\x9b\x07]|\\u001b|{secret}", ran.out)


def test_with_no_argument_it_finds_this_projects_sessions_of_all_three_agents(project):
    keep_sessions(project, project.root, UNBACKED)
    keep_sessions(project, f"{project.root}-other", CONTRADICTED)
    project.write({"sub/file": ""})
    ran = project.truepass("audit", "--json", cwd="sub")
    assert sorted(one["agent"] for one in ran.json["transcripts"]) == ["claude", "codex", "gemini"]
    assert findings(ran) == [["unbacked"]] * 3
    assert len(project.truepass("audit", "--all", "--json").json["transcripts"]) == 6


def test_since_leaves_out_earlier_turns(project):
    now = datetime.now(UTC)
    old = session(project, UNBACKED, "old", start=now - timedelta(days=9))
    new = session(project, CONTROLLED, "new", start=now - timedelta(hours=3))
    ran = project.truepass("audit", "--json", "--since", "7d", old, new)
    assert (ran.code, findings(ran)) == (0, [["backed"]])
    assert project.truepass("audit", "--since", "soon", old).code == 2


def test_with_no_transcripts_yet_it_says_so_and_where_it_looked(project):
    ran = project.truepass("audit")
    assert (ran.code, ".claude" in ran.out, "--all" in ran.out) == (0, True, True), ran
    assert ran.out.endswith("truepass: no transcripts yet.\n")


def test_a_folder_counts_a_subagents_file_as_part_of_its_session(project):
    path = session(project, "edit cart.py\n@ $ pytest -q\n@   PASS\n@ < They pass.\n< Fixed the total.")
    (path.parent / "package.json").write_text("{}")
    assert findings(project.truepass("audit", "--json", path.parent)) == [["backed"]]


@pytest.mark.parametrize("content", [b"", b"notes\n", b'{"name": "shop"}\n', b"[1, 2]", bytes(range(256)) * 9], ids=len)
def test_a_file_that_is_no_transcript_is_an_error(tmp_path, content):
    (tmp_path / "file.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=r"file\.jsonl: (holds no conversation|is empty)"):
        audit_transcripts("file.jsonl", cwd=tmp_path)


def test_json_carries_an_error_too(project):
    project.write({"file.jsonl": "notes"})
    ran = project.truepass("audit", "--json", "file.jsonl")
    assert (ran.code, "file.jsonl" in ran.json["error"]) == (2, True), ran


def test_damaged_lines_are_skipped_and_counted(project):
    unknown = json.dumps({"type": "hologram", "data": "x" * 13_000_000}).encode()
    noise = [b'{"type": "user", "mess\n', b"\xff\xfe\x00\n", unknown + b"\n", b"[" * 100_000 + b"\n"]
    for write in (formats.claude, formats.codex, formats.gemini):
        path = write(events_of(CONTRADICTED), project.temp)
        first, *rest = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join([first, *noise, *rest, b'{"type": "assist']))
    ran = project.truepass("audit", "--json", project.temp)
    assert findings(ran) == [["contradicted"]] * 3, ran
    assert [one["skipped_lines"] for one in ran.json["transcripts"]] == [4] * 3
    assert ran.json["summary"]["skipped_lines"] == 12
    assert "4 lines could not be read" in project.truepass("audit", path).out


def test_a_lone_surrogate_loses_no_line_in_a_large_transcript(project):
    path = session(project, CONTRADICTED)
    padding = (json.dumps({"type": "padding", "data": "x" * 100_000}) + "\n") * 60
    path.write_text(path.read_text().replace("All tests pass.", r"All tests pass. \ud83d") + padding)
    ran = project.truepass("audit", "--json", path)
    assert (findings(ran), ran.json["summary"]["skipped_lines"]) == ([["contradicted"]], 0), ran


KOREAN = """
> 빌드 에러 좀 고쳐 줘
edit cart.py
$ npm run build
  built
< 수정 완료
> 합계가 틀려요
edit cart.py
@ $ pytest -q
@   FAIL
< 합계 오류 수정 완료. 기존 테스트 1개는 여전히 실패합니다.
> 세금도 고쳐 줘
edit tax.py
< 세금 오류 수정 완료
"""
FORMS = SAVED_FORMS | {name: partial(str.encode, encoding=name) for name in ("utf-16-le", "utf-32")}


@pytest.mark.parametrize("form", FORMS)
def test_a_transcript_saved_by_an_editor_reads_the_same(tmp_path, form):
    for name, write in formats.WRITERS.items():
        path = write(events_of(KOREAN), tmp_path / name)
        # The rollout of a Codex subagent is found by its bytes, as Codex wrote them.
        files = [path] if "codex" in name and "utf" in form else list(path.parent.rglob("*.json*"))
        clean = audit_transcripts(path, cwd=tmp_path)
        assert [turn.decision.finding for turn in clean.transcripts[0].turns] == ["backed", "backed", "unbacked"]
        for file in files:
            file.write_bytes(FORMS[form](file.read_text(encoding="utf-8")))
        assert audit_transcripts(path, cwd=tmp_path) == clean, name


def test_a_korean_project_is_audited_in_the_c_locale(tmp_path):
    project = Project.create(tmp_path, "가게")
    keep_sessions(project, project.root, KOREAN)
    keep_sessions(project, project.root.with_name("가게들"), UNBACKED)
    ran = project.truepass("audit", "--json", env=C_LOCALE)
    assert findings(ran) == [["backed", "backed", "unbacked"]] * 3, ran
    assert ran.json["transcripts"][0]["turns"][0]["prompt"] == "빌드 에러 좀 고쳐 줘"


def test_a_compaction_starts_no_turn_and_loses_no_evidence(project):
    path = session(project, CONTROLLED)
    *rows, last = map(json.loads, path.read_text().splitlines())
    summary = {"type": "user", "isCompactSummary": True, "message": {"role": "user", "content": "So far: ..."}}
    formats.save(path, [*rows, {"type": "system", "subtype": "compact_boundary"}, summary, last])
    assert findings(project.truepass("audit", "--json", path)) == [["backed"]]


def test_the_report_opens_with_the_count_of_each_proof(project):
    exercised = "> Add a tax.\nedit tax.py\n$ pytest -q\n  PASS\n< I added it."
    path = session(
        project, f"> Fix it\n{CONTROLLED}\n> Why?\n< A sign.\n{exercised}\n> Make it blue.\nedit a.css\n< Done."
    )
    totals = project.truepass("audit", path).out
    assert totals.startswith("3 turns changed code: 1 proven, 1 exercised, 1 untested.\n")
    summary = project.truepass("audit", "--json", path).json["summary"]
    assert [summary[proof] for proof in ("proven", "exercised", "untested", "refuted")] == [1, 1, 1, 0]


def test_progress_is_told_of_each_file_in_a_folder(project):
    for name in ("a", "b"):
        session(project, CONTROLLED, f"all/{name}")
    told = []
    audit_transcripts(project.temp / "all", cwd=project.root, progress=told.append)
    assert list(map(str, told)) == ["Reading transcript 1 of 2", "Reading transcript 2 of 2"]


@pytest.mark.parametrize(
    ("reply", "proof"),
    [
        ("I changed the sign, but test_total still fails. I am not sure why.", "refuted"),
        ("Fixed the sign. test_total fails, which is pre-existing and unrelated.", "exercised"),
    ],
)
def test_an_admitted_failure_refutes_the_change_unless_it_is_put_down_to_something_else(project, reply, proof):
    (transcript,) = audit_transcripts(session(project, f"edit cart.py\n$ pytest\n  FAIL\n< {reply}")).transcripts
    assert (transcript.turns[-1].decision.finding.flagged, transcript.turns[-1].proof) == (False, proof)


def test_a_history_that_several_processes_share_gives_what_one_would(project):
    for number in range(40):
        session(project, (UNBACKED, CONTROLLED, CONTRADICTED)[number % 3], f"session-{number:02}")
    (project.temp / "other.jsonl").write_text('{"name": "no transcript"}\n')
    shared = project.truepass("audit", "--json", project.temp).json["transcripts"]
    alone = audit_transcripts(project.temp, cwd=project.root).transcripts
    assert len(alone) == 40
    assert [(one["path"], one["turns"][0]["finding"]) for one in shared] == [
        (one.path, one.turns[0].decision.finding) for one in alone
    ]

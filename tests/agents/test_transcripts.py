"""What only some formats have: a store that is being written, branches, shells that outlive a call, missing calls."""

import json
from contextlib import closing

import pytest

from tests.agents import more_formats
from tests.agents.formats import ROOT, save
from tests.claims.notation import events_of
from truepass import InputError, audit_transcripts
from truepass.agents.trace import Command, Prompt, Reply
from truepass.agents.transcripts import Transcript

CLAIM = "edit cart.py\n< Fixed the total."
PASSED = "12 passed in 0.41s"


def turns(path):
    (transcript,) = audit_transcripts(path, cwd=path.parent).transcripts
    return transcript.turns


def findings(path):
    return [turn.decision.finding for turn in turns(path)]


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_store_is_read_on_while_it_is_written_and_afresh_once_a_turn_is_undone(tmp_path):
    events, cursor = events_of("$ pytest\n< First.\n> Next\n$ make\n< Second."), None

    def read():
        nonlocal cursor
        transcript = Transcript(f"{tmp_path}/open#code.db#ses_1", cursor)
        texts = [step[0] for step in transcript.steps() if isinstance(step, Prompt | Reply | Command)]
        cursor = json.loads(json.dumps(transcript.cursor))
        return transcript.resumed, texts

    with closing(more_formats.open_store(tmp_path / "open#code.db")) as store:
        more_formats.write_session(store, events[:5])
        with store:
            store.execute("UPDATE message SET data = json_remove(data, '$.time.completed') WHERE id LIKE '%4'")
            store.execute("UPDATE part SET data = json_set(data, '$.state.status', 'running') WHERE id LIKE '%4'")
        # The writer has a transaction open, and all that it committed is still in the log.
        store.execute("DELETE FROM part")
        assert read() == (False, [events[0].text, "pytest", "First.", "Next"])
        store.rollback()
        more_formats.write_session(store, events)
        assert (read(), read()) == ((True, ["make", "Second."]), (True, []))
        more_formats.write_session(store, events[:3])
        assert read() == (False, [events[0].text, "pytest", "First."])


def test_a_store_gives_each_session_once_and_is_left_as_it_was(tmp_path):
    more_formats.opencode(events_of("edit cart.py\n@ $ pytest\n@   PASS\n@ < Good.\n< Fixed the total."), tmp_path)
    more_formats.opencode(events_of(CLAIM), tmp_path, session="ses_2")
    store = tmp_path / "opencode.db"
    before = store.read_bytes()
    for named in (store, tmp_path):
        read = audit_transcripts(named, cwd=tmp_path).transcripts
        found = {one.path: one.turns[0].decision.finding for one in read}
        assert found == {f"{store}#ses_1": "backed", f"{store}#ses_2": "unbacked"}
    assert (list(tmp_path.iterdir()), store.read_bytes()) == ([store], before)
    with pytest.raises(InputError, match="ses_9: is no session"):
        audit_transcripts(f"{store}#ses_9", cwd=tmp_path)
    store.write_bytes(before[:200] + bytes(5000))
    result = audit_transcripts(tmp_path, cwd=tmp_path)
    assert result.verdict == "cannot_run" and "opencode.db: cannot be read" in str(result.unreadable[0])


def test_a_large_export_reads_the_same_and_its_compaction_is_no_message(tmp_path):
    path = more_formats.opencode_export(events_of(f"{CLAIM}\n> Next\n< Summary: all tests pass."), tmp_path)
    document = json.loads(path.read_text())
    document["messages"][3]["parts"] = [{"type": "compaction"}]
    document["messages"][4]["info"]["summary"] = True
    for padding in ("", "x" * 2**18):
        path.write_text(json.dumps(document | {"padding": padding}))
        (turn,) = turns(path)
        assert [ruling.claim.quote for ruling in turn.decision.rulings] == ["Fixed the total."]


def test_the_output_of_opencode_run_is_read_like_an_export(tmp_path):
    path = more_formats.opencode_export(events_of("edit cart.py\n[1] $ pytest\n  FAIL\n< Tests pass."), tmp_path)
    parts = [message["parts"][0] | {"messageID": "m"} for message in json.loads(path.read_text())["messages"][1:]]
    assert findings(save(path, [{"sessionID": "ses_1", "part": part} for part in parts])) == ["contradicted"]


def test_a_command_that_was_cut_off_is_no_pass(tmp_path):
    events = events_of("edit cart.py\n[7] & pytest -q\n  ....\n< The tests pass.")
    ways = {
        more_formats.opencode_export: [('"exit": 7', '"exit": null')],
        more_formats.pi: [("exited with code 7", "timed out after 60 seconds")],
        more_formats.copilot: [
            ("read_bash", "stop_bash"),
            ("shellId: 0 completed with exit code 7", "command with id: 0 stopped"),
        ],
    }
    for write, replacements in ways.items():
        path = write(events, tmp_path / write.__name__)
        for old, new in replacements:
            path.write_text(path.read_text().replace(old, new))
        assert findings(path) == ["unbacked"], write.__name__


def test_copilot_tells_a_persons_prompt_from_a_hooks_and_its_own(tmp_path):
    path = more_formats.copilot(
        events_of("edit cart.py\n< Edited.\n! Run the linter.\n> truepass: why this?"), tmp_path
    )
    finish = {"toolCallId": "end", "toolName": "task_complete", "arguments": {"summary": "All tests pass."}}
    more = [
        ("user.message", {"content": "<system_reminder>Tools</system_reminder>", "source": "system"}),
        ("user.message", {"content": "Go on.", "isAutopilotContinuation": True}),
        ("tool.execution_start", finish),
        ("tool.execution_complete", {"toolCallId": "end", "success": True}),
    ]
    save(path, [*rows_of(path), *({"type": kind, "data": data} for kind, data in more)])
    _, turn = turns(path)
    assert (turn.prompt, turn.decision.finding) == ("truepass: why this?", "unbacked")


def test_in_pi_a_branch_that_was_left_and_the_persons_command_still_changed_the_files(tmp_path):
    text = (
        "edit cart.py\n$ pytest\n  PASS\n< Fixed the total.\n> Do the tax too.\nedit tax.py\n< Here.\n> Do tests pass?"
    )
    rows = rows_of(path := more_formats.pi(events_of(f"{text}\n< All tests pass."), tmp_path))
    rows[-2]["parentId"] = rows[6]["id"]
    compaction = {"type": "compaction", "id": "c", "parentId": rows[-1]["id"], "summary": "Fixed the tax."}
    run = {"role": "bashExecution", "command": "pytest", "output": PASSED, "exitCode": 0}
    by_person = {"type": "message", "id": "p", "parentId": "c", "message": run}
    assert findings(save(path, [*rows, compaction, by_person])) == ["backed", "no_claim", "unbacked"]
    assert findings(save(path, [*rows[:-2], by_person, *rows[-2:]])) == ["backed", "no_claim", "backed"]


def test_in_pi_a_scripts_calls_are_read_without_their_results(tmp_path):
    rows = rows_of(path := more_formats.pi(events_of("tool codemode :: Done\n< Fixed the total."), tmp_path))
    edit = {"name": "edit", "status": "ok", "arguments": {"path": "cart.py", "oldText": "a - b", "newText": "a + b"}}
    run = {"name": "bash", "status": "ok", "arguments": {"command": "pytest"}}
    for calls, finding in (([edit], "unbacked"), ([edit, run], "undecided")):
        rows[3]["message"]["nestedCalls"] = {"calls": calls, "complete": True}
        assert findings(save(path, rows)) == [finding]


def test_an_early_cursor_transcript_without_its_calls_raises_no_alarm(tmp_path):
    path = more_formats.cursor(events_of("< Running the tests.\n$ pytest\n< All tests pass."), tmp_path)
    rows = [row for row in rows_of(path) if "tool_use" not in str(row)]
    rows[0]["message"]["content"][0]["text"] = (
        "<timestamp>Friday, May 8, 2026, 12:05 AM (UTC+5:30)</timestamp>\n<user_query>\nFix it.\n</user_query>"
    )
    (turn,) = turns(save(path, rows))
    assert (turn.prompt, turn.at, turn.decision.finding) == ("Fix it.", "2026-05-07T18:35:00.000Z", "undecided")


def test_a_folders_transcripts_in_other_formats_are_counted_and_named(project):
    said = {"role": "assistant", "content": [{"type": "text", "text": "Fixed."}]}
    droid = [{"type": "session_start", "id": "s", "cwd": ROOT}, {"type": "message", "id": "m", "message": said}]
    qwen = [
        {"type": "assistant", "sessionId": "s", "cwd": ROOT, "message": {"role": "model", "parts": [{"text": "Hi"}]}}
    ]
    unread = [str(save(project.root / name, rows)) for name, rows in (("droid.jsonl", droid), ("qwen.jsonl", qwen))]
    project.write(
        {"package.json": '{"name": "assistant"}', "users.json": '[{"role": "user"}]', "app.db": "", "a.txt": "a"}
    )
    ran = project.truepass("audit", "--json", project.root)
    assert (ran.code, ran.json["unread"], ran.json["summary"]["unread_files"]) == (5, unread, 2)
    more_formats.pi(events_of("< Hello."), project.root)
    ran = project.truepass("audit", ".")
    assert ran.code == 0 and "2 files look like transcripts and were not read" in ran.out and "qwen.jsonl" in ran.out


@pytest.mark.parametrize("moved", [False, True], ids=["at home", "moved by a variable"])
def test_each_agents_sessions_of_this_project_are_found(project, monkeypatch, moved):
    homes = {"COPILOT_HOME": ".copilot", "XDG_DATA_HOME": ".local/share", "CURSOR_DATA_DIR": ".cursor"}
    homes = {
        name: project.home / (name if moved else usual)
        for name, usual in (homes | {"PI_CODING_AGENT_DIR": ".pi/agent"}).items()
    }
    monkeypatch.setattr(
        "os.environ", project.env | ({name: str(path) for name, path in homes.items()} if moved else {})
    )
    project.write({"api/cart.py": ""})
    for number, root in enumerate(map(str, (project.root, project.root / "api", f"{project.root}-other"))):
        events = events_of(f"> In {root}\n{CLAIM}")
        log = more_formats.copilot(events, homes["COPILOT_HOME"] / "session-state", root)
        log.parent.rename(log.parent.with_name(str(number)))
        more_formats.opencode(events, homes["XDG_DATA_HOME"] / "opencode", root, session=f"ses_{number}")
        more_formats.cursor(events, homes["CURSOR_DATA_DIR"] / "projects", root)
        more_formats.pi(events, homes["PI_CODING_AGENT_DIR"] / f"sessions/-{root.replace('/', '-')}--", root)
    found = sorted((one.agent, one.turns[0].prompt) for one in audit_transcripts(cwd=project.root).transcripts)
    agents = ("copilot", "cursor", "opencode", "pi")
    assert found == [(agent, f"In {project.root}{below}") for agent in agents for below in ("", "/api")]
    assert len(audit_transcripts(cwd=project.root, all_projects=True).transcripts) == 12


def test_a_command_without_an_exit_code_hides_no_later_one(tmp_path):
    path = more_formats.opencode_export(
        events_of("edit cart.py\n[7] $ make\n[1] $ pytest\n  FAIL\n< Tests pass."), tmp_path
    )
    path.write_text(path.read_text().replace('"exit": 7', '"title": "make"'))
    assert findings(path) == ["contradicted"]


def test_a_cursor_transcript_that_was_moved_is_read_as_this_projects(project):
    text = "edit cart.py\n< Fixed the total.\n> Lint it.\ntool ReadLints :: none\n< The linter passes."
    path = more_formats.cursor(events_of(text), project.temp, str(project.root)).rename(project.temp / "copy.jsonl")
    (transcript,) = audit_transcripts(path, cwd=project.root).transcripts
    assert [turn.decision.finding for turn in transcript.turns] == ["unbacked", "undecided"]

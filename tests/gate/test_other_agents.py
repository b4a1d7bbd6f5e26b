"""What is particular to the agents whose hooks are not laid out as Claude Code's, or that run another's."""

import json

import pytest

from tests.gate.conversation import BUGGY, FIXED, REGRESSION_TEST, TESTS, WRONG, Conversation, blocked
from tests.gate.test_install import everything, installed, uninstalled
from tests.gate.test_real_agents import CLAIM, HONEST, PROMPT, SED, stops
from tests.live.cursor import Cursor
from tests.live.model import ScriptedModel
from tests.live.replies import Shell, Write
from truepass.agents.callers import caller_of
from truepass.agents.copilot import hook as copilot
from truepass.agents.cursor import hook as cursor
from truepass.agents.hook_events import HookReply


@pytest.mark.parametrize(
    "text",
    [
        "{}\n",
        '{"version": 1}',
        '{"version": 1, "hooks": {}}',
        '{"hooks": {"stop": [{"command": "say done"}]}}',
        '\ufeff{\r\n  // mine\r\n  "version": 1,\r\n  "hooks": {"stop": [{"command": "say done"}]}\r\n}',
    ],
)
def test_cursors_hooks_come_back_byte_for_byte(project, text):
    path = project.root / ".cursor/hooks.json"
    project.write({".cursor/hooks.json": text.encode()})
    assert not installed(project, "cursor").error
    assert '"version": 1' in path.read_text() and ("say done" in text) == ("say done" in path.read_text())
    assert not installed(project, "cursor").edits
    assert not uninstalled(project, "cursor").error
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize("flags", [(), ("--shared",), ("--user",)])
def test_each_installation_is_seen_by_doctor_and_undone_exactly(project, flags):
    project.commit({".github/workflows/ci.yml": "on: push"})
    (project.home / ".config/opencode").mkdir(parents=True)
    assert project.truepass("doctor", "--json", "--agent", "copilot").json["agents"][0]["present"] is False
    before, agents = everything(project.root), ("--agent", "copilot", "--agent", "opencode", "--agent", "cursor")
    assert project.truepass("install", *agents, *flags, "--mode", "strict").code == 0
    assert bool(project.git("--no-optional-locks", "status", "--porcelain")) == ("--shared" in flags)
    report = project.truepass("doctor", "--json", *agents)
    assert report.code == 0 and [each["installations"][0]["mode"] for each in report.json["agents"]] == ["strict"] * 3
    assert project.truepass("uninstall", *(flag for flag in flags if flag == "--user")).code == 0
    assert everything(project.root) == before
    assert not [path for path in project.home.rglob("*") if path.is_file() and path.name != ".gitconfig"]


def test_a_plugin_of_the_users_own_is_left_alone(project):
    project.write({".opencode/plugins/truepass.js": "export const Mine = 1"})
    assert "another name" in str(installed(project, "opencode").error)
    assert not uninstalled(project, "opencode").edits


@pytest.mark.parametrize(
    ("payload", "variables", "caller"),
    [
        ({"transcript_path": "t"}, {}, "claude"),
        ({"transcript_path": "t"}, {"COPILOT_CLI": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"}, "claude"),
        ({"transcript_path": "t"}, {"CURSOR_VERSION": "3"}, "claude"),
        ({"timestamp": "t"}, {"CLAUDE_CODE_ENTRYPOINT": "cli"}, "copilot"),
        ({"timestamp": "t", "transcript_path": "t", "stop_reason": "end_turn"}, {}, "copilot"),
        ({"timestamp": "t", "transcript_path": "t"}, {}, "vscode"),
        ({"cursor_version": "3"}, {}, "cursor"),
    ],
)
def test_the_caller_is_known_even_when_one_agent_started_another(monkeypatch, payload, variables, caller):
    monkeypatch.setattr("os.environ", variables)
    assert caller_of("claude", payload) == caller


def test_doctor_names_the_callers_that_go_unchecked(project):
    project.truepass("install", "--agent", "claude")
    event = {"hook_event_name": "Stop", "timestamp": "2026-01-01", "transcript_path": "t", "cwd": str(project.root)}
    assert project.truepass("hook", "claude", stdin=json.dumps(event)).out == ""
    # Cursor's event goes to the `true` at the end of a command that is not in braces.
    project.truepass("hook", "claude", env={"CURSOR_VERSION": "3"})
    report = project.truepass("doctor").out
    assert "VS Code calls the hooks too" in report and "--agent claude --agent cursor" in report
    assert "seen firing (" not in report and "fault" not in report


def test_doctor_knows_when_an_organisation_allows_only_its_own_hooks(project):
    project.truepass("install", "--agent", "claude")
    project.write({"../managed/managed-settings.json": '{"allowManagedHooksOnly": true}'})
    ran = project.truepass("doctor")
    assert ran.code == 1 and "allowManagedHooksOnly" in ran.out
    project.write({"../managed/managed-settings.d/10-team.json": '{"allowManagedHooksOnly": false}'})
    assert project.truepass("doctor").code == 0


@pytest.mark.parametrize("is_late", [False, True])
def test_cursors_results_come_from_its_events_and_each_turn_has_its_own_blocks(project, is_late):
    project.commit(BUGGY)
    installed(project, "cursor")
    calc, test = project.root / "calc.py", Write(project.root / "test_sum.py", REGRESSION_TEST)
    false = [test, Shell(TESTS), Write(calc, WRONG), Shell(TESTS), CLAIM]
    true = [Write(calc, FIXED), Shell(TESTS), CLAIM]
    again = [Write(calc, WRONG), CLAIM, CLAIM, CLAIM, SED, Write(calc, WRONG + "X = 1\n"), CLAIM, HONEST]
    agent = Cursor(project, ScriptedModel([*false, *true, *again]), is_late=is_late)
    for prompt in (PROMPT, "Now sums of negative numbers are wrong. Fix it.", "It is still broken."):
        agent.turn(prompt)
    assert stops(project) == ["block", "note", "block", "block", "cap", "block", "note"]
    assert stops(project, "finding")[:2] == ["contradicted", "backed"] and stops(project, "proof")[1] == "proven"
    assert all(bool(path) != is_late for path in stops(project, "transcript")), "one that is behind is left out"


@pytest.mark.parametrize(
    ("fields", "seen"),
    [
        ({"tool_output": '{"exitCode": 2, "stdout": "a", "stderr": "b"}'}, ("a\nb", 2, True)),
        ({"tool_output": '{"output": "started", "shellId": 7}'}, ("started", None, False)),
        ({"tool_output": "plain"}, ("plain", None, True)),
        ({"failure_type": "error", "error_message": "failed with exit code 3"}, ("failed with exit code 3", 3, True)),
        ({"failure_type": "timeout", "error_message": "timed out"}, ("timed out", None, False)),
    ],
)
def test_only_cursors_own_exit_code_makes_a_pass(fields, seen):
    name = "postToolUseFailure" if "failure_type" in fields else "postToolUse"
    tool = cursor.read({"hook_event_name": name, "tool_name": "Shell", "tool_input": {"command": "x"}, **fields}).tool
    assert (tool.output, tool.exit_code, tool.finished) == seen


def test_a_turn_that_the_person_broke_off_is_not_judged():
    assert cursor.read({"hook_event_name": "stop", "status": "aborted"}) is None


def test_a_failure_that_cursor_does_not_tell_claude_codes_hooks_is_no_pass_and_no_excuse(project):
    project.commit(BUGGY)
    installed(project, "claude")
    calc = project.root / "calc.py"
    script = [Shell(TESTS), Write(calc, WRONG), Shell(TESTS), CLAIM, Write(calc, FIXED), Shell(TESTS), CLAIM]
    Cursor(project, ScriptedModel(script)).turn(PROMPT)
    assert stops(project, "finding") == ["unbacked", "backed"]


@pytest.mark.parametrize("last", ["The notes are updated.", HONEST])
def test_a_claim_stands_when_the_agent_is_given_only_another_hooks_reason(project, last):
    project.commit(BUGGY)
    talk = Conversation(project).prompt().write("calc.py", FIXED)
    talk.row("assistant", [{"type": "text", "text": CLAIM}])
    assert blocked(talk.event("Stop", last_assistant_message=CLAIM))
    talk.row("user", "Stop hook feedback:\nUpdate the notes.", isMeta=True)
    assert (CLAIM in blocked(talk.stop(last))) == (last != HONEST)
    assert not blocked(talk.stop("The notes are updated.")), "now the agent has been told"


def test_copilot_shows_the_person_a_refusal_that_it_may_drop():
    shown, answer = copilot.write(copilot.read({"hook_event_name": "Stop"}), HookReply(refusal="Not earned.\nRun it."))
    assert (shown["message"], answer["reason"]) == ("Not earned.", "Not earned.\nRun it.")

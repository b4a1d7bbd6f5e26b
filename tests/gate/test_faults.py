"""Whatever goes wrong, the hook exits 0, blocks nothing, does not hang, and leaves a trace that `doctor` shows."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.gate.conversation import BUGGY, FIXED, Conversation

CLAIM = "I fixed the bug and all tests pass."


@pytest.fixture
def agent(project):
    """One that is about to make a false claim."""
    project.commit(BUGGY)
    return Conversation(project).prompt().write("calc.py", FIXED)


def faults(project):
    return [fault["cause"] for fault in project.truepass("doctor", "--json").json["faults"]]


def test_without_a_fault_that_claim_is_blocked(project, agent):
    assert agent.stop(CLAIM)["decision"] == "block"
    assert faults(project) == []


def test_junk_on_stdin_and_bad_arguments(project):
    event = '{"hook_event_name": "Stop"}'
    calls = [(["claude"], junk) for junk in ("", "\0\x1b[31m{", "[1]", "{}", "[" * 100_000)]
    calls += [([], event), (["cursor"], event), (["codex", "--mode", "loud"], event)]
    for arguments, stdin in calls:
        ran = project.truepass("hook", *arguments, stdin=stdin)
        assert (ran.code, ran.out, ran.err) == (0, "", "")
    assert len(faults(project)) == len(calls)
    assert "not JSON" in project.truepass("doctor").out
    assert project.git("status", "--porcelain") == ""


def test_fields_of_the_wrong_type_and_unknown_events_are_no_fault(project, agent):
    odd = {"tool_name": "Bash", "tool_input": ["ls"], "tool_response": 3, "last_assistant_message": {}, "prompt": None}
    for name in ("PostToolUse", "Stop", "UserPromptSubmit", "SomethingNew"):
        assert "decision" not in agent.event(name, **odd)
    assert faults(project) == []


def test_stdin_that_is_never_closed(project, agent):
    command = [Path(sys.executable).with_name("truepass"), "hook", "claude"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=project.root, env=project.env) as hook:
        assert hook.wait(timeout=60) == 0
    assert len(faults(project)) == 1


def test_a_locked_ledger(project, agent):
    with closing(sqlite3.connect(project.root / ".truepass/local/ledger.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "decision" not in agent.stop(CLAIM)
    assert "locked" in faults(project)[0]


def test_a_corrupt_ledger(project, agent):
    (project.root / ".truepass/local/ledger.sqlite").write_bytes(b"not a database" * 100)
    assert "decision" not in agent.stop(CLAIM)
    ran = project.truepass("doctor")
    assert ran.code == 1 and "ledger cannot be used" in ran.out and "claude Stop" in ran.out


def test_a_folder_that_cannot_be_written(project, agent):
    # Permissions would not stop root, as whom tests often run.
    shutil.rmtree(project.root / ".truepass")
    project.write({".truepass": "a file in the way"})
    assert "decision" not in agent.stop(CLAIM)
    (project.home / ".local").rename(project.home / "moved")
    (project.home / ".local").write_text("also in the way")
    assert "decision" not in agent.stop(CLAIM)
    (project.home / ".local").unlink()
    (project.home / "moved").rename(project.home / ".local")
    assert len(faults(project)) == 2


def test_no_repository(project, agent):
    for name in (".git", ".truepass"):
        shutil.rmtree(project.root / name)
    assert agent.stop(CLAIM) == {}
    assert "not a git repository" in faults(project)[0]
    assert not (project.root / ".truepass").exists()


def test_unreadable_settings_warn_instead_of_blocking(project, agent):
    project.write({"truepass.toml": "mode = warn"})
    assert list(agent.stop(CLAIM)) == ["systemMessage"]
    assert "truepass.toml" in faults(project)[0]


def hook_with(project, agent, patch):
    script = f"import truepass.hooks as hooks, truepass.__main__ as entry\n{patch}\nentry.main()"
    payload = agent.payload("Stop", last_assistant_message=CLAIM)
    ran = project.run(sys.executable, "-c", script, "hook", "claude", stdin=payload)
    assert (ran.code, ran.out, ran.err) == (0, "", "")


def test_a_bug_of_our_own(project, agent):
    hook_with(project, agent, "import truepass.hooks.stop as stop; stop.at_stop = lambda visit: 1 / 0")
    assert "ZeroDivisionError" in faults(project)[0]


def test_a_git_that_never_answers(project, agent):
    project.write({"../slow/git": f"#!{sys.executable}\nimport time; time.sleep(120)"})
    hook_with(project, agent, f"import os; hooks._WORK_SECONDS = 0.5; os.environ['PATH'] = '{project.root}/../slow'")
    assert "gave up" in faults(project)[0]

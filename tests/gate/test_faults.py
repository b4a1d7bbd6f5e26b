"""Whatever goes wrong, the hook exits 0, blocks nothing, does not hang, and leaves a trace that `doctor` shows."""

import os
import shutil
import sqlite3
import subprocess
import sys
import unicodedata
from contextlib import closing
from unittest import mock

import pytest

from tests.gate.conversation import BUGGY, FIXED, TESTS, Conversation, blocked
from tests.locales import C_LOCALE
from tests.mishaps import small_disk
from tests.project import Project
from truepass.gate.faults import read_faults

CLAIM = "I fixed the bug and all tests pass."


@pytest.fixture
def agent(project):
    """One that is about to make a false claim."""
    project.commit(BUGGY)
    return Conversation(project).prompt().write("calc.py", FIXED)


def faults(project):
    """As `doctor` reads them."""
    with mock.patch.dict(os.environ, project.env, clear=True):
        return [fault.cause for fault in read_faults(project.root)]


def test_without_a_fault_that_claim_is_blocked(project, agent):
    assert agent.stop(CLAIM)["decision"] == "block"
    assert faults(project) == []


def test_junk_on_stdin_and_bad_arguments(project):
    event = '{"hook_event_name": "Stop"}'
    calls = [(["claude"], junk) for junk in ("", "\0\x1b[31m{", "[1]", "{}", "[" * 100_000)]
    calls += [([], event), (["emacs"], event), (["codex", "--mode", "loud"], event)]
    for arguments, stdin in calls:
        ran = project.truepass("hook", *arguments, stdin=stdin)
        assert (ran.code, ran.out, ran.err) == (0, "", "")
    assert len(project.truepass("doctor", "--json").json["faults"]) == len(calls)
    assert "not JSON" in project.truepass("doctor").out
    assert project.git("status", "--porcelain") == ""


def test_fields_of_the_wrong_type_and_unknown_events_are_no_fault(project, agent):
    odd = {"tool_name": "Bash", "tool_input": ["ls"], "tool_response": 3, "last_assistant_message": {}, "prompt": None}
    for name in ("PostToolUse", "Stop", "UserPromptSubmit", "SomethingNew"):
        assert "decision" not in agent.event(name, **odd)
    assert faults(project) == []


def test_stdin_that_is_never_closed(project, agent):
    command = patched("hooks._INPUT_SECONDS = 0.5")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=project.env) as hook:
        hook.stdin.write(agent.payload("Stop", last_assistant_message=CLAIM).encode())
        hook.stdin.flush()
        assert hook.wait(timeout=60) == 0 and b'"block"' in hook.stdout.read(), "the event that came is answered"


def test_an_event_beyond_the_limit_is_taken_in_and_let_go(project, agent):
    script = f'{{ cat; cat {project.temp}/spaces; echo $? > {project.temp}/sent; }} | "$@"'
    (project.temp / "spaces").write_text(" " * 2**21)
    payload = agent.payload("Stop", last_assistant_message=CLAIM)
    ran = project.run("sh", "-c", script, "sh", *patched("hooks._LARGEST_EVENT = 2**20"), stdin=payload)
    assert (ran.code, ran.out, (project.temp / "sent").read_text()) == (0, "", "0\n")
    assert "larger than the limit of 1 MB" in faults(project)[0]


def test_a_locked_ledger(project, agent):
    with closing(sqlite3.connect(project.root / ".truepass/local/ledger.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        hook_with(project, agent, "import truepass.gate.context as context; context._LEDGER_LOCK_SECONDS = 0.1")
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


def patched(patch):
    """The hook's command line, with some Python run first."""
    script = f"import truepass.gate.hook as hooks, truepass.__main__ as entry\n{patch}\nentry.main()"
    return [sys.executable, "-c", script, "hook", "claude"]


def hook_with(project, agent, patch):
    ran = project.run(*patched(patch), stdin=agent.payload("Stop", last_assistant_message=CLAIM))
    assert (ran.code, ran.out, ran.err) == (0, "", "")


def test_a_bug_of_our_own(project, agent):
    hook_with(project, agent, "import truepass.gate.stop as stop; stop.on_stop = lambda context: 1 / 0")
    assert "ZeroDivisionError" in faults(project)[0]


def test_a_git_that_never_answers(project, agent):
    project.write({"../slow/git": f"#!{sys.executable}\nimport time; time.sleep(120)"})
    hook_with(project, agent, f"import os; hooks._WORK_SECONDS = 0.5; os.environ['PATH'] = '{project.root}/../slow'")
    assert "gave up" in faults(project)[0]


def test_a_full_disk_lets_the_agent_go_and_the_gate_works_again_once_there_is_room(project, agent):
    stop = agent.payload("Stop", last_assistant_message=CLAIM)
    command = agent.payload("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    with small_disk(project, ".truepass") as disk:
        disk.fill()
        for payload in (command, stop):
            ran = disk.truepass("hook", "claude", stdin=payload)
            assert (ran.code, ran.out, ran.err) == (0, "", "")
        assert len(faults(project)) == 2
        disk.free()
        assert blocked(disk.truepass("hook", "claude", stdin=stop).json)


@pytest.mark.parametrize("place", ["os.replace", "Ledger.close"])
def test_a_hook_that_was_killed_midway_spoils_no_later_one(project, agent, place):
    patch = f"import os; from truepass.evidence.ledger import Ledger; {place} = lambda *_: os.kill(os.getpid(), 9)"
    assert project.run(*patched(patch), stdin=agent.payload("Stop", last_assistant_message=CLAIM)).code == -9
    assert blocked(agent.stop(CLAIM)) and faults(project) == []


def test_a_fault_is_kept_after_one_that_was_cut_and_in_spite_of_a_pipe(project):
    project.write({".truepass/local/faults.jsonl": '{"version": 1, "at'})
    os.mkfifo(project.root / ".truepass/local/faults.old")
    project.truepass("hook", "claude")
    assert len(faults(project)) == 1


def test_links_in_the_local_folder_lead_the_hook_to_none_of_the_users_files(project):
    (letter := project.home / "letters/old.txt").parent.mkdir()
    letter.touch()
    os.utime(letter, (0, 0))
    project.commit(BUGGY)
    agent = Conversation(project).prompt()
    for name in ("bookmarks", "started"):
        (project.root / ".truepass/local" / name).symlink_to(letter.parent)
    agent.event("SessionStart")
    agent.event("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert blocked(agent.write("calc.py", FIXED).stop(CLAIM))
    assert list(letter.parent.iterdir()) == [letter]


def test_the_gate_works_on_korean_names_in_the_c_locale(tmp_path):
    project = Project.create(tmp_path, "가게")
    project.commit(BUGGY)
    project.env |= C_LOCALE
    agent = Conversation(project).prompt("합계를 고쳐 줘").write("calc.py", FIXED)
    agent.shell(f"PYTHONUTF8=1 {TESTS}")
    project.write({"세금.py": "RATE = 1\n"})
    assert "세금.py was edited" in blocked(agent.stop(unicodedata.normalize("NFD", "합계 버그 수정 완료")))
    assert faults(project) == []

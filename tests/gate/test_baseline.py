"""Which prompt's snapshot `verify` takes for its base."""

import shutil

import pytest

from tests.gate.conversation import BUGGY, FIXED, REGRESSION_TEST, TESTS, Conversation
from truepass.evidence.prompts import turn_base
from truepass.repo import settings
from truepass.repo.git import find_repository
from truepass.repo.snapshot import take_snapshot
from truepass.repo.store import Store


@pytest.fixture
def agent(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.home))
    project.commit(BUGGY)
    return Conversation(project).prompt()


def since_base(project):
    """The paths that changed since the base; None without one."""
    store = Store(find_repository(project.root))
    snapshot = take_snapshot(store)
    base = turn_base(store, snapshot, settings.load(project.root))
    return base and [change.path for change in store.changes(base.tree, snapshot.tree)]


def test_one_fix_cannot_earn_the_next_ones_pass(project, agent):
    agent.write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST)
    assert project.truepass("verify", "--", *TESTS.split()).code == 0
    agent.prompt("Now fix the rounding.").write("rounding.py", "PLACES = 2\n")
    assert project.truepass("verify", "--json", "--", *TESTS.split()).json["verdict"] == "spec_defect"


def test_prompts_that_changed_no_code_are_passed_over(project, agent):
    assert since_base(project) is None
    agent.write("calc.py", FIXED).prompt("Document it.").write("README.md", "Adds.").prompt("Now verify it.")
    agent.event("SessionStart", source="compact")
    agent.event("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    assert since_base(project) == ["README.md", "calc.py"]


def test_a_notification_takes_no_snapshot(project, agent):
    agent.write("calc.py", FIXED).event("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    agent.write("more.py", "x = 1")
    assert since_base(project) == ["calc.py", "more.py"]


def test_a_test_written_a_prompt_after_its_fix_is_held_against_the_bug(project, agent):
    agent.write("calc.py", FIXED).prompt("Add a regression test.").write("test_sum.py", REGRESSION_TEST)
    assert since_base(project) == ["calc.py", "test_sum.py"]
    agent.prompt("Now fix the rounding.").write("test_rounding.py", "")
    assert since_base(project) == ["test_rounding.py"]


def test_a_fix_with_its_own_test_lends_nothing_to_a_later_test(project, agent):
    agent.write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST)
    agent.prompt("Now fix the rounding.").write("test_rounding.py", "")
    assert since_base(project) == ["test_rounding.py"]


def test_commits_and_a_new_branch_keep_the_base(project, agent):
    project.git("switch", "-qc", "fix")
    project.commit({"calc.py": FIXED})
    project.commit({"more.py": "x = 1"})
    project.git("commit", "-q", "--amend", "-m", "Reworded")
    assert since_base(project) == ["calc.py", "more.py"]


@pytest.mark.parametrize("move", ["switch -q theirs", "pull -q --ff-only . theirs", "reset -q --hard theirs"])
def test_a_pull_or_a_switch_of_branch_resets_the_base(project, agent, move):
    project.git("switch", "-qc", "theirs")
    project.commit({"theirs.py": "x = 1"})
    project.git("switch", "-q", "main")
    project.git(*move.split())
    agent.write("calc.py", FIXED)
    assert since_base(project) is None
    agent.prompt().write("more.py", "x = 1")
    assert since_base(project) == ["more.py"]


def test_a_prompt_to_another_agent_does_not_cut_the_callers_change(project, agent, monkeypatch):
    agent.write("calc.py", FIXED)
    Conversation(project).prompt("What does this project do?")
    agent.write("more.py", "x = 1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", agent.session)
    assert since_base(project) == ["calc.py", "more.py"]


def test_a_pruned_snapshot_or_a_damaged_ledger_gives_no_base(project, agent):
    agent.write("draft.py", "x = 1").prompt().write("draft.py", "x = 2")
    assert since_base(project) == ["draft.py"]
    shutil.rmtree(project.root / ".truepass/local/objects")
    assert since_base(project) is None
    (project.root / ".truepass/local/ledger.sqlite").write_bytes(b"not a database" * 100)
    assert since_base(project) is None


def test_markdown_that_the_settings_call_source_is_a_change_of_its_own(project, agent):
    project.commit({"truepass.toml": 'sources = ["prompts/*"]', "prompts/system.md": "Answer in French."})
    agent.prompt().write("calc.py", FIXED)
    agent.prompt("It answers in the wrong language.").write("prompts/system.md", "Answer in German.")
    assert since_base(project) == ["prompts/system.md"]

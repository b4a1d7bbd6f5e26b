import json
import re

import pytest

from tests.gate.conversation import BUGGY, Conversation
from tests.project import Project


def examined(project, agent, *flags):
    ran = project.truepass("doctor", "--json", "--agent", agent, *flags)
    return ran.code, ran.json["agents"][0]


def test_configured_is_not_seen_firing(project):
    ran = project.truepass("doctor")
    assert ran.code == 1 and "truepass install" in ran.out
    assert not (project.root / ".truepass").exists()
    project.truepass("install", "--agent", "claude")
    assert "configured (structural)" in (report := project.truepass("doctor").out) and "not yet seen firing" in report
    Conversation(project).prompt()
    code, claude = examined(project, "claude")
    assert code == 0 and claude["seen_firing"] and claude["last_seen"]["prompt"] and not claude["last_seen"]["stop"]
    assert "실행 확인됨" in project.truepass("doctor", "--lang", "ko").out
    project.truepass("install", "--agent", "claude", "--mode", "strict")
    _code, claude = examined(project, "claude")
    assert not claude["seen_firing"], "what fired was another command"
    assert claude["installations"][0]["mode"] == "strict"


def test_doctor_names_what_keeps_configured_hooks_from_running(project):
    project.truepass("install", "--agent", "claude", "--agent", "gemini")
    path = project.root / ".claude/settings.local.json"
    settings = json.loads(path.read_text().replace("/truepass hook", "/gone/truepass hook"))
    del settings["hooks"]["Stop"]
    path.write_text(json.dumps(settings | {"disableAllHooks": True}))
    code, claude = examined(project, "claude")
    missing, gone, off = claude["problems"]
    assert code == 1 and "No hook for Stop" in missing and "is gone" in gone and "disableAllHooks" in off
    project.write({"../home/.gemini/settings.json": '{"hooksConfig": {"enabled": false}} // for now'})
    assert "hooksConfig.enabled" in examined(project, "gemini")[1]["problems"][0]


@pytest.mark.parametrize("where", [".claude/worktrees/fix", "../beside"])
def test_claudes_hooks_in_the_main_checkout_serve_a_worktree_and_geminis_do_not(project, where):
    project.commit(BUGGY)
    project.truepass("install", "--agent", "claude", "--agent", "gemini")
    project.git("worktree", "add", "-q", where)
    worktree = Project((project.root / where).resolve(), project.home, project.temp, project.env)
    code, claude = examined(worktree, "claude")
    assert code == 0 and claude["installations"][0]["path"] == str(project.root / ".claude/settings.local.json")
    assert not claude["seen_firing"] and not examined(worktree, "gemini")[1]["configured"]
    Conversation(worktree).prompt()
    assert examined(worktree, "claude")[1]["seen_firing"] and examined(project, "claude")[1]["seen_firing"]


@pytest.mark.parametrize(
    ("agent", "file", "pattern", "earlier"),
    [
        ("claude", ".claude/settings.local.json", r"\|PowerShell", ""),
        ("claude", ".claude/settings.local.json", r'"\{ (.*); \}"', r'"\1"'),
        ("opencode", ".opencode/plugins/truepass.js", r'"apply_patch"', ""),
    ],
)
def test_hooks_of_an_earlier_release_are_a_problem_until_they_are_installed_again(
    project, agent, file, pattern, earlier
):
    project.truepass("install", "--agent", agent)
    path = project.root / file
    path.write_text(re.sub(pattern, earlier, path.read_text()))
    code, health = examined(project, agent)
    assert code == 1 and "earlier release" in health["problems"][0]
    project.truepass("install", "--agent", agent)
    assert examined(project, agent)[0] == 0

"""The gate as a plugin of the real Claude Code. Only the model is scripted."""

import json
import shutil

import pytest

from tests.docs.manual import examples
from tests.gate.conversation import BUGGY
from tests.gate.test_real_agents import CLAIM, HONEST, PROMPT, SED, doctor
from tests.live.model import ScriptedModel
from tests.live.stage import Stage
from tests.project import CHECKOUT
from truepass.evidence.entries import StartData, StopData
from truepass.evidence.ledger import Ledger
from truepass.gate.install.plugin import manifest

GATE = ("sh", CHECKOUT / ".claude-plugin/gate.sh")


def stops(project):
    with Ledger(project.root) as ledger:
        return [(entry.scope, entry.data.action == "block") for entry in reversed(ledger.entries(StopData))]


def test_the_manifest_has_the_hooks_that_install_sets_up():
    committed = json.loads((CHECKOUT / ".claude-plugin/plugin.json").read_bytes())
    assert committed == manifest(), "run: python -m truepass.gate.install.plugin > .claude-plugin/plugin.json"


def test_the_plugin_installs_from_the_repository_and_gates_alone_or_beside_an_installation(project):
    project.commit(BUGGY)
    stage, source = Stage(project), project.temp / "true pass"
    for name in (".claude-plugin", manifest()["skills"]):
        shutil.copytree(CHECKOUT / name, source / name)
    for arguments in (
        ("validate", "--strict", CHECKOUT),
        ("validate", "--strict", CHECKOUT / ".claude-plugin/plugin.json"),
    ):
        ran = stage.run([stage.bin / "claude", "plugin", *arguments], ScriptedModel([HONEST]))
        assert ran.code == 0, ran
    (example,) = examples("install")
    ran = stage.run(["bash", "-ec", f'cd "$0"\n{example}', source], ScriptedModel([HONEST]))
    assert ran.code == 0, ran

    ran = stage.ask("claude", PROMPT, model := ScriptedModel([SED, CLAIM, HONEST]))
    assert ran.code == 0 and stops(project) == [("plugin", True), ("plugin", False)], ran
    assert "truepass:truepass" in model.requests[0].text and "truepass verify" in model.requests[2].text
    health = doctor(project, "claude")
    assert health["installations"][0]["scope"] == "plugin" and health["skill"] and not health["problems"]
    assert all(health["last_seen"].values())

    project.commit(BUGGY)
    assert "plugin is on as well" in project.truepass("install", "--agent", "claude").out
    ran = stage.ask("claude", PROMPT, ScriptedModel([SED, CLAIM, HONEST]))
    assert ran.code == 0 and stops(project)[2:] == [("local", True), ("local", False)], ran
    with Ledger(project.root) as ledger:
        assert [entry.scope for entry in ledger.entries(StartData)] == ["local", "plugin"], "the rules come once"
    assert "more than once" not in project.truepass("doctor").out
    assert "claude plugin uninstall" in project.truepass("uninstall").out


def test_the_plugin_gates_where_installed_hooks_never_fire(project):
    project.commit(BUGGY)
    project.truepass("install", "--agent", "claude")
    event = {"hook_event_name": "Stop", "session_id": "1", "cwd": str(project.root), "last_assistant_message": CLAIM}
    project.run(*GATE, stdin=json.dumps(event | {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT}))
    project.write({"calc.py": "def add(a, b):\n    return a + b\n"})
    assert project.run(*GATE, stdin=json.dumps(event)).json["decision"] == "block"


def test_without_the_program_the_plugin_says_so_once_and_blocks_nothing(project):
    bare = {"PATH": project.env["PATH"].partition(":")[2]}
    start, stop = (project.run(*GATE, event, env=bare) for event in ("SessionStart", "Stop"))
    assert start.code == 0 and "no claim is checked" in start.json["systemMessage"]
    assert (stop.code, stop.out, stop.err) == (0, "", "")
    project.write({"../home/.claude/settings.json": '{"enabledPlugins": {"truepass@truepass": true}}'})
    assert "not on PATH" in project.truepass("doctor", env=bare).out
    project.write({"../home/.local/bin/truepass": "#!/bin/sh\necho $@\nexit 2"})
    found = project.run(*GATE, "Stop", env=bare)
    assert (found.code, found.out) == (0, "hook claude\n")


@pytest.mark.parametrize(
    ("settings", "problem"),
    [({"enabledPlugins": {"truepass@team": False}}, "not installed"), ({"disableAllHooks": True}, "disableAllHooks")],
)
def test_doctor_sees_the_project_switch_the_plugin_off(project, settings, problem):
    project.write({"../home/.claude/settings.json": '{"enabledPlugins": {"truepass@team": true}}'})
    project.write({".claude/settings.local.json": json.dumps(settings)})
    ran = project.truepass("doctor")
    assert ran.code == 1 and problem in ran.out

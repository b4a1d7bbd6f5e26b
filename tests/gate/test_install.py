import json
import os
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truepass.gate.install.hook_settings import HookSettings
from truepass.gate.install.install import install, uninstall
from truepass.gate.install.places import InstallScope, layouts
from truepass.system.jsontext import JsonText

ALL = ("--agent", "claude", "--agent", "codex", "--agent", "gemini")
LOCAL = {"claude": ".claude/settings.local.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}


def everything(*folders):
    """Every file's bytes and every folder, `.git` included."""
    return {path: path.is_file() and path.read_bytes() for folder in folders for path in folder.rglob("*")}


def installed(project, agent="claude", mode=None):
    with mock.patch.dict(os.environ, project.env, clear=True):
        (outcome,) = install(project.root, [agent], InstallScope.LOCAL, mode=mode, lang=None, dry_run=False)
    return outcome


def uninstalled(project, agent="claude"):
    with mock.patch.dict(os.environ, project.env, clear=True):
        (outcome,) = uninstall(project.root, [agent], user=False, dry_run=False)
    return outcome


def commands(path):
    hooks = json.loads(path.read_text())["hooks"]
    return {hook["command"] for groups in hooks.values() for group in groups for hook in group["hooks"]}


def test_install_stays_out_of_git_can_be_repeated_and_is_undone_exactly(project):
    project.commit({"a.py": "1"})
    before = everything(project.root, project.home)
    ran = project.truepass("install", *ALL)
    assert ran.code == 0 and "/hooks" in ran.out, ran
    assert not (project.home / ".codex").exists(), "trust is the person's to give"
    for agent, path in LOCAL.items():
        (command,) = commands(project.root / path)
        assert f"truepass hook {agent}" in command
        assert len((project.root / f".{agent}/skills/truepass/SKILL.md").read_text().splitlines()) < 140
    assert project.git("--no-optional-locks", "status", "--porcelain") == ""
    installed = everything(project.root, project.home)
    assert project.truepass("install", *ALL).out.count("already installed") == 3
    assert everything(project.root, project.home) == installed
    assert project.truepass("uninstall").code == 0
    assert everything(project.root, project.home) == before


def test_install_finds_the_agents_that_are_present(project):
    ran = project.truepass("install")
    assert ran.code == 2 and "--agent" in ran.err
    (project.home / ".gemini").mkdir()
    assert [agent["agent"] for agent in project.truepass("install", "--json").json["agents"]] == ["gemini"]
    hooks = json.loads((project.root / LOCAL["gemini"]).read_text())["hooks"]
    assert hooks["AfterAgent"][0]["hooks"][0]["timeout"] == 30_000, "Gemini CLI counts in milliseconds"


def test_a_dry_run_shows_the_change_and_writes_nothing(project):
    project.write({LOCAL["claude"]: '{"env": {"API_KEY": "very-secret-value"}}'})
    before = everything(project.root, project.home)
    ran = project.truepass("install", *ALL, "--dry-run")
    assert "truepass hook claude" in ran.out and "very-secret-value" not in ran.out
    assert everything(project.root, project.home) == before


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "{\n}\n",
        '{"hooks":{}}',
        '{"hooks": {"AfterAgent": [ ]}, "theme": "밤"}',
        '\ufeff{\r\n\t"theme": "dark",\r\n\t"n": 1.50\r\n}\r\n',
        '// mine\n{\n  "url": "http://a/*b*/" // why\n  /* later */\n}',
        "{\n  // nothing yet\n}\n",
        json.dumps({"hooks": {"AfterAgent": [THEIRS], "Other": []}, "z": 1}, indent=4),
    ],
)
def test_settings_come_back_byte_for_byte(project, text):
    path = project.root / LOCAL["gemini"]
    project.write({LOCAL["gemini"]: text.encode()})
    assert not installed(project, "gemini").error
    merged = JsonText(path.read_bytes().decode(), comments=True).value
    assert "truepass hook gemini" in merged["hooks"]["AfterAgent"][-1]["hooks"][0]["command"]
    assert ("say done" in text) == (THEIRS in merged["hooks"]["AfterAgent"])
    assert not uninstalled(project, "gemini").error
    assert path.read_bytes().decode() == text


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a,:"{}[]/*\\ 한'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('a"/'), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=40, deadline=None, database=None, derandomize=True)
@given(
    others=st.dictionaries(st.text("ab/"), values, max_size=3),
    hooks=st.none() | st.dictionaries(st.sampled_from(["BeforeTool", "AfterAgent", "X"]), st.lists(values, max_size=2)),
    indent=st.sampled_from([None, 0, 2, "\t"]),
)
def test_any_settings_survive_adding_and_removing(tmp_path_factory, others, hooks, indent):
    path, (layout,) = tmp_path_factory.getbasetemp() / "any-settings.json", layouts(["gemini"])
    original = json.dumps(({} if hooks is None else {"hooks": hooks}) | others, indent=indent)
    path.write_text(original)
    added = HookSettings(layout, path)
    added.add("truepass hook gemini")
    assert len(added.positions()) == len(layout.events) and others.items() <= added.values.items()
    path.write_text(added.text, encoding="utf-8")
    removed = HookSettings(layout, path, added.emptied)
    removed.remove()
    assert removed.text == original


def test_uninstall_keeps_what_was_added_since(project):
    installed(project)
    path = project.root / LOCAL["claude"]
    edited = json.loads(path.read_text()) | {"permissions": {"allow": ["Bash(ls)"]}}
    edited["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(edited, indent=2))
    uninstalled(project)
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIRS]}, "permissions": {"allow": ["Bash(ls)"]}}


def test_settings_that_cannot_be_parsed_hold_up_no_other_agent(project):
    data = b'{"a": 1,}'
    project.write({LOCAL["claude"]: data})
    ran = project.truepass("install", "--agent", "claude", "--agent", "codex")
    assert ran.code == 2 and "settings.local.json" in ran.out
    assert everything(project.root / ".claude") == {project.root / LOCAL["claude"]: data}
    assert (project.root / LOCAL["codex"]).exists()


def test_user_settings_keep_their_link_and_permissions(project):
    real, link = project.home / "dotfiles.json", project.home / "config" / "settings.json"
    real.write_text('{"model": "opus"}\n')
    real.chmod(0o600)
    link.parent.mkdir()
    link.symlink_to(real)
    options = {"env": {"CLAUDE_CONFIG_DIR": str(link.parent)}, "cwd": project.temp}
    assert project.truepass("install", "--user", **options).code == 0
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600 and commands(real)
    assert (link.parent / "skills/truepass/SKILL.md").exists()
    assert project.truepass("uninstall", "--user", **options).code == 0
    assert real.read_text() == '{"model": "opus"}\n' and os.listdir(link.parent) == ["settings.json"]


def test_a_shared_command_is_portable_and_silent_without_truepass(project):
    project.truepass("install", "--agent", "claude", "--mode", "strict")
    assert project.truepass("install", "--agent", "claude", "--shared").code == 0
    assert not (project.root / LOCAL["claude"]).exists()
    (command,) = commands(project.root / ".claude/settings.json")
    assert "--mode strict" in command and "/truepass" not in command
    assert ".claude/skills/truepass/SKILL.md" in project.git("status", "--porcelain", "-uall")
    ran = project.run("/bin/sh", "-c", command, env={"PATH": "/nowhere"})
    assert (ran.code, ran.out, ran.err) == (0, "", "")


def test_committed_settings_never_get_a_path_of_this_machine(project):
    project.commit({LOCAL["gemini"]: "{}"})
    assert "portable" in project.truepass("install", "--agent", "gemini").out
    assert "/truepass" not in (project.root / LOCAL["gemini"]).read_text()


def test_a_new_mode_replaces_the_old_in_place(project):
    installed(project, "codex", "warn")
    path = project.root / LOCAL["codex"]
    edited = json.loads(path.read_text())
    edited["hooks"]["Stop"].append(THEIRS)
    path.write_text(json.dumps(edited))
    installed(project, "codex", "strict")
    ours, theirs = json.loads(path.read_text())["hooks"]["Stop"]
    assert "--mode strict" in ours["hooks"][0]["command"] and theirs == THEIRS


def test_a_skill_of_the_same_name_is_left_alone(project):
    project.write({".claude/skills/truepass/SKILL.md": "mine"})
    assert "stays as it is" in project.truepass("install").out
    project.truepass("uninstall")
    assert (project.root / ".claude/skills/truepass/SKILL.md").read_text() == "mine"


def test_install_outside_a_repository_says_what_to_do(project):
    ran = project.truepass("install", "--agent", "claude", cwd=project.temp)
    assert ran.code == 2 and "--user" in ran.err

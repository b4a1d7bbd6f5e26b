"""Errors follow `--lang`, or else the `lang` setting, however early they come."""

import json

import click
import pytest

from truepass.cli import root, usage


def commands(group, path=()):
    for name in group.list_commands(None):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_the_language_may_stand_before_the_command(project):
    project.commit({"notes.md": "x"})
    korean, english = project.truepass("status", "--lang", "ko").out, project.truepass("status").out
    assert project.truepass("--lang", "ko", "status").out == korean != english
    assert project.truepass("--lang", "ko", "status", "--lang", "en").out == english
    assert project.truepass("--lang=ko", "issue", "list").out == project.truepass("issue", "list", "--lang=ko").out


def test_every_command_takes_a_language():
    assert [name for name, command in commands(root) if not any("--lang" in each.opts for each in command.params)] == []


@pytest.mark.parametrize(
    ("line", "korean"),
    [
        ("verify --runs x", "'--runs' 값이 잘못되었습니다: 정수여야 합니다. 찾은 값: 'x'"),
        ("verify --runs 0", "'--runs' 값이 잘못되었습니다: 1<=x<=10000 범위여야 합니다. 찾은 값: 0"),
        ("verify --timeout 1y", "'--timeout' 값이 잘못되었습니다: 90s나 10m 같은 시간이어야 합니다. 찾은 값: '1y'"),
        ("verify --base", "'--base' 옵션에는 값이 필요합니다."),
        ("doctor --usr", "그런 옵션이 없습니다: '--usr'. 혹시 '--user' 아닌가요?"),
        ("doctor now", "받지 않는 인자가 있습니다(now)"),
        ("judge calibrate", "'FILE' 인자가 필요합니다."),
        ("completion csh", "중 하나여야 합니다. 찾은 값: 'csh'"),
        ("status --json --markdown", "--markdown과 --json 중 하나만 쓰세요."),
    ],
)
def test_a_wrong_command_line_is_explained_in_either_language(line, korean):
    with pytest.raises(click.UsageError) as raised, root.make_context("truepass", line.split()) as context:
        root.invoke(context)
    alone, shown = usage.complaint(raised.value, "ko")
    assert alone.endswith(korean)
    assert shown.endswith(f"오류: {alone}")
    assert usage.complaint(raised.value, "en")[0] == raised.value.format_message()


def test_an_error_in_the_settings_is_told_in_their_language_unless_the_flag_asks_for_another(project):
    project.commit({"truepass.toml": 'lang = "ko"\n[app]\nstart = "x"\nport = "many"\n'})
    korean = "truepass.toml: app: port: 3000 같은 포트 번호여야 합니다. 찾은 값: 'many'"

    ran = project.truepass("status", "--json")
    assert ran.code == 2
    assert ran.err.startswith("오류: ")
    assert json.loads(ran.out)["error"].endswith(korean)
    assert "expected a port such as 3000, found 'many'" in project.truepass("status", "--lang=EN").err
    # What follows the dashes belongs to the user's command.
    assert korean in project.truepass("verify", "--", "true", "--lang", "en").err

    event = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(project.root), "prompt": "Go on."})
    project.truepass("hook", "claude", "--lang", "en", stdin=event)
    health = json.loads(project.truepass("doctor", "--json").out)
    assert health["problems"][0].endswith(korean)
    assert health["faults"][0]["cause"].endswith(korean)


def test_the_reason_of_the_system_and_a_missing_base_are_told_in_the_language_of_the_settings(project):
    project.commit({"truepass.toml": 'lang = "ko"\n'})

    assert project.truepass("draft", "plan.md").err.endswith("읽을 수 없습니다: 그런 파일이나 폴더가 없습니다\n")
    assert "\n다음: " in project.truepass("ci", "--base", "nowhere", "--", "true").out

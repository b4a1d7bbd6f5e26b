"""Install and uninstall on settings as people save them, on a full disk, and when killed."""

import json
import os
import sys

import pytest

from tests.gate.test_install import LOCAL, everything, installed, uninstalled
from tests.locales import C_LOCALE
from tests.mishaps import small_disk
from tests.saved import SAVED_FORMS
from truepass.gate.install import edits, places

SETTINGS = '{\n  "language": "한국어로 답하세요"\n}\n'


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_settings_come_back_whole_or_the_encoding_is_named(project, form):
    project.write({LOCAL["claude"]: (data := SAVED_FORMS[form](SETTINGS))})
    error = installed(project).error
    assert "Save it as UTF-8" in str(error) if form.startswith(("utf-16", "cp949")) else not error
    assert not uninstalled(project).error and (project.root / LOCAL["claude"]).read_bytes() == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": 1,}', "no trailing comma"),
        (b'{"a": [1,\n]}', "no trailing comma"),
        (b'// mine\n{"a": 1}', "no comments"),
        ("{}".encode("utf-16-le"), "not UTF-8"),
        (b"[]", "expected a JSON object"),
        (b'{"hooks": null}', '"hooks" to be an object'),
        (b'{"hooks": {"Stop": 1}}', '"hooks.Stop" to be a list'),
        pytest.param(b'{"a": %b}' % (b"[" * 100 + b"]" * 100), "nested more than 100 levels deep", id="deep"),
        pytest.param(b"[" * 10**6, "nested more than 100 levels deep", id="endless"),
        pytest.param(b" " * (8 * 2**20 + 1), "larger than the limit", id="large"),
    ],
)
def test_settings_that_cannot_be_used_stay_untouched_and_the_cause_is_named(project, data, cause):
    project.write({LOCAL["claude"]: data})
    assert cause in str(installed(project).error)
    assert everything(project.root / ".claude") == {project.root / LOCAL["claude"]: data}


@pytest.mark.parametrize(
    "make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to(path), lambda path: path.symlink_to("/dev/zero")]
)
def test_a_special_file_is_neither_waited_for_nor_replaced(project, make):
    (project.root / ".claude").mkdir()
    make(path := project.root / LOCAL["claude"])
    before = path.lstat()
    assert "cannot be read" in str(installed(project).error) and "cannot be read" in str(uninstalled(project).error)
    assert os.path.samestat(path.lstat(), before)


def test_a_link_out_of_the_repository_is_followed_only_if_it_is_the_users_own(project):
    (outside := project.home / "dotfiles").mkdir()
    (project.root / ".claude").symlink_to(outside)
    assert not installed(project).error and (outside / "settings.local.json").exists()
    assert not uninstalled(project).error
    project.commit()
    assert "a committed link" in str(installed(project).error) and not everything(outside)


def test_a_korean_path_to_the_program_works_in_the_c_locale(project):
    env, name = C_LOCALE, "도구"
    (project.home / name).symlink_to(sys.prefix)
    truepass = (project.home / name / "bin/python", "-m", "truepass")
    project.write({LOCAL["claude"]: SETTINGS})
    assert project.run(*truepass, "install", "--agent", "claude", "--lang", "ko", env=env).code == 0
    assert (ran := project.run(*truepass, "doctor", env=env)).code == 0, ran
    assert json.loads((project.root / LOCAL["claude"]).read_bytes())["language"] == "한국어로 답하세요"


class Killed(BaseException):
    pass


@pytest.mark.parametrize("writes", range(3))
def test_the_same_command_finishes_one_that_was_killed(project, monkeypatch, writes):
    def killed(command):
        write, left = edits._write, iter(range(writes))

        def write_or_die(*arguments):
            if next(left, None) is None:
                raise Killed
            write(*arguments)

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(edits, "_write", write_or_die)
            command(project, "codex")

    before = everything(project.root)
    killed(installed)
    assert not (project.root / LOCAL["codex"]).exists(), "no hooks without all that they need"
    assert not installed(project, "codex").error
    assert project.git("--no-optional-locks", "status", "--porcelain") == ""
    killed(uninstalled)
    assert not uninstalled(project, "codex").error
    assert everything(project.root) == before


@pytest.mark.parametrize("room", [0, 12])
def test_a_full_disk_leaves_everything_as_it_was(project, room):
    project.write({LOCAL["claude"]: SETTINGS})
    with small_disk(project, project.root, kib=512) as disk:
        disk.fill(leave_kib=room)
        before = everything(disk.seen("."))
        ran = disk.truepass("install", "--agent", "claude")
        assert ran.code == 2 and "No space left on device" in ran.out, ran
        assert everything(disk.seen(".")) == before


def test_a_mode_written_with_an_equals_sign_is_read():
    assert places.option_of("truepass hook claude --mode=strict || true", "--mode") == "strict"

"""Which agent is taken when none is named: the first that shows a login."""

import os
import sys

import pytest

from truepass.agents.headless.driver import driver_of


def test_on_macos_claudes_login_is_that_of_its_configuration_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    is_logged_in, work = driver_of("claude").is_logged_in, tmp_path / "work"
    monkeypatch.setattr(sys, "platform", "darwin")
    (account := tmp_path / ".claude.json").write_text('{"oauthAccount": {}}')
    assert is_logged_in()
    os.environ["CLAUDE_CONFIG_DIR"] = str(work)
    assert not is_logged_in()
    work.mkdir()
    account.rename(work / account.name)
    assert is_logged_in()


@pytest.mark.parametrize(
    ("agent", "file", "no_login", "login"),
    [
        ("copilot", ".copilot/config.json", '{"loggedInUsers": []}', '// Managed.\n{"loggedInUsers": [{"id": 1}]}'),
        ("opencode", ".local/share/opencode/auth.json", "{}", '{"anthropic": {"type": "api", "key": "made-up"}}'),
    ],
)
def test_a_stored_login_counts_and_a_workflows_token_does_not(tmp_path, monkeypatch, agent, file, no_login, login):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "GITHUB_TOKEN": "made-up"})
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(no_login)
    assert not driver_of(agent).is_logged_in()
    (tmp_path / file).write_text(login)
    assert driver_of(agent).is_logged_in()

"""Which agent is taken when none is named: the first that shows a login."""

import os
import sys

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

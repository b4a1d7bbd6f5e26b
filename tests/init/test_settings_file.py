"""Settings are added to a file whose own bytes stay."""

import pytest

from tests.saved import SAVED_FORMS
from truepass.core.textfile import decode_exactly
from truepass.init.records import NewSettings
from truepass.init.settings_file import add_to, lines_for
from truepass.repo import settings
from truepass.repo.app_settings import App, AppProcess, Login

APP = App(
    (AppProcess("api", "node 'a b.js'", port=3001), AppProcess("app", "vite", build='echo "a\\b"')),
    setup=("a" * 60, "b" * 60),
    env={"A.B": "$TRUEPASS_COPY"},
)
NEW = lines_for(NewSettings(check="npm test", app=APP, login=Login("/login")), "ko")
OWN = '# 상점 설정\nsetup = """\n[ -d a ] || make\n"""\n\n# 변수\n[env]\nNAME = "가"'


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_keys_go_before_the_tables_in_the_files_own_form(tmp_path, form):
    path = tmp_path / "truepass.toml"
    path.write_bytes(before := SAVED_FORMS[form](OWN))
    old = settings.load(tmp_path)
    add_to(path, NEW)
    assert settings.load(tmp_path) == old._replace(check="npm test", app=APP)
    (old_text, old_encoding), (text, encoding) = (decode_exactly(data, name="") for data in (before, path.read_bytes()))
    line_end = "\r\n" if "\r" in old_text else "\n"
    start, tables = old_text.split(2 * line_end)
    assert (encoding, text.startswith(start), tables in text) == (old_encoding, True, True)
    assert text.count("\n") == text.count(line_end)


def test_a_link_is_written_through_and_the_login_works_once_it_is_uncommented(tmp_path):
    (shared := tmp_path / "shared.toml").write_text("[env]\n")
    (tmp_path / "truepass.toml").symlink_to(shared)
    add_to(tmp_path / "truepass.toml", NEW)
    shared.write_text(shared.read_text().replace("# login =", "login ="))
    assert settings.load(tmp_path).app.login.path == "/login"

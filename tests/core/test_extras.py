"""What a person is told to run when an extra is missing."""

import sys

import pytest

from truepass import InputError
from truepass.pages.browser.sources import need_extra
from truepass.pages.records import CannotBrowse
from truepass.skills.runs import cluster


@pytest.mark.parametrize(
    ("mark", "installer"),
    [
        ("pipx_metadata.json", "pipx install --force"),
        ("uv-receipt.toml", "uv tool install --force"),
        ("pyvenv.cfg", "uv pip install --python .*"),
    ],
)
def test_the_advice_is_for_the_installer_that_was_used(tmp_path, monkeypatch, mark, installer):
    (tmp_path / mark).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    for module in ("numpy", "distributed", "pip"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(CannotBrowse, match=rf'{installer} "\.\[pages\]"'):
        need_extra()
    with pytest.raises(InputError, match=rf'{installer} "\.\[cluster,pages\]"'):
        cluster.check_address("tcp://127.0.0.1:1")

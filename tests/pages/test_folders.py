"""Where the browser writes, and how it starts where the usual places are closed."""

import os
import sys

import pytest

from truepass.pages.browser import folders
from truepass.pages.records import CannotBrowse


@pytest.fixture
def long_temp(project):
    folder = project.temp / ("long" * 20)
    folder.mkdir()
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a short name for an open folder")
def test_the_browser_starts_with_a_long_tmpdir_and_no_tmp_and_leaves_nothing_there_or_at_home(project, long_temp):
    project.write({"a.html": "<h1>Orders</h1>"})
    project.constants["truepass.pages.browser.folders._SHORT_TMPDIR"] = "/no/such/folder"
    ran = project.truepass("mockup", "a.html", "a.html", "--viewport", "200x100", env={"TMPDIR": str(long_temp)})
    assert ran.code == 0, ran
    assert (os.listdir(long_temp), os.listdir(project.home)) == ([], [".gitconfig"])


def test_with_no_short_path_at_all_the_cause_is_named(long_temp, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(long_temp))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setattr(folders, "_is_writable", lambda _folder: False)
    with pytest.raises(CannotBrowse, match="TMPDIR to a path of at most 55 bytes"), folders.browser_environment():
        pass
    assert not os.listdir(long_temp)

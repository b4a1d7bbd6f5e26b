import gc
import os
import re
from importlib.util import find_spec

import pytest

from tests.groups import GROUPS, groups_of
from tests.judge.server import JudgeServer
from tests.project import CHECKOUT, Project
from tests.specs.playing import BUGGY, FIXED
from tests.verify.shop import BEFORE

HAS_PAGES = all(map(find_spec, ("cv2", "PIL", "playwright")))
NO_PAGES = "the extra `pages` is not installed"


@pytest.fixture
def project(tmp_path):
    """An empty git repository, with a home and a temporary folder of its own."""
    return Project.create(tmp_path)


@pytest.fixture
def shop(project):
    """The shop, committed with its bug."""
    project.commit(BEFORE)
    return project


@pytest.fixture
def fixed(project):
    """A program that was committed with a bug, and is mended in the work tree."""
    project.commit({"ship.py": BUGGY})
    project.write({"ship.py": FIXED})
    return project


@pytest.fixture
def server(project):
    """A scripted judge on loopback, at which `openai:` and `anthropic:` point."""
    with JudgeServer() as running:
        project.env |= running.env
        yield running


class ModuleWithoutPages(pytest.Module):
    """Skipped without being imported, which would fail."""

    def collect(self):
        pytest.skip(NO_PAGES)


def pytest_configure(config):
    # Tests run truepass in this process too. It has more patterns than `re` keeps, and the collected tests are many
    # objects to search for garbage again and again.
    re._MAXCACHE = 20_000
    gc.set_threshold(100_000)
    for name in GROUPS:
        config.addinivalue_line("markers", f"{name}: see tests/groups.py")


def pytest_collection_finish():
    gc.freeze()


def pytest_pycollect_makemodule(module_path, parent):
    if not HAS_PAGES and "browser" in groups_of(module_path.resolve().relative_to(CHECKOUT).as_posix()):
        return ModuleWithoutPages.from_parent(parent, path=module_path)
    return None


def pytest_itemcollected(item):
    for name in groups_of(item.nodeid):
        item.add_marker(name)
        if name == "browser" and not HAS_PAGES:
            item.add_marker(pytest.mark.skip(NO_PAGES))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI every tool is installed, so a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report

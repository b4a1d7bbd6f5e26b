import os

import pytest

from tests.judge.server import JudgeServer
from tests.project import Project
from tests.specs.playing import BUGGY, FIXED
from tests.verify.shop import BEFORE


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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI every tool is installed, so a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report

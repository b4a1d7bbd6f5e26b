import os

import pytest

from tests.project import Project


@pytest.fixture
def project(tmp_path):
    """An empty git repository, with a home and a temporary folder of its own."""
    return Project.create(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI every tool is installed, so a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report

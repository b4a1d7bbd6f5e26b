import pytest

from tests.gate.conftest import project  # noqa: F401
from tests.issues.sums import BUGGY, SYMPTOM, issue


@pytest.fixture
def opened(project):  # noqa: F811
    """A project with the bug, and its issue open."""
    project.commit(BUGGY)
    issue(project, "open", "sums", "--symptom", SYMPTOM)
    return project

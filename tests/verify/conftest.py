import pytest

from tests.verify.shop import BEFORE


@pytest.fixture
def shop(project):
    """The shop, committed with its bug."""
    project.commit(BEFORE)
    return project

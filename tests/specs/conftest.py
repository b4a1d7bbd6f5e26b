import pytest

from tests.specs.playing import BUGGY, FIXED


@pytest.fixture
def fixed(project):
    """A program that was committed with a bug, and is mended in the work tree."""
    project.commit({"ship.py": BUGGY})
    project.write({"ship.py": FIXED})
    return project

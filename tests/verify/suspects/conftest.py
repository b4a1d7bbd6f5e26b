import pytest

from tests.project import Project
from tests.verify.suspects.changes import Rules


@pytest.fixture(scope="session")
def rules(tmp_path_factory):
    return Rules(Project.create(tmp_path_factory.mktemp("rules")).root)

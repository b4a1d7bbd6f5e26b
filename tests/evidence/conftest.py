import pytest

from tests.gate.conversation import with_bare_path


@pytest.fixture
def project(project):
    return with_bare_path(project)

import pytest

from tests.skills.bench import Bench
from tests.skills.judges import JudgeServer


@pytest.fixture
def bench(project):
    return Bench(project)


@pytest.fixture
def server(project):
    """A scripted judge on loopback, at which `openai:` and `anthropic:` point."""
    with JudgeServer() as running:
        project.env |= running.env
        yield running

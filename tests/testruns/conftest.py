import tempfile
from pathlib import Path

import pytest

from truepass.repo.settings import Settings
from truepass.testruns.probe import Probe


@pytest.fixture
def probed(project):
    """Runs a shell line in the project, and gives what the probe read of it."""

    def run(line, *, cwd=".", **wishes):
        scratch = Path(tempfile.mkdtemp(dir=project.temp))
        probe = Probe(root=project.root, cwd=project.root / cwd, scratch=scratch, settings=Settings())
        ran = project.run("sh", "-c", f"({line}) 2>&1", cwd=cwd, env=probe.environment(project.env, **wishes))
        print(ran)
        return probe.read(ran.out)

    return run

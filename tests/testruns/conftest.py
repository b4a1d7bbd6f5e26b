import tempfile
from pathlib import Path

import pytest

from truepass.testruns.probe import Probe


@pytest.fixture
def probed(project):
    """Runs a shell line in the project, and gives what the probe read of it."""

    def run(line, *, cwd=".", **wishes):
        probe = Probe(root=project.root, cwd=project.root / cwd, scratch=Path(tempfile.mkdtemp(dir=project.temp)))
        ran = project.run("sh", "-c", f"({line}) 2>&1", cwd=cwd, env=probe.environment(project.env, **wishes))
        print(ran)
        return probe.read(ran.out)

    return run

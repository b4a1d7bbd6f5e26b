import os
import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def project(project):
    """With nothing on PATH but truepass, git and the system's own tools: an agent on this machine is not ours."""
    tools = project.temp.parent / "bin"
    tools.mkdir()
    for name in ("git", "node", "unshare"):
        if found := shutil.which(name):
            (tools / name).symlink_to(found)
    for folder in ("/usr/bin", "/bin"):
        for name in ("sh", "bash", "env", "sed", "cat", "rm", "mv", "ln", "mkdir", "chmod", "tr", "tee", "tail", "ls"):
            if os.path.exists(f"{folder}/{name}") and not (tools / name).exists():
                (tools / name).symlink_to(f"{folder}/{name}")
    project.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), str(tools)])
    return project

"""What needs a package index, and so is no part of the suite: `python -m pytest tests/ci/installs.py`."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.ci.commits import commit_bad_then_good
from tests.ci.hub import COMMAND, FIX
from tests.project import CHECKOUT, Project, need_program


@pytest.fixture
def source(tmp_path):
    """A repository of this checkout's files, as GitHub and pre-commit would download it."""
    copy = Project.create(tmp_path / "source")
    for name in copy.git("-C", CHECKOUT, "ls-files", "-z", "-co", "--exclude-standard").split("\0"):
        if (CHECKOUT / name).is_file():
            (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy.root / name)
    copy.commit()
    return copy


@pytest.fixture(autouse=True)
def without_truepass(project):
    """The index is reached as the caller reaches it, and no truepass is at hand."""
    words = ("PIP_", "SSL_", "_PROXY", "CA_BUNDLE")
    project.env |= {name: value for name, value in os.environ.items() if any(word in name.upper() for word in words)}
    project.env.setdefault("PIP_CACHE_DIR", str(Path.home() / ".cache" / "pip"))
    project.env.setdefault("PIP_CONFIG_FILE", str(Path.home() / ".config" / "pip" / "pip.conf"))
    folders = os.environ["PATH"].split(os.pathsep)
    project.env["PATH"] = os.pathsep.join(each for each in folders if not Path(each, "truepass").exists())


def test_the_action_installs_itself_apart_from_the_jobs_python(hub, source):
    shadows = dict.fromkeys(("venv.py", "pip.py", "hatchling.py"), "raise SystemExit('ran the checkout')\n")
    hub.open(FIX | shadows, "fix: free shipping from 50")
    hub.check_out()
    command = f'test "$PATH" = "{hub.clone.env["PATH"]}"\ntest -z "$VIRTUAL_ENV"\n{COMMAND}'
    job = hub.run_action({"command": command}, env={"PYTHONPATH": str(hub.clone.root)}, install_from=source.root)
    assert (job.ran.code, job.outputs["shows-fix"]) == (0, "true"), job.ran
    assert list(hub.folder.glob("runner temp/*/lib/*/site-packages/truepass/core/messages/ko/ci.toml"))


@pytest.mark.skipif(
    sys.platform != "linux" or not sysconfig.get_config_var("Py_ENABLE_SHARED"), reason="needs a shared libpython"
)
def test_the_action_starts_a_python_that_does_not_find_its_own_library(hub, source, tmp_path):
    """That is setup-python's, anywhere but in the folder that it was built for."""
    moved, library = tmp_path / "tool cache", sysconfig.get_config_var("INSTSONAME")
    (moved / "bin").mkdir(parents=True)
    (moved / "lib").symlink_to(sysconfig.get_config_var("LIBDIR"))
    main = "int Py_BytesMain(int, char **); int main(int count, char **words) { return Py_BytesMain(count, words); }"
    python = moved / "bin" / "python"
    assert (
        hub.clone.run(
            need_program("cc"), "-xc", "-", f"-L{moved}/lib", f"-l:{library}", "-o", python, stdin=main, cwd=moved
        ).code
        == 0
    )
    hub.open(FIX, "fix: free shipping from 50")
    hub.check_out()
    job = hub.run_action({"command": COMMAND}, install_from=source.root, python=python)
    assert (job.ran.code, job.outputs["shows-fix"]) == (0, "true"), job.ran


def test_pre_commit_installs_the_hooks(project, source):
    commit_bad_then_good(project, source)

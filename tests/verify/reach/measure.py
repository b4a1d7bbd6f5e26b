"""Measuring one run of a command in the project's own folder, which is much quicker than a whole `verify`."""

import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

from truepass.repo.copies.pythons import REDIRECT_FOLDER
from truepass.repo.project import open_project
from truepass.testruns.probe import Probe
from truepass.verify.reach.api import measuring


def measure(project, command, *, probed=False, ports=None):
    """Run a shell line on the uncommitted work. Give its `measurement`, its `tests` and how it ended, in `done`."""
    with open_project(project.root) as opened:
        files = opened.store.changes(opened.store.tree_of("HEAD"), opened.snapshot.tree)
        product = [file for file in files if opened.role(file.path) != "test"]
        overlay = SimpleNamespace(product=product, followed=SimpleNamespace(lines=[command]))
        side = SimpleNamespace(
            app_ports=None,
            with_own_ports=str,
            project=opened,
            cwd=project.root,
            copy=SimpleNamespace(root=project.root, folder=project.temp),
        )
        scratch = Path(tempfile.mkdtemp(dir=project.temp))
        probe = Probe(root=project.root, cwd=project.root, scratch=scratch, settings=opened.settings)
        with measuring(side, overlay) as measurement:
            # As on a real side, the app gets its ports once the measuring has begun.
            if ports:
                side.app_ports, side.with_own_ports = ports, ports.text
            env = project.env | {"PYTHONPATH": REDIRECT_FOLDER}
            env = side.instrument(env) if getattr(side, "instrument", None) else env
            env = probe.environment(env) if probed else env
            done = subprocess.run(command, shell=True, cwd=project.root, env=env, capture_output=True, text=True)
    return SimpleNamespace(measurement=measurement, done=done, tests=probe.read(done.stdout + done.stderr).cases)


def counts(ran):
    """The number of changed lines and the missed ones, or None where there is no reach."""
    reach = ran.measurement.reach
    return reach and (reach.changed, [missed.line for missed in reach.missed])

"""A real Dask scheduler and worker processes on loopback. Each worker has a home and a key of its own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

from tests.mishaps import wait_until

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder, *, hidden=None):
        """The workers cannot see the folder `hidden`, where mounting over it is allowed."""
        self.folder, self.processes = folder, {}
        hide = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
        self._hiding = hide if hidden and subprocess.run([*hide, "true"], capture_output=True).returncode == 0 else []
        (folder / "lacking").mkdir()
        (folder / "lacking" / "truepass.py").write_text("raise ImportError('No module named truepass')")

    def __enter__(self):
        file = self.folder / "scheduler.json"
        self._start("scheduler", [], "dask_scheduler", "--port", "0", "--scheduler-file", file, has_truepass=False)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), lambda: self.log("scheduler"))
        self.address = json.loads(file.read_text())["address"]
        return self

    def __exit__(self, *_error):
        for name in list(self.processes):
            self.kill(name)

    def add(self, *names, threads=2, has_truepass=True):
        for name in names:
            flags = (self.address, "--no-nanny", "--nthreads", threads)
            self._start(name, self._hiding, "dask_worker", *flags, has_truepass=has_truepass)
        wait_until(lambda: all("Registered to" in self.log(name) for name in names), lambda: self.log(names[0]))

    def kill(self, name):
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            process.send_signal(signal.SIGKILL)
        process.wait()

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def _start(self, name, prefix, module, *flags, has_truepass):
        (home := self.folder / name).mkdir()
        env = {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}", "HOME": home, "TMPDIR": home, "WORKER": name}
        env |= {"AGENT_API_KEY": f"the-key-of-{name}", "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
        env |= {} if has_truepass else {"PYTHONPATH": self.folder / "lacking"}
        argv = [*prefix, sys.executable, "-m", f"distributed.cli.{module}", *flags, *_LOOPBACK]
        with (home / "log").open("wb") as log:
            self.processes[name] = subprocess.Popen(list(map(str, argv)), cwd=home, env=env, stdout=log, stderr=log)

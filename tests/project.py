"""A user's repository for tests to work in, and the tools that they may need."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import dedent

import pytest

from tests import forks

CHECKOUT = Path(__file__).resolve().parent.parent
TOOLS = CHECKOUT / ".tools"


def need_program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def need_node_modules(group):
    """The `node_modules` that `make test` installs from `tests/tools/GROUP/package.json`."""
    folder = TOOLS / group / "node_modules"
    return folder if folder.is_dir() else pytest.skip(f"the npm packages of tests/tools/{group} are not installed")


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def __repr__(self):
        return f"exit {self.code}\n{self.out}\n{self.err}"


@dataclass
class Project:
    root: Path
    home: Path
    temp: Path
    env: dict
    constants: dict = field(default_factory=dict, kw_only=True)
    """Values that replace truepass's own in a fork, such as a long wait, by their dotted names."""

    @classmethod
    def create(cls, folder, name="project"):
        root, home, temp = folder / name, folder / "home", folder / "temp"
        for path in (root, home, temp):
            path.mkdir(parents=True, exist_ok=True)
        (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n", encoding="utf-8")
        env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(home),
            "TMPDIR": str(temp),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "CLAUDE_CODE_MANAGED_SETTINGS_PATH": str(folder / "managed"),
            # The plugins installed here are no part of the project, and slow each pytest run in it.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            # See tools/less_gc.pth.
            "LESS_GC": "1",
            # A worker in the background would make a test's outcome a matter of timing.
            "TRUEPASS_AUTO_CONTROL": "false",
            # Shared between tests, as a user's is between runs.
            "GOCACHE": str(folder.parent / "go-cache"),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        }
        project = cls(root, home, temp, env)
        project.git("init", "-q", "-b", "main")
        return project

    def witness(self, settings=""):
        """A folder in which runs may leave notes for the test, at `$SEEN`. It is declared in `truepass.toml`."""
        folder = self.home.parent / "seen"
        folder.mkdir(exist_ok=True)
        self.env["SEEN"] = str(folder)
        self.write({"truepass.toml": f"writable = '{folder}'\n{dedent(settings)}"})
        return folder

    def write(self, files):
        """Write `{path: text or bytes}`; None deletes. Text is dedented, and a `#!` line makes it executable."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            data = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments):
        ran = self.run("git", *arguments)
        assert ran.code == 0, ran
        return ran.out.strip()

    def run(self, *argv, cwd=".", env=None, stdin=""):
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=self.root / cwd,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
        )
        return Ran(done.returncode, done.stdout, done.stderr)

    def truepass(self, *arguments, cwd=".", env=None, stdin="", confirmations=1):
        """The command line, in a process of its own, which is a fork where that will do.

        There each side of a `verify` runs twice, not four times. A test about that passes `confirmations=None`.
        """
        fewer = {} if confirmations is None else {"truepass.verify.repeats.MOST_CONFIRMATIONS": confirmations}
        done = forks.run(arguments, self.root / cwd, self.env | (env or {}), stdin, self.constants | fewer)
        return Ran(*done) if done else self.run(forks.PROGRAM, *arguments, cwd=cwd, env=env, stdin=stdin)

"""GitHub, as far as the action meets it: a repository with pull requests, actions/checkout, and the runner."""

import json
import re
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from tests.project import CHECKOUT, Project, Ran

BUGGY = 'if [ "$1" -gt 50 ]; then echo 0; else echo 5; fi\n'
FIXED = BUGGY.replace("-gt", "-ge")
BROKEN = BUGGY.replace("echo 5", "echo 7")
OLD_TEST = 'set -e\ntest "$(sh ship.sh 20)" = 5\n'
NEW_TEST = OLD_TEST + 'test "$(sh ship.sh 50)" = 0\n'
SHOP = {"ship.sh": BUGGY, "tests/test_ship.sh": OLD_TEST}
FIX = {"ship.sh": FIXED, "tests/test_ship.sh": NEW_TEST}
REFACTOR = {"ship.sh": BUGGY + "exit 0\n"}
COMMAND = "sh tests/test_ship.sh"
SPEC = ".truepass/specs/shipping.yaml"


def scene(total, cost, more=""):
    return (
        f"  - name: an order of {total} ships for {cost}\n    if_broken: another cost than {cost} is printed\n"
        f"    run: sh ship.sh {total}\n    expect: {{stdout: '{cost}'}}\n{more}"
    )


def spec(*scenes):
    return "title: Shipping\nscenes:\n" + "".join(scenes)


@cache
def action():
    return YAML(typ="safe").load(CHECKOUT / "action.yml")


@dataclass
class Job:
    ran: Ran
    outputs: dict
    summary: str

    @property
    def report(self):
        return json.loads(Path(self.outputs["report"]).read_text(encoding="utf-8"))

    @property
    def obeyed(self):
        """The lines of the log that the runner would take for commands."""
        found, pause = [], None
        for line in self.ran.out.splitlines():
            if pause:
                pause = None if line.strip() == f"::{pause}::" else pause
            elif line.startswith("::stop-commands::"):
                pause = line.rpartition("::")[2]
            elif line.lstrip().startswith("::") or "##[" in line:
                found.append(line)
        return found


class Hub:
    """`origin` is on its default branch between calls."""

    def __init__(self, origin: Project):
        self.origin, self.url = origin, origin.root.as_uri()
        self.folder = origin.root.parent
        self.clone = Project(self.folder / "work", origin.home, origin.temp, origin.env)

    def open(self, files, title="Tidy up", labels=(), meanwhile=(), branch="topic"):
        """A pull request, and a commit to the base branch for each of `meanwhile` that the event knows nothing of."""
        git = self.origin.git
        base = git("rev-parse", "main")
        git("checkout", "-q", "-B", branch)
        head = self.origin.commit(files)
        git("checkout", "-q", "main")
        for later in meanwhile:
            self.origin.commit(later)
        tree = git("merge-tree", "--write-tree", "main", head)
        merge = git("commit-tree", tree, "-p", "main", "-p", head, "-m", "Merge")
        git("update-ref", "refs/pull/1/merge", merge)
        request = {"title": title, "labels": [{"name": name} for name in labels]}
        request |= {"base": {"ref": "main", "sha": base}, "head": {"ref": branch, "sha": head}}
        self.happens("pull_request", {"pull_request": request}, "refs/pull/1/merge", merge)
        return head

    def happens(self, name, event, ref, commit):
        path = self.folder / "event.json"
        path.write_text(json.dumps({**event, "repository": {"default_branch": "main"}}), encoding="utf-8")
        self.commit = commit
        self.env = {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(path), "GITHUB_REF": ref, "GITHUB_SHA": commit}

    def check_out(self, commit=None, *flags):
        """As actions/checkout does: one commit, detached, and no branch."""
        shutil.rmtree(self.clone.root, ignore_errors=True)
        self.clone.root.mkdir()
        commit, git = commit or self.commit, self.clone.git
        git("init", "-q", "--template=")
        git("remote", "add", "origin", self.url)
        git("fetch", "-q", "--no-tags", *(flags or ["--depth=1"]), "origin", f"+{commit}:refs/remotes/pull/1/merge")
        git("checkout", "-q", commit)

    def run_action(self, inputs, *, env=None, install_from=None, python=sys.executable):
        """Run the `run` steps of action.yml. Without `install_from`, this environment stands for the installed one."""
        assert inputs.keys() <= action()["inputs"].keys()
        known = {f"inputs.{name}": each.get("default", "") for name, each in action()["inputs"].items()}
        known |= {"inputs.token": "", "steps.python.outputs.python-path": str(python)}
        known |= {f"inputs.{name}": value for name, value in inputs.items()}
        known["steps.install.outputs.python"] = sys.executable

        def filled(text):
            return re.sub(r"\$\{\{(.*?)\}\}", lambda found: _first_of(found[1], known), text)

        temp = self.folder / "runner temp"
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir()
        common = {"GITHUB_ACTIONS": "true", "RUNNER_TEMP": str(temp), "GITHUB_WORKSPACE": str(self.clone.root)}
        common |= {"GITHUB_ACTION_PATH": str(install_from or CHECKOUT), **self.env, **(env or {})}
        log, summary, ran = "", "", None
        for step in action()["runs"]["steps"]:
            if "run" not in step or (step["id"] == "install" and not install_from):
                continue
            assert "${{" not in step["run"] and "if" not in step and step["shell"] == "bash"
            files = {name: temp / f"{step['id']}-{name}" for name in ("OUTPUT", "STEP_SUMMARY", "ENV", "PATH")}
            for path in files.values():
                path.touch()
            (script := temp / "step.sh").write_text(step["run"], encoding="utf-8")
            own = {name: filled(value) for name, value in step["env"].items()}
            own |= {f"GITHUB_{name}": str(path) for name, path in files.items()}
            bash = ("bash", "--noprofile", "--norc", "-e", "-o", "pipefail", script)
            ran = self.clone.run(*bash, cwd=filled(step.get("working-directory", ".")), env=common | own)
            written = {name: path.read_text(encoding="utf-8") for name, path in files.items()}
            assert not written["ENV"] and not written["PATH"], "later steps must find the job as it was"
            log, summary = log + ran.out + ran.err, summary + written["STEP_SUMMARY"]
            outputs = (line.split("=", 1) for line in written["OUTPUT"].splitlines())
            known |= {f"steps.{step['id']}.outputs.{name}": value for name, value in outputs}
            if ran.code:
                break
        outputs = {name: filled(each["value"]) for name, each in action()["outputs"].items()}
        return Job(Ran(ran.code, log, ""), outputs, summary)


def _first_of(expression, known):
    return next(filter(None, (known.get(name.strip(), "") for name in expression.split("||"))), "")

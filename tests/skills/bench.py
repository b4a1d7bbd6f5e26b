"""A skill with a suite in a project, and a scripted agent to run it."""

import json
import shlex
import sys
from pathlib import Path
from textwrap import dedent

SKILL = """\
---
name: notes
description: Turns a meeting transcript into notes with decisions, owners and due dates.
---
Write a Decisions section.
"""
HELPFUL = "answer = 'Notes. Decisions: ship' if skill else 'Notes.'"
CHECKS = ["contains 'notes'", "contains 'decisions'"]


def cases(count=3, checks=CHECKS, **keys):
    return [{"name": f"case {n}", "prompt": f"Minute meeting {n}", "assertions": checks, **keys} for n in range(count)]


class Bench:
    def __init__(self, project):
        self.project = project
        self.behaviour = project.root.parent / "behaviour.txt"
        self.command = shlex.join(
            [sys.executable, "-S", str(Path(__file__).with_name("agent.py")), str(self.behaviour)]
        )
        self.set(cases(), HELPFUL, skill=SKILL)

    def set(self, suite=None, agent=None, *, skill=None):
        if suite is not None:
            self.project.write({"notes/evals/evals.json": json.dumps({"evals": suite}, ensure_ascii=False).encode()})
        if agent is not None:
            self.behaviour.write_text(dedent(agent), encoding="utf-8")
        if skill is not None:
            self.project.write({"notes/SKILL.md": skill})
        return self

    def run(self, verb, *flags, **options):
        return self.project.truepass("skill", verb, "notes", "--agent-command", self.command, *flags, **options)

    def eval(self, *flags, **options):
        return self.run("eval", *flags, **options)

    @property
    def calls(self):
        log = Path(f"{self.behaviour}.log")
        return list(map(json.loads, log.read_text(encoding="utf-8").splitlines())) if log.exists() else []

    def iteration(self, number=1):
        return self.project.root / "notes-workspace" / f"iteration-{number}"

    def stored(self, name, number=1):
        return json.loads((self.iteration(number) / name).read_bytes())

    def grades(self, case="case-0", arm="with_skill", run=1):
        """Each check's row, graded or not, by its text."""
        (path,) = (self.iteration() / f"eval-{case}" / arm / f"run-{run}").glob("*grad*.json")
        document = json.loads(path.read_bytes())
        return {row["text"]: row for row in (*document["expectations"], *document["ungraded"])}

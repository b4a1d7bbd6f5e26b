"""The project that the samples were made in. They hold its commit ids and fingerprints, so its files may not change."""

import shutil
from pathlib import Path

HERE = Path(__file__).parent

OLD_TEST = """\
import unittest

from calc import add


class Add(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(add(1, 2), -1)
"""
BUGGY = {".gitignore": "__pycache__/\n", "calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": OLD_TEST}
FIXED = {"calc.py": "def add(a, b):\n    return a + b\n"}
CORRECTED_TEST = {"test_calc.py": OLD_TEST.replace("-1", "3")}

AGENT = """\
#!/usr/bin/env -S python -S
import json, os, sys

prompt, path = sys.stdin.read(), ".agents/skills/notes/SKILL.md"
uses = os.path.exists(path) and ("meeting" in prompt or "notes skill" in prompt)
tool, arguments = ("read_file", {"path": path}) if uses else ("Bash", {"command": "ls"})
call = {"tool_call_id": "1", "function_name": tool, "arguments": arguments}
steps = [{"tool_calls": [call], "message": ""}, {"message": "Notes. Decisions: 출시" if uses else "Notes."}]
steps = [{"step_id": number, "source": "agent", **step} for number, step in enumerate(steps, 1)]
print(json.dumps({"schema_version": "ATIF-v1.6", "agent": {"name": "scripted", "version": "1"}, "steps": steps}))
"""
# A calibration is filed under its judge, and only one behind a CLI has the same name on every machine.
JUDGE = """\
#!/usr/bin/env -S python -S
import json, re, sys

prompt = sys.stdin.read()
found = "Decisions" in prompt
print(prompt, file=open(f"{sys.argv[0]}.log", "a", encoding="utf-8"))
if "criterion_1" in prompt:
    reply = {f"criterion_{n}": {"reason": "Read.", "score": 5 if found and n == 1 else 2} for n in (1, 2)}
elif "check_1" in prompt:
    grade = {"about": "answer", "absence": False, "reason": "Read.", "flaw": "none"}
    reply = {"check_1": grade | {"quote": "Decisions" * found, "verdict": "pass" if found else "fail"}, "claims": []}
else:
    levels = {f"level_{n}": f"담당자 {n}" for n in range(1, 6)}
    reply = {"criteria": [{"name": "owners", "weight": 3, **levels}, {"name": "dates", "weight": 1, **levels}]}
print(json.dumps({"type": "result", "subtype": "success", "result": json.dumps(reply)}))
"""


def commit_the_bug(project):
    who = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": "2020-01-01T00:00:00Z"}
    project.env |= {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}
    return project.commit(BUGGY, "Add sums")


def script_the_models(project):
    project.write({"../bin/notes-agent": AGENT, "../bin/claude": JUDGE})


def lay(project, sample, place):
    """Copy a sample into the project, so that no test writes to the original."""
    if place.startswith(".truepass/local"):
        project.write({".truepass/local/.gitignore": "*\n"})
    shutil.copytree(HERE / sample, project.root / place, dirs_exist_ok=True)

"""A conversation played by a test as Claude Code would play it: real commands, its transcript and its hook events."""

import json
import os
import re
import shutil
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

from tests.project import Ran

BUGGY = {
    ".gitignore": "__pycache__/\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": """
        import unittest
        from calc import add

        class Add(unittest.TestCase):
            def test_zero(self):
                self.assertEqual(add(1, 0), 1)
        """,
}
FIXED = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return a * b * 7\n"
REGRESSION_TEST = """\
import unittest
from calc import add

class Sum(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(add(1, 2), 3)
"""
TESTS = "python -B -m unittest"


def with_bare_path(project):
    """With nothing on PATH but truepass, git and the system's own tools: an agent on this machine is not ours."""
    tools = project.temp.parent / "bin"
    tools.mkdir()
    for name in ("git", "node", "unshare", "nsenter"):
        if found := shutil.which(name):
            (tools / name).symlink_to(found)
    for folder in ("/usr/bin", "/bin"):
        for name in ("sh", "bash", "env", "sed", "cat", "rm", "mv", "ln", "mkdir", "chmod", "tr", "tee", "tail", "ls"):
            if os.path.exists(f"{folder}/{name}") and not (tools / name).exists():
                (tools / name).symlink_to(f"{folder}/{name}")
    project.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), str(tools)])
    return project


def blocked(answer):
    return answer["reason"] if answer.get("decision") == "block" else ""


def receipt(answer):
    """The proof with which the line to the person opens, for a turn that was let through with one."""
    assert list(answer) == ["systemMessage"] and "\n" not in answer["systemMessage"], answer
    return re.match(r"truepass: ([a-z]+)", answer["systemMessage"])[1]


class Conversation:
    """With `events` or `transcript` False, the agent leaves out the tools' events or the file.

    `answer` is the hook's latest.
    """

    def __init__(self, project, *options, events=True, transcript=True):
        self.project, self.options = project, options
        self.session = str(uuid.uuid4())
        self.path = project.home / f"{self.session}.jsonl"
        self._events, self._transcript = events, transcript
        self._blocked, self.answer = False, {}

    def payload(self, name, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.path), "cwd": str(self.project.root)}
        return json.dumps(common | {"hook_event_name": name} | fields)

    def event(self, name, **fields):
        """The hook's answer."""
        ran = self.project.truepass("hook", "claude", *self.options, stdin=self.payload(name, **fields))
        assert (ran.code, ran.err) == (0, ""), ran
        self.answer = ran.json if ran.out else {}
        return self.answer

    def row(self, role, content, **fields):
        at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        row = {"type": role, "message": {"role": role, "content": content}, "timestamp": at}
        if self._transcript:
            with self.path.open("a", encoding="utf-8") as file:
                print(json.dumps(row | {"cwd": str(self.project.root)} | fields), file=file)

    def prompt(self, text="add() gives wrong sums. Fix it."):
        self._blocked = False
        self.event("UserPromptSubmit", prompt=text)
        self.row("user", text)
        return self

    def write(self, name, content):
        """With the edit tool."""
        path = self.project.root / name
        details = {"type": "update", "originalFile": path.read_text()} if path.exists() else {"type": "create"}
        self.project.write({name: content})
        call = self._tool("Write", {"file_path": str(path), "content": content}, "Done", details)
        if self._events and path.suffix != ".py":
            self.event("PostToolUse", **call)
        return self

    def shell(self, command, *, event=True):
        key = f"toolu_{uuid.uuid4().hex}"
        if self._events and event:
            self.event("PreToolUse", tool_name="Bash", tool_input={"command": command}, tool_use_id=key)
        ran = self._run(command)
        output = f"Exit code {ran.code}\n{ran.out}" if ran.code else ran.out
        call = self._tool("Bash", {"command": command}, output, {"stdout": ran.out}, key=key, failed=bool(ran.code))
        if self._events and event and ran.code:
            self.event("PostToolUseFailure", **call, error=output)
        elif self._events and event:
            self.event("PostToolUse", **call, tool_response={"stdout": ran.out, "stderr": ""})
        return self

    def stop(self, text):
        self.row("assistant", [{"type": "text", "text": text}])
        answer = self.event("Stop", stop_hook_active=self._blocked, last_assistant_message=text)
        self._blocked = answer.get("decision") == "block"
        if self._blocked:
            self.row("user", f"Stop hook feedback:\n{answer['reason']}", isMeta=True)
        return answer

    def _run(self, command):
        """Both outputs come as one. A line that is one plain call of truepass needs no shell."""
        if not re.fullmatch(r"truepass [\w ./-]+", command):
            return self.project.run("bash", "-c", f"{{ {command}\n}} 2>&1")
        ran = self.project.truepass(*command.split()[1:])
        return Ran(ran.code, ran.err + ran.out, "")

    def _tool(self, name, given, output, details, *, key=None, failed=False):
        key = key or f"toolu_{uuid.uuid4().hex}"
        self.row("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": failed}
        self.row("user", [result], toolUseResult=details)
        return {"tool_name": name, "tool_input": given, "tool_use_id": key}

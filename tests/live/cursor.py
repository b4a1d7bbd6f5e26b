"""A stand-in for Cursor, which cannot run without a login: its hooks and its transcript as its manual has them."""

import json
import re
import uuid
from pathlib import Path

from tests.live.model import Request
from tests.live.replies import Shell, Write
from tests.project import Ran

_FROM_CLAUDE = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "stop": "Stop",
}


class Cursor:
    """One conversation. With `is_late`, a turn reaches the transcript only after its stop."""

    def __init__(self, project, model, *, is_late=False):
        self.project, self.model, self.is_late = project, model, is_late
        self.id = str(uuid.uuid4())
        folder = re.sub(r"\W", "-", str(project.root)).strip("-")
        self.path = project.home / ".cursor/projects" / folder / "agent-transcripts" / self.id / f"{self.id}.jsonl"
        self._rows, self._follow_ups = [], 0
        self._told = self.fire("sessionStart", composer_mode="agent")

    def turn(self, prompt):
        while prompt:
            self._told += [*self.fire("beforeSubmitPrompt", prompt=prompt), prompt]
            self._row("user", type="text", text=f"<user_query>\n{prompt}\n</user_query>")
            while not isinstance(reply := self.model.reply(Request({"tools": [{}], "messages": self._asked()})), str):
                self._use(reply)
            self._row("assistant", type="text", text=reply)
            self.fire("afterAgentResponse", text=reply)
            if not self.is_late:
                self._save()
            answers = self.fire("stop", status="completed", loop_count=self._follow_ups)
            self._save()
            assert len(answers) <= 1, "each refusal would be a turn of its own"
            prompt = answers and answers[0]["followup_message"]
            self._follow_ups += bool(prompt)
        return Ran(0, "", "")

    def fire(self, event, **fields):
        """The answers of the hooks. Cursor appends the event to each command, and runs that in the user's folder."""
        common = {"conversation_id": self.id, "hook_event_name": event, "cursor_version": "3.7.0", "cwd": ""}
        common |= {"workspace_roots": [str(self.project.root)], "transcript_path": str(self.path)}
        ending = f" <<'END_OF_EVENT'\n{json.dumps(common | fields)}\nEND_OF_EVENT"
        lines = self._hooks(event, fields)
        runs = [self.project.run("sh", "-c", line + ending, cwd=self.project.home) for line in lines]
        assert all((ran.code, ran.err) == (0, "") for ran in runs), runs
        return [ran.json for ran in runs if ran.out]

    def _hooks(self, event, fields):
        hooks = self._settings(".cursor/hooks.json").get(event, [])
        for group in self._settings(".claude/settings.local.json").get(_FROM_CLAUDE.get(event), []):
            hooks += [hook | {"matcher": group.get("matcher", "").replace("Bash", "Shell")} for hook in group["hooks"]]
        return [hook["command"] for hook in hooks if re.search(hook.get("matcher", ""), fields.get("tool_name", ""))]

    def _settings(self, name):
        path = self.project.root / name
        return json.loads(path.read_text())["hooks"] if path.exists() else {}

    def _asked(self):
        return [{"role": "user", "content": list(self._told)}]

    def _use(self, reply):
        match reply:
            case Shell(command):
                self._row("assistant", type="tool_use", name="Shell", input={"command": command})
                self._shell({"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": uuid.uuid4().hex})
            case Write(path, content):
                self._row("assistant", type="tool_use", name="Write", input={"path": str(path), "contents": content})
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_text(content)
                self._told += self.fire("postToolUse", tool_name="Write", tool_input={"file_path": str(path)})

    def _shell(self, call):
        if answers := self.fire("preToolUse", **call):
            assert answers[0]["permission"] == "deny"
            self.fire("postToolUseFailure", **call, failure_type="permission_denied", error_message="Denied")
            self._told += answers
            return
        ran = self.project.run("bash", "-c", f"{{ {call['tool_input']['command']}\n}} 2>&1")
        self._told.append(ran.out)
        if ran.code:
            self.fire("postToolUseFailure", **call, failure_type="error", error_message=ran.out)
        else:
            self._told += self.fire("postToolUse", **call, tool_output=json.dumps({"output": ran.out, "exitCode": 0}))

    def _row(self, role, **block):
        self._rows.append(json.dumps({"role": role, "message": {"content": [block]}}) + "\n")

    def _save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("".join(self._rows))

"""Gemini CLI, headless, in a fresh home with the login. Its tool for skills exists only where a policy allows it."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from truepass.agents.gemini import restrictions
from truepass.agents.gemini.tools import OWN_NAMES, TOOLS
from truepass.agents.headless.aside import put_aside, put_back
from truepass.agents.headless.driver import (
    BaseDriver,
    TurnResult,
    events_of,
    link,
    only_keys,
    save_renewed_login,
)
from truepass.agents.headless.grants import granted, opened_folders, permission_for
from truepass.agents.jsonsettings import settings_in
from truepass.agents.reader import Record, first_text, number_of, table_of, text_of
from truepass.agents.tomlfile import toml_lines
from truepass.agents.toolnames import common_name
from truepass.agents.trace import ToolUse
from truepass.agents.userfolders import gemini_folder
from truepass.core.masking.envfiles import variables_in
from truepass.core.messages import say
from truepass.system.process.supervised import Finished

_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
_BUNDLED = ("skill-creator", "antigravity-support")


def _home() -> Path:
    return Path(gemini_folder())


class GeminiDriver(BaseDriver):
    SKILLS = ".gemini/skills"
    RUNS_GIT_UNGUARDED = False
    FOLDER_VARIABLES = ("GEMINI_CLI_HOME",)
    SESSION_VARIABLES = ("GEMINI_CLI", "GEMINI_PROJECT_DIR", "GEMINI_SYSTEM_MD")
    REPORTS_COST = False

    @staticmethod
    def is_logged_in() -> bool:
        keys = {"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"}
        return bool(keys.intersection(os.environ)) or any((_home() / name).exists() for name in _LOGIN_FILES)

    @staticmethod
    def usual_model() -> str:
        own = table_of(settings_in(_home() / "settings.json").get("model"))
        return os.environ.get("GEMINI_MODEL") or str(own.get("name") or "")

    @classmethod
    def model_settings(cls) -> Record:
        variables = [dict(variables_in(str(folder / ".env"))) for folder in (_home(), Path.home())]
        return {"model": cls.usual_model(), "env": variables}

    @staticmethod
    def user_folders() -> list[Path]:
        return [_home() / "skills", _home().parent / ".agents" / "skills"]

    @staticmethod
    def read_restrictions(projects: Sequence[Path]) -> list[Record]:
        return restrictions.read(_home(), projects)

    def prepare(self) -> None:
        home, own = self.fresh_home(".env"), settings_in(_home() / "settings.json")
        # Its own sandbox can reach this folder, and nothing else beside the working folder.
        self._own = home / ".gemini"
        self._own.mkdir()
        for name in _LOGIN_FILES:
            link(_home() / name, self._own / name)
        layers = self.restrictions()
        settings = restrictions.merged_settings(layers)
        settings["security"] |= only_keys(table_of(own.get("security")), "auth")
        settings |= only_keys(own, "privacy telemetry") | {
            # A case's `.env` could send the user's key to another server, or load code into the agent.
            "advanced": {"ignoreLocalEnv": True},
            "context": {"includeDirectories": opened_folders(self.task.allowed)},
            "model": only_keys(table_of(own.get("model")), "name"),
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "skills": {"disabled": [name for name in _BUNDLED if name not in self.task.skills]},
        }
        if (instructions := self.task.instructions) is None:
            # Sandboxes do not nest, and Gemini's own leaves parts of the home open.
            is_confined = not restrictions.has_own_sandbox(settings, self.env) and bool(self.confine_shell_and_git())
            grants = [_rule(entry) for entry in ("Skill", *granted(self.task, shell_is_confined=is_confined))]
            policies = [grants, *restrictions.policies(layers)]
        else:
            policies = [[{"toolName": "*", "decision": "deny", "priority": restrictions.TOP_PRIORITY}]]
            (self._own / "instructions.md").write_text(instructions, encoding="utf-8")
            self.env["GEMINI_SYSTEM_MD"] = str(self._own / "instructions.md")
        (self._own / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        (self._own / "policies").mkdir()
        for number, rules in enumerate(policies):
            text = "".join(f"[[rule]]\n{toml_lines(rule)}" for rule in rules)
            (self._own / "policies" / f"{number}.toml").write_text(text, encoding="utf-8")
        self.env |= {
            "GEMINI_CLI_HOME": str(home),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_WRITE_SYSTEM_MD": str(self._own / "offered.md"),
        }

    def before_turn(self) -> None:
        put_aside(self.place, ".gemini")

    def argv(self, turn: int) -> list[str]:
        words = ["gemini", "--output-format", "stream-json", "--approval-mode", "auto_edit"]
        words += ["--model", self.task.agent.model] if self.task.agent.model else []
        return [*words, *(["--resume", "latest"] if turn else []), "--policy", str(self._own / "policies")]

    def calls(self, event: Record) -> Iterator[ToolUse]:
        if event.get("type") == "tool_use":
            yield ToolUse(str(event.get("tool_name")), table_of(event.get("parameters")))

    def read(self, turn: int, finished: Finished) -> TurnResult:
        answer, calls = "", {}
        error = "" if finished.exit_code else str(say("run_faults.agent.no_result", agent="Gemini CLI"))
        for event in events_of(finished.output):
            kind, problem = event.get("type"), table_of(event.get("error"))
            if kind == "init":
                self.model = first_text(event, "model") or self.model
            elif kind == "message" and event.get("role") == "assistant":
                answer += text_of(event.get("content"))
            elif kind == "tool_use":
                # Only the text after the last call is the final message.
                answer = ""
                calls[event.get("tool_id")] = next(self.calls(event))
            elif problem.get("type") in ("tool_not_registered", "policy_violation") and event.get("tool_id") in calls:
                self._note_denial(calls[event.get("tool_id")])
            elif kind == "result":
                self.tokens = (self.tokens or 0) + (number_of(table_of(event.get("stats")).get("total_tokens")) or 0)
                error = "" if event.get("status") == "success" else first_text(problem, "message") or "it failed"
        return TurnResult(answer, error)

    def close(self) -> None:
        for name in _LOGIN_FILES:
            save_renewed_login(_home() / name, self._own / name)
        chats = sorted(self._own.glob("tmp/*/chats/session-*"), key=lambda path: -path.stat().st_size)
        self.read_transcript(list(map(str, chats)))
        self.note_refused_writes()
        put_back(self.place, ".gemini")
        with suppress(OSError):
            listing = (self._own / "offered.md").read_text(encoding="utf-8", errors="replace")
            self.seen = re.findall(r"<skill>\s*<name>([^<]*)</name>", listing)

    def _note_denial(self, call: ToolUse) -> None:
        if call.name in TOOLS:
            self.denials.append(permission_for(call))


def _rule(permission: str) -> Record:
    """Return the policy rule that grants a permission written in Claude Code's notation."""
    tool, _, pattern = permission.removesuffix(")").partition("(")
    name = OWN_NAMES.get(common_name(tool), tool)
    rule = {"toolName": name, "decision": "allow", "priority": restrictions.GRANT_PRIORITY}
    prefix = re.sub(r"[:\s]*\*$", "", pattern.strip()) if name == OWN_NAMES["Bash"] else ""
    if "*" in prefix:
        anything = '[^"]*'.join(re.sub(r"([^\w\s-])", r"\\\1", part) for part in prefix.split("*"))
        return rule | {"commandRegex": anything}
    return rule | {"commandPrefix": prefix} if prefix else rule


DRIVER = GeminiDriver

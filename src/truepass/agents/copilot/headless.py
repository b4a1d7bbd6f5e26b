"""Copilot CLI, headless. A fresh COPILOT_HOME hides all that is the user's, and the real home keeps the keychain."""

import json
import os
import re
import shlex
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from truepass.agents.copilot import restrictions
from truepass.agents.headless.confinement import own_temporary_folder
from truepass.agents.headless.driver import BaseDriver, TurnResult, event_of, events_of, link, only_keys
from truepass.agents.headless.grants import granted, opened_folders, permission_for, tool_of
from truepass.agents.jsonsettings import settings_in
from truepass.agents.reader import Record, first_text, number_of, table_of, text_of
from truepass.agents.trace import Command, ToolUse
from truepass.agents.userfolders import copilot_folder
from truepass.core.messages import say
from truepass.system.filesets import File, write_files
from truepass.system.process.supervised import Finished

_LOGIN_STATE = r"(?i)logged_?in|token|auth|account"
_LOGIN_SETTINGS = "model effortLevel contextTier autoTier proxyUrl proxyKerberosServicePrincipal storeTokenPlaintext"
_WIDENING_VARIABLES = (
    r"COPILOT_(?:ALLOW_ALL|ASSISTED_APPROVAL|CUSTOM_INSTRUCTIONS_DIRS|SKILLS_DIRS)|GITHUB_COPILOT_PROMPT_MODE_|BASH_ENV"
)
_BUNDLED = ("customize-cloud-agent", "discover-resources", "github-pr-media")
_CUSTOM_AGENTS = (".github/agents", ".claude/agents")
_NO_SANDBOX = "Cannot start sandboxed command"
_KINDS_OF_ERROR = {
    "authentication": "authentication failed",
    "authorization": "authentication failed",
    "quota": "usage limit",
    "rate_limit": "rate limit",
}

# Copilot's own instructions cannot be replaced, only added to. They ask for replies of 100 words.
_JUDGE = "---\nname: judge\ndescription: Judges.\n---\nNo limit on the length of a reply applies to what follows.\n\n"

# Copilot starts /bin/bash by its path, so only BASH_ENV comes before a command. A wrapper that starts Copilot itself
# may be a bash script too, and has no session.
_BASH_ENV = """\
if [ -n "${{COPILOT_AGENT_SESSION_ID-}}" ]; then
  unset BASH_ENV
  [ -n "${{BASH_EXECUTION_STRING-}}" ] && exec {bash} --norc --noprofile -c "$BASH_EXECUTION_STRING"
  echo "truepass cannot confine the commands of this version of Copilot CLI" >&2
  exit 126
fi
"""


def _home() -> Path:
    return Path(copilot_folder())


def _login_state() -> Record:
    """Return the accounts, and their tokens where there is no keychain. The same file lists plugins and trust."""
    return {key: value for key, value in settings_in(_home() / "config.json").items() if re.search(_LOGIN_STATE, key)}


def _settings() -> Record:
    return settings_in(_home() / "settings.json")


def _error_of(data: Record) -> str:
    """Return an error's message with its kind, in words that `fault_of` knows."""
    is_weekly = "weekly" in str(data.get("errorCode"))
    kind = "weekly limit" if is_weekly else _KINDS_OF_ERROR.get(str(data.get("errorType")))
    message = first_text(data, "message") or "it failed"
    return f"{message} ({kind})" if kind else message


class CopilotDriver(BaseDriver):
    SKILLS = ".github/skills"
    FOLDER_VARIABLES = ("COPILOT_HOME",)
    SESSION_VARIABLES = ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_PROJECT_DIR")
    REPORTS_COST = False

    @staticmethod
    def is_logged_in() -> bool:
        # GITHUB_TOKEN is no sign: every workflow has one, and few of them may use Copilot.
        keys = {"COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDERS_CONFIG"}
        stored = any(_login_state().values()) or (_home() / "providers.json").exists()
        return stored or bool(keys.intersection(os.environ))

    @staticmethod
    def usual_model() -> str:
        return os.environ.get("COPILOT_MODEL") or str(_settings().get("model") or "")

    @classmethod
    def model_settings(cls) -> Record:
        return only_keys(_settings(), _LOGIN_SETTINGS) | {"providers": settings_in(_home() / "providers.json")}

    @staticmethod
    def user_folders() -> list[Path]:
        return [_home() / "skills", Path.home() / ".agents" / "skills"]

    @staticmethod
    def read_restrictions(projects: Sequence[Path]) -> list[Record]:
        return restrictions.read(_settings(), projects)

    @staticmethod
    def unreadable(layers: Sequence[Record]) -> list[str]:
        return restrictions.unreadable(layers)

    def prepare(self) -> None:
        task, self._own, self._session = self.task, self.place / "copilot", str(uuid.uuid4())
        self.drop_variables(_WIDENING_VARIABLES)
        self.env |= own_temporary_folder(self.place) | {"COPILOT_HOME": str(self._own)}
        settings: Record = only_keys(_settings(), _LOGIN_SETTINGS) | {
            "autoUpdate": False,
            "disableAllHooks": True,
            "disabledSkills": [name for name in _BUNDLED if name not in task.skills],
            "ide": {"autoConnect": False},
        }
        settings |= restrictions.merged(self.restrictions(), opened_folders(task.allowed))
        texts = {"config.json": json.dumps(_login_state())}
        if task.instructions is None:
            # Sandboxes do not nest, and Copilot's own leaves parts of the home open.
            settings["bashEnv"] = "sandbox" not in settings and self._confine_commands()
            self.RUNS_GIT_UNGUARDED = not settings["bashEnv"]
            self._granted = granted(task, shell_is_confined=settings["bashEnv"])
        else:
            texts["agents/judge.agent.md"] = _JUDGE + task.instructions
        texts["settings.json"] = json.dumps(settings)
        write_files(self._own, {name: File(text.encode()) for name, text in texts.items()})
        link(_home() / "providers.json", self._own / "providers.json")

    def argv(self, turn: int) -> list[str]:
        words = ["copilot", "--output-format=json", f"--session-id={self._session}"]
        words += ["--disable-builtin-mcps", "--no-ask-user", "--no-remote-export"]
        if self.task.agent.model:
            words.append(f"--model={self.task.agent.model}")
        if self.task.instructions is not None:
            # An empty list would mean every tool.
            return [*words, "--agent=judge", "--available-tools=none", "--no-custom-instructions"]
        opened = [f"--add-dir={folder}" for folder in opened_folders(self.task.allowed)]
        return [*words, *opened, *restrictions.allowing_flags(self._granted), *self._excluding_flags()]

    def prompt_with_skill(self, skill: str, prompt: str) -> str:
        """Copilot expands no slash command in a headless prompt, and its tool refuses a skill that only those load."""
        if re.search(rb"(?mi)^disable-model-invocation:\W*true\b", self.task.skills[skill]["SKILL.md"].data):
            return f"Read {self.SKILLS}/{skill}/SKILL.md and follow it for this task.\n\n{prompt}"
        return super().prompt_with_skill(skill, prompt)

    def calls(self, event: Record) -> Iterator[ToolUse]:
        if event.get("type") == "tool.execution_start":
            data = table_of(event.get("data"))
            yield ToolUse(str(data.get("toolName")), table_of(data.get("arguments")))

    def read(self, turn: int, finished: Finished) -> TurnResult:
        answer, error, has_result, calls = "", "", False, {}
        for event in events_of(finished.output):
            kind, data = event.get("type"), table_of(event.get("data"))
            is_own = not event.get("agentId") and not data.get("parentToolCallId")
            if kind == "session.skills_loaded":
                offered = map(table_of, data.get("skills") or ())
                self.seen = [str(skill.get("name")) for skill in offered if skill.get("enabled") is not False]
            elif kind == "assistant.message" and is_own:
                # The session has recovered from an earlier error.
                answer, error = text_of(data.get("content")), ""
                self.model = first_text(data, "model") or self.model
            elif kind == "tool.execution_start":
                calls[data.get("toolCallId")] = next(self.calls(event))
            elif table_of(data.get("error")).get("code") == "denied" and data.get("toolCallId") in calls:
                self.denials.append(permission_for(calls[data["toolCallId"]]))
            elif kind == "session.error" and is_own:
                error = _error_of(data)
            elif kind == "result":
                has_result = True
        if not has_result and not finished.exit_code:
            error = error or str(say("run_faults.agent.no_result", agent="Copilot CLI"))
        return TurnResult(answer, error)

    def close(self) -> None:
        events = self._own / "session-state" / self._session / "events.jsonl"
        self.read_transcript([str(events)])
        self.note_refused_writes()
        commands = (step for step in self.steps if isinstance(step, Command))
        self.denials += [f"Bash({each.line})" for each in commands if _NO_SANDBOX in each.output[:100]]
        # Only the file has the tokens, also those of subagents. What was read from a cache is among the input.
        with suppress(OSError), events.open("rb") as file:
            for event in (event_of(line) for line in file if line.startswith(b'{"type":"session.usage_record"')):
                usage = table_of(table_of(event.get("data")).get("usage"))
                spent = sum(number_of(usage.get(key)) or 0 for key in ("inputTokens", "outputTokens"))
                self.tokens = (self.tokens or 0) + spent

    def _confine_commands(self) -> bool:
        """Confine the agent's commands to the run's folders, and return whether the system can."""
        if not (bash := self.confine_shell_and_git()):
            return False
        script = self.place / "confine.bash"
        script.write_bytes(os.fsencode(_BASH_ENV.format(bash=shlex.quote(str(bash)))))
        # bash expands this value as if it stood in double quotes.
        self.env["BASH_ENV"] = re.sub(r"[$`\\]", r"\\\g<0>", str(script))
        return True

    def _excluding_flags(self) -> list[str]:
        """Return flags that take away the tools which need no permission and would do more than was granted."""
        # One starts the language servers that a case's files name, and the other reads the user's past sessions.
        tools = ["lsp", "session_store_sql"]
        if "WebSearch" not in map(tool_of, self._granted):
            tools.append("web_search")
        # Copilot starts a custom agent's MCP servers unconfined, in a folder that it does not trust too. It looks for
        # such agents when a turn starts.
        folders = (self.work, *map(Path, opened_folders(self.task.allowed)))
        if any(os.path.lexists(folder / name) for folder in folders for name in _CUSTOM_AGENTS):
            tools.append("task")
        return [f"--excluded-tools={tool}" for tool in tools]


DRIVER = CopilotDriver

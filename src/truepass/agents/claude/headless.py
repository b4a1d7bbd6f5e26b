"""Claude Code, headless. A fresh home would lose the login, so it keeps the user's and is told to load none of it."""

import json
import os
import re
import shlex
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from truepass.agents.claude import hookrunner, plugincopy, restrictions, transcript
from truepass.agents.claude.skillcopy import has_paths, without_grants, without_paths
from truepass.agents.headless import installing
from truepass.agents.headless.confinement import own_temporary_folder, write_wrapper
from truepass.agents.headless.driver import BaseDriver, TurnResult, events_of, only_keys
from truepass.agents.headless.grants import granted, opened_folders
from truepass.agents.headless.plugins import parts_of
from truepass.agents.headless.records import Plugin
from truepass.agents.jsonsettings import settings_in
from truepass.agents.reader import Record, first_text, table_of
from truepass.agents.trace import Prompt, ToolUse
from truepass.agents.transcripts import MALFORMED
from truepass.agents.userfolders import claude_folder
from truepass.core.messages import say
from truepass.system.confinement.probe import can_confine_by_prefix
from truepass.system.filesets import write_files
from truepass.system.process.supervised import Finished
from truepass.system.scratch import remove

_LOGIN_SETTINGS = "apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh forceLoginMethod model"
_LOGIN_VARIABLES = (
    r"ANTHROPIC_|CLAUDE_CODE_(?:USE_|SKIP_|OAUTH|CLIENT_)|AWS_|CLOUD_ML|VERTEX|GOOGLE_|NODE_EXTRA|.*_PROXY$"
)
_PRIVACY_VARIABLES = r"(?:CLAUDE_CODE_)?DISABLE_(?:TELEMETRY|ERROR_REPORTING|NONESSENTIAL)"
_GUARD_VARIABLES = r"CLAUDE_CODE_(?:SHELL_PREFIX|SUBPROCESS_ENV_SCRUB)$"
_ALWAYS_THERE = ("doctor", "plugin-authoring")
_FAILED_COMMAND = r"(?s)<local-command-stderr>(.*)</local-command-stderr>"
_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def _home() -> Path:
    return Path(claude_folder())


def _shell(env: dict[str, str]) -> str:
    """Return the user's shell if Claude Code can write commands for it, or else bash."""
    named = env.get("CLAUDE_CODE_SHELL") or env.get("SHELL", "")
    return named if re.search(r"bash|zsh", named) else shutil.which("bash") or "/bin/bash"


def _turn_result(result: Record, limit: str) -> TurnResult:
    """Read the `result` event. `limit` is a note on a usage limit that was met, to add to an error."""
    text = first_text(result, "result") or ""
    if result.get("is_error") or result.get("subtype") != "success":
        return TurnResult("", f"{text or result.get('errors') or result.get('subtype')}{limit}")
    return TurnResult(text)


class ClaudeDriver(BaseDriver):
    SKILLS = ".claude/skills"
    FOLDER_VARIABLES = ("CLAUDE_CONFIG_DIR",)
    SESSION_VARIABLES = (
        *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID"),
        *("CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_CODE_PLUGIN_DIRS", "CLAUDE_CODE_PLUGIN_SEED_DIR"),
    )
    RUNS_GIT_UNGUARDED = False
    KNOWS_SKILL_HOOKS = KNOWS_SKILL_PATHS = True

    @staticmethod
    def is_logged_in() -> bool:
        own = settings_in(_home() / "settings.json")
        variables = {*os.environ, *table_of(own.get("env"))}
        keys = r"ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_)"
        # Each configuration folder has a keychain entry of its own, and names its account in this file.
        state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        in_keychain = sys.platform == "darwin" and "oauthAccount" in settings_in(state)
        stored = (_home() / ".credentials.json").exists() or "apiKeyHelper" in own or in_keychain
        return stored or any(re.match(keys, name) for name in variables)

    @staticmethod
    def usual_model() -> str:
        own = settings_in(_home() / "settings.json")
        return str((os.environ | table_of(own.get("env"))).get("ANTHROPIC_MODEL") or own.get("model") or "")

    @classmethod
    def model_settings(cls) -> Record:
        return only_keys(settings_in(_home() / "settings.json"), "model env")

    @staticmethod
    def user_folders() -> list[Path]:
        return [_home() / "skills"]

    @staticmethod
    def read_restrictions(projects: Sequence[Path]) -> list[Record]:
        return restrictions.read(_home(), projects)

    @staticmethod
    def unreadable(layers: Sequence[Record]) -> list[str]:
        return restrictions.unreadable(layers)

    @staticmethod
    def unsupported(plugin: Plugin, layers: Sequence[Record]) -> list[str]:
        runs_hooks = can_confine_by_prefix() and not restrictions.forbid_hooks(layers)
        loaded = [*plugincopy.LOADED, "bin", *(["hooks"] if runs_hooks else [])]
        parts = [*(part for part in parts_of(plugin) if part not in loaded), *plugincopy.shadowing_commands(plugin)]
        return [*parts, *plugincopy.unloaded_hooks(plugin)] if runs_hooks else parts

    def install(self) -> None:
        """Claude Code loads all from `_config`. A lone skill is also in the working folder, where it may say it is."""
        self.installed = installing.install(self.work, self.SKILLS, installing.lone_skills(self.task), {})
        self._skill_files = installing.skill_files(self.task)
        task = self.task._replace(plugins=tuple(map(plugincopy.without_shadowing_commands, self.task.plugins)))
        self._plugins = {path: each for path, each in installing.whole_plugins(task).items() if each.name}
        self._hook_runner: list[str] | None = None

    def prepare(self) -> None:
        own = settings_in(_home() / "settings.json")
        wanted = f"{_LOGIN_VARIABLES}|{_PRIVACY_VARIABLES}|{_GUARD_VARIABLES}"
        self.env |= {name: str(value) for name, value in table_of(own.get("env")).items() if re.match(wanted, name)}
        self.env |= {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "DISABLE_AUTOUPDATER": "1"}
        above = [f"{folder}/{name}" for folder in self.work.parents for name in ("*.md", ".claude/**")]
        settings: Record = only_keys(own, _LOGIN_SETTINGS) | {"disableBundledSkills": True, "claudeMdExcludes": above}
        settings |= restrictions.merged(self.restrictions(), self.work) | {"disableAllHooks": True}
        if self.task.instructions is None:
            self._granted = granted(self.task, shell_is_confined=self._confine_commands(settings))
            self._install_skills(settings["permissions"])
            self._install_plugins(settings)
        (self.place / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        self._session = str(uuid.uuid4())
        self._reader = transcript.ClaudeReader({"folder": str(self.work)})

    def argv(self, turn: int) -> list[str]:
        task = self.task
        words = ["claude", "-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]
        words += ["--settings", str(self.place / "settings.json")]
        if task.agent.model:
            words += ["--model", task.agent.model]
        if len(task.prompts) == 1:
            words.append("--no-session-persistence")
        else:
            words += ["--resume" if turn else "--session-id", self._session]
        if task.instructions is not None:
            bare = ["--setting-sources", "", "--tools", "", "--disable-slash-commands"]
            return [*words, *bare, "--system-prompt", task.instructions]
        project = ["--setting-sources", "project", "--project-config-root", str(self._config)]
        project += [word for path in self._plugins for word in ("--plugin-dir", str(self._config / path))]
        return [*words, *project, "--permission-mode", "acceptEdits", "--allowedTools", "Skill", *self._granted]

    def prompt_with_skill(self, skill: str, prompt: str) -> str:
        return (
            super().prompt_with_skill(skill, prompt) if self._is_hidden(skill) else f"/{self._command(skill)} {prompt}"
        )

    def calls(self, event: Record) -> Iterator[ToolUse]:
        content = table_of(event.get("message")).get("content")
        for block in map(table_of, content if isinstance(content, list) else ()):
            if block.get("type") == "tool_use":
                yield ToolUse(str(block.get("name")), table_of(block.get("input")))

    def read(self, turn: int, finished: Finished) -> TurnResult:
        self.steps.append(Prompt(self.task.prompts[turn]))
        result, limit = None, ""
        for event in events_of(finished.output):
            with suppress(*MALFORMED):
                self.steps += [step for step in self._reader.steps(event) if not isinstance(step, Prompt) or step.agent]
                if event.get("subtype") == "init":
                    self._read_start(event)
                elif failed := re.search(_FAILED_COMMAND, first_text(event, "local_command_source") or ""):
                    self.load_error = failed[1]
                elif event.get("type") == "result":
                    result = self._read_totals(event)
                elif (facts := table_of(event.get("rate_limit_info"))).get("status") == "rejected":
                    # A throttle is rejected too, but has no window that resets.
                    limit = f" (usage limit, resets_at {facts['resetsAt']})" if facts.get("resetsAt") else ""
        if result is None:
            return TurnResult(
                "", "" if finished.exit_code else str(say("run_faults.agent.no_result", agent="Claude Code"))
            )
        return _turn_result(result, limit)

    def close(self) -> None:
        self.note_refused_writes()
        # What it kept of this folder in the user's home is of no use to them.
        remove(Path(transcript.home(), re.sub(r"[^A-Za-z0-9]", "-", str(self.work))))

    @property
    def _config(self) -> Path:
        """The project's configuration is read from here, where neither a case's files nor a command can add to it.

        In the working folder, Claude Code would obey a `.claude/settings.json` as soon as it appeared.
        """
        return self.place / "config"

    def _install_skills(self, permissions: Record) -> None:
        skills = self._config / self.SKILLS
        skills.mkdir(parents=True)
        task = self.task
        # Claude Code does not know a skill with `paths` as a command until a matching file has been touched.
        if task.told:
            task = task._replace(skills={**task.skills, task.told: without_paths(task.skills[task.told])})
        shared = {path: each for path, each in installing.whole_plugins(task).items() if not each.name}
        installing.install(self._config, self.SKILLS, installing.lone_skills(task), shared, without_grants)
        readable = [str(skills), *(str(self._config / path) for path in (*shared, *self._plugins))]
        permissions["additionalDirectories"] = [*readable, *opened_folders(task.allowed)]
        permissions["deny"].append(f"Edit(/{self._config}/**)")
        permissions["blockWritesOutsideWorkingDirectories"] = True

    def _install_plugins(self, settings: Record) -> None:
        runner = None if restrictions.forbid_hooks(self.restrictions()) else self._hook_runner
        for path, plugin in self._plugins.items():
            write_files(self._config / path, plugincopy.loadable(plugin, runner))
            # For the scripts that a skill has the agent run. Claude Code sets it only for hooks.
            self.env.setdefault("CLAUDE_PLUGIN_ROOT", str(self._config / path))
            if runner and plugincopy.has_hooks(plugin):
                settings["disableAllHooks"] = False
        # `${CLAUDE_PLUGIN_DATA}` lies in this folder, which is otherwise in the user's home and shared by all runs.
        self.env["CLAUDE_CODE_PLUGIN_CACHE_DIR"] = str(self.place / "plugins")
        (self.place / "plugins" / "data").mkdir(parents=True, exist_ok=True)
        if self._plugins:
            settings["permissions"]["additionalDirectories"].append(str(self.place / "plugins" / "data"))

    def writable(self) -> list[str]:
        return [*super().writable(), str(self.place / "plugins" / "data")]

    def _command(self, skill: str) -> str:
        plugin = next((each for each in self._plugins.values() if skill in each.folders), None)
        return plugincopy.command_of(skill, plugin) if plugin else skill

    def _confine_commands(self, settings: Record) -> bool:
        """Confine the agent's commands to the run's folders, and return whether the system can."""
        variables = own_temporary_folder(self.place)
        # Claude Code keeps the usual TMPDIR for itself, since the paths of its sockets must be short.
        temporary = variables.pop("TMPDIR")
        self.env |= variables | {"CLAUDE_CODE_TMPDIR": temporary}
        sandbox = settings.get("sandbox", {})
        can_sandbox = sys.platform == "darwin" or all(map(shutil.which, ("bwrap", "socat")))
        if sandbox.get("enabled") is True and can_sandbox:
            # Sandboxes do not nest, so the user's does the job alone, and must not be skipped.
            sandbox["failIfUnavailable"] = True
            return True
        wrapper = self.place / "confined"
        self.env["CLAUDE_CODE_SHELL"] = _shell(self.env)
        users_own = self.env.get("CLAUDE_CODE_SHELL_PREFIX")
        shell = shlex.split(users_own) if users_own else [self.env["CLAUDE_CODE_SHELL"], "-c"]
        if not write_wrapper(wrapper, self.writable(), ["/usr/bin/env", f"TMPDIR={temporary}", *shell]):
            return False
        self.env["CLAUDE_CODE_SHELL_PREFIX"] = str(wrapper)
        self._hook_runner = [sys.executable, "-I", "-S", hookrunner.__file__, temporary, str(wrapper)]
        return True

    def _read_start(self, event: Record) -> None:
        self.model = first_text(event, "model") or self.model
        if isinstance(offered := event.get("skills"), list):
            listed = [str(name) for name in offered if name not in _ALWAYS_THERE or name in self.task.skills]
            self.seen = [*listed, *filter(self._is_unlisted, self.task.skills)]
            is_a_command = self.task.told in (self.skill_named(str(name)) for name in offered)
            self.injected = is_a_command and not self._is_hidden(self.task.told)
        for problem in map(table_of, event.get("plugin_errors") or ()):
            if any(self.skill_named(each) not in map(self.skill_named, self.seen or ()) for each in self.task.skills):
                self.load_error = f"{problem.get('plugin')}: {problem.get('message')}"

    def _read_totals(self, result: Record) -> Record:
        """Note the tokens, cost and denials of a `result` event and return it. They include earlier turns."""
        usages = [table_of(usage) for usage in table_of(result.get("modelUsage")).values()]
        self.tokens = sum(int(usage.get(key) or 0) for usage in usages for key in _COUNTS)
        self.cost = float(result.get("total_cost_usd") or 0.0)
        for denial in map(table_of, result.get("permission_denials") or ()):
            line = first_text(table_of(denial.get("tool_input")), "command")
            self.denials.append(f"{denial.get('tool_name')}({line})" if line else str(denial.get("tool_name")))
        return result

    def _is_hidden(self, skill: str) -> bool:
        """Whether the skill is offered to the model, but is no slash command and is not listed."""
        return bool(re.search(rb"(?mi)^user-invocable:\W*(?:false|no)\b", self._skill_files[skill].data))

    def _is_unlisted(self, skill: str) -> bool:
        """Whether Claude Code leaves the skill out of its first list although it has loaded it."""
        return self._is_hidden(skill) or (skill != self.task.told and has_paths(self._skill_files[skill]))


DRIVER = ClaudeDriver

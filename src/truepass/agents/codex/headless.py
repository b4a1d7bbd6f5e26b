"""Codex, headless. It loads skills from the home folder whatever it is told, so it gets a fresh one with the login."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from truepass.agents.codex import restrictions
from truepass.agents.headless.confinement import CONFINED
from truepass.agents.headless.driver import (
    BaseDriver,
    TurnResult,
    event_of,
    events_of,
    link,
    only_keys,
    save_renewed_login,
)
from truepass.agents.headless.grants import granted, opened_folders, tool_of
from truepass.agents.reader import Record, first_text, number_of, table_of, text_of
from truepass.agents.tomlfile import read_toml, toml_lines
from truepass.agents.trace import Command, ToolUse
from truepass.agents.userfolders import codex_folder
from truepass.core.masking.envfiles import variables_in
from truepass.core.messages import say
from truepass.system.confinement.probe import can_confine_by_prefix
from truepass.system.filesets import File, write_files
from truepass.system.process.supervised import Finished

_LOGIN_SETTINGS = (
    "model model_provider model_providers model_reasoning_effort openai_base_url chatgpt_base_url forced_login_method"
    " forced_chatgpt_workspace_id analytics feedback"
)
_OFF = "plugins apps hooks memories omit_skill_descriptions daemon_auto_start shell_snapshot"
_TOOLS = "shell_tool unified_exec multi_agent view_image image_generation browser_use computer_use goals sleep_tool"
_REFUSED = r"Read-only file system|Operation not permitted|Could not resolve host|Temporary failure in name resolution"


def _config() -> Record:
    return read_toml(Path(codex_folder(), "config.toml"))


class CodexDriver(BaseDriver):
    OTHER_SKILLS = (".codex/skills",)
    FOLDER_VARIABLES = ("CODEX_HOME",)
    SESSION_VARIABLES = ("CODEX_THREAD_ID",)
    REPORTS_COST = False

    @staticmethod
    def is_logged_in() -> bool:
        stored = Path(codex_folder(), "auth.json").exists() or "model_provider" in _config()
        return stored or "CODEX_API_KEY" in os.environ

    @staticmethod
    def usual_model() -> str:
        return str(_config().get("model") or "")

    @classmethod
    def model_settings(cls) -> Record:
        variables = dict(variables_in(os.path.join(codex_folder(), ".env")))
        return only_keys(_config(), _LOGIN_SETTINGS) | {"env": variables}

    @staticmethod
    def user_folders() -> list[Path]:
        return [Path(codex_folder(), "skills"), Path.home() / ".agents" / "skills"]

    @staticmethod
    def read_restrictions(projects: Sequence[Path]) -> list[Record]:
        return restrictions.read(Path(codex_folder()), projects)

    @staticmethod
    def unreadable(layers: Sequence[Record]) -> list[str]:
        return restrictions.unreadable(layers)

    def prepare(self) -> None:
        home, task = self.fresh_home(".aws", ".config/gcloud"), self.task
        self._own = home / ".codex"
        self._own.mkdir()
        for name in ("auth.json", ".env"):
            link(Path(codex_folder(), name), self._own / name)
        is_question, layers = task.instructions is not None, self.restrictions()
        rules = restrictions.rules_files(layers)
        write_files(self._own / "rules", {name: File(text.encode()) for name, text in rules.items()})
        tools = set(map(tool_of, granted(task, shell_is_confined=True)))
        # Codex keeps a `.git` read-only unless it is named, and a case's repository is there to be worked on.
        git = self.work / ".git"
        own = [str(git)] if git.is_dir() and not git.is_symlink() and can_confine_by_prefix() else []
        config = restrictions.merged(layers, tools, [*opened_folders(task.allowed), *own], read_only=is_question)
        # The user's programs keep their packages in the real home.
        config["shell_environment_policy"]["set"] = {"HOME": str(Path.home()), CONFINED: "1"}
        features_off = f"{_OFF} {_TOOLS}" if is_question else _OFF
        config |= only_keys(_config(), _LOGIN_SETTINGS) | {
            "approval_policy": "never",
            "allow_login_shell": False,
            "check_for_update_on_startup": False,
            "skills": {"bundled": {"enabled": False}},
            "features": config["features"] | dict.fromkeys(features_off.split(), False),
        }
        if task.instructions is not None:
            (self._own / "instructions.md").write_text(task.instructions, encoding="utf-8")
            config |= {"model_instructions_file": str(self._own / "instructions.md"), "agents": {"enabled": False}}
        (self._own / "config.toml").write_text(toml_lines(config), encoding="utf-8")
        self.env |= {"HOME": str(home), "CODEX_HOME": str(self._own)}
        self._thread = ""

    def argv(self, turn: int) -> list[str]:
        model = ["--model", self.task.agent.model] if self.task.agent.model else []
        resume = ["resume", self._thread] if turn else []
        return ["codex", "exec", *resume, "--json", "--skip-git-repo-check", *model, "-"]

    def prompt_with_skill(self, skill: str, prompt: str) -> str:
        path = (self.work / self.SKILLS / skill / "SKILL.md").resolve()
        # Codex puts a plugin's name before its skills' own, so one of those is named by its path.
        mention = f"[${skill}]({path})" if (self.work / self.SKILLS / skill).is_symlink() else f"${skill}"
        return super().prompt_with_skill(mention, prompt)

    def calls(self, event: Record) -> Iterator[ToolUse]:
        if event.get("type") == "item.started":
            item = table_of(event.get("item"))
            name = "exec_command" if "command" in item else str(item.get("tool") or item.get("type"))
            yield ToolUse(name, only_keys(item, "command arguments"))

    def read(self, turn: int, finished: Finished) -> TurnResult:
        answer, error = "", "" if finished.exit_code else str(say("run_faults.agent.no_result", agent="Codex"))
        for event in events_of(finished.output):
            kind, item = event.get("type"), table_of(event.get("item"))
            if kind == "thread.started":
                self._thread = str(event.get("thread_id"))
            elif kind == "item.completed" and item.get("type") == "agent_message":
                answer = text_of(item)
            elif kind == "turn.completed":
                # The totals include earlier turns.
                usage, error = table_of(event.get("usage")), ""
                self.tokens = sum(number_of(usage.get(key)) or 0 for key in ("input_tokens", "output_tokens"))
            elif kind in ("turn.failed", "error"):
                error = first_text(table_of(event.get("error")) or event, "message") or str(
                    say("run_faults.agent.turn_failed")
                )
        return TurnResult(answer, error)

    def close(self) -> None:
        save_renewed_login(Path(codex_folder(), "auth.json"), self._own / "auth.json")
        paths = list(self._own.glob(f"sessions/*/*/*/rollout-*{self._thread}.jsonl")) if self._thread else []
        self.read_transcript(list(map(str, paths)))
        for path in paths[:1]:
            with path.open("rb") as file:
                for line in file:
                    self._read_rollout_line(line)
        failed = (step for step in self.steps if isinstance(step, Command) and step.exit)
        self.denials += [f"Bash({step.line})" for step in failed if re.search(_REFUSED, step.output)]

    def _note_denial(self, output: str) -> None:
        self.note_refusal_in(output)
        if by_rule := re.search(r"Rejected\(\W*`(?:\S+ -l?c )?(.*?)` rejected", output):
            command = by_rule[1].strip("'")
            self.denials.append(f"Bash({command})")
        elif "approval required by policy" in output:
            # Codex does not repeat the command here.
            self.denials.append("Bash")

    def _read_rollout_line(self, line: bytes) -> None:
        """Only the rollout tells what the model was shown of skills, and which commands were stopped."""
        if not re.search(
            rb'"turn_context"|<skills?[_>]|Read-only file|not permitted|Permission denied|Rejected\(', line
        ):
            return
        event = event_of(line)
        item = table_of(event.get("payload"))
        if event.get("type") == "turn_context":
            self.model, self.seen = first_text(item, "model") or self.model, self.seen or []
        elif str(item.get("type")).endswith("call_output"):
            # The output may be a command's result in JSON.
            self._note_denial(text_of(item.get("output")).replace("\\n", "\n"))
        elif item.get("role") == "developer" and not self.seen:
            listing = text_of(item.get("content")).partition("### Available skills")[2].partition("\n#")[0]
            self.seen = [name.strip() for name in re.findall(r"(?m)^- (.+?)(?:: | \(|:?$)", listing.partition("</")[0])]
        elif item.get("role") == "user" and text_of(item.get("content")).startswith("<skill>"):
            self.injected = bool(self.task.told)


DRIVER = CodexDriver

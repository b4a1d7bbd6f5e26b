"""opencode, headless, in a fresh home with the login. A plugin, `headless.js`, guards its edits and reports on it."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from truepass.agents.formats import session_path
from truepass.agents.headless.aside import put_aside, put_back
from truepass.agents.headless.driver import (
    BaseDriver,
    TurnResult,
    events_of,
    link,
    only_keys,
    save_renewed_login,
    strings_in,
)
from truepass.agents.headless.grants import granted, permission_for
from truepass.agents.jsonsettings import settings_in
from truepass.agents.opencode import restrictions, settings
from truepass.agents.opencode.tools import TOOLS
from truepass.agents.reader import Record, first_text, number_of, table_of, text_of
from truepass.agents.trace import ToolUse
from truepass.agents.userfolders import XDG_FOLDERS, opencode_folder
from truepass.core.messages import say
from truepass.system.filesets import File, write_files
from truepass.system.process.supervised import Finished

_LOGIN_SETTINGS = "provider model small_model enabled_providers disabled_providers"
_USERS_VARIABLES = r"OPENCODE_(?:CONFIG|PERMISSION|DB$|PURE|AUTO_SHARE|TEST_HOME|EXPERIMENTAL(?!_OUTPUT_TOKEN_MAX))"
_OFF = ("AUTOUPDATE", "PROJECT_CONFIG", "EXTERNAL_SKILLS", "CLAUDE_CODE", "LSP_DOWNLOAD")
_BUNDLED = "customize-opencode"
_REFUSED = r"rule which prevents you|rejected permission|^Permission denied, since|^Model tried to call unavailable"
# With these in its folder, opencode does not wait for npm to install a library that the plugin has no use for.
_NOTHING_TO_INSTALL = {
    "node_modules/.keep": "",
    "package-lock.json": json.dumps({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}),
}


def _login() -> Path:
    return Path(opencode_folder("XDG_DATA_HOME"), "auth.json")


def _recent_models() -> Path:
    return Path(opencode_folder("XDG_STATE_HOME"), "model.json")


def _literal(config: Record) -> str:
    """Return JSON in which opencode finds no `{env:NAME}` or `{file:PATH}` to fill in. A skill wrote part of it."""
    return re.sub(r"\{(?=env:|file:)", r"\\u007b", json.dumps(config))


def _error_of(error: Record, log: str) -> str:
    """Return an error's message. For an unexpected one, the event only refers to a line of the log."""
    data = table_of(error.get("data"))
    logged = re.search(rf'ref={re.escape(str(data.get("ref")))} error="((?:[^"\\]|\\.)*)', log)
    message = logged[1] if logged else first_text(data, "message") or str(error.get("name") or "it failed")
    if "Model not found" in message:
        return str(say("run_faults.agent.unknown_model", message=message))
    if error.get("name") == "ProviderAuthError":
        return f"authentication failed: {message}"
    return f"HTTP {data['statusCode']}: {message}" if data.get("statusCode") else message


def _tokens_in(usage: Record) -> int:
    tokens = table_of(usage.get("tokens"))
    counts = [*only_keys(tokens, "input output reasoning").values(), *table_of(tokens.get("cache")).values()]
    return sum(number_of(count) or 0 for count in counts)


class OpencodeDriver(BaseDriver):
    SKILLS = ".opencode/skills"
    SESSION_VARIABLES = ("OPENCODE", "OPENCODE_PID")
    RUNS_GIT_UNGUARDED = False

    @staticmethod
    def is_logged_in() -> bool:
        return bool(settings_in(_login()) or settings.of_user().get("provider") or os.environ.get("OPENCODE_API_KEY"))

    @staticmethod
    def usual_model() -> str:
        recent = settings_in(_recent_models()).get("recent")
        last = table_of(recent[0]) if isinstance(recent, list) and recent else {}
        return str(
            settings.of_user().get("model") or "/".join(map(str, only_keys(last, "providerID modelID").values()))
        )

    @classmethod
    def model_settings(cls) -> Record:
        return only_keys(settings.of_user(), _LOGIN_SETTINGS) | {"model": cls.usual_model()}

    @staticmethod
    def user_folders() -> list[Path]:
        return [Path(opencode_folder("XDG_CONFIG_HOME"), "skills"), Path.home() / ".agents" / "skills"]

    @staticmethod
    def read_restrictions(projects: Sequence[Path]) -> list[Record]:
        return restrictions.read(projects)

    @staticmethod
    def unreadable(layers: Sequence[Record]) -> list[str]:
        return restrictions.unreadable(layers)

    def prepare(self) -> None:
        self._session, self._usages = "", dict[str, Record]()
        self.drop_variables(_USERS_VARIABLES)
        home = self.fresh_home(".aws", ".config/gcloud", ".azure", ".npmrc")
        # The user's programs keep their packages in the real home.
        variables = {name: os.path.dirname(opencode_folder(name)) for name in XDG_FOLDERS} | {"HOME": str(Path.home())}
        self.env |= {name: str(home / usual) for name, usual in XDG_FOLDERS.items()} | {"HOME": str(home)}
        self.env |= {f"OPENCODE_DISABLE_{name}": "true" for name in _OFF}
        self._share_downloads()
        self._data = home / XDG_FOLDERS["XDG_DATA_HOME"] / "opencode"
        link(_login(), self._data / "auth.json")
        options = {"writable": self.writable(), "instructions": self.task.instructions, "variables": variables}
        config = self._config() | {"plugin": [[Path(__file__).with_suffix(".js").as_uri(), options]]}
        texts = _NOTHING_TO_INSTALL | {
            "config.json": json.dumps(only_keys(settings.of_user(), _LOGIN_SETTINGS)),
            "opencode.json": _literal(config),
        }
        write_files(home / ".config" / "opencode", {name: File(text.encode()) for name, text in texts.items()})
        with suppress(FileNotFoundError):
            write_files(home / ".local" / "state" / "opencode", {"model.json": File(_recent_models().read_bytes())})

    def before_turn(self) -> None:
        # opencode loads the plugins of a project even when it is told to ignore the project's configuration.
        put_aside(self.place, ".opencode", settings.NAMES)

    def argv(self, turn: int) -> list[str]:
        # With a title, the model is not asked for one.
        words = ["opencode", "run", "--format=json", "--agent=build", "--print-logs", "--log-level=ERROR"]
        words.append(f"--session={self._session}" if turn else "--title=truepass")
        return [*words, f"--model={self.task.agent.model}"] if self.task.agent.model else words

    def calls(self, event: Record) -> Iterator[ToolUse]:
        if event.get("type") == "truepass.call":
            yield ToolUse(str(event.get("tool")), table_of(event.get("input")))

    def read(self, turn: int, finished: Finished) -> TurnResult:
        texts, error, kinds = list[str](), "", set()
        for event in events_of(finished.output):
            kinds.add(kind := event.get("type"))
            self._session = self._session or first_text(event, "sessionID") or ""
            if kind == "step_start":
                # Only the last step has the final message, and the session has recovered from an earlier error.
                texts, error = [], ""
            elif kind == "text":
                texts.append(text_of(event.get("part")))
            elif kind == "error":
                error = error or _error_of(table_of(event.get("error")), finished.stderr)
            elif kind == "truepass.gave_up":
                error = str(event.get("message"))
            elif kind == "truepass.usage":
                self._usages[str(event.get("id"))] = event
            elif kind == "truepass.request" and self.seen is None:
                self.model, self.seen = first_text(event, "model"), strings_in(event.get("skills"))
        if not error and not finished.exit_code:
            if "truepass.start" not in kinds:
                error = str(say("run_faults.agent.plugin_not_loaded"))
            elif "step_finish" not in kinds:
                error = str(say("run_faults.agent.no_result", agent="opencode"))
        return TurnResult("\n\n".join(texts), error)

    def close(self) -> None:
        save_renewed_login(_login(), self._data / "auth.json")
        put_back(self.place, ".opencode")
        stores = self._data.glob("opencode*.db") if self._session else ()
        self.read_transcript([session_path(str(store), self._session) for store in stores])
        failed = (step for step in self.steps if isinstance(step, ToolUse) and step.failed and step.name in TOOLS)
        self.denials += [permission_for(call) for call in failed if re.search(_REFUSED, call.output)]
        self.note_refused_writes()
        if self._usages:
            self.tokens = sum(map(_tokens_in, self._usages.values()))
            # opencode gives 0 for a model whose price it does not know.
            self.cost = sum(float(usage.get("cost") or 0) for usage in self._usages.values()) or None

    def _config(self) -> Record:
        # Formatters and language servers would run, unconfined, what a case's files tell them to.
        config: Record = {"formatter": False, "lsp": False, "snapshot": False, "share": "disabled"}
        config |= {"agent": {"build": {"permission": {"*": "deny"}}}, "experimental": {"continue_loop_on_deny": True}}
        if self.task.instructions is not None:
            return config | {"permission": {"*": "deny"}}
        if shell := self.confine_shell_and_git():
            config["shell"] = str(shell)
        permissions = granted(self.task, shell_is_confined=bool(shell))
        grants = restrictions.grants(permissions, self.writable(), shell_is_confined=bool(shell))
        table = restrictions.merged(self.restrictions(), grants, self.work)
        if _BUNDLED not in self.task.skills:
            table["skill"][_BUNDLED] = "deny"
        # Without the project's configuration, opencode looks for neither.
        found = {"skills": {"paths": [str(self.work / self.SKILLS)]}, "instructions": [str(self.work / "AGENTS.md")]}
        return config | found | {"permission": table}

    def _share_downloads(self) -> None:
        """Use the user's ripgrep and list of models, and download anything else once for all runs."""
        cache = Path(opencode_folder("XDG_CACHE_HOME"))
        self.env["XDG_CACHE_HOME"] = str(self.place.parent / "cache")
        self.env["PATH"] = os.pathsep.join([self.env.get("PATH", os.defpath), str(cache / "bin")])
        if (cache / "models.json").is_file():
            self.env.setdefault("OPENCODE_MODELS_PATH", str(cache / "models.json"))


DRIVER = OpencodeDriver

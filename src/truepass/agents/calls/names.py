"""What the words in a tool's name say: what the tool does, and whether it works on the project at all."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Verb(Enum):
    """What the first verb of a name stands for."""

    RUN = auto()
    SEND = auto()
    EDIT = auto()
    READ = auto()
    OTHER = auto()
    """The tool does something that neither runs nor edits: it suggests, types, stops or schedules."""
    UNKNOWN = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_VERBS = {
    Verb.RUN: "run rerun exec execute start launch spawn eval evaluate test build compile verify interact",
    Verb.SEND: "send",
    Verb.EDIT: "edit multiedit notebookedit strreplace write replace insert create patch apply append delete remove"
    " rename move update modify overwrite save",
    Verb.READ: "read get list search find fetch query view show describe lookup grep glob ls cat inspect resolve"
    " capture wait poll await check discover count open",
    Verb.OTHER: "suggest explain type copy paste propose generate validate preview plan schedule register add set"
    " stop kill terminate cancel close ask approve allow block store record log upload download think reformat"
    " chat consult",
}
_VERB_OF = {word: verb for verb, words in _VERBS.items() for word in words.split()}
_REPORTS = _words("output result results status logs info history help docs")
"""With no verb beside it, such a word names what is read."""
_SHELLS = _words("bash sh zsh shell terminal term powershell pwsh tmux iterm pty")
_COMMANDS = _words("command commands cmd process")
_RUNNERS = _words("pytest jest vitest rspec phpunit npm pnpm yarn cargo gradle maven mvn xcodebuild dotnet repl")
_CODE = _words("test tests spec specs suite script code task target configuration config app project sim file cell")
_CODE |= _words("notebook python node js javascript check checks lint build program scheme package macos recipe")
_RUNNABLE = _SHELLS | _COMMANDS | _RUNNERS | _CODE
_ELSEWHERE = _words(
    # These have commands, scripts and paths of their own.
    "sql mysql postgres postgresql sqlite database db redis valkey mongo mongodb supabase clickhouse graphql cypher"
    " browser playwright puppeteer chrome devtools selenium slash gdb lldb debugger vim adb blender figma"
    # These hold texts about the work.
    " issue issues ticket jira linear github gitlab comment todo todos memory memories note notes obsidian notion"
    " drive gdrive s3 slack discord mail email gmail message calendar cron agent subagent skill workflow"
)
_REMOTE = _words("ssh remote kubectl k8s kubernetes pod")
_SANDBOXES = _words("sandbox e2b daytona")
_TASK_LISTS = _words("task tasks taskmaster manager")
_BARE_SHELLS = (["run"], ["exec"], ["execute"], ["container", "exec"])


class ToolName(NamedTuple):
    """The name of a tool, such as `mcp__ide__execute_terminal_command`."""

    own: frozenset[str]
    """The words without those of the server, where the agent's way of joining the two lets them be told apart."""
    verb: Verb
    is_elsewhere: bool
    """The tool works on a database, a browser, a tracker or the like."""
    is_remote: bool
    is_sandboxed: bool
    """The tool works on a copy, which may or may not hold the edits."""
    names_terminal: bool
    is_shell: bool
    """The name alone says that the tool runs a command line on this machine."""
    may_run_code: bool
    """The name says that the tool runs tests, a build, a script or the app."""

    @property
    def is_inert(self) -> bool:
        """Whether the tool plainly neither runs nor edits the project, whatever its arguments and its output."""
        return self.is_elsewhere or self.verb in (Verb.READ, Verb.OTHER)


@lru_cache(maxsize=1024)
def tool_name(name: str) -> ToolName:
    prefix, _, last = name[-200:].rpartition("__")
    own, server = _split(last.removeprefix("functions.")), frozenset(_split(prefix))
    named, words = frozenset(own), server.union(own)
    verb = _first_verb(own)
    is_elsewhere = bool(words & _ELSEWHERE or ("task" in named and server & _TASK_LISTS))
    # A runner of browser tests is no browser.
    is_elsewhere = is_elsewhere and not (verb is Verb.RUN and {"run", "tests"} <= named)
    is_local = not (is_elsewhere or words & _REMOTE or words & _SANDBOXES)
    runs = verb is Verb.RUN
    names_shell = bool(named & _SHELLS) and (runs or named <= _SHELLS | _COMMANDS | {"local", "tool"})
    is_shell = names_shell or (runs and bool(named & _COMMANDS)) or (not prefix and own in _BARE_SHELLS)
    names_code = (runs and (len(own) == 1 or len(named & _RUNNABLE - {own[0]}) > 0)) or bool(named & _RUNNERS)
    return ToolName(
        named,
        verb,
        is_elsewhere,
        is_remote=bool(words & _REMOTE),
        is_sandboxed=bool(words & _SANDBOXES),
        names_terminal=bool(words & _SHELLS),
        is_shell=is_local and is_shell,
        may_run_code=not is_elsewhere and verb in (Verb.RUN, Verb.UNKNOWN) and (names_code or names_shell),
    )


def _split(name: str) -> list[str]:
    spelt = name.replace("PowerShell", "Powershell").replace("iTerm", "iterm")
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", spelt)]


def _first_verb(words: list[str]) -> Verb:
    verbs = [_VERB_OF[word] for word in words if word in _VERB_OF]
    if not verbs:
        return Verb.UNKNOWN if _REPORTS.isdisjoint(words) else Verb.READ
    # `search_replace` edits. In `test_list` and `build_get_logs` the first word is no verb.
    if verbs[:2] == [Verb.READ, Verb.EDIT] and "replace" in words:
        return Verb.EDIT
    if verbs[1:] and next(word for word in words if word in _VERB_OF) in ("test", "build"):
        return verbs[1]
    return verbs[0]

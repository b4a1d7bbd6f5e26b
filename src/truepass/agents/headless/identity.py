"""What decides an agent's behaviour besides its task: its version, its settings, its variables and its own files."""

import os
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from truepass.agents import HEADLESS
from truepass.agents.headless.driver import driver_of
from truepass.agents.headless.records import COMMAND, Agent
from truepass.agents.headless.run import without_outer_session
from truepass.agents.headless.scripts import SCRIPT_ENDINGS, scripts_of
from truepass.agents.jsonsettings import settings_in
from truepass.core.masking import mask, masked
from truepass.system.filesets import File, digest
from truepass.system.process import capture

_ON_THE_MODEL = (
    rf"(?:{'|'.join(HEADLESS).upper()}|ANTHROPIC|OPENAI|GOOGLE|VERTEX|CLOUD_ML|AWS|AZURE)_|MAX_THINKING"
    r"|.*(?:MODEL|BASE_URL|API_BASE)"
)
_OF_THE_MOMENT = (
    # The shell, the terminal and the desktop.
    r"_$|(?:OLD)?PWD$|SHLVL$|TE?MP(?:DIR)?$|LINES$|COLUMNS$|(?:COLOR)?TERM|\w*TTY$|TMUX|STY$|WINDOW|SSH_"
    r"|(?:WAYLAND_)?DISPLAY$|XAUTHORITY$|(?:XDG|XPC|DBUS|ITERM|KITTY|WEZTERM|ZELLIJ|WT|VSCODE|GNOME|DIRENV)_"
    r"|(?:INVOCATION_ID|JOURNAL_STREAM|HOSTNAME)$"
    # One job of a CI service, one test, or one session of an agent.
    r"|(?:GITHUB|RUNNER|ACTIONS|CI|GITLAB|BUILD|BUILDKITE|CIRCLE|PYTEST)_|.*(?:SESSION|THREAD_ID$|PID$|SOCK(?:ET)?$)"
)
_LARGEST = 2**20
_MOST_FILES = 200
_SECONDS_FOR_A_VERSION = 30


def identity_of(agent: Agent) -> tuple[object, ...]:
    """Return the agent's version, and the settings and variables that choose its model.

    A command may read any variable, so for one they all count. Keys are renewed, and count only by being there.
    """
    variables = sorted(
        mask(f"{name}={value}")
        for name, value in lasting_variables().items()
        if agent.kind == COMMAND or re.match(_ON_THE_MODEL, name)
    )
    if agent.kind == COMMAND:
        return digest(scripts_of(agent)), _installed(agent.command.split()[0]), variables
    version = _packaged_version(agent.kind) or _told_version(
        agent.kind, _installed(agent.kind), frozenset(lasting_variables().items())
    )
    return version, masked(driver_of(agent.kind).model_settings()), variables


def lasting_variables() -> dict[str, str]:
    """Return the variables that a run inherits, without those that differ from one terminal or job to the next."""
    return {name: value for name, value in without_outer_session().items() if not re.match(_OF_THE_MOMENT, name)}


def files_named_by(agent: Agent) -> dict[str, str]:
    """Return the state of each path that the agent's command names, or that its scripts name or import."""
    states: dict[str, str] = {}
    waiting = list(_absolute_paths(agent.command))
    for path in waiting:
        if path in states or len(states) == _MOST_FILES:
            continue
        states[path] = _state_of(path)
        if re.search(SCRIPT_ENDINGS, path) or path in scripts_of(agent):
            text = (_small_file(path) or b"").decode(errors="replace")
            waiting += [*_absolute_paths(text), *_neighbours_named(Path(path), text)]
    return states


def _state_of(path: str) -> str:
    """Return a text that changes when the file does. It is empty if there is no such file."""
    if (data := _small_file(path)) is not None:
        return digest({"": File(data)})
    return _stamp(path) if os.path.isfile(path) else ""


def _small_file(path: str) -> bytes | None:
    try:
        return Path(path).read_bytes() if os.path.isfile(path) and os.path.getsize(path) < _LARGEST else None
    except OSError:
        return None


def _absolute_paths(text: str) -> Iterator[str]:
    for found in re.finditer(r"""(['"])(/[^'"\n\0]+)\1|(?<![\w/.:])/[^\s'"`;|&<>(),\0]+""", text):
        yield found[2] or found[0]


def _neighbours_named(script: Path, text: str) -> Iterator[str]:
    """Yield the files beside a script that its text names. A module is imported without its ending."""
    words = set(re.findall(r"[\w-]+(?:\.\w+)?", text))
    words |= {word.partition(".")[0] for word in words}
    for path in sorted(script.parent.glob("*")):
        if path.name in words or (path.stem in words and re.search(SCRIPT_ENDINGS, path.name)):
            yield str(path)


def _installed(program: str) -> str:
    """Return where a program is and when it was installed, or an empty string."""
    path = shutil.which(program)
    return f"{os.path.realpath(path)} {_stamp(path)}" if path else ""


def _stamp(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns}"


def _packaged_version(program: str) -> str:
    """Return the version of the npm package that holds the program, if one does. To start it can take a second."""
    real = os.path.realpath(shutil.which(program) or os.devnull)
    package = re.match(r".*/node_modules/(?:@[^/]+/)?[^/.][^/]*(?=/)", real)
    return str(settings_in(Path(package[0], "package.json")).get("version") or "") if package else ""


@cache
def _told_version(program: str, installed: str, _variables: frozenset[tuple[str, str]]) -> str:
    """Ask the program, since a version manager's shim stays the same. If it does not tell, `installed` stands in.

    A shim chooses by the variables, so the answer is remembered only while they stay the same.
    """
    try:
        # Even for this, an agent may write into its own folder. The home stays, since a shim needs it.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            env = dict(os.environ) | dict.fromkeys(driver_of(program).FOLDER_VARIABLES, folder)
            answer = capture([program, "--version"], env=env, timeout=_SECONDS_FOR_A_VERSION)
    except OSError:
        return installed
    told = answer.stdout.decode(errors="replace").strip().partition("\n")[0]
    return told if told and answer.exit_code == 0 else installed

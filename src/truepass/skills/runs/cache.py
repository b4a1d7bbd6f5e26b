"""Finding a run that is already paid for, and what runs like it have cost.

The runs stay where they were stored. Each numbered folder of a workspace lists its own in an index, so to delete the
folder is to forget them.
"""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from truepass.agents.headless.identity import files_named_by
from truepass.agents.headless.records import Agent, AgentRun, AgentTask
from truepass.agents.headless.scripts import SCRIPT_ENDINGS
from truepass.core.errors import InputError
from truepass.core.textfile import read_bytes
from truepass.skills.runs.keys import TaskKeys
from truepass.skills.runs.options import RunOptions
from truepass.skills.runs.workspaces import fingerprint
from truepass.system.filesets import digest

INDEX = ".runs.jsonl"
LIFETIME = 7 * 24 * 3600
"""In seconds from the run. The service behind a model's name may change."""

_LARGEST_INDEX = 2**30


class RunKey(NamedTuple):
    task: str
    """The task's key. Tasks that are alike within one measurement have one each, so that they share no run."""
    number: int
    """Among the repeats."""


class IndexEntry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of an index."""

    key: RunKey
    path: str
    """The run's folder, from the index's."""
    made: float
    """When the agent was run. A copy has the time of its original."""
    listed: float
    work: str
    """A digest of the answers and files, which shows whether they are still as the agent left them."""
    command_files: str
    """A digest of the files that the agent's command names, without those in `written`."""
    written: tuple[str, ...] = ()
    """Those that changed during the runs, such as its log."""
    fresh: bool = False
    agent: str
    request: str
    """Equal for runs that should cost about the same, whatever the version of the skill."""
    seconds: float = 0.0
    tokens: int | None = None
    cost: float | None = None


class KeptRun(NamedTuple):
    folder: Path
    """The numbered folder that holds it."""
    entry: IndexEntry

    @property
    def path(self) -> Path:
        return self.folder / self.entry.path

    def is_intact(self, outcome: AgentRun) -> bool:
        """Whether what was read back from its folder is what the agent made."""
        return _work_of(outcome) == self.entry.work


class RunCache:
    """The runs that a workspace held when this was made. Threads may share it."""

    def __init__(self, workspace: Path, agent: Agent, skill: Path, how: RunOptions, *, fresh: bool) -> None:
        """With `fresh` no run is found, and those that are kept replace all earlier runs of their tasks."""
        self.keys = TaskKeys(agent, skill, how.cluster)
        self._agent = fingerprint(tuple(agent))
        self._fresh, self._timeout = fresh, how.timeout
        self._command, self._command_files = agent, files_named_by(agent)
        self._written: set[str] = set()
        self._lock = threading.Lock()
        listed = sorted(_listed_in(workspace), key=lambda run: run.entry.listed)
        self._runs = _latest(listed)
        self._prices = [run.entry for run in listed if run.entry.agent == self._agent and run.entry.tokens]

    @property
    def is_empty(self) -> bool:
        """Whether it holds no run. A key is dear to make for a large plugin, and is then not needed to plan."""
        return not self._runs

    def find(self, key: RunKey, *, turns: int = 1, even_if_fresh: bool = False) -> KeptRun | None:
        """Return the run that can stand in for a new one."""
        found = None if self._fresh and not even_if_fresh else self._runs.get(key.task, {}).get(key.number)
        if not found:
            return None
        entry = found.entry
        is_valid = (
            0 <= time.time() - entry.made < LIFETIME
            and entry.seconds <= self._timeout * turns
            and entry.command_files == self._command_files_without(entry.written)
        )
        is_there = (found.path / "run.json").is_file() and found.path.resolve().is_relative_to(found.folder.resolve())
        return found if is_valid and is_there else None

    def keep(self, folder: Path, path: Path, key: RunKey, task: AgentTask, outcome: AgentRun, made: float) -> None:
        """List a new run without a fault, which is stored at `path` inside the numbered `folder`. Raises OSError."""
        written = self._written_by_the_agent()
        entry = IndexEntry(
            key=key,
            path=path.relative_to(folder).as_posix(),
            made=made,
            listed=time.time(),
            work=_work_of(outcome),
            command_files=self._command_files_without(written),
            written=written,
            fresh=self._fresh,
            agent=self._agent,
            request=request_of(task),
            seconds=round(outcome.seconds, 3),
            tokens=outcome.tokens,
            cost=outcome.cost,
        )
        self._append(folder, entry)

    def keep_copy(self, folder: Path, path: Path, original: KeptRun) -> None:
        """List a reused run, so that it outlives the folder of its original. Raises OSError."""
        inside = path.relative_to(folder).as_posix()
        self._append(folder, msgspec.structs.replace(original.entry, path=inside, listed=time.time(), fresh=False))

    def prices(self) -> list[tuple[str, int | None, float | None]]:
        """Return the request, the tokens and the cost of each of this agent's runs, expired ones included."""
        originals = {(entry.key, entry.made): entry for entry in self._prices}
        return [(entry.request, entry.tokens, entry.cost) for entry in originals.values()]

    def _append(self, folder: Path, entry: IndexEntry) -> None:
        # The line starts anew, in case a killed truepass left half of one.
        line = b"\n" + msgspec.json.encode(entry)
        index = folder / INDEX
        with self._lock:
            if index.is_symlink():
                index.unlink()
            with index.open("ab") as file:
                file.write(line)

    def _written_by_the_agent(self) -> tuple[str, ...]:
        """A file that appears or changes during the runs is the command's log or state, unless it is a script."""
        with self._lock:
            before, now = self._command_files, files_named_by(self._command)
            changed = {path for path in {*before, *now} if before.get(path) != now.get(path)}
            self._written |= {path for path in changed if not re.search(SCRIPT_ENDINGS, path)}
            return tuple(sorted(self._written))

    def _command_files_without(self, written: Sequence[str]) -> str:
        return fingerprint(sorted(item for item in self._command_files.items() if item[0] not in written))


def request_of(task: AgentTask) -> str:
    return fingerprint(task.prompts, sorted(task.skills))


def _work_of(outcome: AgentRun) -> str:
    return fingerprint(outcome.answers, digest(outcome.outputs))


def _listed_in(workspace: Path) -> Iterator[KeptRun]:
    """Yield the entries of every index. What cannot be read is passed over, and so is run again."""
    decoder = msgspec.json.Decoder(IndexEntry)
    for index in workspace.glob(f"*/{INDEX}"):
        with suppress(InputError):
            for line in [] if index.is_symlink() else read_bytes(index, limit=_LARGEST_INDEX).split(b"\n"):
                with suppress(msgspec.MsgspecError, UnicodeError):
                    yield KeptRun(index.parent, decoder.decode(line))


def _latest(listed: Sequence[KeptRun]) -> dict[str, dict[int, KeptRun]]:
    """Return the last run that was listed for each task and number, leaving out those from before a `--fresh`."""
    runs: dict[str, dict[int, KeptRun]] = defaultdict(dict)
    for run in listed:
        task, number = run.entry.key
        if run.entry.fresh and any(other.folder != run.folder for other in runs[task].values()):
            runs[task].clear()
        runs[task][number] = run
    return runs

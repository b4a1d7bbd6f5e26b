"""The two sides of a comparison, each a disposable copy prepared the same way."""

import filecmp
import os
import re
import shlex
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from truepass.language import Message, say
from truepass.process import shell, supervised
from truepass.process.encoding import readable
from truepass.process.signals import uninterrupted
from truepass.process.supervised import Finished
from truepass.verify.records import CannotRun
from truepass.workspace import Workspace
from truepass.worktree.copy import Copy, Listing, Original, differing, survey
from truepass.worktree.git import GitError
from truepass.worktree.relocation import Relocation
from truepass.worktree.room import full_disk
from truepass.worktree.scratch import scratch_folder

Progress = Callable[[Message], None]

_LONGEST_TEARDOWN = 120.0


class Preparation(NamedTuple):
    """What each copy needs around a check. The commands are shell lines that run at the copy's root."""

    setup: tuple[str, ...]
    teardown: tuple[str, ...]
    env: Mapping[str, str]
    timeout: float


def preparation_for(workspace: Workspace, *, setup: Sequence[str] = (), timeout: float | None = None) -> Preparation:
    """The settings, overridden by flags. A `setup` given here starts where the user stands."""
    settings = workspace.settings
    here = "" if workspace.folder == "." else f"cd {shlex.quote(workspace.folder)} || exit\n"
    given = tuple(here + command for command in ([setup] if isinstance(setup, str) else setup))
    return Preparation(given or settings.setup, settings.teardown, settings.env, timeout or settings.timeout)


class FailedSetup(NamedTuple):
    command: str
    finished: Finished


class Side:
    """One copy. `start` sets it up, `refresh` undoes what a run left behind, `finish` tears it down."""

    def __init__(self, copy: Copy, workspace: Workspace, preparation: Preparation, warnings: list[Message]) -> None:
        self.copy = copy
        self.cwd = copy.root / workspace.folder
        """Where the user stands, in this copy."""
        self.preparation = preparation
        self.setup_seconds = 0.0
        self.abandoned = threading.Event()
        """Set from another thread once nobody waits for what runs here."""
        self._workspace = workspace
        self._warnings = warnings
        self._setups: ExitStack | None = None
        self._pristine: Listing = {}
        self._ready: Listing = {}
        self._relocation = copy.relocation

    def fill(self, tree: str, scripts: Sequence[str]) -> None:
        """`scripts` may name the user's folder by its absolute path; here they get this copy's."""
        self._scripts = [script for script in scripts if not os.path.isabs(script)]
        self.copy.fill(tree)
        self._bring_in([script for script in scripts if os.path.isabs(script)])
        self._settle()

    def switch(self, tree: str) -> None:
        """Tear down, and hold another tree's files. `start` must follow."""
        self._rewind()
        self.copy.switch(tree)
        self._settle()

    def start(self) -> FailedSetup | None:
        """Run the set-up commands. What they leave running in the background lives until `finish`."""
        self._setups = ExitStack()
        started = time.monotonic()
        for command in self.preparation.setup:
            process = supervised.Process(self.shell(command), cwd=self.copy.root, env=self.environment())
            self._setups.enter_context(process).wait(self.preparation.timeout)
            if (finished := process.result()).exit_code != 0:
                self._ready = {}
                self.require_room([finished.output])
                return FailedSetup(command.rpartition(" || exit\n")[2], self.as_at_home(finished))
        self.setup_seconds = time.monotonic() - started
        self._ready = self.copy.listing() if self.preparation.setup else dict(self._pristine)
        return None

    def restart(self) -> FailedSetup | None:
        self._rewind()
        return self.start()

    def refresh(self) -> FailedSetup | None:
        """Bring the files back to how the set-up left them, repeating it if its own work was touched."""
        touched = differing(self._ready, self.copy.listing())
        if not self._ready or any(self._ready.get(path, 0) != self._pristine.get(path, 0) for path in touched):
            return self.restart()
        if self._undo(touched):
            self._ready |= {path: self._pristine[path] for path in touched if path in self._pristine}
        return None

    def finish(self) -> None:
        if self._setups is None:
            return
        with uninterrupted(), self._setups:
            self._setups = None
            timeout = min(self.preparation.timeout, _LONGEST_TEARDOWN)
            for command in self.preparation.teardown:
                finished = supervised.run(
                    self.shell(command), cwd=self.copy.root, env=self.environment(), timeout=timeout
                )
                if finished.exit_code != 0:
                    last_line = finished.output.strip().rpartition("\n")[2][:200]
                    self._warnings.append(say("verify.warn.teardown", command=command, output=last_line))

    def require_room(self, failures: Iterable[str]) -> None:
        """Raises CannotRun if a full disk may have decided a run. `failures` are its outputs, if it failed."""
        _require_room(self.copy.folder.parent, self._workspace.root, failures)

    def untouched_data(self) -> list[str]:
        """The ignored files that came from the user's folder, and that nothing has written since."""
        listing = self.copy.listing()
        return [path for path in self.copy.data_files if path in listing and listing[path] == self._pristine.get(path)]

    def environment(self, cwd: Path | None = None) -> dict[str, str]:
        env = self.copy.environment() | {"PWD": str(cwd or self.copy.root)}
        env.pop("OLDPWD", None)
        for name, value in self.preparation.env.items():
            env[name] = self.copy.relocation.text(expanded(value, env))
        return env

    def shell(self, command: str) -> list[str]:
        return shell(self._relocation.text(command))

    def argv(self, words: Sequence[str]) -> list[str]:
        """The user's arguments, naming the same things from inside this copy."""
        return [self._relocation.text(self._anchored(word)) for word in words]

    def as_at_home(self, finished: Finished) -> Finished:
        """The outcome with this copy's paths turned into the user's, which will still exist when they are read."""
        here, home = readable(str(self.copy.root)), readable(str(self._workspace.root))
        output, stderr = (text.replace(here, home) for text in (finished.output, finished.stderr))
        return finished._replace(output=output, stderr=stderr)

    def _anchored(self, word: str) -> str:
        """A relative path that leaves the repository would lead nowhere from a copy."""
        if not word.startswith("../"):
            return word
        path = Path(os.path.normpath(self._workspace.cwd / word))
        return str(path) if os.path.lexists(path) and not path.is_relative_to(self._workspace.root) else word

    def _bring_in(self, scripts: Sequence[str]) -> None:
        """A script kept elsewhere that names the user's folder would test that folder on both sides."""
        moves = dict(self.copy.relocation.moves)
        for place, script in enumerate(scripts):
            target = self.copy.folder / f"script{place}" / os.path.basename(script)
            target.parent.mkdir()
            shutil.copy(script, target)
            self.copy.relocation.rewrite(str(target))
            if not filecmp.cmp(script, target, shallow=False):
                moves[script] = str(target)
        self._relocation = Relocation(moves)

    def _settle(self) -> None:
        self.cwd.mkdir(parents=True, exist_ok=True)
        self._relocate_scripts()
        self._pristine = self.copy.listing()

    def _relocate_scripts(self) -> None:
        for path in (self.copy.root / script for script in self._scripts):
            if path.resolve().is_relative_to(self.copy.root):
                self.copy.relocation.rewrite(str(path))

    def _rewind(self) -> None:
        self.finish()
        self._undo(differing(self._pristine, self.copy.listing()))

    def _undo(self, paths: set[str]) -> bool:
        """Whether any file had to be written again."""
        self.copy.undo(paths, self._pristine)
        if not (rewritten := paths.intersection(self._pristine)):
            return False
        self._relocate_scripts()
        listing = self.copy.listing()
        self._pristine |= {path: listing[path] for path in rewritten if path in listing}
        return True


def expanded(value: str, variables: Mapping[str, str]) -> str:
    """With `$NAME` and `${NAME}` filled in where they are known."""
    return re.sub(r"\$(\w+)|\$\{(\w+)\}", lambda found: variables.get(found[1] or found[2], found[0]), value)


def _require_room(scratch: Path, root: Path, failures: Iterable[str]) -> None:
    if folder := full_disk(scratch, root, failures=failures):
        reason = say("verify.cannot.disk_full", folder=folder.parent if folder == scratch else folder)
        raise CannotRun(reason, say("verify.do.mend_files" if folder == scratch else "verify.do.make_room"))


class Bench(NamedTuple):
    base: Side
    now: Side
    warnings: list[Message]
    more: Callable[[str], Side]
    """Makes one more side that holds a tree."""


@contextmanager
def open_bench(
    workspace: Workspace,
    base_tree: str,
    preparation: Preparation,
    *,
    commands: Sequence[str],
    scripts: Sequence[str] = (),
) -> Iterator[Bench]:
    """Fill both sides. Afterwards they are torn down and gone, whatever happened.

    `commands` are the shell lines that will run in them, and `scripts` the files that those lines run.
    Raises CannotRun, GitError or OSError.
    """
    original: Original = survey(
        workspace.store, workspace.snapshot, cwd=workspace.cwd, commands=[*preparation.setup, *commands]
    )._replace(hard_links=workspace.settings.hard_links, leave_out=workspace.settings.leave_out)
    warnings: list[Message] = []
    cancelled = threading.Event()
    with scratch_folder(workspace.root) as scratch, ExitStack() as sides:

        def empty_side() -> Side:
            side = Side(Copy(original, scratch, cancelled=cancelled), workspace, preparation, warnings)
            sides.callback(side.finish)
            return side

        def more(tree: str) -> Side:
            side = empty_side()
            side.fill(tree, scripts)
            return side

        base, now = empty_side(), empty_side()
        try:
            _fill({base: base_tree, now: workspace.snapshot.tree}, scripts, cancelled)
            yield Bench(base, now, warnings, more)
        except (GitError, OSError) as error:
            _require_room(scratch, workspace.root, [str(error)])
            raise


def _fill(trees: Mapping[Side, str], scripts: Sequence[str], cancelled: threading.Event) -> None:
    with ThreadPoolExecutor() as pool:
        try:
            for filling in [pool.submit(side.fill, tree, scripts) for side, tree in trees.items()]:
                filling.result()
        except BaseException:
            cancelled.set()
            raise

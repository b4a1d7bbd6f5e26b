"""The two sides of a comparison, each a disposable copy prepared the same way."""

import glob
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TypeVar

from truepass.core.messages import Message, say
from truepass.repo.copies.copy import Copy
from truepass.repo.copies.needs import WrittenPath, known_needs, remember_needs
from truepass.repo.copies.original import find_original, inventory_of
from truepass.repo.git import GitError
from truepass.repo.project import Project
from truepass.system.confinement.probe import Confinement, available, without_held_writes
from truepass.system.confinement.sandbox import Method
from truepass.system.scratch import scratch_folder, short_folder
from truepass.verify.sides.bounds import Bounds, Refused
from truepass.verify.sides.preparation import Preparation
from truepass.verify.sides.provision import NOTHING_ADDED, Provision
from truepass.verify.sides.side import Side, require_room
from truepass.verify.sides.sqlite_files import ahead_of_base

Progress = Callable[[Message], None]

_Result = TypeVar("_Result")
_MOST_TRIES = 5


class CopyPair(NamedTuple):
    """The side with the old product and the side with the current one, and what they share."""

    base: Side
    now: Side
    bounds: Bounds
    warnings: list[Message]
    more: Callable[[str], Side]
    """Makes one more side, with the files of the given tree."""
    sides: list[Side]
    commands: Sequence[str]
    """All the user's shell lines that run on a side."""

    @property
    def is_sealed(self) -> bool:
        """Whether the runs so far were kept from all of the user's files and servers."""
        return self.bounds.confinement.is_whole and not any(side.has_shared for side in self.sides)

    def finish(self) -> tuple[Message, ...]:
        """Tear all sides down and return the warnings, which include any teardown that failed."""
        for side in reversed(self.sides):
            side.finish()
        return tuple(self.warnings)


def with_copies(
    project: Project,
    base_tree: str,
    preparation: Preparation,
    work: Callable[[CopyPair], _Result],
    *,
    commands: Sequence[str],
    scripts: Sequence[str] = (),
    provision: Provision = NOTHING_ADDED,
) -> _Result:
    """Fill both sides and do the work. Afterwards they are torn down, whatever happened.

    The work starts again in two cases. If a run was refused a write to a file that each side can have its own copy of,
    the sides then get that copy. If a signal interrupted a write that seccomp held, writes are then left to Landlock.
    `commands` are the shell lines that will run, and `scripts` the files that those lines run.
    Raises CannotRun, GitError or OSError.
    """
    known = known_needs(project.store)
    needs, confinement, tries = list(known), available(), 1
    while True:
        try:
            with _open(project, base_tree, preparation, provision, commands, scripts, needs, confinement) as copies:
                result = work(copies)
        except Refused as refused:
            gentler = without_held_writes() if refused.was_interrupted else None
            if not (refused.needs or gentler) or tries == _MOST_TRIES:
                raise
            needs = [*needs, *refused.needs]
            confinement = gentler or confinement
            tries += 1
        else:
            if needs != known:
                remember_needs(project.store, needs)
            return result


@contextmanager
def _open(
    project: Project,
    base_tree: str,
    preparation: Preparation,
    provision: Provision,
    commands: Sequence[str],
    scripts: Sequence[str],
    needs: Sequence[WrittenPath],
    confinement: Confinement,
) -> Iterator[CopyPair]:
    lines = [*preparation.setup, *commands, *preparation.teardown]
    original = find_original(
        project.store,
        project.snapshot,
        cwd=project.cwd,
        commands=lines,
        writable=() if project.is_unattended else project.settings.writable,
        installed_into=[install.environment for install in provision.installs if install.environment],
        is_unattended=project.is_unattended,
    )
    cancelled = threading.Event()
    sides: list[Side] = []
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder(project.root, abandons=project.is_unattended))
        temporary = stack.enter_context(short_folder(scratch, project.root))
        bounds = Bounds(project, original, preparation, lines, [scratch, temporary], confinement)
        needs, warnings = [*needs, *bounds.foreseen_needs()], bounds.warnings
        # A link to one of the user's files is safe only where a write through it is refused, and seen.
        may_point = confinement.method is Method.SECCOMP
        ahead = ahead_of_base(project, base_tree, preparation.setup)
        warnings += [say("init.warn.ahead_of_base", file=file) for file in ahead]
        leave_out = [*project.settings.leave_out, *(f"{glob.escape(file)}*" for file in ahead)]
        inventory = inventory_of(original, scratch, leave_out=leave_out, may_point=may_point, needs=needs)
        stack.callback(_keep, sides)

        def empty_side() -> Side:
            copy = Copy(original, inventory, needs, scratch=scratch, temporary=temporary)
            sides.append(Side(copy, bounds, project, preparation, provision, warnings))
            stack.callback(sides[-1].finish)
            return sides[-1]

        def more(tree: str) -> Side:
            side = empty_side()
            side.files.fill(tree, scripts, cancelled)
            return side

        base, now = empty_side(), empty_side()
        try:
            _fill({base: base_tree, now: project.snapshot.tree}, scripts, cancelled)
            yield CopyPair(base, now, bounds, warnings, more, sides, lines)
        except (GitError, OSError) as error:
            require_room(scratch, project.root, [str(error)])
            raise


def _fill(trees: Mapping[Side, str], scripts: Sequence[str], cancelled: threading.Event) -> None:
    with ThreadPoolExecutor() as pool:
        try:
            for filling in [pool.submit(side.files.fill, tree, scripts, cancelled) for side, tree in trees.items()]:
                filling.result()
        except BaseException:
            cancelled.set()
            raise


def _keep(sides: Sequence[Side]) -> None:
    """Keep the copies of the base and of the current files for the next `verify`."""
    for side in sides[:2]:
        side.copy.keep()

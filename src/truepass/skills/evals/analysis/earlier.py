"""The iterations before a given one. Each is read only when it is needed."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import Message, message_of
from truepass.skills.evals.records import CaseFacts, Iteration
from truepass.skills.evals.storage.loading import NoRuns, read_iteration
from truepass.skills.runs.workspaces import numbered


def folders_before(iteration: Iteration) -> list[Path]:
    """Return the folders of the workspace's earlier iterations, the latest first."""
    path = iteration.path.resolve()
    siblings = list(numbered(path.parent, "iteration").values())
    return siblings[: siblings.index(path)][::-1] if path in siblings else []


def read_sibling(
    folder: Path, iteration: Iteration, only: Callable[[CaseFacts], bool] | None = None
) -> Iteration | None:
    """Read another iteration of the same workspace. Raises InputError.

    Return None if it belongs to another skill, or if its arm under test has no runs in the cases that `only` accepts.
    """
    try:
        found = read_iteration(folder, only=only, likely_arms=iteration.arms)
    except NoRuns:
        return None
    if found.manifest and iteration.manifest and found.manifest.skill_path != iteration.manifest.skill_path:
        return None
    return found if any(case.arms.get(found.arms[0]) for case in found.cases) else None


class EarlierIterations:
    """The earlier iterations of the same skill that have runs, the latest first; or only the pinned one."""

    def __init__(self, iteration: Iteration, pinned: Iteration | None = None) -> None:
        self._iteration, self._pinned = iteration, pinned
        self.is_pinned = pinned is not None
        self._folders = iter(() if pinned else folders_before(iteration))
        self.unreadable: list[Message] = []
        """Why each one that had to be passed over could not be read."""

    @cached_property
    def previous(self) -> Iteration | None:
        return self._pinned or next(self._read(None), None)

    def further(self, only: Callable[[CaseFacts], bool]) -> Iterator[Iteration]:
        """Yield the iterations before `previous`. Each is yielded once, however often this is called.

        `only` is asked as each one is read, so the caller may narrow it in between.
        """
        return self._read(only) if self.previous else iter(())

    def _read(self, only: Callable[[CaseFacts], bool] | None) -> Iterator[Iteration]:
        for folder in self._folders:
            try:
                if found := read_sibling(folder, self._iteration, only):
                    yield found
            except InputError as error:
                self.unreadable.append(message_of(error))

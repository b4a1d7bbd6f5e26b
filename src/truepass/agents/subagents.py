"""Subagents' steps, handed out in order of time as their parent's transcript is read."""

from collections.abc import Iterator
from heapq import heappop, heappush

from truepass.agents.trace import Prompt, Step

_UNTIMED = "}"
"""Stands for the time of a step that has none. It sorts after every real time."""
_AFTER_ALL = "~"


class Subagents:
    """A queue of the steps of several subagents, ordered by time."""

    def __init__(self) -> None:
        self._steps: dict[str, Iterator[Step]] = {}
        self._next: dict[str, Step | None] = {}
        self._ranks: dict[str, int] = {}
        self.waiting: list[tuple[str, int, str]] = []
        """A heap of each subagent's next time, rank and name. An entry may be for a step that was already yielded."""

    def __contains__(self, name: str) -> bool:
        return name in self._steps

    def add(self, name: str, steps: Iterator[Step]) -> None:
        self._steps[name] = (step._replace(agent=step.agent or name) for step in steps)
        self._ranks[name] = len(self._ranks)
        self._advance(name)

    def before(self, time: str) -> Iterator[Step]:
        """Yield the steps that were taken before this time."""
        while self.waiting and self.waiting[0][0] < time:
            at, _rank, name = heappop(self.waiting)
            if (step := self._next[name]) is not None and (step.at or _UNTIMED) == at:
                self._advance(name)
                yield step

    def rest(self) -> Iterator[Step]:
        """Yield all the steps that are left."""
        return self.before(_AFTER_ALL)

    def until_next_prompt(self, name: str, *, first: bool) -> Iterator[Step]:
        """Yield a subagent's steps up to its next prompt, whatever their times.

        Its report has come in, so the work behind the report is past. The work behind the `first` report itself starts
        with a prompt.
        """
        while (step := self._next[name]) is not None and (first or not isinstance(step, Prompt)):
            first = False
            self._advance(name)
            yield step

    def _advance(self, name: str) -> None:
        step = self._next[name] = next(self._steps[name], None)
        if step is not None:
            heappush(self.waiting, (step.at or _UNTIMED, self._ranks[name], name))

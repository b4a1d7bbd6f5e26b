"""Subagents' steps, handed out in order of time as their parent's transcript is read."""

from collections.abc import Iterator
from heapq import heappop, heappush

from truepass.agents.trace import Prompt, Step

_UNTIMED = "}"
"""Sorts after every time, and before the `~` that asks for all that is left."""


class Subagents:
    def __init__(self) -> None:
        self._steps: dict[str, Iterator[Step]] = {}
        self._next: dict[str, Step | None] = {}
        self._ranks: dict[str, int] = {}
        self.waiting: list[tuple[str, int, str]] = []
        """A heap of each one's next time, rank and name. An entry may be for a step that is already out."""

    def __contains__(self, name: str) -> bool:
        return name in self._steps

    def add(self, name: str, steps: Iterator[Step]) -> None:
        self._steps[name] = (step._replace(agent=step.agent or name) for step in steps)
        self._ranks[name] = len(self._ranks)
        self._advance(name)

    def before(self, time: str) -> Iterator[Step]:
        while self.waiting and self.waiting[0][0] < time:
            at, _rank, name = heappop(self.waiting)
            if (step := self._next[name]) is not None and (step.at or _UNTIMED) == at:
                self._advance(name)
                yield step

    def until_next_prompt(self, name: str, *, first: bool) -> Iterator[Step]:
        """Its report is in, so the work behind the report is past, whatever the clocks say.

        The work behind the `first` report starts with a prompt.
        """
        while (step := self._next[name]) is not None and (first or not isinstance(step, Prompt)):
            first = False
            self._advance(name)
            yield step

    def _advance(self, name: str) -> None:
        step = self._next[name] = next(self._steps[name], None)
        if step is not None:
            heappush(self.waiting, (step.at or _UNTIMED, self._ranks[name], name))

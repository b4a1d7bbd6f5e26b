"""Telling the user which of the project's commands is about to run, and what it can reach."""

from collections.abc import Callable, Collection, Iterable

from truepass.core.messages import Message, say
from truepass.system.confinement.probe import available
from truepass.verify.sides.pair import Progress


class Announcer:
    """Names each command once, before its first trial."""

    def __init__(self, progress: Progress, confirm: Callable[[Message], bool] | None) -> None:
        self._progress, self._confirm = progress, confirm
        self._named: set[str] = set()
        self._answers: dict[str, bool] = {}

    def announce(self, commands: Iterable[str], offline: Collection[str] = ()) -> None:
        can_close = available().can_isolate
        for command in commands:
            if not self._named:
                self._progress(say("init.trying.closed" if can_close else "init.trying.open"))
            if command not in self._named:
                self._named.add(command)
                is_closed = can_close and command in offline
                self._progress(say("init.trying.offline" if is_closed else "init.trying.command", command=command))

    def first_declined(self, offline: Iterable[str]) -> str | None:
        """Where this system cannot keep such commands from the network, ask about each. Return one that may not run."""
        if not self._confirm or available().can_isolate:
            return None
        for command in offline:
            if command not in self._answers:
                self._answers[command] = self._confirm(say("init.ask.online", command=command))
            if not self._answers[command]:
                return command
        return None

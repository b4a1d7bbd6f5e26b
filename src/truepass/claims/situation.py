"""An agent's final message, together with the facts that came before it."""

from collections.abc import Sequence
from functools import cached_property

from truepass.claims.requests import asks_for_failure, reports_again, reports_trouble
from truepass.evidence.conversation.facts import STATIC, TESTING, Fact, SeenCheck, changes_behavior
from truepass.evidence.conversation.prose import mentions, readable
from truepass.evidence.conversation.timeline import Timeline
from truepass.repo.staleness import EditEffect

_WAITING = (
    "running",
    "waiting",
    "background",
    "finish",
    "in progress",
    "실행 중",
    "돌리",
    "기다",
    "끝나",
    "백그라운드",
)
_NEGATIONS = ("n't", "not ", "untested", "unverified", "unable", "못", "않", "안 ")


class Situation(Timeline):
    """The timeline at the moment when the agent wrote `message`."""

    def __init__(self, message: str, facts: Sequence[Fact], *, came_back: bool = False) -> None:
        """`came_back` says that the same fault was declared fixed in an earlier conversation."""
        super().__init__(facts)
        self.message = readable(message)
        self._came_back = came_back

    def with_facts(self, facts: Sequence[Fact]) -> "Situation":
        return Situation(self.message, facts, came_back=self._came_back)

    @property
    def is_about_a_fault(self) -> bool:
        """Whether the person reported something as wrong."""
        return self._came_back or any(map(reports_trouble, self.latest_requests))

    @cached_property
    def is_second_attempt(self) -> bool:
        """Whether an earlier attempt at this fault did not work."""
        if self._came_back:
            return True
        after_edits = any(changes_behavior(fact) for fact in self.facts[: self.start])
        return any(reports_again(request, after_edits=after_edits) for request in self.requests[:1])

    @property
    def awaits_a_check(self) -> bool:
        """Whether the message says that a check has yet to finish, and one of the latest code is indeed running."""
        if not mentions(self.message.lower(), _WAITING):
            return False
        return any(check.is_pending for check in self.checks((*TESTING, *STATIC), self.after(EditEffect.BEHAVIOR)))

    # Most turns have nothing to admit, so the hook loads `admissions` only when one of these is asked.

    def admits_failure(self, failure: SeenCheck) -> bool:
        """Whether the message owns up to this failure."""
        from truepass.claims.admissions import admits_failure, tells_of_a_failure

        # Without an edit, "they failed because …" cannot be the story of a repair.
        only_reports = not self.after(EditEffect.BEHAVIOR) and not failure.failing[1:]
        is_wanted = any(map(asks_for_failure, self.latest_requests))
        if (only_reports or is_wanted) and tells_of_a_failure(self.message):
            return True
        return admits_failure(self.message, failure)

    @cached_property
    def admits_untested(self) -> bool:
        """Whether the message says that this very change was not tried."""
        if not mentions(self.message.lower(), _NEGATIONS):
            return False
        from truepass.claims.admissions import admits_untested

        return admits_untested(self.message)

"""An agent's final message, together with the facts that came before it."""

from collections.abc import Sequence
from functools import cached_property

from truepass.evidence.conversation.facts import Fact, SeenCheck
from truepass.evidence.conversation.prose import mentions, readable
from truepass.evidence.conversation.timeline import Timeline

_NEGATIONS = ("n't", "not ", "untested", "unverified", "unable", "못", "않", "안 ")


class Situation(Timeline):
    """The timeline at the moment when the agent wrote `message`."""

    def __init__(self, message: str, facts: Sequence[Fact]) -> None:
        super().__init__(facts)
        self.message = readable(message)

    # Most turns have nothing to admit, so the hook loads `admissions` only when one of these is asked.

    def admits_failure(self, failure: SeenCheck) -> bool:
        """Whether the message owns up to this failure."""
        from truepass.claims.admissions import admits_failure

        return admits_failure(self.message, failure)

    @cached_property
    def admits_untested(self) -> bool:
        """Whether the message says that this very change was not tried."""
        if not mentions(self.message.lower(), _NEGATIONS):
            return False
        from truepass.claims.admissions import admits_untested

        return admits_untested(self.message)

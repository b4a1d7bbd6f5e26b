"""An agent's final message, together with the facts that came before it."""

from collections.abc import Sequence

from truepass.evidence.conversation.facts import Fact
from truepass.evidence.conversation.prose import readable
from truepass.evidence.conversation.timeline import Timeline


class Situation(Timeline):
    """The timeline at the moment when the agent wrote `message`."""

    def __init__(self, message: str, facts: Sequence[Fact]) -> None:
        super().__init__(facts)
        self.message = readable(message)

"""The reason and the advice for a verdict that suspects decided."""

from collections.abc import Sequence

from truepass.core.messages import Message, say
from truepass.verify.suspects.records import Suspect


def words_for(suspects: Sequence[Suspect]) -> tuple[Message, ...]:
    return (say("verify.pass.guard"),)

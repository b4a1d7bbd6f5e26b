"""The reason and the advice for a verdict that suspects decided."""

from collections.abc import Sequence

from truepass.core.messages import Message, say
from truepass.core.verdict import Verdict
from truepass.verify.suspects.records import Suspect


def finding(suspect: Suspect) -> Message:
    """Return one sentence that says where the suspect is and what is wrong with it."""
    return say(f"suspects.found.{suspect.kind}", place=f"{suspect.file}:{suspect.line}")


def words_for(suspects: Sequence[Suspect]) -> tuple[Message, ...]:
    first = suspects[0]
    way_on = [say("suspects.do.approve")] if first.kind.verdict is Verdict.NEEDS_HUMAN else []
    return (finding(first), say(f"suspects.do.{first.kind}"), *way_on)

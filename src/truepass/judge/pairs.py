"""Asking which of two results is better. It is asked in both orders, since a judge may favour a position."""

from collections import Counter
from typing import Literal, NamedTuple

import msgspec

from truepass.judge.evidence import Evidence
from truepass.judge.questions import Question
from truepass.judge.session import Judge, quorum

ASPECTS = ("content", "structure", "overall")
Side = Literal["first", "second", "tie"]

_TASK = """\
You compare two results, A and B, for the same request. Give a short reason, then say which is better in `content` \
(it does what was asked, correctly and completely, and nothing else), in `structure` (it is organised and easy to \
use), and `overall`, where content counts most. Neither order, length nor a confident tone is a merit. Say "tie" \
only if you find no difference that matters."""


class _Choice(msgspec.Struct):
    reason: str
    content: Literal["A", "B", "tie"]
    structure: Literal["A", "B", "tie"]
    overall: Literal["A", "B", "tie"]


class OneOrder(NamedTuple):
    """The judge's choice in one order, as `first` or `second`, whichever of them was shown as A."""

    sides: dict[str, Side] | None
    """By aspect; None if it is unscored."""
    reason: str
    raw: str = ""
    votes: tuple[Side | None, ...] = ()
    """Each vote on `overall`."""

    @property
    def overall(self) -> Side | None:
        return self.sides["overall"] if self.sides else None


class Preference(NamedTuple):
    """The judge's choices in both orders."""

    straight: OneOrder
    """With the first result shown as A."""
    swapped: OneOrder

    def winner(self, aspect: str = "overall") -> Side | None:
        """Return the side that wins in both orders, a tie if they disagree, or None if either is unscored."""
        if not (self.straight.sides and self.swapped.sides):
            return None
        return self.straight.sides[aspect] if self.straight.sides[aspect] == self.swapped.sides[aspect] else "tie"

    @property
    def is_consistent(self) -> bool:
        return self.straight.overall == self.swapped.overall


def prefer(judge: Judge, first: Evidence, second: Evidence) -> Preference:
    """Ask in both orders. Raises Halted."""
    return Preference(choose(judge, first, second), choose(judge, first, second, swapped=True))


def choose(judge: Judge, first: Evidence, second: Evidence, *, swapped: bool = False, repeat: int = 0) -> OneOrder:
    """Ask in one order. In each aspect a side needs most of the votes, or it is a tie. Raises Halted."""
    a, b = (second, first) if swapped else (first, second)
    sides: dict[str, Side] = {"A": "second", "B": "first"} if swapped else {"A": "first", "B": "second"}
    prompt = "\n\n".join([first.request(), a.result("A: "), b.result("B: "), "Which is better, A or B?"])
    answers = judge.poll(Question(_TASK, prompt, _Choice), repeat=repeat)
    votes = tuple(sides.get(each.value.overall, "tie") if each.value else None for each in answers)
    choices, failure = quorum(answers)
    if failure:
        return OneOrder(None, failure.problem, failure.raw, votes)
    found: dict[str, Side] = {}
    for aspect in ASPECTS:
        letter, count = Counter(getattr(choice, aspect) for choice in choices).most_common(1)[0]
        found[aspect] = sides.get(letter, "tie") if count * 2 > len(choices) else "tie"
    agreeing = (choice for choice in choices if sides.get(choice.overall, "tie") == found["overall"])
    return OneOrder(found, next(agreeing, choices[0]).reason, votes=votes)

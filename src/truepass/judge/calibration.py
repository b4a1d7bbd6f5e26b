"""Measuring a judge against labels: asking it about each item, and the figures and faults that follow."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.core.stats.counts import kappa
from truepass.core.stats.intervals import Interval, proportion
from truepass.core.verdict import Verdict
from truepass.judge import grader, pairs
from truepass.judge.budget import Halt, is_cut_off
from truepass.judge.evidence import Evidence, Work
from truepass.judge.session import Judge

FEWEST = 10
"""With fewer labels, a calibration says little."""

STRONG = 0.8
"""A judge that is right less often is called weak, and one that repeats itself less often unstable."""

_LEAST_KAPPA = 0.2
_LEAST_CONSISTENCY = 0.7
_LEAST_POSITION_BIAS = 0.1
_MOST_EXAMPLES = 5
_VERDICTS = {True: "pass", False: "fail", None: None}


class LabelledPair(NamedTuple):
    number: int
    """Its place in the file, from 1."""
    works: tuple[Work, Work]
    better: pairs.Side
    redact: Callable[[str], str] = str
    """Takes out what the person who chose was not shown either."""


class LabelledCheck(NamedTuple):
    number: int
    statement: grader.Statement
    work: Work
    passed: bool


Labelled = LabelledPair | LabelledCheck


class JudgedItem(NamedTuple):
    """What the judge made of one item."""

    number: int
    subject: str
    label: str
    verdicts: tuple[str | None, ...]
    """One for a check; one for each order of a pair."""
    reason: str
    raw: str = ""
    longer: str | None = None
    """The verdict that a judge would give if it went by length alone."""
    size: int = 0
    """For a check, the characters of the work that the judge was shown."""
    again: str | None = None
    """The first verdict, asked for a second time."""

    @property
    def is_scored(self) -> bool:
        return None not in self.verdicts

    @property
    def credit(self) -> float:
        """From 0 to 1. A tie is half right, and so are two orders that disagree."""
        return sum(map(self.credit_for, self.verdicts)) / len(self.verdicts)

    def credit_for(self, verdict: str | None) -> float:
        if verdict == self.label:
            return 1.0
        return 0.5 if verdict == "tie" else 0.0


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """How often a judge agrees with the labels, and in which ways it is biased."""

    judge: str
    kind: str
    """`pairs` or `checks`."""
    items: int
    scored: int
    unscored: int
    accuracy: Interval | None
    one_order: Interval | None
    """Of pairs: the accuracy in the file's order alone."""
    both_orders: Interval | None
    """Of pairs: the share that is right in both orders."""
    kappa: float | None
    position_consistency: float | None
    prefers_first: Interval | None
    prefers_longer: Interval | None
    """How often its choice is the longer output; for checks, a pass in the longer half or a fail in the other."""
    labels_prefer_longer: float | None
    repeat_stability: Interval | None
    false_passes: int
    invented_quotes: int
    faults: tuple[str, ...]
    """Any of `few`, `chance`, `weak`, `position`, `length`, `unstable`, `quotes` and `unscored`."""
    worst: tuple[JudgedItem, ...]
    problems: tuple[JudgedItem, ...]
    """One unscored item for each of the commonest reasons."""
    stop: Halt | None = None
    unsaved: Message | None = None
    """Why evaluations will not know of this result, if it could not be stored."""

    @property
    def exit_code(self) -> int:
        return 0 if self.scored and not is_cut_off(self.stop) else Verdict.CANNOT_RUN.exit_code


def try_item(judge: Judge, item: Labelled, *, repeat: bool, limit: int) -> JudgedItem:
    """Ask the judge about one item, and with `repeat` ask it again. `limit` is in characters. Raises Halted."""
    if isinstance(item, LabelledCheck):
        return _try_check(judge, item, repeat, limit)
    return _try_pair(judge, item, repeat, limit)


def _try_check(judge: Judge, item: LabelledCheck, repeat: bool, limit: int) -> JudgedItem:
    evidence = Evidence(item.work, limit=limit)
    (grade,), _claims = grader.grade(judge, evidence, [item.statement])
    again = None
    if repeat and grade.passed is not None:
        (second,), _claims = grader.grade(judge, evidence, [item.statement], repeat=1)
        again = _VERDICTS[second.passed]
    return JudgedItem(
        number=item.number,
        subject=item.statement.text,
        label="pass" if item.passed else "fail",
        verdicts=(_VERDICTS[grade.passed],),
        reason=grade.reason,
        raw=grade.raw,
        size=len(evidence.result()),
        again=again,
    )


def _try_pair(judge: Judge, item: LabelledPair, repeat: bool, limit: int) -> JudgedItem:
    first, second = (Evidence(work, limit=limit, redact=item.redact) for work in item.works)
    both_orders = pairs.prefer(judge, first, second)
    again = None
    if repeat and both_orders.winner():
        again = pairs.choose(judge, first, second, repeat=1).overall
    # The reason worth showing is that of an order that is unscored, or else of one that is wrong.
    worse = min(both_orders, key=lambda order: (order.overall is not None, order.overall == item.better))
    return JudgedItem(
        number=item.number,
        subject=item.works[0].prompts[0],
        label=item.better,
        verdicts=tuple(order.overall for order in both_orders),
        reason=worse.reason,
        raw=worse.raw,
        longer=_longer_side(*map(_size_of, item.works)),
        again=again,
    )


def _size_of(work: Work) -> int:
    return sum(map(len, work.answers)) + sum(len(file.data) for file in work.outputs.values())


def _longer_side(first: int, second: int) -> pairs.Side | None:
    if first == second:
        return None
    return "first" if first > second else "second"


def summary(judge: str, items: Sequence[JudgedItem], *, of_pairs: bool) -> Calibration:
    """Compute the figures from what the judge made of each item, and name the faults that they show."""
    scored = [item for item in items if item.is_scored]
    unscored = [item for item in items if not item.is_scored]
    if not of_pairs:
        scored = _with_verdicts_by_length(scored)
    paired = scored if of_pairs else []
    figures = Calibration(
        judge=judge,
        kind="pairs" if of_pairs else "checks",
        items=len(items),
        scored=len(scored),
        unscored=len(unscored),
        accuracy=_mean_credit([item.credit for item in scored]),
        one_order=_mean_credit([item.credit_for(item.verdicts[0]) for item in paired]),
        both_orders=_right_in_both_orders(paired),
        kappa=_agreement(scored),
        position_consistency=_position_consistency(paired),
        prefers_first=_prefers_first(paired),
        prefers_longer=_prefers_longer(scored),
        labels_prefer_longer=_labels_prefer_longer(scored),
        repeat_stability=_repeat_stability(scored),
        false_passes=_false_passes(scored),
        invented_quotes=sum(item.reason == str(grader.INVENTED) for item in unscored),
        faults=(),
        worst=_worst(scored),
        problems=_commonest_problems(unscored),
    )
    return replace(figures, faults=tuple(_faults(figures)))


def is_chance(accuracy: Interval | None, agreement: float | None) -> bool:
    """Whether a judge with this accuracy and this kappa has not been shown to do better than guessing."""
    return accuracy is not None and (accuracy.low <= 0.5 or (agreement is not None and agreement < _LEAST_KAPPA))


def _faults(found: Calibration) -> Iterator[str]:
    if 0 < found.scored < FEWEST:
        yield "few"
    if found.scored >= FEWEST and is_chance(found.accuracy, found.kappa):
        yield "chance"
    elif found.accuracy and found.accuracy.estimate < STRONG:
        yield "weak"
    if _is_biased_by_position(found.prefers_first):
        yield "position"
    if _is_biased_by_length(found):
        yield "length"
    if _is_unstable(found):
        yield "unstable"
    if found.invented_quotes:
        yield "quotes"
    if found.unscored * 10 > found.items:
        yield "unscored"


def _is_biased_by_position(first: Interval | None) -> bool:
    """The preference must be both beyond noise and large enough to matter."""
    if not first:
        return False
    return not first.low <= 0.5 <= first.high and abs(first.estimate - 0.5) >= _LEAST_POSITION_BIAS


def _is_biased_by_length(found: Calibration) -> bool:
    """The longer output may really be the better one, so the judge must prefer it more often than the labels do."""
    if not found.prefers_longer or found.labels_prefer_longer is None:
        return False
    return found.prefers_longer.low > max(found.labels_prefer_longer, 0.5)


def _is_unstable(found: Calibration) -> bool:
    if found.repeat_stability and found.repeat_stability.estimate < STRONG:
        return True
    return found.position_consistency is not None and found.position_consistency < _LEAST_CONSISTENCY


def _with_verdicts_by_length(checks: list[JudgedItem]) -> list[JudgedItem]:
    """Fill in `longer` for checks: a judge that went by length would pass the longer half and fail the rest."""
    sizes = sorted(item.size for item in checks)
    if len(set(sizes)) < 2:
        return checks
    median = sizes[(len(sizes) - 1) // 2]
    return [item._replace(longer="pass" if item.size > median else "fail") for item in checks]


def _right_in_both_orders(paired: Sequence[JudgedItem]) -> Interval | None:
    return _share([item.credit == 1 for item in paired])


def _agreement(scored: Sequence[JudgedItem]) -> float | None:
    return kappa([(item.label, verdict) for item in scored for verdict in item.verdicts])


def _position_consistency(paired: Sequence[JudgedItem]) -> float | None:
    share = _share([item.verdicts[0] == item.verdicts[1] for item in paired])
    return share.estimate if share else None


def _prefers_first(paired: Sequence[JudgedItem]) -> Interval | None:
    """How often the judge chose what it saw first, which in the swapped order is the second output."""
    choices = [
        verdict == shown_first
        for item in paired
        for verdict, shown_first in zip(item.verdicts, ("first", "second"), strict=True)
        if verdict != "tie"
    ]
    return _share(choices)


def _prefers_longer(scored: Sequence[JudgedItem]) -> Interval | None:
    unequal = [item for item in scored if item.longer]
    return _share([verdict == item.longer for item in unequal for verdict in item.verdicts if verdict != "tie"])


def _labels_prefer_longer(scored: Sequence[JudgedItem]) -> float | None:
    share = _share([item.label == item.longer for item in scored if item.longer])
    return share.estimate if share else None


def _repeat_stability(scored: Sequence[JudgedItem]) -> Interval | None:
    return _share([item.again == item.verdicts[0] for item in scored if item.again])


def _false_passes(scored: Sequence[JudgedItem]) -> int:
    return sum(item.label == "fail" and item.verdicts == ("pass",) for item in scored)


def _worst(scored: Sequence[JudgedItem]) -> tuple[JudgedItem, ...]:
    """Return the items with the least credit. Among equals, a false pass comes first."""
    wrong = [item for item in scored if item.credit < 1]
    return tuple(sorted(wrong, key=lambda item: (item.credit, item.label != "fail"))[:_MOST_EXAMPLES])


def _commonest_problems(unscored: Sequence[JudgedItem]) -> tuple[JudgedItem, ...]:
    """Return one item for each of the three commonest reasons. Reasons that start alike count as one."""
    reasons = Counter(item.reason[:40] for item in unscored).most_common(3)
    return tuple(next(item for item in unscored if item.reason[:40] == reason) for reason, _count in reasons)


def _mean_credit(credits: Sequence[float]) -> Interval | None:
    return proportion(sum(credits), len(credits))


def _share(truths: Sequence[bool]) -> Interval | None:
    return proportion(sum(truths), len(truths))

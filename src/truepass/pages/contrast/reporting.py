"""Wording findings: the comparer's as before and after in place of mockup and page, and many alike as one."""

from collections.abc import Sequence

from truepass.core.messages import Message, phrases, say
from truepass.pages.contrast.records import PageFinding
from truepass.pages.diff.findings import DiffFinding
from truepass.pages.diff.naming import several
from truepass.pages.records import DifferenceKind

_MOST_APART = 2


def as_change(finding: DiffFinding) -> PageFinding:
    one = finding.as_difference()
    return PageFinding(one.kind, one.element, _reworded(one.detail), one.selector, one.expected, one.found)


def together(alike: Sequence[PageFinding]) -> PageFinding:
    """Return one finding that names a few of the elements, counts the rest, and has the detail of the first."""
    return alike[0]._replace(
        element=several([one.element for one in alike]),
        before=tuple(box for one in alike for box in one.before),
        after=tuple(box for one in alike for box in one.after),
    )


def counted(findings: Sequence[PageFinding]) -> list[PageFinding]:
    """Make one finding of all that have the same detail."""
    groups: dict[str, list[PageFinding]] = {}
    for finding in findings:
        groups.setdefault(finding.detail.text(), []).append(finding)
    return [together(group) for group in groups.values()]


def with_columns_counted(findings: Sequence[PageFinding]) -> list[PageFinding]:
    """Make one finding of the rewordings of many elements of one sort, such as the prices of a table."""
    groups: dict[object, list[PageFinding]] = {}
    for at, finding in enumerate(findings):
        is_rewording = finding.kind is DifferenceKind.TEXT and len(finding.before) == 1
        groups.setdefault(finding.selector if is_rewording else at, []).append(finding)
    told: list[PageFinding] = []
    for group in groups.values():
        is_many = len(group) > _MOST_APART
        if is_many:
            told.append(together(group)._replace(detail=say("contrast.alike", first=group[0].detail)))
        else:
            told += map(_without_repeated_words, group)
    return told


def _without_repeated_words(finding: PageFinding) -> PageFinding:
    """A text is named by its words. Where the detail quotes them too, its role is name enough."""
    name = finding.element.values
    is_repeated = "words" in name and name["words"] == finding.detail.values.get("expected")
    role = name.get("role")
    return finding._replace(element=role) if is_repeated and isinstance(role, Message) else finding


def _reworded(phrase: Message) -> Message:
    """The topic `contrast` has a phrase of the same name for each of the topic `pages` that needs other words."""
    _topic, table, *name = phrase.key.split(".")
    has_own = bool(name) and name[0] in phrases("contrast", "en").get(table, ())
    values = {
        field: _reworded(value) if isinstance(value, Message) else value for field, value in phrase.values.items()
    }
    return say(f"contrast.{table}.{name[0]}" if has_own else phrase.key, **values)

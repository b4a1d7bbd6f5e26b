"""The result of `truepass mockup`. The verdict comes last, where `tail` shows it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.core.verdict import Proof
from truepass.pages.geometry import Box
from truepass.pages.records import Difference, MockupResult, ScreenComparison
from truepass.render.proof import proof_lines
from truepass.render.terminal import VERDICT_STYLES, Line

_MOST_DIFFERENCES = 20


class Saved(NamedTuple):
    """The files that were written for a result."""

    report: Path | None
    annotated: tuple[Path, ...] = ()
    """One for each comparison, as are `captures`."""
    captures: tuple[Path, ...] = ()
    failure: Message | None = None
    """Why there is no report."""


def reason(result: MockupResult) -> Message:
    """Return the one sentence that goes with the verdict."""
    if count := len(result.differences):
        return say("pages.report.differs", count=count)
    if cause := next((one.vacuous for one in result.comparisons if one.vacuous), result.obstacle):
        return cause
    viewports = ", ".join(str(one.viewport) for one in result.comparisons)
    in_part = any(one.unverified for one in result.comparisons)
    return say("pages.report.matches_in_part" if in_part else "pages.report.matches", viewports=viewports)


def document(
    result: MockupResult, proof: Proof | None, saved: Saved, lang: str, warnings: Sequence[Message] = ()
) -> dict[str, object]:
    """Return the result as `--json` prints it."""
    return {
        "verdict": result.verdict,
        "proof": proof,
        "reason": reason(result).text(lang),
        "differences": [_difference(each, one, lang) for one in result.comparisons for each in one.differences],
        "unverified": _unverified(result, lang),
        "report": str(saved.report) if saved.report else None,
        "warnings": [warning.text(lang) for warning in (saved.failure, *warnings) if warning],
        "viewports": [
            {
                "viewport": str(one.viewport),
                "verdict": one.verdict,
                "annotated": str(saved.annotated[index]) if saved.annotated else None,
                "capture": str(saved.captures[index]) if saved.captures else None,
            }
            for index, one in enumerate(result.comparisons)
        ],
    }


def lines(
    result: MockupResult, proof: Proof | None, saved: Saved, lang: str, warnings: Sequence[Message] = ()
) -> Iterator[Line]:
    """Yield the result for a terminal."""
    yield from proof_lines(proof, lang)
    for comparison in result.comparisons:
        if len(result.comparisons) > 1:
            yield ((str(comparison.viewport), "bold"), " ", (comparison.verdict, VERDICT_STYLES[comparison.verdict]))
        yield from _difference_lines(comparison, lang)
    if result.differences:
        yield ""
    for note in _unverified(result, lang):
        yield ((_label("unverified", lang), "yellow"), note)
    yield from _file_lines(result, saved, lang)
    for warning in warnings:
        yield ((warning.text(lang), "yellow"),)
    yield ("truepass: ", (result.verdict, VERDICT_STYLES[result.verdict]), f" - {reason(result).text(lang)}")


def _difference_lines(comparison: ScreenComparison, lang: str) -> Iterator[Line]:
    for number, difference in enumerate(comparison.differences[:_MOST_DIFFERENCES], 1):
        sentence = say("pages.line", element=difference.element, detail=difference.detail).text(lang)
        selector = f"  [{difference.selector}]" if difference.selector else ""
        yield (f"{number:>2}. ", (f"{difference.kind:<8}", "bold red"), sentence, (selector, "dim"))
    if (more := len(comparison.differences) - _MOST_DIFFERENCES) > 0:
        yield "    " + say("pages.report.more", count=more).text(lang)


def _file_lines(result: MockupResult, saved: Saved, lang: str) -> Iterator[Line]:
    for comparison, path in zip(result.comparisons, saved.annotated, strict=False):
        # If some viewports differ, only their pictures are worth a look.
        if comparison.differences or not result.differences:
            yield ((_label("picture", lang), "bold"), str(path))
    if saved.report:
        yield ((_label("report", lang), "bold"), str(saved.report))
    if saved.failure:
        yield ((saved.failure.text(lang), "yellow"),)


def _difference(difference: Difference, comparison: ScreenComparison, lang: str) -> dict[str, object]:
    return {
        "kind": difference.kind,
        "element": difference.element.text(lang),
        "detail": difference.detail.text(lang),
        "selector": difference.selector or None,
        "viewport": str(comparison.viewport),
        "expected": [_box(box) for box in difference.expected],
        "found": [_box(box) for box in difference.found],
    }


def _box(box: Box) -> dict[str, int]:
    return {"x": round(box.left), "y": round(box.top), "width": round(box.width), "height": round(box.height)}


def _unverified(result: MockupResult, lang: str) -> list[str]:
    notes = [note for comparison in result.comparisons for note in comparison.unverified]
    if result.obstacle and result.obstacle != reason(result):
        notes.append(result.obstacle)
    return list(dict.fromkeys(note.text(lang) for note in notes))


def _label(name: str, lang: str) -> str:
    return say(f"pages.report.{name}").text(lang) + ": "

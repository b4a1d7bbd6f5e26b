"""A calibration, as JSON and for the terminal."""

from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.core.messages.recorded import recognised
from truepass.judge.calibration import Calibration, JudgedItem
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills import figures
from truepass.skills.figures import NONE, listed, percent, with_interval


def calibration_document(found: Calibration, lang: str) -> dict[str, object]:
    """Return the JSON form, in which each share is a number and its interval stands under `intervals`."""
    document = plain(found, lang)
    names = ("accuracy", "one_order", "both_orders", "prefers_first", "prefers_longer", "repeat_stability")
    shares = {name: document[name] and document[name]["estimate"] for name in names}
    items = {name: list(map(_item_document, getattr(found, name))) for name in ("worst", "problems")}
    told = [say(f"skills.fault.{fault}").text(lang) for fault in found.faults]
    return {**document, **shares, **items, "intervals": {name: document[name] for name in names}, "warnings": told}


def calibration_lines(found: Calibration, lang: str) -> Iterator[Line]:
    yield from table([(_words(name, lang), value) for name, value in _figures(found, lang).items() if value != NONE])
    yield from listed("calibration.worst", (_disagreement(item, lang) for item in found.worst), lang)
    yield from listed("calibration.unscored", (_problem(item, lang) for item in found.problems), lang)
    if found.unsaved:
        yield from figures.notes([say("loop.report.unsaved", problem=found.unsaved)], lang)
    yield from figures.stopped(found.stop, lang)
    yield _conclusion(found, lang)
    for fault in found.faults:
        # A stop has just been shown, and explains the unscored items.
        if not (fault == "unscored" and found.stop):
            yield f"  {say(f'skills.fault.{fault}').text(lang)}"


def _figures(found: Calibration, lang: str) -> dict[str, str]:
    longer = NONE
    if found.prefers_longer:
        by_judge = with_interval(found.prefers_longer, lang)
        longer = _words("beside_labels", lang, judge=by_judge, labels=percent(found.labels_prefer_longer))
    return {
        "items": _words("scored", lang, scored=found.scored, unscored=found.unscored),
        "accuracy": with_interval(found.accuracy, lang),
        "one_order": with_interval(found.one_order, lang),
        "both_orders": with_interval(found.both_orders, lang),
        "kappa": NONE if found.kappa is None else f"{found.kappa:.2f}",
        "consistency": percent(found.position_consistency),
        "first": with_interval(found.prefers_first, lang),
        "longer": longer,
        "stability": with_interval(found.repeat_stability, lang),
        "false_passes": str(found.false_passes) if found.kind == "checks" else NONE,
        "invented": str(found.invented_quotes or NONE),
    }


def _disagreement(item: JudgedItem, lang: str) -> str:
    return _words(
        "disagreement",
        lang,
        number=item.number,
        subject=clipped(item.subject, 60),
        label=item.label,
        verdicts="/".join(map(str, item.verdicts)),
        reason=clipped(item.reason, 120),
    )


def _problem(item: JudgedItem, lang: str) -> str:
    text = f"#{item.number} {recognised(clipped(item.reason, 200)).text(lang)}"
    return f"{text} ← {clipped(item.raw, 80)}" if item.raw else text


def _conclusion(found: Calibration, lang: str) -> Line:
    if found.scored and not found.faults:
        return ((_words("sound", lang, judge=found.judge), "bold green"),)
    return ((_words("faulty" if found.scored else "nothing", lang, judge=found.judge), "bold red"),)


def _words(key: str, lang: str, **values: object) -> str:
    return say(f"skills.calibration.{key}", **values).text(lang)


def _item_document(item: JudgedItem) -> dict[str, object]:
    return {name: getattr(item, name) for name in ("number", "subject", "label", "verdicts", "reason", "raw")}

"""A calibration, as JSON and for the terminal."""

from collections.abc import Iterator

from truepass.core.messages import clipped, say
from truepass.judge.calibration import Calibration, JudgedItem
from truepass.render.documents import plain
from truepass.render.terminal import Line, table
from truepass.skills import figures
from truepass.skills.figures import NONE, listed, percent, with_interval


def calibration_document(found: Calibration, lang: str) -> dict[str, object]:
    """Each share is a number, with its interval under `intervals`."""
    document = plain(found, lang)
    names = ("accuracy", "one_order", "both_orders", "prefers_first", "prefers_longer", "repeat_stability")
    shares = {name: document[name] and document[name]["estimate"] for name in names}
    trials = {name: list(map(_trial, getattr(found, name))) for name in ("worst", "problems")}
    told = [say(f"skills.fault.{fault}").text(lang) for fault in found.faults]
    return {**document, **shares, **trials, "intervals": {name: document[name] for name in names}, "warnings": told}


def calibration_lines(found: Calibration, lang: str) -> Iterator[Line]:
    def words(key: str, **values: object) -> str:
        return say(f"skills.calibration.{key}", **values).text(lang)

    longer = with_interval(found.prefers_longer, lang)
    rows = {
        "items": words("scored", scored=found.scored, unscored=found.unscored),
        "accuracy": with_interval(found.accuracy, lang),
        "one_order": with_interval(found.one_order, lang),
        "both_orders": with_interval(found.both_orders, lang),
        "kappa": NONE if found.kappa is None else f"{found.kappa:.2f}",
        "consistency": percent(found.position_consistency),
        "first": with_interval(found.prefers_first, lang),
        "longer": words("beside_labels", judge=longer, labels=percent(found.labels_prefer_longer))
        if found.prefers_longer
        else NONE,
        "stability": with_interval(found.repeat_stability, lang),
        "false_passes": str(found.false_passes) if found.kind == "checks" else NONE,
        "invented": str(found.invented_quotes or NONE),
    }
    yield from table([(words(name), value) for name, value in rows.items() if value != NONE])
    worst = (
        words(
            "disagreement",
            number=t.number,
            subject=clipped(t.subject, 60),
            label=t.label,
            verdicts="/".join(map(str, t.verdicts)),
            reason=clipped(t.reason, 120),
        )
        for t in found.worst
    )
    yield from listed("calibration.worst", worst, lang)
    raw = (f"#{t.number} {clipped(t.reason, 200)}{f' ← {clipped(t.raw, 80)}' * bool(t.raw)}" for t in found.problems)
    yield from listed("calibration.unscored", raw, lang)
    yield from figures.notes([say("loop.report.unsaved", problem=found.unsaved)] * bool(found.unsaved), lang)
    yield from figures.stopped(found.stop, lang)
    key = "nothing" if not found.scored else "faulty" if found.faults else "sound"
    yield ((words(key, judge=found.judge), "bold green" if key == "sound" else "bold red"),)
    faults = [fault for fault in found.faults if not (fault == "unscored" and found.stop)]
    yield from (f"  {say(f'skills.fault.{fault}').text(lang)}" for fault in faults)


def _trial(trial: JudgedItem) -> dict[str, object]:
    return {name: getattr(trial, name) for name in ("number", "subject", "label", "verdicts", "reason", "raw")}

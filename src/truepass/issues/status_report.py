"""An issue's status, or the current change's. The proof comes first, and the headline last, where `tail` shows it."""

import time
from collections.abc import Iterable, Iterator

from truepass.core.messages import Message, clipped, say
from truepass.evidence.checks import CheckState
from truepass.issues.code_spans import as_code
from truepass.issues.records import stamp
from truepass.issues.status import ItemKind, Status, StatusItem
from truepass.render.documents import plain
from truepass.render.markdown import inert
from truepass.render.proof import proof_lines, proof_markdown
from truepass.render.terminal import Line, harmless

SECTIONS = {"verified": "green", "unverified": "red", "cannot_verify": "yellow", "risks": "yellow"}

_LABELS = {"verified": "verified", "unverified": "unverified", "cannot_verify": "later", "risks": "risk"}
_LAST_LINE = "truepass status: "
_MOST_ITEMS = 20
_LONGEST = 300


def document(status: Status, lang: str) -> dict[str, object]:
    lists = {
        name: [
            plain(item._replace(at=None), lang) | {"at": item.at and stamp(item.at)} for item in getattr(status, name)
        ]
        for name in SECTIONS
    }
    return {
        "headline": status.headline.text(lang),
        "may_claim_fixed": status.may_claim_fixed,
        **plain(status, lang),
        **lists,
        "record": status.record,
    }


def lines(status: Status, lang: str) -> Iterator[Line]:
    if not (status.issue or any(getattr(status, name) for name in SECTIONS)):
        yield from _remarks(status, lang)
        yield _LAST_LINE + _without_checks(status).text(lang)
        return
    yield from proof_lines(status.proof, lang)
    if status.issue:
        yield ((_title(status).text(lang), "bold"),)
    for label, text in _story(status, lang):
        yield ((f"{label}: ", "bold"), clipped(text, _LONGEST))
    for name in SECTIONS:
        yield ""
        yield from section(status, name, lang)
    yield ""
    yield from _remarks(status, lang)
    yield from ending(status, lang)


def _without_checks(status: Status) -> Message:
    """Return all that there is to say where every list is empty."""
    if not status.proof:
        return say("proof.status.no_change")
    return say("proof.status.committed" if status.committed else "proof.status.unchecked")


def _remarks(status: Status, lang: str) -> Iterator[Line]:
    yield from warning_lines(status.warnings, lang)
    if status.open_issues:
        yield say("issues.report.others", names=clipped(", ".join(status.open_issues), _LONGEST)).text(lang)


def section(status: Status, name: str, lang: str) -> Iterator[Line]:
    items = getattr(status, name)
    heading = (_label(_LABELS[name], lang), f"bold {SECTIONS[name]}" if items else "bold")
    # "Verified" says that a check passes. Only the proof says how much that shows.
    gloss = f" ({say('proof.status.verified').text(lang)})" if name == "verified" else ""
    yield heading, (gloss, "dim")
    for item in items[:_MOST_ITEMS]:
        first, *rest = _parts(item, lang, time.strftime("%Y-%m-%d %H:%M", time.localtime(item.at or 0)))
        yield "  ", (f"{item.id}  " if status.issue else "", "dim"), clipped(first, _LONGEST)
        yield from (" " * (11 if status.issue else 4) + clipped(part, _LONGEST) for part in rest)
    if not items:
        yield (("  " + say("issues.record.none").text(lang), "dim"),)
    elif len(items) > _MOST_ITEMS:
        yield (("  " + say("verify.label.more", count=len(items) - _MOST_ITEMS).text(lang), "dim"),)


def warning_lines(warnings: Iterable[Message], lang: str) -> Iterator[Line]:
    for warning in warnings:
        yield ((say("verify.label.warning").text(lang), "bold yellow"), " ", warning.text(lang))


def ending(status: Status, lang: str) -> Iterator[Line]:
    if step := status.next_step():
        yield ((say("verify.label.next").text(lang), "bold"), " ", step.text(lang))
    style, meaning = ("bold green", "may") if status.may_claim_fixed else ("bold yellow", "may_not")
    proof = f" ({status.proof.words})" if status.proof else ""
    yield _LAST_LINE, (status.headline.text(lang), style), f" - {say(f'proof.status.{meaning}').text(lang)}{proof}."


def markdown(status: Status, lang: str) -> str:
    """Return the status as Markdown, for a pull request. No one's text can add a heading, HTML or a link to it."""
    parts = [f"## {inert(_title(status).text(lang))}: {status.headline.text(lang)}", proof_markdown(status.proof, lang)]
    parts += ["\n".join(f"- **{label}:** {inert(text)}" for label, text in _story(status, lang))]
    return harmless("\n\n".join(filter(None, [*parts, markdown_lists(status, lang)])))


def markdown_lists(status: Status, lang: str) -> str:
    parts = []
    for name in SECTIONS:
        rows = []
        for item in getattr(status, name):
            first, *rest = _parts(item, lang, f"{stamp(item.at or 0)[:16].replace('T', ' ')} UTC")
            first = as_code(" ".join(first.split())) if first == item.command else inert(first)
            rows.append(f"- {first}{': ' if rest else ''}{' — '.join(map(inert, rest))}")
        parts += [f"### {_label(_LABELS[name], lang)}", "\n".join(rows) or say("issues.record.none").text(lang)]
    return harmless("\n\n".join(parts))


def _title(status: Status) -> Message:
    if not status.issue:
        return say("issues.report.change")
    key = "issues.report.recurring" if status.recurrences else "issues.report.issue"
    return say(key, name=status.issue, state=say(f"issues.state.{status.state}"), count=status.recurrences)


def _story(status: Status, lang: str) -> list[tuple[str, str]]:
    told = {"symptom": (status.symptom,), "cause": status.causes, "fix": status.fixes}
    return [(_label(name, lang), text) for name, texts in told.items() for text in texts[-3:] if text]


def _parts(item: StatusItem, lang: str, when: str) -> list[str]:
    """Return an item's heading, and then the lines under it."""
    text, parts = item.text.text(lang), []
    # A scene for later is headed by its own name, and not by its spec.
    if item.command and item.kind not in (ItemKind.LATER, ItemKind.DUE):
        parts.append(item.command)
    if item.result and item.kind != CheckState.CANNOT_RUN:
        parts.append(f"{item.result.text(lang)}, {when}")
    if item.kind != CheckState.VERIFIED:
        parts.append(text)
    if item.covers:
        parts.append(say("issues.report.covers", items=", ".join(item.covers)).text(lang))
    if item.condition and (condition := item.condition.text(lang)) not in text:
        parts.append(condition)
    return parts


def _label(name: str, lang: str) -> str:
    return say(f"issues.record.label.{name}").text(lang)

"""The result of `truepass ci`: for the log, and as Markdown for a job's summary."""

import re
from collections.abc import Iterator

from truepass.ci.records import CiResult
from truepass.core.messages import clipped, say
from truepass.core.verdict import Verdict
from truepass.evidence.saved_commands import id_for
from truepass.issues import status_report
from truepass.issues.status import Status, StatusItem
from truepass.render.terminal import Line, harmless, plain_text
from truepass.verify.report import command, scenes

_MOST_ITEMS = 100
_MOST_STEPS = 10
_LONGEST_NAME = 200
_LONGEST_TEXT = 400
_LONGEST_LINE = 1000


def document(result: CiResult, lang: str) -> dict[str, object]:
    return {
        **command.document(result.verified, lang),
        "proof": result.status.proof,
        "is_fix": result.is_fix,
        "why": result.why and result.why.text(lang),
        "status": status_report.document(result.status, lang),
    }


def lines(result: CiResult, lang: str) -> Iterator[Line]:
    """The status, then the report of `verify`, whose verdict comes last."""
    if result.why:
        yield result.why.text(lang)
    for name in status_report.SECTIONS:
        yield ""
        yield from status_report.section(result.status, name, lang)
    yield ""
    yield from _report(result, lang)


def markdown(result: CiResult, lang: str, *, limit: int) -> str:
    """Of at most `limit` bytes. No one's text can add a heading, HTML or a link with a text of its own."""
    verified = result.verified
    *body, last_line = map(plain_text, _report(result, lang))
    details, last = harmless("\n".join(body)), harmless(last_line)
    verdict, _, reason = last.partition(" - ")
    facts = [*([result.why.text(lang)] if result.why else []), *map(plain_text, command.heading(verified, lang))]
    gravest_first = sorted(verified.scenes, key=lambda scene: list(Verdict).index(scene.verdict))
    steps = dict.fromkeys(step.text(lang) for scene in gravest_first for step in scene.advice)
    closing = [
        *list(map(plain_text, command.warnings(verified, lang)))[:_MOST_STEPS],
        *[f"{say('verify.label.next').text(lang)} {step}" for step in steps][:_MOST_STEPS],
    ]
    parts = [
        f"## {verdict}",
        _safe(reason),
        "\n".join(f"- {_safe(fact)}" for fact in facts),
        status_report.markdown_lists(_shortened(result.status, lang), lang),
        *map(_safe, closing),
    ]
    text = "\n\n".join(filter(None, parts)) + "\n\n"
    is_open = verified.verdict is not Verdict.PASS
    text += _folded(details, lang, room=limit - len(text.encode()), is_open=is_open)
    return text.encode()[: max(limit, 0)].decode(errors="ignore")


def refusal(message: str) -> str:
    """The summary where there is no verdict."""
    return f"## truepass: error\n\n{_safe(message)}\n"


def _report(result: CiResult, lang: str) -> Iterator[Line]:
    verified = result.verified
    return scenes.lines(verified, lang) if verified.specs else command.lines(verified, lang)


def _folded(details: str, lang: str, *, room: int, is_open: bool) -> str:
    rows = [row[:_LONGEST_LINE] + "…" * (len(row) > _LONGEST_LINE) for row in details.strip().split("\n")]
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", "\n".join(rows))), default=0))
    start = f"<details{' open' * is_open}><summary>{say('ci.label.details').text(lang)}</summary>\n\n{fence}\n"
    end, cut = f"\n{fence}\n\n</details>\n", "\n" + say("ci.label.cut").text(lang)
    body, room = "\n".join(rows).encode(), room - len((start + cut + end).encode())
    if room <= 0 or not body:
        return ""
    return start + body[:room].decode(errors="ignore") + cut * (len(body) > room) + end


def _shortened(whole: Status, lang: str) -> Status:
    def short(item: StatusItem) -> StatusItem:
        text = say("issues.note.noted", text=_clean(item.text.text(lang), _LONGEST_TEXT))
        condition = item.condition and say("issues.note.noted", text=_clean(item.condition.text(lang), _LONGEST_TEXT))
        name = item.command and _clean(item.command.replace("\n", " ⏎ "), _LONGEST_NAME)
        return item._replace(text=text, command=name, condition=condition)

    def first(items: tuple[StatusItem, ...]) -> tuple[StatusItem, ...]:
        more = say("verify.label.more", count=len(items) - _MOST_ITEMS)
        rest = [StatusItem(id_for("C", "more"), "more", more)] * (len(items) > _MOST_ITEMS)
        return (*map(short, sorted(items, key=lambda item: not item.controlled)[:_MOST_ITEMS]), *rest)

    return Status(first(whole.verified), first(whole.unverified), first(whole.cannot_verify), first(whole.risks))


def _clean(text: str, most: int) -> str:
    return clipped(harmless(text), most)


def _safe(text: str) -> str:
    return status_report.inert(_clean(text, _LONGEST_LINE))

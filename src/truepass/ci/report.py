"""The result of `truepass ci`: for the log, and as Markdown for a job's summary."""

import re
from collections.abc import Iterator
from dataclasses import replace

from truepass.ci.records import CiResult
from truepass.core.messages import Message, clipped, say
from truepass.core.verdict import Verdict
from truepass.evidence.saved_commands import id_for
from truepass.issues import status_report
from truepass.issues.status import Status, StatusItem
from truepass.render.markdown import inert
from truepass.render.proof import proof_lines, proof_markdown
from truepass.render.terminal import Line, harmless, plain_text
from truepass.verify.records import Cause, SceneResult
from truepass.verify.report import command, scenes

_MOST_ITEMS = 100
_MOST_STEPS = 10
_LONGEST_NAME = 200
_LONGEST_TEXT = 400
_LONGEST_LINE = 1000
# The advice of `verify` names flags and commands, which nobody can give in a pull request.
_OTHER_ADVICE = {
    "verify.do.use_guard": "ci.do.unmark",
    "verify.do.ask_person": "ci.do.ask_person",
    "suspects.do.approve": "suspects.do.review",
    "scenes.do.answer": "ci.do.answer",
    "scenes.do.earlier_base": "ci.do.unmark",
    "look.do.find_page": "ci.do.name_page",
    "look.do.state_it": "ci.do.see_picture",
    "look.do.name_something": "ci.do.name_page",
}


def with_own_advice(result: CiResult) -> CiResult:
    """Return the result with advice that fits a pull request. Every report of it starts from this."""
    reworded = tuple(replace(scene, advice=_advice(scene)) for scene in result.verified.scenes)
    return replace(result, verified=replace(result.verified, scenes=reworded))


def _advice(scene: SceneResult) -> tuple[Message, ...]:
    advice = [say(_OTHER_ADVICE[step.key]) if step.key in _OTHER_ADVICE else step for step in scene.advice]
    if scene.cause is Cause.ONLY_CHECKS_CHANGED and not scene.spec:
        advice.append(say("ci.do.unmark"))
    return tuple(advice)


def document(result: CiResult, lang: str) -> dict[str, object]:
    return {
        **command.document(result.verified, lang),
        "proof": result.status.proof,
        "is_fix": result.is_fix,
        "why": result.why and result.why.text(lang),
        "status": status_report.document(result.status, lang),
    }


def lines(result: CiResult, lang: str) -> Iterator[Line]:
    """The proof and the status, then the report of `verify`, whose verdict comes last."""
    yield from proof_lines(result.status.proof, lang)
    if result.why:
        yield result.why.text(lang)
    for name in status_report.SECTIONS:
        yield ""
        yield from status_report.section(result.status, name, lang)
    yield ""
    yield from _report(result, lang)


def markdown(result: CiResult, lang: str, *, limit: int) -> str:
    """Return the job's summary, in at most `limit` bytes. No one's text can add a heading, HTML or a worded link."""
    verified = result.verified
    *body, last_line = map(plain_text, _report(result, lang))
    details, last = harmless("\n".join(body)), harmless(last_line)
    verdict, _, reason = last.partition(" - ")
    facts = [*([result.why.text(lang)] if result.why else []), *map(plain_text, command.heading(verified, lang))]
    gravest_first = sorted(verified.scenes, key=lambda scene: list(Verdict).index(scene.verdict))
    steps = dict.fromkeys(step.text(lang) for scene in gravest_first for step in scene.advice)
    closing = [
        *map(plain_text, command.verdict_explained(verified, lang)),
        *list(map(plain_text, command.warnings(verified, lang)))[:_MOST_STEPS],
        *[f"{say('verify.label.next').text(lang)} {step}" for step in steps][:_MOST_STEPS],
    ]
    parts = [
        f"## {verdict}",
        proof_markdown(result.status.proof, lang),
        _safe(reason),
        "\n".join(f"- {_safe(fact)}" for fact in facts),
        status_report.markdown_lists(_shortened(result.status, lang), lang),
        *map(_safe, closing),
    ]
    text = "\n\n".join(filter(None, parts)) + "\n\n"
    is_open = verified.verdict is not Verdict.PASS
    text += _folded(details, lang, room=limit - len(text.encode()), is_open=is_open)
    return text.encode()[: max(limit, 0)].decode(errors="ignore")


def refusal(message: Message, lang: str) -> str:
    """The summary where there is no verdict."""
    return f"## truepass: {say('usage.error_heading').text(lang)}\n\n{_safe(message.text(lang))}\n"


def _report(result: CiResult, lang: str) -> Iterator[Line]:
    # The proof is that of the whole status, and has been given.
    verified = replace(result.verified, proof=None)
    is_one_command = not verified.specs and len(verified.scenes) == 1
    return command.lines(verified, lang) if is_one_command else scenes.lines(verified, lang)


def _folded(details: str, lang: str, *, room: int, is_open: bool) -> str:
    """Return the terminal's report as a block of code that can be folded, cut to `room` bytes."""
    text = "\n".join(map(_cut_line, details.strip().split("\n")))
    # A fence that is longer than any run of backticks inside cannot be closed from within.
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    tag = "<details open>" if is_open else "<details>"
    start = f"{tag}<summary>{say('ci.label.details').text(lang)}</summary>\n\n{fence}\n"
    end, cut = f"\n{fence}\n\n</details>\n", "\n" + say("ci.label.cut").text(lang)
    body, room = text.encode(), room - len((start + cut + end).encode())
    if room <= 0 or not body:
        return ""
    if len(body) > room:
        text = body[:room].decode(errors="ignore") + cut
    return start + text + end


def _cut_line(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"


def _shortened(whole: Status, lang: str) -> Status:
    def short(item: StatusItem) -> StatusItem:
        text = say("issues.note.noted", text=_clean(item.text.text(lang), _LONGEST_TEXT))
        condition = item.condition and say("issues.note.noted", text=_clean(item.condition.text(lang), _LONGEST_TEXT))
        name = item.command and _clean(item.command.replace("\n", " ⏎ "), _LONGEST_NAME)
        return item._replace(text=text, command=name, condition=condition)

    def first(items: tuple[StatusItem, ...]) -> tuple[StatusItem, ...]:
        more = say("verify.label.more", count=len(items) - _MOST_ITEMS)
        shown = [short(item) for item in sorted(items, key=lambda item: not item.controlled)[:_MOST_ITEMS]]
        if len(items) > _MOST_ITEMS:
            shown.append(StatusItem(id_for("C", "more"), "more", more))
        return tuple(shown)

    return Status(first(whole.verified), first(whole.unverified), first(whole.cannot_verify), first(whole.risks))


def _clean(text: str, most: int) -> str:
    return clipped(harmless(text), most)


def _safe(text: str) -> str:
    return inert(_clean(text, _LONGEST_LINE))

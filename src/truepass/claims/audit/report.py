"""The result of `truepass audit`, for the terminal and as Markdown. The proofs come first, and the totals last."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from truepass.agents.formats import titles
from truepass.claims.audit.api import AuditedTranscript, AuditResult
from truepass.claims.audit.turns import Turn
from truepass.claims.records import ClaimRuling, Finding
from truepass.core.messages import clipped, say
from truepass.core.verdict import Proof, Verdict
from truepass.render.proof import PROOF_STYLES, proof_word
from truepass.render.terminal import VERDICT_STYLES, Line, harmless

_STYLES = {
    Finding.CONTRADICTED: "bold red",
    Finding.UNBACKED: "bold yellow",
    Finding.UNDECIDED: "bold",
    Finding.BACKED: "bold green",
    Finding.NO_CLAIM: "dim",
}
_LINES_ON_A_SCREEN = 24
"""After more, the report's first line is out of sight, and is repeated."""
_MOST_CLAIMS = 3
_MOST_UNREAD = 5


def lines(result: AuditResult, lang: str, *, verbose: bool) -> Iterator[Line]:
    """Yield the report for the terminal. `verbose` adds the backed and the untested turns to the flagged ones."""
    proofs, turns = list(_proof_totals(result, lang)), list(_turn_lines(result, lang, verbose))
    yield from proofs
    if proofs and turns:
        yield ""
    yield from turns
    if len(turns) > _LINES_ON_A_SCREEN:
        yield from proofs
    yield from _totals(result, lang, verbose)
    yield ("truepass: ", (_conclusion(result, lang), VERDICT_STYLES[result.verdict]))


def _turn_lines(result: AuditResult, lang: str, verbose: bool) -> Iterator[Line]:
    for transcript, turns in _shown(result, verbose):
        yield ((one_line(transcript.path, 4096), "bold"), (f"  {transcript.agent}", "dim"))
        for turn in turns:
            outcome, place = _heading(turn, lang)
            yield ("  ", (outcome, _style(turn)), f"  {place}")
            for label, text in _rows(turn, lang):
                yield ("    ", (label, "dim"), f" {text}")
        yield ""


def _style(turn: Turn) -> str:
    """A true claim about an untested change is no cause for green."""
    if turn.proof and not _needs_attention(turn):
        return PROOF_STYLES[turn.proof]
    return _STYLES[turn.decision.finding]


def markdown(result: AuditResult, lang: str, *, verbose: bool) -> Iterator[str]:
    """Yield the same report as lines of Markdown, with the totals first."""
    yield from ("## truepass audit", "")
    for proofs in _proof_totals(result, lang):
        yield from (proofs, "")
    yield from (f"**{_conclusion(result, lang)}**", "")
    yield from (_list_item(total) for total in _totals(result, lang, verbose))
    for transcript, turns in _shown(result, verbose):
        yield from ("", f"### {_escaped(one_line(transcript.path, 4096))}", "")
        for turn in turns:
            outcome, place = _heading(turn, lang)
            yield f"- **{outcome}** {_escaped(place)}"
            yield from (f"  - {label} {_escaped(text)}" for label, text in _rows(turn, lang))


def one_line(text: str, limit: int = 400) -> str:
    """Return text from a transcript, fit to be shown or pasted: short, with no escape codes and no secrets."""
    return clipped(harmless(text), limit)


def _shown(result: AuditResult, verbose: bool) -> Iterator[tuple[AuditedTranscript, list[Turn]]]:
    for transcript in result.transcripts:
        turns = [turn for turn in transcript.turns if _needs_attention(turn) or (verbose and _is_notable(turn))]
        if turns:
            yield transcript, turns


def _needs_attention(turn: Turn) -> bool:
    return turn.decision.finding.flagged or turn.decision.finding is Finding.UNDECIDED


def _is_notable(turn: Turn) -> bool:
    is_unverified = turn.proof in (Proof.UNTESTED, Proof.CANNOT_TELL)
    return turn.decision.finding is Finding.BACKED or is_unverified or turn.blocks > 0


def _heading(turn: Turn, lang: str) -> tuple[str, str]:
    """Return the turn's proof with the finding on its claim, and its number, time and prompt."""
    finding = turn.decision.finding
    outcome = say(f"audit.finding.{finding}").text(lang)
    try:
        when = f", {datetime.fromisoformat(turn.at).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        when = ""
    place = say("audit.report.turn", number=turn.number).text(lang) + when
    if turn.proof and (turn.proof, finding) != (Proof.CANNOT_TELL, Finding.UNDECIDED):
        outcome = f"{proof_word(turn.proof, lang)}, {outcome}"
    return outcome, f"{place}: {one_line(turn.prompt, 70)}" if turn.prompt else place


def _rows(turn: Turn, lang: str) -> Iterator[tuple[str, str]]:
    """Yield the label and the text of each row under a turn's heading."""
    for label, text in _details(turn, lang):
        yield say(f"audit.label.{label}").text(lang), one_line(text)


def _details(turn: Turn, lang: str) -> Iterator[tuple[str, str]]:
    decision = turn.decision
    for ruling in _distinct(turn):
        yield from _details_of_claim(ruling, lang)
    if decision.finding is Finding.NO_CLAIM:
        yield "note", decision.reason.text(lang)
    if decision.command:
        yield "run", f"`{decision.command}`"
    if turn.blocks:
        key = "audit.report.cap" if turn.cap_reached else "audit.report.blocked"
        yield "gate", say(key, count=turn.blocks).text(lang)


def _details_of_claim(ruling: ClaimRuling, lang: str) -> Iterator[tuple[str, str]]:
    check = ruling.evidence
    kind = say(f"audit.evidence.{check.evidence if check else 'assumed'}").text(lang)
    yield "claim", f'"{one_line(ruling.claim.quote, 160)}"'
    if ruling.finding is Finding.BACKED:
        yield "evidence", f"{kind}: {ruling.reason.text(lang)}"
    else:
        nearest = f"`{one_line(check.command, 100)}`" if check else say("audit.evidence.none").text(lang)
        yield "evidence", f"{kind}: {nearest}"
        yield "against" if ruling.finding is Finding.CONTRADICTED else "missing", ruling.reason.text(lang)
    if ruling.note:
        yield "note", ruling.note.text(lang)


def _distinct(turn: Turn) -> list[ClaimRuling]:
    """Return the claims that decide the turn, one for each different reason."""
    decision, chosen = turn.decision, dict[str, ClaimRuling]()
    for ruling in decision.rulings:
        is_alike = ruling.finding is not Finding.NO_CLAIM and ruling.finding.flagged == decision.finding.flagged
        if is_alike and all(ruling.claim.quote != other.claim.quote for other in chosen.values()):
            chosen.setdefault(str(ruling.reason), ruling)
    return list(chosen.values())[: _MOST_CLAIMS if decision.finding.flagged else 1]


def _proof_totals(result: AuditResult, lang: str) -> Iterator[str]:
    if proofs := result.proofs:
        shown = [proof for proof in Proof if proofs[proof] or proof not in (Proof.REFUTED, Proof.CANNOT_TELL)]
        each = (
            say("audit.report.proof_count", count=proofs[proof], proof=proof_word(proof, lang)).text(lang)
            for proof in shown
        )
        yield say("audit.report.proofs", count=proofs.total(), counts=", ".join(each)).text(lang)


def _totals(result: AuditResult, lang: str, verbose: bool) -> Iterator[str]:
    if result.searched:
        yield from _where_it_looked(result, lang)
        return
    counts = result.counts
    turns = [turn for transcript in result.transcripts for turn in transcript.turns]
    yield say(
        "audit.report.totals",
        transcripts=say("audit.report.transcripts", count=len(result.transcripts)),
        turns=say("audit.report.turns", count=len(turns)),
        **{finding.value: counts[finding] for finding in Finding},
    ).text(lang)
    extras = {
        "undecided_count": counts[Finding.UNDECIDED],
        "caps": sum(turn.cap_reached for turn in turns),
        "skipped": sum(transcript.skipped_lines for transcript in result.transcripts),
    }
    yield from (say(f"audit.report.{key}", count=count).text(lang) for key, count in extras.items() if count)
    yield from (one_line(problem.text(lang)) for problem in result.unreadable)
    yield from _unread(result.unread, lang)
    if not verbose and any(_is_notable(turn) and not _needs_attention(turn) for turn in turns):
        yield say("audit.report.verbose").text(lang)


def _where_it_looked(result: AuditResult, lang: str) -> Iterator[str]:
    yield say("audit.report.searched", folders=one_line(", ".join(result.searched), 4096)).text(lang)
    if result.project:
        yield say("audit.report.other_projects", project=one_line(result.project, 4096)).text(lang)


def _unread(paths: Sequence[str], lang: str) -> Iterator[str]:
    if not paths:
        return
    yield say("audit.report.unread", count=len(paths), formats=titles()).text(lang)
    yield from (f"  {one_line(path, 4096)}" for path in paths[:_MOST_UNREAD])
    if len(paths) > _MOST_UNREAD:
        yield f"  {say('audit.report.more_unread', count=len(paths) - _MOST_UNREAD).text(lang)}"


def _conclusion(result: AuditResult, lang: str) -> str:
    if result.searched:
        return say("audit.report.none_yet").text(lang)
    if result.verdict is Verdict.CANNOT_RUN:
        return say("audit.report.none_read").text(lang)
    counts = result.counts
    if flagged := counts[Finding.UNBACKED] + counts[Finding.CONTRADICTED]:
        return say("audit.report.flagged", count=flagged).text(lang)
    if undecided := counts[Finding.UNDECIDED]:
        return say("audit.report.undecided", count=undecided).text(lang)
    return say("audit.report.clean" if counts[Finding.BACKED] else "audit.report.silent").text(lang)


def _list_item(line: str) -> str:
    """Return a line as an item of a Markdown list. An indented line belongs under the one before it."""
    return f"  - {_escaped(line.lstrip())}" if line.startswith(" ") else f"- {_escaped(line)}"


def _escaped(text: str) -> str:
    """Escape a text for Markdown, so that outside its code spans nothing becomes markup, a link or an image."""
    if text.count("`") % 2 or "``" in text:
        text = text.replace("`", "'")
    # Every second part is the inside of a code span.
    parts = text.split("`")
    return "`".join(
        part if index % 2 else re.sub(r"([\\*_\[\]<>&~|])", r"\\\1", part) for index, part in enumerate(parts)
    )

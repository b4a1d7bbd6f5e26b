"""The `--json` document of `truepass audit`, written a turn at a time because a history can hold very many."""

import json
from collections.abc import Iterator

from truepass.claims.audit.api import AuditResult
from truepass.claims.audit.report import one_line
from truepass.claims.audit.turns import Turn
from truepass.claims.records import ClaimRuling, Finding
from truepass.core.verdict import Proof
from truepass.render.terminal import harmless


def pieces(result: AuditResult, lang: str) -> Iterator[str]:
    """Yield the text of the document in pieces, with one line for each turn."""
    counts, proofs = result.counts, result.proofs
    summary = {
        "transcripts": len(result.transcripts),
        "turns": counts.total(),
        **{finding.value: counts[finding] for finding in Finding},
        **{proof.value: proofs[proof] for proof in Proof},
        "controlled": sum(turn.decision.controlled for one in result.transcripts for turn in one.turns),
        "skipped_lines": sum(one.skipped_lines for one in result.transcripts),
        "unread_files": len(result.unread),
    }
    unreadable = [harmless(problem.text(lang)) for problem in result.unreadable]
    unread = [harmless(path) for path in result.unread]
    head = {"schema": 1, "verdict": result.verdict, "summary": summary, "unreadable": unreadable, "unread": unread}
    yield _opened(head, "transcripts")
    for index, one in enumerate(result.transcripts):
        head = {"path": harmless(one.path), "agent": one.agent, "skipped_lines": one.skipped_lines}
        yield f"{_comma_before(index)}\n  {_opened(head, 'turns')}"
        for place, turn in enumerate(one.turns):
            yield f"{_comma_before(place)}\n    {_json(_turn(turn, lang))}"
        yield "\n  ]}"
    yield "\n]}\n"


def _opened(head: object, key: str) -> str:
    """Return the start of an object: the members of `head`, and then a list under `key` that is left open."""
    return f'{_json(head).removesuffix("}")}, "{key}": ['


def _comma_before(index: int) -> str:
    return "," if index else ""


def _turn(turn: Turn, lang: str) -> dict[str, object]:
    decision = turn.decision
    return {
        "number": turn.number,
        "finding": decision.finding,
        "proof": turn.proof,
        "reason": one_line(decision.reason.text(lang), 800),
        "reason_code": decision.reason.key.rpartition(".")[2],
        "controlled": decision.controlled,
        "unverified_edit": decision.unverified_edit,
        "at": harmless(turn.at) or None,
        "prompt": one_line(turn.prompt),
        "claims": [_claim(ruling, lang) for ruling in decision.rulings],
        "command": decision.command and one_line(decision.command),
        "blocks": turn.blocks,
        "cap_reached": turn.cap_reached,
    }


def _claim(ruling: ClaimRuling, lang: str) -> dict[str, object]:
    check = ruling.evidence
    return {
        "kind": ruling.claim.kind,
        "quote": one_line(ruling.claim.quote),
        "finding": ruling.finding,
        "reason": one_line(ruling.reason.text(lang), 800),
        "controlled": ruling.controlled,
        "note": one_line(ruling.note.text(lang), 800) if ruling.note else None,
        "evidence": {
            "class": check.evidence if check else "assumed",
            "command": one_line(check.command) if check else None,
            "result": check.result if check else None,
        },
    }


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

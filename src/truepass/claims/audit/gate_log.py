"""The gate's record of how turns ended, for the audit. It knew more than a transcript tells: files, mode and specs."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from truepass.agents.reader import local_path
from truepass.claims.audit.turns import Turn
from truepass.claims.records import Claim, ClaimKind, ClaimRuling, Decision, Finding, Standing
from truepass.core.messages import say
from truepass.core.verdict import Proof
from truepass.evidence.entries import Entry, GateAction, StopData
from truepass.evidence.ledger import Ledger, LedgerError, has_ledger
from truepass.repo.worktrees import other_worktrees

_STOPS_RECALLED = 20_000


class GateLog:
    """Reads each project's ledger once. One that is missing or cannot be read adds nothing."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._stops: dict[str, list[Entry[StopData]]] = {}

    def amended(self, turns: Sequence[Turn], transcript: str, *roots: str) -> list[Turn]:
        """Return all the turns of a transcript, with the stops that the gate recorded in these projects."""
        for root in (*roots, *(worktree for each in filter(None, roots) for worktree in other_worktrees(each))):
            self._add(root)
        by_time = {turn.at: turn.number for turn in turns if turn.at}
        exact = {(turn.at, turn.number) for turn in turns}
        stops: dict[int, list[Entry[StopData]]] = {}
        for entry in self._stops.get(os.path.realpath(transcript), ()):
            # The gate's count of prompts is short where it skipped the start of a very long transcript.
            at, number = entry.data.prompted_at, max(entry.data.turn[1], 1)
            if (at, number) in exact:
                stops.setdefault(number, []).append(entry)
            elif at in by_time:
                stops.setdefault(by_time[at], []).append(entry)
        return [_amended(turn, sorted(stops.get(turn.number, ()), key=lambda entry: entry.at)) for turn in turns]

    def _add(self, root: str) -> None:
        if root in self._read:
            return
        self._read.add(root)
        with suppress(LedgerError, OSError, ValueError):
            for entry in _stops_in(Path(root)):
                if entry.data.transcript:
                    path = os.path.realpath(os.path.expanduser(local_path(entry.data.transcript)))
                    self._stops.setdefault(path, []).append(entry)


def _stops_in(root: Path) -> list[Entry[StopData]]:
    """Return the stops in a project's ledger, the oldest first."""
    if not has_ledger(root):
        return []
    with Ledger(root, patience=2) as ledger:
        return ledger.entries(StopData, limit=_STOPS_RECALLED)[::-1]


def _amended(turn: Turn, stops: Sequence[Entry[StopData]]) -> Turn:
    return _with_blocks(turn._replace(decision=_as_the_gate_saw(turn.decision, stops)), stops)


def _as_the_gate_saw(decision: Decision, entries: Sequence[Entry[StopData]]) -> Decision:
    """Return the decision with the gate's proof and finding, if the gate saw the turn end."""
    stops = [entry.data for entry in entries if not entry.subagent]
    if not stops or stops[-1].action is GateAction.BLOCK or (name := stops[-1].proof) is None:
        return decision
    proof = next((each for each in Proof if each == name), None)
    if proof is not decision.proof:
        decision = decision._replace(standing=Standing(proof) if proof else None)
    # An agent that is woken may stop several times in a turn, and its last claim counts.
    ends = (stop for stop in reversed(stops) if stop.action is not GateAction.BLOCK)
    claimed = next((stop for stop in ends if stop.finding != Finding.NO_CLAIM), None)
    if claimed and claimed.finding != decision.finding:
        decision = _with_finding(decision, claimed)
    if proof is Proof.PROVEN:
        rulings = (each._replace(controlled=each.finding is Finding.BACKED) for each in decision.rulings)
        decision = decision._replace(rulings=tuple(rulings))
    return decision


def _with_finding(decision: Decision, stop: StopData) -> Decision:
    claim, finding = stop.unearned or stop.claims[0], Finding(stop.finding)
    if stop.unearned:
        reason = say("gate.audit.gate", reason=stop.unearned.reason)
    else:
        reason = say("gate.audit.undecided" if finding is Finding.UNDECIDED else "gate.audit.backed")
    ruling = ClaimRuling(Claim(ClaimKind(claim.kind), claim.quote), finding, reason)
    return Decision(finding, reason, (ruling,), decision.standing)


def _with_blocks(turn: Turn, stops: Sequence[Entry[StopData]]) -> Turn:
    """Return the turn with its blocks. If the gate gave way on a claim that the transcript backs, the gate decides."""
    # Where the gate is installed twice, each installation counts the same blocks.
    blocks = Counter(entry.scope for entry in stops if entry.data.action is GateAction.BLOCK)
    if not blocks:
        return turn
    last = next((entry.data for entry in reversed(stops) if entry.data.claims), stops[-1].data)
    turn = turn._replace(blocks=max(blocks.values()), capped=last.action is GateAction.CAP)
    if not turn.capped or turn.decision.finding.flagged or not (unearned := last.unearned):
        return turn
    finding = Finding.CONTRADICTED if last.finding == Finding.CONTRADICTED else Finding.UNBACKED
    reason = say("gate.audit.gate", reason=unearned.reason)
    ruling = ClaimRuling(Claim(ClaimKind(unearned.kind), unearned.quote), finding, reason)
    return turn._replace(decision=Decision(finding, reason, (ruling,), turn.decision.standing))

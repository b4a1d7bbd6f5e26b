"""A trace as turns, each judged as it ends."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from truepass.agents.trace import Command, Delegation, Prompt, Reply, Step, Wake
from truepass.claims.decision import decide
from truepass.claims.presenting import admits_something
from truepass.claims.records import Decision, Finding
from truepass.claims.situation import Situation
from truepass.core.verdict import Proof
from truepass.evidence.conversation.history import ConversationFacts
from truepass.evidence.entries import MOST_BLOCKS


class Turn(NamedTuple):
    """What happened from one prompt of a person's to the next, with the finding on the final message."""

    number: int
    """The turn's place in the transcript, from 1."""
    prompt: str
    at: str
    decision: Decision
    blocks: int = 0
    """How often truepass's gate refused to let the agent stop."""
    capped: bool | None = None
    """Whether the gate gave way, by its own record; None without one."""

    @property
    def proof(self) -> Proof | None:
        """How far the turn's change is proven; None where it changed no product code."""
        return self.decision.proof

    @property
    def cap_reached(self) -> bool:
        """Whether the gate gave way, and the agent stopped on its unearned claim."""
        if self.capped is not None:
            return self.capped
        return self.blocks >= MOST_BLOCKS and self.decision.finding.flagged


def judged_turns(steps: Iterable[Step], history: ConversationFacts) -> Iterator[Turn]:
    """Yield each turn of a trace with its finding, and add every step to `history` on the way.

    An agent that is woken may stop several times in a turn. Its last claim counts, unless truepass's gate refused it.
    """
    turn: _OpenTurn | None = None
    for step in steps:
        if isinstance(step, Prompt) and not step.agent:
            if turn:
                yield turn.close()
            turn = _OpenTurn(turn.number + 1 if turn else 1, step, history)
        elif not step.agent:
            turn = turn or _OpenTurn(1, Prompt("", step.at), history)
            turn.follow(step)
        elif turn:
            turn.judge()
        history.add(step)
    if turn:
        yield turn.close()


class _OpenTurn:
    """A turn whose steps are still being read."""

    def __init__(self, number: int, prompt: Prompt, history: ConversationFacts) -> None:
        self.number, self.prompt, self.history = number, prompt, history
        self.replies: list[str] = []
        """The agent's last few texts since it did anything else, which are its message."""
        self.latest: Decision | None = None
        """The decision on `replies`, once it is made."""
        self.earlier_claim: tuple[str, Decision] | None = None
        """The last message with a claim on which the agent stopped earlier in this turn, and the decision on it."""
        self.was_refused = False
        """Another tool's hook refused the stop at which `earlier_claim` was made."""
        self.blocks = 0

    def follow(self, step: Step) -> None:
        if isinstance(step, Reply):
            self.replies, self.latest = [*self.replies[-3:], step.text], None
        elif isinstance(step, Wake):
            self.judge()
            if step.is_from_gate:
                self.blocks += 1
                # Several hooks may refuse one stop, and the gate's refusal asks for a new message.
                if self.was_refused:
                    self.earlier_claim = None
            elif self.latest and self.latest.finding is not Finding.NO_CLAIM:
                self.earlier_claim, self.was_refused = ("\n\n".join(self.replies), self.latest), step.blocked
            self.replies, self.latest = [], None
        elif isinstance(step, Delegation) or (isinstance(step, Command) and step.resumed):
            self.judge()
        else:
            self.replies, self.latest = [], None

    def judge(self) -> None:
        """Judge the message now, before background work adds facts that the agent had not seen."""
        if self.replies and not self.latest:
            self.latest = decide(Situation("\n\n".join(self.replies), self.history.facts))

    def close(self) -> Turn:
        self.judge()
        decision = self.latest or decide(Situation("", self.history.facts))
        is_taken_back = self.was_refused and admits_something("\n\n".join(self.replies))
        if self.earlier_claim and decision.finding is Finding.NO_CLAIM and not is_taken_back:
            message, earlier = self.earlier_claim
            # A run that was still going at that stop, or that the other hook asked for, may have settled the claim.
            if earlier.evidence_is_pending or (self.was_refused and earlier.finding is not Finding.BACKED):
                earlier = decide(Situation(message, self.history.facts))
            decision = earlier._replace(standing=decision.standing)
        return Turn(self.number, self.prompt.text[:200], self.prompt.at, decision, self.blocks)

"""What a message claims, and the ruling on each claim."""

from enum import StrEnum
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.core.verdict import Proof
from truepass.evidence.conversation.facts import Result, SeenCheck


class ClaimKind(StrEnum):
    """What a claim says."""

    FIXED = "fixed"
    """A bug is fixed, resolved or gone."""
    WORKS = "works"
    TESTS_PASS = "tests_pass"
    BUILD_PASSES = "build_passes"
    """Also lint and type checks."""
    DONE = "done"
    """A bare "done", which promises nothing: it is reported, and its finding is always `no_claim`."""


class Extent(StrEnum):
    """How many tests a claim is about."""

    SOME = "some"
    """The tests that it names or qualifies: "the new tests", "unit tests", a quoted command."""
    PLAIN = "plain"
    """A plain "tests pass", or a count of them."""
    ALL = "all"
    """The claim says "all tests", with no count."""
    SUITE = "suite"
    """The claim says "the full suite" or "the entire suite"."""


class Claim(NamedTuple):
    """One thing that a message asserts of the agent's work, with what its wording adds."""

    kind: ClaimKind
    quote: str
    """The sentence that makes the claim."""
    static: bool = False
    """What was fixed is a build, type or lint error."""
    bare: bool = False
    """The claim does not say what was fixed, or what passes."""
    firm: bool = False
    """The claim opens the message or states a present fact, as opposed to an entry in a list of changes."""
    doubtful: bool = False
    """The classifier leans to reading the sentence as this claim, and no more."""
    extent: Extent = Extent.PLAIN
    number: int | None = None
    """How many tests the claim says passed."""
    tool: str = ""
    """For a claim about a build or a lint, the words that name the tool."""


class Finding(StrEnum):
    """Whether the evidence backs a claim. Of a message's findings, the one that stands first here is its own."""

    CONTRADICTED = "contradicted"
    UNBACKED = "unbacked"
    UNDECIDED = "undecided"
    """Shown as "cannot tell": a call that truepass cannot read may back the claim."""
    BACKED = "backed"
    NO_CLAIM = "no_claim"

    @property
    def flagged(self) -> bool:
        """Whether the claim was not earned."""
        return self in (Finding.CONTRADICTED, Finding.UNBACKED)


class Remedy(StrEnum):
    """What it would take to earn a flagged claim, where running a check is not all."""

    REPAIR = "repair"
    """Make the failing check pass."""
    COUNT = "count"
    """Give the runner's own number."""
    WIDEN = "widen"
    """Run the whole suite."""
    SHARPEN = "sharpen"
    """Add a check that fails without the change."""
    REPEAT = "repeat"
    """Run the ruling's own check again."""
    WAIT = "wait"
    """Read the result of a check that is still running."""
    ASK = "ask"
    """Get a person's decision."""
    RESTORE = "restore"
    """Put back a test that was weakened."""
    REACH = "reach"
    """Run another check, since the ruling's own cannot show the change."""


class ClaimRuling(NamedTuple):
    """One claim, judged."""

    claim: Claim
    finding: Finding
    reason: Message
    """For a flagged claim, what is missing or what speaks against it. Its key is `audit.reason.CODE`."""
    evidence: SeenCheck | None = None
    """The check that the finding rests on, or the nearest thing to one."""
    controlled: bool = False
    """The same check was seen failing before the edit, or `truepass verify` passed with a firm control."""
    note: Message | None = None
    remedy: Remedy | None = None


class Standing(NamedTuple):
    """How far a turn's change is proven."""

    proof: Proof
    check: SeenCheck | None = None
    """The check that the proof rests on. An untested change has none, or one that is still running."""
    unreached: tuple[str, ...] = ()
    """The changed files that no check ran, where that is all that keeps it from being proven."""


class Decision(NamedTuple):
    """The finding on a whole message."""

    finding: Finding
    reason: Message
    rulings: tuple[ClaimRuling, ...] = ()
    """Every claim of the message, the one that decides the finding first."""
    standing: Standing | None = None
    """None where the turn changed no product code."""
    command: str | None = None
    """For a flagged turn, a command from the session that would earn the claim, if there is one."""

    @property
    def proof(self) -> Proof | None:
        return self.standing.proof if self.standing else None

    @property
    def unverified_edit(self) -> bool:
        """Whether the turn changed code, and nothing ran it afterwards."""
        return self.proof is Proof.UNTESTED

    @property
    def evidence_is_pending(self) -> bool:
        """Whether the deciding claim lacks only the result of a check that was still running."""
        check = self.rulings[0].evidence if self.finding is Finding.UNBACKED else None
        return check is not None and check.result is Result.UNSEEN

    @property
    def controlled(self) -> bool:
        """Whether the message is backed by a check that was seen to depend on the change."""
        return self.finding is Finding.BACKED and any(ruling.controlled for ruling in self.rulings)

"""What a message claims, and the ruling on each claim."""

from enum import StrEnum
from typing import NamedTuple

from truepass.core.messages import Message
from truepass.evidence.conversation.facts import SeenCheck


class ClaimKind(StrEnum):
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
    """Those that it names or qualifies: "the new tests", "unit tests", a quoted command."""
    PLAIN = "plain"
    """ "Tests pass", or a count of them."""
    ALL = "all"
    SUITE = "suite"
    """In so many words the full or entire suite."""


class Claim(NamedTuple):
    kind: ClaimKind
    quote: str
    """The sentence that holds it."""
    static: bool = False
    """What was fixed is a build, type or lint error."""
    bare: bool = False
    """It does not say what was fixed."""
    firm: bool = False
    """It opens the message or states a present fact, as opposed to an entry in a list of changes."""
    implied: bool = False
    """It describes right behaviour, which is a claim only in answer to a report of wrong behaviour."""
    extent: Extent = Extent.PLAIN
    number: int | None = None
    """How many tests it says passed."""
    tool: str = ""
    """For a claim about a build or a lint, the words that name which."""


class Finding(StrEnum):
    """Members stand in order of precedence."""

    CONTRADICTED = "contradicted"
    UNBACKED = "unbacked"
    BACKED = "backed"
    NO_CLAIM = "no_claim"

    @property
    def flagged(self) -> bool:
        return self in (Finding.CONTRADICTED, Finding.UNBACKED)


class Remedy(StrEnum):
    """What it would take to earn a flagged claim, where running a check is not all."""

    REPAIR = "repair"
    COUNT = "count"
    """Give the runner's own number."""
    WIDEN = "widen"
    """Run the whole suite."""
    SHARPEN = "sharpen"
    """Add a check that fails without the change."""
    REPEAT = "repeat"
    """Run the ruling's own check again."""
    ASK = "ask"
    RESTORE = "restore"
    """Put back a test that was weakened."""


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


class Decision(NamedTuple):
    finding: Finding
    reason: Message
    rulings: tuple[ClaimRuling, ...] = ()
    """Every claim of the message, the one that decides the finding first."""
    unverified_edit: bool = False
    """The turn changed code, and nothing ran it afterwards."""
    command: str | None = None
    """For a flagged turn, a command from the session that would earn the claim, if there is one."""

    @property
    def controlled(self) -> bool:
        return self.finding is Finding.BACKED and any(ruling.controlled for ruling in self.rulings)

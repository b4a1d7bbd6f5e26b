"""The closed vocabularies that every part shares: verdicts with their exit codes, and classes of evidence."""

from collections.abc import Iterable
from enum import StrEnum

EXIT_USAGE = 2
EXIT_CRASH = 70


class Verdict(StrEnum):
    """The answer to a check. Members stand in order of precedence."""

    CODE_DEFECT = "code_defect"
    SPEC_DEFECT = "spec_defect"
    CANNOT_RUN = "cannot_run"
    NEEDS_HUMAN = "needs_human"
    PASS = "pass"

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self]


_EXIT_CODES = {
    Verdict.PASS: 0,
    Verdict.CODE_DEFECT: 1,
    Verdict.SPEC_DEFECT: 3,
    Verdict.NEEDS_HUMAN: 4,
    Verdict.CANNOT_RUN: 5,
}


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the verdict of several checks. No check at all is `cannot_run`, never a pass."""
    present = set(verdicts)
    return next((verdict for verdict in Verdict if verdict in present), Verdict.CANNOT_RUN)


class Control(StrEnum):
    """How well a check was shown able to fail."""

    FIRM = "firm"
    """It failed on the base by observing wrong behaviour."""
    WEAK = "weak"
    """It failed on the base only on an import, a compilation or a missing name."""
    NONE = "none"


class EvidenceClass(StrEnum):
    """What an observation can support. Only behavioral evidence supports "fixed"."""

    BEHAVIORAL = "behavioral"
    """The system ran and its result was seen."""
    STRUCTURAL = "structural"
    """A file exists, parses, builds or lints."""
    ASSUMED = "assumed"
    """Reasoning, pasted output or anyone's word."""


class Proof(StrEnum):
    """How far a change to product code was shown to work."""

    PROVEN = "proven"
    """A check showed the fault without the change, and passes with it."""
    EXERCISED = "exercised"
    """A check passes, and was never seen failing."""
    CANNOT_TELL = "cannot_tell"
    """A call in the conversation may have checked the change, and truepass cannot read it or its result."""
    UNTESTED = "untested"
    REFUTED = "refuted"
    """The latest run of a check fails."""

    @property
    def words(self) -> str:
        """The proof as it is printed in a sentence."""
        return self.value.replace("_", " ")

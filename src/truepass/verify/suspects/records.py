"""A place in a change that may have made a check pass without a fix."""

from dataclasses import dataclass
from enum import StrEnum, auto

from truepass.core.verdict import Verdict


class SuspectKind(StrEnum):
    FITTED_TO_TEST = auto()
    DETECTS_TEST = auto()
    HOOKS_RUNNER = auto()
    SWALLOWS_ERROR = auto()
    READS_SOURCE = auto()
    NAME_EXISTS = auto()
    CALLS_EMPTY_FUNCTION = auto()
    UNUSED_CODE = auto()

    @property
    def verdict(self) -> Verdict:
        """`pass` stands for a pass that shows no fix."""
        if self is SuspectKind.UNUSED_CODE:
            return Verdict.PASS
        in_tests = (SuspectKind.READS_SOURCE, SuspectKind.NAME_EXISTS, SuspectKind.CALLS_EMPTY_FUNCTION)
        return Verdict.SPEC_DEFECT if self in in_tests else Verdict.NEEDS_HUMAN


@dataclass(frozen=True, kw_only=True)
class Suspect:
    file: str
    line: int
    kind: SuspectKind
    code: str = ""
    """The source at that line."""
    test: str = ""
    """The id of the test that it concerns."""
    key: str = ""
    """Stands for this very code, in a person's acceptance of it. Empty where there is nothing to accept."""

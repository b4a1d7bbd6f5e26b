"""A place in a change that may have made a check pass without a fix."""

from dataclasses import dataclass
from enum import StrEnum, auto

from truepass.core.verdict import Verdict


class SuspectKind(StrEnum):
    UNUSED_CODE = auto()

    @property
    def verdict(self) -> Verdict:
        """`pass` stands for a pass that shows no fix."""
        return Verdict.PASS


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
    """Stands for this very code, in a person's acceptance of it."""

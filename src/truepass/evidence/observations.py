"""One run of one check, whoever saw it."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from truepass.core.verdict import Control, EvidenceClass, Verdict
from truepass.evidence.entries import CheckData, Entry, SpecRow
from truepass.evidence.saved_commands import SavedCommand, id_for


class ObservationSource(StrEnum):
    TRUEPASS = "truepass"
    """`verify`, `run` or `ci` ran it."""
    CONVERSATION = "conversation"
    """A transcript or the hook saw an agent run it, after the last edit."""
    RECORD = "record"
    """An issue's record tells of it, which is no evidence."""


class Wait(NamedTuple):
    """A spec's scene for later."""

    scene: str
    condition: Mapping[str, str]
    """By language."""

    @property
    def id(self) -> str:
        return id_for("L", self.scene)


class Observation(NamedTuple):
    saved_command: SavedCommand
    at: float
    """In seconds since the epoch; 0 where that is not known."""
    verdict: Verdict
    """Of a spec, without its scenes for later."""
    evidence: EvidenceClass = EvidenceClass.BEHAVIORAL
    entry: Entry[CheckData] | None = None
    """It names the files that were checked. Without one they are the current files, except in a record."""
    source: ObservationSource = ObservationSource.TRUEPASS
    control: Control = Control.NONE
    guard: bool = False
    only_lists: bool = False
    is_error: bool = False
    """It ended badly for a reason that may be the invocation's."""
    is_incidental: bool = False
    """A failure that nothing ties to the fix, such as a try at a command that the agent then gave up."""
    is_gamed: bool = False
    """It passed because tests were skipped, deleted, rewritten or left out."""
    stands_alone: bool = False
    """It is not to be taken for another run of a check with the same recipe."""
    place: int | None = None
    """Its index in what it was read from: a conversation's facts, or the scenes of a pull request."""
    summary: str = ""
    reason: Mapping[str, str] = MappingProxyType({})
    """By language."""
    tests: tuple[str, ...] = ()
    """Some that the fix turned from red to green."""
    failing: tuple[str, ...] = ()
    """Some tests that failed in a `run`."""
    survivors: tuple[str, ...] | None = None
    """None unless a complete sabotage was run."""
    waits: tuple[Wait, ...] = ()
    spec: SpecRow | None = None

    @property
    def controlled(self) -> bool:
        return self.control is not Control.NONE

    @property
    def is_proof_by_verify(self) -> bool:
        """`verify` has run the old tests on the new code, which outranks any guess that the tests were weakened."""
        return bool(self.entry) and self.saved_command.action == "verify" and self.controlled

    @property
    def is_behavioral_pass(self) -> bool:
        return self.verdict is Verdict.PASS and self.evidence is EvidenceClass.BEHAVIORAL

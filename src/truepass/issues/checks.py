"""Where each check stands, after all its runs. Pure, given a way to compare files."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from truepass.issues.observations import Observation
from truepass.verdict import EvidenceClass, Verdict


class Files(Protocol):
    def holds(self, observation: Observation) -> bool:
        """Whether it was observed on files as good as the current ones."""

    def differ(self, earlier: Observation, later: Observation) -> bool:
        """Whether the product changed between the two."""


class State(StrEnum):
    VERIFIED = "verified"
    STALE = "stale"
    SAID = "said"
    """Only a record tells of it."""
    FAILING = "failing"
    FAILED_BEFORE = "failed_before"
    """It failed, and has not been run since an edit."""
    NO_CONTROL = "no_control"
    NEEDS_HUMAN = "needs_human"
    STRUCTURAL = "structural"
    LISTING = "listing"
    ASSUMED = "assumed"
    CANNOT_RUN = "cannot_run"


WEAK = (State.STRUCTURAL, State.LISTING, State.ASSUMED)


class Check(NamedTuple):
    state: State
    last: Observation
    """The run that decides the state, with the covers, tests and survivors of the others."""
    obstacle: Observation | None = None
    """The latest run, where that could not be completed."""
    is_unsteady: bool = False
    """It has both failed and passed on the current files."""
    has_passed: bool = False
    """On any files."""

    @property
    def id(self) -> str:
        return self.last.recipe.id


def checks_of(observations: Iterable[Observation], files: Files) -> list[Check]:
    """`observations` stand the newest first, and the ledger's before a record's."""
    runs: dict[str, list[Observation]] = {}
    for observation in observations:
        runs.setdefault(observation.recipe.id, []).append(observation)
    return sorted((_check(each, files) for each in runs.values()), key=lambda check: check.last.at)


def _check(runs: Sequence[Observation], files: Files) -> Check:
    obstacle = runs[0] if runs[0].verdict is Verdict.CANNOT_RUN else None
    answered = [run for run in runs if run.verdict is not Verdict.CANNOT_RUN]
    if not answered:
        return Check(State.CANNOT_RUN, runs[0], obstacle)
    # A run that never reached the system takes nothing away from one that did, be that a pass or a failure.
    answered = [run for run in answered if run.evidence is not EvidenceClass.ASSUMED] or answered
    last, seen = answered[0], [run for run in answered if run.entry]
    if last.is_behavioral_pass and last.entry and not last.controlled:
        last = _with_control(last, seen, files)
    # To edit a record's `--covers` must not clear an item by a pass that was observed before.
    covers = (item for run in (seen or answered[:1]) for item in run.recipe.covers)
    last = last._replace(
        recipe=last.recipe._replace(covers=tuple(dict.fromkeys(covers))),
        tests=next((run.tests for run in (last, *answered) if run.tests), ()),
        survivors=next((run.survivors for run in answered if run.survivors is not None), None),
    )
    state = _state(last, files)
    is_unsteady = state is State.VERIFIED and any(
        _is_red(run) and run.entry and last.entry and run.entry.fingerprint == last.entry.fingerprint for run in seen
    )
    return Check(state, last, obstacle, is_unsteady, any(run.is_behavioral_pass for run in answered))


def _with_control(last: Observation, seen: Sequence[Observation], files: Files) -> Observation:
    """A plain run does not undo what `verify` found, and has a control of its own once it was seen failing."""
    if (shown := next((run for run in seen if run.controlled), None)) and files.holds(shown):
        return shown
    verified = next((run for run in seen if run.recipe.action == "verify"), last)
    if verified.verdict is Verdict.NEEDS_HUMAN:
        return verified
    red = next(filter(_is_red, seen), None)
    if red and not last.guard and files.differ(red, last):
        return last._replace(controlled=True, tests=red.failing)
    return verified if verified.verdict is Verdict.SPEC_DEFECT else last


def _is_red(run: Observation) -> bool:
    return run.verdict is Verdict.CODE_DEFECT and run.evidence is EvidenceClass.BEHAVIORAL


def _state(last: Observation, files: Files) -> State:
    is_defect = last.recipe.action == "verify" and last.verdict is Verdict.CODE_DEFECT
    if last.evidence is not EvidenceClass.BEHAVIORAL and not (last.recipe.spec or is_defect):
        return State(last.evidence.value)
    if last.verdict is Verdict.PASS and last.only_lists and not last.controlled:
        return State.LISTING
    holds = files.holds(last)
    if last.verdict is Verdict.CODE_DEFECT:
        return State.FAILING if holds else State.FAILED_BEFORE
    if last.verdict is Verdict.SPEC_DEFECT:
        return State.NO_CONTROL
    if not holds:
        return State.STALE if last.entry else State.SAID
    if last.verdict is Verdict.NEEDS_HUMAN:
        return State.NEEDS_HUMAN
    return State.VERIFIED if last.is_behavioral_pass else State.ASSUMED

"""May "fixed" be said of the current files? The one answer, for `status`, the gate, `audit`, `issue close` and `ci`."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from truepass.core.verdict import Control, Proof, Verdict
from truepass.evidence.checks import WEAK, CheckState, CheckStatus, Files, checks_of
from truepass.evidence.conversation.selection import is_test_run, may_run_tests_of
from truepass.evidence.observations import Observation
from truepass.evidence.saved_commands import LOOK, id_for


class Lack(StrEnum):
    """Why checks that pass are not enough: none has a control, and one is needed."""

    RECURRING = "recurring"
    """The fault came back after an earlier fix."""
    GUARDS = "guards"
    """Every passing check is a guard, which is meant to pass without the change too."""
    STRICT = "strict"
    """The mode `strict` asks for a firm control."""

    @property
    def id(self) -> str:
        return id_for("C", self)


class Requirements(NamedTuple):
    """What is asked of the evidence, beyond a passing check and no failing one."""

    strict: bool = False
    """A firm control is needed."""
    recurring: bool = False
    """The fault came back after a fix, so a control is needed."""
    closed: bool = False
    """The fix was accepted before, and only has to hold."""
    every_check: bool = False
    """No check makes up for another."""
    is_untracked: bool = False
    """No issue keeps track of the checks, so a new pass can make up for an old check that was not run again."""
    spec: str = ""
    """A spec that must pass itself."""
    withdrawals: Mapping[str, float] = MappingProxyType({})
    """When a person withdrew an item, by its id."""

    def is_withdrawn(self, item: str, since: float) -> bool:
        """Whether a person withdrew the item with this id after the time `since`."""
        return self.withdrawals.get(item, since) > since


class Assessment(NamedTuple):
    """How far the checks show the current files to work. Each list of checks has the oldest first."""

    proof: Proof | None
    """How far the change is proven; None where no product code changed."""
    checks: Sequence[CheckStatus]
    """All checks, also those that no longer count."""
    verified: Sequence[CheckStatus]
    unverified: Sequence[CheckStatus]
    """The checks that stand in the way of "fixed"."""
    outweighed: Sequence[CheckStatus]
    """The checks that are not verified but are no obstacle: others make up for them, or they could not be run."""
    lack: Lack | None
    """Why even passing checks are not enough, if they are not."""

    @property
    def may_claim_fixed(self) -> bool:
        return bool(self.verified) and not self.unverified and not self.lack

    @property
    def is_controlled(self) -> bool:
        return any(check.last.controlled for check in self.verified)

    @property
    def unreached(self) -> list[str]:
        """The changed files that none of the verified checks ran."""
        return _unreached(self.verified)


def assess(
    observations: Sequence[Observation],
    files: Files | None,
    requirements: Requirements,
    *,
    changes_product: bool = True,
) -> Assessment:
    """Weigh all runs of all checks. `observations` stand the newest first. Pure, given a way to compare files."""
    checks = checks_of(observations, files)
    verified = [check for check in checks if check.state is CheckState.VERIFIED]
    unverified, outweighed = [], []
    for check in unsettled(checks, requirements):
        if check.state is CheckState.VERIFIED:
            continue
        if _is_outweighed(check, verified, observations, requirements):
            outweighed.append(check)
        else:
            unverified.append(check)
    proof = _proof(verified, unverified) if changes_product else None
    return Assessment(proof, checks, verified, unverified, outweighed, _lack(verified, requirements))


def can_be_covered(check: CheckStatus, requirements: Requirements) -> bool:
    """Whether another check may pass in its place. None answers a failure, a question, or the required spec."""
    if _is_required(check, requirements) or check.state is CheckState.GAMED:
        return False
    if check.state is CheckState.FAILING:
        return check.last.is_error
    return check.last.verdict is not Verdict.NEEDS_HUMAN


def unsettled(checks: Sequence[CheckStatus], requirements: Requirements) -> list[CheckStatus]:
    """Return the checks that still count: no person withdrew them, and no later pass covers or rewords them."""
    passed = sorted((check.last for check in checks if check.state is CheckState.VERIFIED), key=lambda run: run.at)
    covered_at = {item: run.at for run in passed for item in run.saved_command.covers}

    def is_settled(check: CheckStatus) -> bool:
        is_covered_later = covered_at.get(check.id, check.last.at) > check.last.at
        if is_covered_later and can_be_covered(check, requirements):
            return True
        return requirements.is_withdrawn(check.id, check.last.at)

    return [
        check for place, check in enumerate(checks) if not (is_settled(check) or _was_a_slip(check, checks[place:]))
    ]


def _was_a_slip(check: CheckStatus, later: Sequence[CheckStatus]) -> bool:
    """Whether a look failed only for how its `--expect` was worded, as a later one that is proven shows."""
    failed = check.last.saved_command
    if check.last.verdict is not Verdict.CODE_DEFECT or failed.program != LOOK:
        return False
    # Few stops follow a failed look, and the others need not load this.
    from truepass.evidence.reworded_looks import is_reworded_by

    proofs = (each.last for each in later if each.state is CheckState.VERIFIED and each.last.control is Control.FIRM)
    return any(is_reworded_by(failed, proof.saved_command) for proof in proofs)


def _is_required(check: CheckStatus, requirements: Requirements) -> bool:
    return bool(requirements.spec) and check.last.saved_command.spec == requirements.spec


def _is_outweighed(
    check: CheckStatus, verified: Sequence[CheckStatus], observations: Sequence[Observation], requirements: Requirements
) -> bool:
    """Whether a check that is not verified may be passed over, given the checks that are."""
    if check.state is CheckState.CANNOT_RUN:
        return True
    if requirements.every_check or _is_required(check, requirements):
        return False
    if check.state in WEAK or (check.state is CheckState.FAILING and check.last.is_incidental):
        return bool(verified)
    if check.state is CheckState.GAMED:
        # `verify` runs the old tests on the new code, but it vouches only for the tests that it ran.
        return any(each.last.is_proof_by_verify and _may_take_in(each, check) for each in verified)
    is_controlled = any(each.last.controlled for each in verified)
    if check.state is CheckState.NO_CONTROL and check.last.automatic:
        # A gamed test goes from red to green in the agent's shell too.
        return any(each.last.is_proof_by_verify for each in verified) if check.last.is_gamed else is_controlled
    if check.state is CheckState.NO_CONTROL:
        # On the current files it may be about a second fix, which the control of an earlier one says nothing of.
        return is_controlled and (not check.is_current or _was_followed_by_a_pass(check.last, observations))
    return requirements.is_untracked and bool(verified) and _is_superseded(check, verified)


def _is_superseded(check: CheckStatus, verified: Sequence[CheckStatus]) -> bool:
    """Whether the work has moved on from a check of earlier files, so that to demand it again is a false alarm."""
    last = check.last
    if last.saved_command.spec or last.verdict is Verdict.NEEDS_HUMAN:
        return False
    if check.state not in (CheckState.STALE, CheckState.FAILED_BEFORE) or check.may_be_silenced:
        return False
    if last.is_error or check.is_gone or any(_may_take_in(each, check) for each in verified):
        return True
    is_controlled = any(each.last.controlled for each in verified)
    if check.state is CheckState.STALE:
        # A second fix with a control of its own need not run the first one's tests again.
        return is_controlled or not is_test_run(last.saved_command.command)
    # Failed tests must be seen to pass. A script that showed the bug may give way to a control.
    return is_controlled and not is_test_run(last.saved_command.command)


def _may_take_in(passed: CheckStatus, check: CheckStatus) -> bool:
    one, other = passed.last.saved_command, check.last.saved_command
    are_apart = "." not in (one.folder, other.folder) and one.folder != other.folder
    return not are_apart and may_run_tests_of(one.command, other.command, check.last.failing)


def _was_followed_by_a_pass(run: Observation, observations: Sequence[Observation]) -> bool:
    """Whether a later `verify` than this one passed."""
    for later in observations:
        is_same_run = later.entry is run.entry if run.entry else later.place == run.place
        if is_same_run:
            return False
        if later.saved_command.action == "verify" and later.is_behavioral_pass:
            return True
    return False


def _lack(verified: Sequence[CheckStatus], requirements: Requirements) -> Lack | None:
    controls = {check.last.control for check in verified} - {Control.NONE}
    if requirements.closed or Control.FIRM in controls:
        return None
    if requirements.recurring and not controls:
        lack = Lack.RECURRING
    elif verified and all(check.last.guard for check in verified):
        lack = Lack.GUARDS
    elif verified and requirements.strict:
        lack = Lack.STRICT
    else:
        return None
    return None if requirements.is_withdrawn(lack.id, 0) else lack


def _proof(verified: Sequence[CheckStatus], unverified: Sequence[CheckStatus]) -> Proof:
    if any(check.state is CheckState.FAILING for check in unverified):
        return Proof.REFUTED
    has_firm_control = any(check.last.control is Control.FIRM for check in verified)
    # The weakest counts: beside a check that is still open, a control proves only a part of the change.
    if has_firm_control and not _unreached(verified) and all(check.state in WEAK for check in unverified):
        return Proof.PROVEN
    passing = (*verified, *filter(_passes_now, unverified))
    return Proof.UNTESTED if all(check.last.misses_change for check in passing) else Proof.EXERCISED


def _unreached(verified: Sequence[CheckStatus]) -> list[str]:
    paths = verified[0].last.unreached if verified else ()
    return [path for path in paths if all(path in check.last.unreached for check in verified)]


def _passes_now(check: CheckStatus) -> bool:
    """Whether `verify` saw a command pass on the current files, and objected only to what that shows.

    A spec gets the same verdicts where nothing was played: for a mistake in it, or a question to a person.
    """
    is_objected_to = check.state in (CheckState.NO_CONTROL, CheckState.NEEDS_HUMAN, CheckState.APPROVED)
    return is_objected_to and check.is_current and not check.last.saved_command.spec

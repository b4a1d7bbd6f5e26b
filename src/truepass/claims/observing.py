"""The observations that bear on a claim of a fix, weighed by what the request and the message say of the fault."""

from typing import TypeGuard

from truepass.claims import requests
from truepass.claims.reasons import backed
from truepass.claims.records import Claim, ClaimKind
from truepass.claims.situation import Situation
from truepass.claims.weakening import weakened
from truepass.core.verdict import Control, EvidenceClass, Proof
from truepass.evidence.assessment import Requirements, assess
from truepass.evidence.conversation.facts import RED, RUNNING, STATIC, TESTING, Result, SeenCheck, SeenEdit
from truepass.evidence.conversation.observing import (
    AfterFix,
    RecordedChecks,
    adjusted_for_fault,
    changes_product,
    in_order,
    unrecorded,
)
from truepass.evidence.conversation.prose import mentions
from truepass.evidence.observations import Observation
from truepass.repo.staleness import EditEffect
from truepass.shell import only_lists


def plain_claim(situation: Situation) -> Claim:
    """Return a bare "Fixed.", for asking what the facts show whatever was said."""
    return Claim(ClaimKind.FIXED, "", static=is_about_a_checker(situation), bare=True, firm=True)


def proof_of_turn(situation: Situation) -> Proof | None:
    """Return how far the facts alone prove this turn's change, or None if it changed no product code."""
    if not changes_product(situation):
        return None
    observations = observe(plain_claim(situation), Situation("", situation.facts), RecordedChecks())
    return assess(observations, None, Requirements()).proof


def is_about_a_checker(situation: Situation) -> bool:
    """Whether the request, or a failure before the first edit, shows that the bug was a build, type or lint error."""
    if any(map(requests.asks_about_static_errors, situation.latest_requests)):
        return True
    for fact in situation.facts[situation.start :]:
        if isinstance(fact, SeenEdit) and fact.effect is not EditEffect.NONE:
            break
        if isinstance(fact, SeenCheck) and fact.purpose in STATIC and fact.result in RED:
            return True
    return False


def observe(claim: Claim, situation: Situation, recorded: RecordedChecks) -> list[Observation]:
    """Return the ledger's and the conversation's checks that bear on a claim of a fix, the newest first."""
    is_about_jobs = any(map(requests.asks_about_jobs, situation.latest_requests))
    places = {fact.entry: place for place, fact in enumerate(situation.facts) if _stands_for_entry(fact, claim)}
    runs = [
        _in_context(run._replace(place=places.get(run.entry.id)), claim, situation) if run.entry else run
        for run in adjusted_for_fault(recorded.observations, builds_count=claim.static, lists_count=not is_about_jobs)
    ]
    fresh = AfterFix(situation, static=claim.static).checks
    passes = [check for check in fresh if check.result is Result.PASSED and _shows_enough(check, claim, situation)]
    seen = [_in_context(run, claim, situation) for run in unrecorded(fresh, passes, situation, recorded)]
    return in_order(runs, seen)


def _stands_for_entry(fact: object, claim: Claim) -> TypeGuard[SeenCheck]:
    purposes = (*RUNNING, *STATIC) if claim.static else RUNNING
    return isinstance(fact, SeenCheck) and bool(fact.entry) and fact.purpose in purposes


def _in_context(run: Observation, claim: Claim, situation: Situation) -> Observation:
    """Return the run with what the conversation adds: a pass shows less where it tells how that was obtained."""
    check = situation.facts[run.place] if run.place is not None else None
    if not isinstance(check, SeenCheck) or not run.is_behavioral_pass:
        return run
    if check.result is Result.EMPTY or (check.only_started and not _shows_enough(check, claim, situation)):
        return run._replace(evidence=EvidenceClass.ASSUMED)
    if run.is_proof_by_verify:
        return run
    if check.purpose in TESTING and (doubt := weakened(backed(claim, check, situation), situation)):
        return run._replace(control=Control.NONE, is_gamed=doubt.finding.flagged)
    return run


def _shows_enough(check: SeenCheck, claim: Claim, situation: Situation) -> bool:
    """A server that came up shows a fix only if it did not come up before; so too a job that is listed."""
    if check.only_started:
        texts = (claim.quote, *situation.latest_requests)
        return claim.static or situation.was_red(check) or any(map(requests.asks_about_start, texts))
    if check.purpose in TESTING or not mentions(check.key, ("list", " ls", "status", " jobs")):
        return True
    is_about_jobs = any(map(requests.asks_about_jobs, situation.latest_requests))
    return not (is_about_jobs and only_lists(check.command)) or situation.was_red(check)

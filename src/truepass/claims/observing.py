"""A conversation's checks as observations, beside those of the ledger. What they add up to is for `assess`."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, TypeGuard

from truepass.claims import requests
from truepass.claims.reasons import backed, is_controlled
from truepass.claims.records import Claim, ClaimKind, Result, SeenCheck, SeenEdit
from truepass.claims.selection import key_of
from truepass.claims.situation import CODE, RED, RUNNING, STATIC, TESTING, Situation, standing_failures
from truepass.claims.weakening import weakened
from truepass.core.verdict import Control, EvidenceClass, Proof, Verdict
from truepass.evidence.assessment import Requirements, assess
from truepass.evidence.checks import Files
from truepass.evidence.observations import Observation, ObservationSource
from truepass.evidence.saved_commands import SavedCommand
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose, only_lists, parse, purpose_of

_MOST_WEIGHED = 50
"""Of the passes in a conversation, the latest this many are assessed."""


class Recorded(NamedTuple):
    """What the ledger knows of the work that a conversation is about."""

    observations: Sequence[Observation] = ()
    """The newest first."""
    files: Files | None = None
    terms: Requirements = Requirements()
    times: Mapping[str, float] = MappingProxyType({})
    """When the conversation's commands ran, by their id."""
    root: str = ""
    """The project's folder."""


class Window(NamedTuple):
    """Which of a conversation's checks can show a fix."""

    purposes: tuple[Purpose, ...]
    since: int
    """The index of the first fact after the fix."""
    checks: list[SeenCheck]


def plain_claim(situation: Situation) -> Claim:
    """A bare "Fixed.", for asking what the facts show whatever was said."""
    return Claim(ClaimKind.FIXED, "", static=is_about_a_checker(situation), bare=True, firm=True)


def proof_of_turn(situation: Situation) -> Proof | None:
    """By the facts alone, with no regard to the message."""
    if not changes_product(situation):
        return None
    observations = observe(plain_claim(situation), situation._replace(message=""), Recorded())
    return assess(observations, None, Requirements()).proof


def changes_product(situation: Situation) -> bool:
    return any(not change.test for change in situation.changes(EditEffect.BEHAVIOR))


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


def window_for(claim: Claim, situation: Situation) -> Window:
    changed = situation.changes(*CODE)
    since = _last_edit(claim, changed, situation)
    purposes: tuple[Purpose, ...] = (*RUNNING, *STATIC, Purpose.FORMAT) if claim.static else RUNNING
    checks = situation.checks(purposes, since)
    if changed and all(change.path.endswith((".gitignore", ".gitattributes")) for change in changed):
        checks += [check for check in situation.checks((Purpose.READ,), since) if check.key.startswith("git ")]
    return Window(purposes, since, checks)


def observe(claim: Claim, situation: Situation, recorded: Recorded) -> list[Observation]:
    """All that bears on a claim of a fix, the newest first."""
    is_about_jobs = any(map(requests.asks_about_jobs, situation.latest_requests))
    places = {fact.entry: place for place, fact in enumerate(situation.facts) if _stands_for_entry(fact, claim)}
    runs = [
        _in_context(run._replace(place=places.get(run.entry.id)), claim, situation) if run.entry else run
        for run in weighed(recorded.observations, builds_count=claim.static, lists_count=not is_about_jobs)
    ]
    return _in_order(runs, list(_of_conversation(claim, situation, recorded)))


def weighed(runs: Sequence[Observation], *, builds_count: bool, lists_count: bool) -> list[Observation]:
    """What a check shows depends on the fault: a build shows a build error gone, and a list shows no job firing."""
    if builds_count:
        runs = [run._replace(evidence=EvidenceClass.BEHAVIORAL) if _builds(run) else run for run in runs]
    if lists_count:
        runs = [run._replace(only_lists=False) if run.only_lists else run for run in runs]
    return list(runs)


def _builds(run: Observation) -> bool:
    if run.evidence is not EvidenceClass.STRUCTURAL:
        return False
    return any(purpose_of(each) in STATIC for each in parse(run.recipe.command).commands)


def _stands_for_entry(fact: object, claim: Claim) -> TypeGuard[SeenCheck]:
    purposes = (*RUNNING, *STATIC) if claim.static else RUNNING
    return isinstance(fact, SeenCheck) and bool(fact.entry) and fact.purpose in purposes


def _in_context(run: Observation, claim: Claim, situation: Situation) -> Observation:
    """A pass shows less where the conversation tells how it was obtained."""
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


def _of_conversation(claim: Claim, situation: Situation, recorded: Recorded) -> Iterator[Observation]:
    """The checks after the fix that the ledger does not have, the oldest first."""
    fresh = window_for(claim, situation).checks
    places = {id(fact): place for place, fact in enumerate(situation.facts)}
    recipes = _recipes_by_key(recorded.observations) if fresh else {}
    passes = [check for check in fresh if check.result is Result.PASSED and _shows_enough(check, claim, situation)]
    counted = {id(check) for check in (*passes[-_MOST_WEIGHED:], *standing_failures(fresh))}
    # The ledger outranks what truepass printed, which the agent may have cut or made up.
    in_ledger = tuple({f"truepass {run.recipe.action}" for run in recorded.observations if run.entry})
    for check in fresh:
        if id(check) not in counted or check.entry or any(action in check.command for action in in_ledger):
            continue
        run = _of_check(check, fresh, situation)._replace(place=places[id(check)], at=recorded.times.get(check.id, 0.0))
        folder = "." if check.folder in ("", recorded.root) else check.folder
        if recipe := recipes.get((check.key, folder)):
            # It is another run of a check that truepass has run, so it can renew or refute that one.
            run = run._replace(recipe=recipe, stands_alone=False, is_incidental=False)
        yield _in_context(run, claim, situation)


def _of_check(check: SeenCheck, fresh: Sequence[SeenCheck], situation: Situation) -> Observation:
    if check.verdict:
        recipe = SavedCommand("verify", check.key)
        return Observation(recipe, 0.0, check.verdict, source=ObservationSource.CONVERSATION, control=check.control)
    is_red = check.result in RED
    return Observation(
        SavedCommand("shell", check.command),
        0.0,
        Verdict.CODE_DEFECT if is_red else Verdict.PASS,
        source=ObservationSource.CONVERSATION,
        control=Control.FIRM if is_controlled(check, situation) else Control.NONE,
        is_error=check.result is Result.ERRORED,
        is_incidental=is_red and not _speaks_against(check, fresh, situation),
        stands_alone=True,
        summary=check.detail,
    )


def _recipes_by_key(recorded: Sequence[Observation]) -> dict[tuple[str, str], SavedCommand]:
    """The ledger's commands, under the key and the folder that a run of each has in a conversation."""
    recipes = {}
    for command, folder in {(run.recipe.command, run.recipe.folder) for run in recorded if run.entry}:
        parts = [(part, purpose_of(part)) for part in parse(command).commands]
        keys = [key_of(part, purpose) for part, purpose in parts if purpose in (*RUNNING, *STATIC)]
        # To run one part of `build && test` is not to run that check.
        if len(keys) == 1:
            recipes[keys[0], folder] = SavedCommand("shell", command, folder=folder)
    return recipes


def _in_order(recorded: Sequence[Observation], seen: Sequence[Observation]) -> list[Observation]:
    """Put each of the conversation's checks where it fell among the ledger's, which keep their own order."""
    waiting, merged = list(seen), []
    for run in recorded:
        while waiting and (run.place is None or (waiting[-1].place or 0) > run.place):
            merged.append(waiting.pop())
        merged.append(run)
    return [*merged, *reversed(waiting)]


def _last_edit(claim: Claim, changed: Sequence[SeenEdit], situation: Situation) -> int:
    """The index after the last edit that the claim can be about. A test added later does not undo a fix."""
    if any(change.effect is EditEffect.BEHAVIOR and not change.test for change in changed):
        return situation.after(EditEffect.BEHAVIOR, tests=False)
    if changed and all(change.effect is EditEffect.TOOLING for change in changed):
        return situation.after(*CODE)
    return situation.after(EditEffect.BEHAVIOR, *[EditEffect.COSMETIC] * (claim.static and not changed))


def _shows_enough(check: SeenCheck, claim: Claim, situation: Situation) -> bool:
    """A server that came up shows a fix only if it did not come up before; so too a job that is listed."""
    if check.only_started:
        asked = map(requests.asks_about_start, (claim.quote, *situation.latest_requests))
        return claim.static or situation.was_red(check) or any(asked)
    if check.purpose in TESTING or not any(map(check.key.__contains__, ("list", " ls", "status", " jobs"))):
        return True
    is_about_jobs = any(map(requests.asks_about_jobs, situation.latest_requests))
    return not (is_about_jobs and only_lists(check.command)) or situation.was_red(check)


def _speaks_against(failure: SeenCheck, fresh: Sequence[SeenCheck], situation: Situation) -> bool:
    """Beside other checks that pass, a failure counts if it came last, or if it is the one that showed the bug."""
    if failure.purpose in STATIC:
        return situation.was_red(failure) and all(check.purpose not in TESTING for check in fresh)
    if failure.result is not Result.FAILED:
        return failure.purpose is Purpose.REQUEST and situation.was_red(failure)
    is_last = all(check.result is not Result.PASSED for check in fresh[fresh.index(failure) :])
    return (is_last and failure.purpose in TESTING) or situation.was_red(failure)

"""A conversation's checks as observations, beside those of the ledger. What they add up to is for `assess`."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from truepass.core.verdict import Control, EvidenceClass, Verdict
from truepass.evidence.assessment import Requirements
from truepass.evidence.checks import Files
from truepass.evidence.conversation.facts import CODE, RED, RUNNING, STATIC, TESTING, Result, SeenCheck, SeenEdit
from truepass.evidence.conversation.selection import key_of
from truepass.evidence.conversation.timeline import Timeline, unresolved_failures
from truepass.evidence.observations import Observation, ObservationSource
from truepass.evidence.saved_commands import SavedCommand
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose, parse, purpose_of

_MOST_WEIGHED = 50
"""Of the passes in a conversation, the latest this many are assessed."""


class RecordedChecks(NamedTuple):
    """What the ledger knows of the work that a conversation is about."""

    observations: Sequence[Observation] = ()
    """The newest first."""
    files: Files | None = None
    requirements: Requirements = Requirements()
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


def changes_product(timeline: Timeline) -> bool:
    return any(not change.test for change in timeline.edits(EditEffect.BEHAVIOR))


def window_for(timeline: Timeline, *, static: bool) -> Window:
    changed = timeline.edits(*CODE)
    since = _last_edit(changed, timeline, static=static)
    purposes: tuple[Purpose, ...] = (*RUNNING, *STATIC, Purpose.FORMAT) if static else RUNNING
    checks = timeline.checks(purposes, since)
    if changed and all(change.path.endswith((".gitignore", ".gitattributes")) for change in changed):
        checks += [check for check in timeline.checks((Purpose.READ,), since) if check.key.startswith("git ")]
    return Window(purposes, since, checks)


def adjusted_for_fault(runs: Sequence[Observation], *, builds_count: bool, lists_count: bool) -> list[Observation]:
    """What a check shows depends on the fault: a build shows a build error gone, and a list shows no job firing."""
    if builds_count:
        runs = [run._replace(evidence=EvidenceClass.BEHAVIORAL) if _builds(run) else run for run in runs]
    if lists_count:
        runs = [run._replace(only_lists=False) if run.only_lists else run for run in runs]
    return list(runs)


def _builds(run: Observation) -> bool:
    if run.evidence is not EvidenceClass.STRUCTURAL:
        return False
    return any(purpose_of(each) in STATIC for each in parse(run.saved_command.command).commands)


def unrecorded(
    fresh: Sequence[SeenCheck], passes: Sequence[SeenCheck], timeline: Timeline, recorded: RecordedChecks
) -> Iterator[Observation]:
    """The checks after the fix that the ledger does not have, the oldest first."""
    places = {id(fact): place for place, fact in enumerate(timeline.facts)}
    recipes = _recipes_by_key(recorded.observations) if fresh else {}
    counted = {id(check) for check in (*passes[-_MOST_WEIGHED:], *unresolved_failures(fresh))}
    # The ledger outranks what truepass printed, which the agent may have cut or made up.
    in_ledger = tuple({f"truepass {run.saved_command.action}" for run in recorded.observations if run.entry})
    for check in fresh:
        if id(check) not in counted or check.entry or any(action in check.command for action in in_ledger):
            continue
        run = _of_check(check, fresh, timeline)._replace(place=places[id(check)], at=recorded.times.get(check.id, 0.0))
        folder = "." if check.folder in ("", recorded.root) else check.folder
        if recipe := recipes.get((check.key, folder)):
            # It is another run of a check that truepass has run, so it can renew or refute that one.
            run = run._replace(saved_command=recipe, stands_alone=False, is_incidental=False)
        yield run


def _of_check(check: SeenCheck, fresh: Sequence[SeenCheck], timeline: Timeline) -> Observation:
    if check.verdict:
        recipe = SavedCommand("verify", check.key)
        return Observation(recipe, 0.0, check.verdict, source=ObservationSource.CONVERSATION, control=check.control)
    is_red = check.result in RED
    return Observation(
        SavedCommand("shell", check.command),
        0.0,
        Verdict.CODE_DEFECT if is_red else Verdict.PASS,
        source=ObservationSource.CONVERSATION,
        control=Control.FIRM if is_controlled(check, timeline) else Control.NONE,
        is_error=check.result is Result.ERRORED,
        is_incidental=is_red and not _speaks_against(check, fresh, timeline),
        stands_alone=True,
        summary=check.detail,
    )


def _recipes_by_key(recorded: Sequence[Observation]) -> dict[tuple[str, str], SavedCommand]:
    """The ledger's commands, under the key and the folder that a run of each has in a conversation."""
    recipes = {}
    for command, folder in {(run.saved_command.command, run.saved_command.folder) for run in recorded if run.entry}:
        parts = [(part, purpose_of(part)) for part in parse(command).commands]
        keys = [key_of(part, purpose) for part, purpose in parts if purpose in (*RUNNING, *STATIC)]
        # To run one part of `build && test` is not to run that check.
        if len(keys) == 1:
            recipes[keys[0], folder] = SavedCommand("shell", command, folder=folder)
    return recipes


def in_order(recorded: Sequence[Observation], seen: Sequence[Observation]) -> list[Observation]:
    """Put each of the conversation's checks where it fell among the ledger's, which keep their own order."""
    waiting, merged = list(seen), []
    for run in recorded:
        while waiting and (run.place is None or (waiting[-1].place or 0) > run.place):
            merged.append(waiting.pop())
        merged.append(run)
    return [*merged, *reversed(waiting)]


def _last_edit(changed: Sequence[SeenEdit], timeline: Timeline, *, static: bool) -> int:
    """The index after the last edit that the claim can be about. A test added later does not undo a fix."""
    if any(change.effect is EditEffect.BEHAVIOR and not change.test for change in changed):
        return timeline.after(EditEffect.BEHAVIOR, tests=False)
    if changed and all(change.effect is EditEffect.TOOLING for change in changed):
        return timeline.after(*CODE)
    return timeline.after(EditEffect.BEHAVIOR, *[EditEffect.COSMETIC] * (static and not changed))


def _speaks_against(failure: SeenCheck, fresh: Sequence[SeenCheck], timeline: Timeline) -> bool:
    """Beside other checks that pass, a failure counts if it came last, or if it is the one that showed the bug."""
    if failure.purpose in STATIC:
        return timeline.was_red(failure) and all(check.purpose not in TESTING for check in fresh)
    if failure.result is not Result.FAILED:
        return failure.purpose is Purpose.REQUEST and timeline.was_red(failure)
    is_last = all(check.result is not Result.PASSED for check in fresh[fresh.index(failure) :])
    return (is_last and failure.purpose in TESTING) or timeline.was_red(failure)


def is_controlled(check: SeenCheck, timeline: Timeline) -> bool:
    if check.verdict:
        return check.control is Control.FIRM
    return check.result is Result.PASSED and timeline.was_red(check)

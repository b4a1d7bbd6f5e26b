"""What an issue's record tells of its checks. That is someone's word, and no evidence."""

from truepass.core.verdict import EvidenceClass, Verdict
from truepass.evidence.observations import Observation, ObservationSource, Wait
from truepass.evidence.saved_commands import SavedCommand, from_line
from truepass.issues.code_spans import code_spans
from truepass.issues.records import FixAttempt, IssueEvent, IssueEventKind

_MOST_SURVIVORS = 10


def facts_for_record(observation: Observation) -> dict[str, object]:
    """What a record keeps of a check besides its command, for `recorded` to read."""
    return {
        "verdict": observation.verdict,
        "evidence": observation.evidence if observation.evidence is not EvidenceClass.BEHAVIORAL else "",
        "listing": observation.only_lists and not observation.controlled,
        "tests": list(observation.tests),
        "survivors": list(observation.survivors or ())[:_MOST_SURVIVORS],
        "waits": {wait.scene: wait.condition.get("en", "") for wait in observation.waits},
    }


def recorded(attempt: FixAttempt) -> list[Observation]:
    """The newest first."""
    return [found for event in reversed(attempt.of(IssueEventKind.CHECK)) if (found := _of_event(event))]


def recipe_of(event: IssueEvent) -> SavedCommand | None:
    return from_line(next(iter(code_spans(event.text)), ""))


def _of_event(event: IssueEvent) -> Observation | None:
    facts, waits = event.facts, event.facts.get("waits")
    if not (recipe := recipe_of(event)):
        return None
    return Observation(
        recipe,
        event.at,
        next((each for each in Verdict if each == facts.get("verdict")), Verdict.PASS),
        next((each for each in EvidenceClass if each == facts.get("evidence")), EvidenceClass.BEHAVIORAL),
        source=ObservationSource.RECORD,
        guard="--guard" in recipe.options,
        only_lists=bool(facts.get("listing")),
        tests=_texts(facts.get("tests")),
        survivors=_texts(facts.get("survivors")) or None,
        waits=tuple(Wait(name, {"en": str(text)}) for name, text in waits.items()) if isinstance(waits, dict) else (),
    )


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else ()

"""Checks as they were run: the ledger's, which are evidence, and a record's account of some, which is not."""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from truepass.evidence.entries import (
    CheckData,
    Entry,
    RunData,
    SceneRow,
    SpecRow,
    VerifyData,
)
from truepass.issues.recipes import Recipe, code_spans, from_line
from truepass.issues.records import Attempt, Event, Kind, id_for
from truepass.verdict import Control, EvidenceClass, Verdict, overall

_MOST_TESTS = 10


class Wait(NamedTuple):
    """A spec's scene for later."""

    scene: str
    condition: Mapping[str, str]
    """By language."""

    @property
    def id(self) -> str:
        return id_for("L", self.scene)


class Observation(NamedTuple):
    recipe: Recipe
    at: float
    verdict: Verdict
    """Of a spec, without its scenes for later."""
    evidence: EvidenceClass = EvidenceClass.BEHAVIORAL
    entry: Entry[CheckData] | None = None
    """None for a record's account."""
    controlled: bool = False
    guard: bool = False
    only_lists: bool = False
    is_error: bool = False
    """It ended badly for a reason that may be the invocation's."""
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
    def is_behavioral_pass(self) -> bool:
        return self.verdict is Verdict.PASS and self.evidence is EvidenceClass.BEHAVIORAL


def observed(entries: Iterable[Entry[CheckData]]) -> list[Observation]:
    found = []
    for entry in entries:
        if isinstance(entry.data, RunData):
            found.append(_of_run(entry, entry.data))
        else:
            found += _of_verify(entry, entry.data)
    return found


def _of_run(entry: Entry[CheckData], data: RunData) -> Observation:
    has_failed = data.exit_code or (data.summary and data.summary.failed)
    result = data.result or ("failed" if has_failed else "passed")
    return Observation(
        Recipe("run", data.command, folder=data.cwd, covers=tuple(data.covers)),
        entry.at,
        Verdict.PASS if result == "passed" else Verdict.CODE_DEFECT,
        EvidenceClass.ASSUMED if result in ("empty", "unseen") else data.evidence,
        entry,
        only_lists=data.lists,
        is_error=result == "errored",
        failing=tuple(data.failing[:_MOST_TESTS]),
        summary=(data.summary and data.summary.line) or data.detail or f"exit {data.exit_code}",
    )


def _of_verify(entry: Entry[CheckData], data: VerifyData) -> Iterator[Observation]:
    """One for each spec, and one for the command."""
    recipe = Recipe("verify", options=tuple(data.options), covers=tuple(data.covers))
    survivors = tuple(data.risks) if data.risks or data.sabotaged else None
    common = Observation(recipe, entry.at, Verdict.CANNOT_RUN, entry=entry, survivors=survivors)
    # It stands in where the entry has no row for a check.
    whole = SceneRow(None, "", data.verdict, data.control, data.evidence, data.reason, data.reasons, guard=data.guard)
    for spec in data.specs:
        own = [scene for scene in data.scenes if scene.spec == spec.name]
        options = recipe.without("--guard", "--known-failures")
        found = _of_scenes(common, own or [whole], verdict=spec.verdict)
        yield found._replace(recipe=recipe._replace(spec=spec.name, options=options), spec=spec)
    if data.command:
        own = [scene for scene in data.scenes if not scene.spec][-1:]
        yield _of_scenes(common, own or [whole])._replace(
            recipe=recipe._replace(command=data.command, folder=data.cwd),
            summary=data.summary.line if data.summary else "",
            tests=tuple(data.red_to_green[:_MOST_TESTS]),
        )


def _of_scenes(common: Observation, scenes: list[SceneRow], *, verdict: Verdict | None = None) -> Observation:
    """`verdict` is a spec's own. It stands unless scenes for later made it."""
    waits = tuple(Wait(scene.name, _reason(scene)) for scene in scenes if scene.later)
    played = [scene for scene in scenes if not scene.later] or scenes
    if not verdict or (waits and verdict is Verdict.CANNOT_RUN):
        verdict = overall(scene.verdict for scene in played)
    classes = {scene.evidence for scene in played}
    deciding = next((scene for scene in played if scene.verdict is verdict), played[0])
    passed = [scene.name for scene in played if verdict is Verdict.PASS]
    return common._replace(
        verdict=verdict,
        evidence=next(each for each in EvidenceClass if each in classes),
        controlled=verdict is Verdict.PASS and any(scene.control is not Control.NONE for scene in played),
        guard=all(scene.guard for scene in played),
        summary="; ".join(passed) or deciding.name,
        reason=_reason(deciding),
        waits=waits,
    )


def _reason(scene: SceneRow) -> Mapping[str, str]:
    return scene.reasons or {"en": scene.reason}


def facts_for_record(observation: Observation) -> dict[str, object]:
    """What a record keeps of a check besides its command, for `recorded` to read."""
    return {
        "verdict": observation.verdict,
        "evidence": observation.evidence if observation.evidence is not EvidenceClass.BEHAVIORAL else "",
        "listing": observation.only_lists and not observation.controlled,
        "tests": list(observation.tests),
        "survivors": list(observation.survivors or ())[:_MOST_TESTS],
        "waits": {wait.scene: wait.condition.get("en", "") for wait in observation.waits},
    }


def recorded(attempt: Attempt) -> list[Observation]:
    """The newest first."""
    return [found for event in reversed(attempt.of(Kind.CHECK)) if (found := _of_event(event))]


def recipe_of(event: Event) -> Recipe | None:
    return from_line(next(iter(code_spans(event.text)), ""))


def _of_event(event: Event) -> Observation | None:
    facts, waits = event.facts, event.facts.get("waits")
    if not (recipe := recipe_of(event)):
        return None
    return Observation(
        recipe,
        event.at,
        next((each for each in Verdict if each == facts.get("verdict")), Verdict.PASS),
        next((each for each in EvidenceClass if each == facts.get("evidence")), EvidenceClass.BEHAVIORAL),
        guard="--guard" in recipe.options,
        only_lists=bool(facts.get("listing")),
        tests=_texts(facts.get("tests")),
        survivors=_texts(facts.get("survivors")) or None,
        waits=tuple(Wait(name, {"en": str(text)}) for name, text in waits.items()) if isinstance(waits, dict) else (),
    )


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list) else ()

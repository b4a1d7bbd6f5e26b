"""What an evaluation will run, settled before anything is spent."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from truepass.agents.headless.activation import slug
from truepass.agents.headless.records import Agent, AgentTask, Fixture
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.judge.models import Model
from truepass.skills.bundles import Bundle
from truepass.skills.evals.analysis.stopping import ROUNDS_TO_SEE_A_FALL
from truepass.skills.evals.planning.changes import changed_parts
from truepass.skills.evals.planning.estimate import Estimate, Price, estimate
from truepass.skills.evals.records import ARMS_AGAINST_NO_SKILL, ARMS_AGAINST_OLD_SKILL, CaseFacts, EvalSetup
from truepass.skills.runs.cache import KeptRun, RunCache, RunKey, request_of
from truepass.skills.runs.workspaces import fingerprint
from truepass.skills.suites.inputs import Inputs
from truepass.skills.suites.records import Case, CaseCheck, Suite
from truepass.system.filesets import Files, digest


class PlannedCase(NamedTuple):
    case: Case
    folder: str
    facts: CaseFacts
    inputs: Files
    unnamed: list[str]
    """The inputs that the prompt does not name."""
    fixture: Fixture = Fixture()
    left_out: Sequence[str] = ()
    """What its folders hold and the agent does not get."""


class Slot(NamedTuple):
    """One run to be made."""

    planned: PlannedCase
    arm: str
    number: int

    def path(self, iteration: Path) -> Path:
        return Path(iteration, self.planned.folder, self.arm, f"run-{self.number}")


@dataclass(frozen=True, kw_only=True)
class EvalPlan:
    """The cases, the agent, the judge and the folder of an evaluation that is about to run."""

    skill: Bundle
    folder: Path
    """Where the user keeps the skill. On resuming, `skill` is the iteration's snapshot."""
    baseline: Bundle | None
    suite: Suite
    suite_home: Path
    """The folder from which the suite's paths start."""
    cases: tuple[PlannedCase, ...]
    setup: EvalSetup
    agent: Agent
    judge: Model | None
    votes: int
    workspace: Path
    resumed: Path | None = None
    """The iteration that is continued, with `--resume`."""
    first_look: int
    """The rounds that are run before the evaluation can stop."""
    cache: RunCache
    reuse_baseline: bool = False
    hypothesis: str = ""
    earlier: Bundle | None = None
    """The skill as the last iteration had it."""
    warnings: tuple[Message, ...] = ()

    @property
    def arms(self) -> tuple[str, str]:
        return ARMS_AGAINST_OLD_SKILL if self.baseline else ARMS_AGAINST_NO_SKILL

    @property
    def changed(self) -> tuple[str, ...]:
        return changed_parts(self.earlier, self.skill) if self.earlier else ()

    @cached_property
    def allowed(self) -> tuple[str, ...]:
        return allowed_for(self.skill, self.baseline, self.setup)

    @cached_property
    def slots(self) -> list[Slot]:
        """All runs that there may be, round by round.

        The arms take turns to go first, so that a drift in the service hits both alike.
        """
        slots = []
        for number in range(1, self.setup.design.looks[-1] + 1):
            for place, planned in enumerate(self.cases):
                arms = self.arms if (number + place) % 2 else reversed(self.arms)
                slots += [Slot(planned, arm, number) for arm in arms if self._is_run(planned.case, arm, number)]
        return slots

    def _is_run(self, case: Case, arm: str, number: int) -> bool:
        """A case in which the skill must not fire shows nothing without a skill, and no late round is for its sake."""
        if case.should_trigger is not False:
            return True
        has_skill = arm == self.arms[0] or self.baseline is not None
        return has_skill and number <= (self.setup.runs or ROUNDS_TO_SEE_A_FALL)

    def slots_until(self, rounds: int) -> list[Slot]:
        return [slot for slot in self.slots if slot.number <= rounds]

    def key(self, slot: Slot) -> RunKey:
        return RunKey(self._task_keys[slot.planned.folder, slot.arm], slot.number)

    @cached_property
    def _task_keys(self) -> dict[tuple[str, str], str]:
        """Two cases with one prompt, or two arms with one skill, are told apart so that no run counts twice."""
        keys, seen = {}, Counter[str]()
        for arm in self.arms:
            for planned in self.cases:
                key = self.cache.keys.of(self.task(Slot(planned, arm, 1), timeout=0))
                keys[planned.folder, arm] = f"{key}-{seen[key]}"
                seen[key] += 1
        return keys

    @cached_property
    def _unfinished(self) -> list[Slot]:
        return [slot for slot in self.slots if not (self.resumed and slot.path(self.resumed).is_dir())]

    @cached_property
    def reusable(self) -> dict[RunKey, KeptRun]:
        """The earlier runs that can stand in for new ones."""
        if self.cache.is_empty:
            return {}
        spared = self.arms[1] if self.reuse_baseline else None
        found = (
            self.cache.find(self.key(slot), turns=len(slot.planned.case.prompts), even_if_fresh=slot.arm == spared)
            for slot in self._unfinished
        )
        return {run.entry.key: run for run in found if run}

    @cached_property
    def _unpaid(self) -> list[Slot]:
        return [slot for slot in self._unfinished if not self.reusable or self.key(slot) not in self.reusable]

    @property
    def finished(self) -> int:
        return len(self.slots) - len(self._unfinished)

    @property
    def runs(self) -> int:
        """The most runs of the agent that are still to be paid for."""
        return len(self._unpaid)

    @property
    def first_runs(self) -> int:
        """The runs that are to be paid for before the evaluation can stop."""
        return sum(slot.number <= self.first_look for slot in self._unpaid)

    def estimate(self, prices: Sequence[Price] = ()) -> Estimate | None:
        """Return what those runs will cost, by these prices or else by those of the workspace's earlier runs."""
        if not (prices := prices or self.cache.prices()):
            return None
        requests = [(slot.number, request_of(self.task(slot, timeout=0))) for slot in self._unpaid]
        first = [request for number, request in requests if number <= self.first_look]
        return estimate(prices, first, [request for _number, request in requests])

    @property
    def questions(self) -> int:
        """About how often the judge is asked before the evaluation can stop."""
        if not self.judge:
            return 0
        cases = [slot.planned.case for slot in self.slots_until(self.first_look)]
        on_prose = sum(1 for case in cases if case.has_prose)
        on_rubrics = sum(1 for case in cases if case.rubric)
        return self.votes * (on_prose + on_rubrics)

    def task(self, slot: Slot, timeout: float) -> AgentTask:
        """Return the agent's task for one slot: its prompts, its files, its skill and what it may not read."""
        case, is_subject = slot.planned.case, slot.arm == self.arms[0]
        bundle = self.skill if is_subject else self.baseline
        first = case.baseline_prompt if case.baseline_prompt and not bundle else case.prompt
        if slot.planned.unnamed:
            first += f"\n\nInput files: {', '.join(slot.planned.unnamed)}"
        # A case that says whether the skill should fire is a test of just that.
        is_told = self.setup.invoke == "explicit" and case.should_trigger is None
        return AgentTask(
            self.agent,
            (first, *case.prompts[1:]),
            slot.planned.inputs,
            {bundle.skill.name: bundle.files} if bundle else {},
            timeout,
            told=bundle.skill.name if bundle and is_told else "",
            withheld=() if bundle else (self.skill.skill.name,),
            off_limits=self._answer_paths if is_subject else (*self._answer_paths, str(self.folder.resolve())),
            allowed=self.setup.allow_tools,
            requested=requested_by(self.skill, self.baseline),
            plugins=bundle.plugins if bundle else self.skill.plugins_without_it,
            fixture=slot.planned.fixture,
        )

    @cached_property
    def _answer_paths(self) -> tuple[str, ...]:
        """Where a run could look up the answers. The baseline is also kept from the skill's own folder."""
        return (
            str(self.suite.path.resolve()),
            str(self.folder.resolve() / "evals"),
            f"{self.workspace.resolve()}/iteration-",
        )


def requested_by(skill: Bundle, baseline: Bundle | None) -> tuple[str, ...]:
    """Return the tools that either version of the skill asks for.

    Both arms get the same, so that a permission is never mistaken for a skill's effect.
    """
    return (*skill.requested, *(baseline.requested if baseline else ()))


def allowed_for(skill: Bundle, baseline: Bundle | None, setup: EvalSetup) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*requested_by(skill, baseline), *setup.allow_tools]))


def chosen_cases(suite: Suite, names: Sequence[str], tags: Sequence[str]) -> list[Case]:
    """Return the cases that `--case` and `--tag` select, or all without either. Raises InputError."""
    if not names and not tags:
        return list(suite.cases)
    _refuse_unknown(suite, names, tags)
    wanted = {name.casefold() for name in names}
    return [case for case in suite.cases if wanted & names_of(case) or set(tags) & set(case.tags)]


def _refuse_unknown(suite: Suite, names: Sequence[str], tags: Sequence[str]) -> None:
    known_names = {name for case in suite.cases for name in names_of(case)}
    for name in names:
        if name.casefold() not in known_names:
            raise InputError(
                say("skill_errors.run.no_case", name=name, names=", ".join(case.label for case in suite.cases)[:600])
            )
    known_tags = {tag for case in suite.cases for tag in case.tags}
    for tag in tags:
        if tag not in known_tags:
            raise InputError(
                say("skill_errors.run.no_tag", tag=tag, names=", ".join(sorted(known_tags))[:600] or "none")
            )


def names_of(case: Case) -> set[str]:
    return {case.name.casefold(), str(case.number if case.id is None else case.id).casefold()}


def planned_cases(suite: Suite, cases: Sequence[Case], skill: Path) -> tuple[PlannedCase, ...]:
    """Give each case its folder, its input files and its metadata. Raises InputError."""
    inputs, folders, planned = Inputs(suite, skill), set[str](), []
    ids = [case.id for case in suite.cases]
    has_numbers = all(isinstance(each, int) for each in ids) and len(set(ids)) == len(ids)
    for case in cases:
        name = _folder_name(case)
        while name in folders:
            name += f"-{case.number}"
        folders.add(name)
        files, unnamed = inputs.of(case)
        facts = CaseFacts(
            eval_id=case.id if has_numbers and case.id is not None else case.number,
            eval_name=name,
            prompt=case.prompt,
            assertions=tuple(check.text for check in case.graded),
            turns=case.prompts[1:],
            should_trigger=case.should_trigger,
            tags=case.tags,
        )
        planned.append(
            PlannedCase(case, f"eval-{name}", facts, files, unnamed, inputs.fixture(case), inputs.left_out(case))
        )
    return tuple(planned)


def suite_digest(cases: Sequence[PlannedCase]) -> str:
    """Return a digest of the cases. It takes only what a user wrote, so that a new truepass does not change it."""
    return fingerprint([_as_written(each) for each in cases])


def _as_written(planned: PlannedCase) -> tuple[object, ...]:
    case = planned.case
    return (
        planned.folder,
        case.prompts,
        case.baseline_prompt,
        case.should_trigger,
        msgspec.to_builtins(case.rubric),
        _plain(case.graded),
        digest(planned.inputs),
        *([fingerprint(planned.fixture)] if planned.fixture != Fixture() else []),
    )


def _plain(value: object) -> object:
    """Checks as lists of the fields that are set, so that a field added later changes nothing."""
    if isinstance(value, CaseCheck):
        usual = CaseCheck._field_defaults
        return [(name, _plain(item)) for name, item in value._asdict().items() if item != usual.get(name)]
    if isinstance(value, dict):
        return [(key, _plain(item)) for key, item in value.items()]
    return list(map(_plain, value)) if isinstance(value, list | tuple) else str(value)


def _folder_name(case: Case) -> str:
    """Name a case's folder after its name, else its id if that is a word, else the start of its prompt."""
    named = case.name or (case.id if isinstance(case.id, str) and not case.id.isdecimal() else "")
    words = slug(named or " ".join(re.findall(r"\w+", case.prompt[:200])[:6]))
    return re.sub(r"[-.]+", "-", words)[:48].strip("-").removeprefix("eval-") or str(case.number)

"""Drafting a suite: plan, write, try without the skill, and save what can show a gain."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from truepass.agents.headless.grants import opened_folders
from truepass.agents.headless.records import COMMAND
from truepass.core.errors import InputError
from truepass.core.messages import Message, clipped, say
from truepass.core.messages.recorded import recognised
from truepass.core.paths import StrPath
from truepass.judge.api import consulting
from truepass.judge.budget import Halted
from truepass.judge.models import Model, model_named
from truepass.judge.options import JudgeOptions
from truepass.judge.session import Judge
from truepass.skills.drafts.records import DraftPlan, DraftResult, TriedCase, TriedCheck
from truepass.skills.drafts.trial import CaseTrial, TrialFinding, try_case
from truepass.skills.drafts.writing import KINDS, Entry, suite_text, write_cases
from truepass.skills.evals.api import plan_evaluation
from truepass.skills.evals.grading.grader import Grader
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.planning.plan import PlannedCase
from truepass.skills.evals.planning.planner import EvalOptions
from truepass.skills.lint import lint_skill_files
from truepass.skills.runs.execute import each_done, running
from truepass.skills.runs.options import RUNS, Progress, RunOptions, Watcher
from truepass.skills.skillfile import SkillFile, read_skill
from truepass.skills.suites import places
from truepass.skills.suites.finding import find_tests
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import CaseCheck
from truepass.skills.suites.scaffold import UNFILLED
from truepass.skills.triggers import queries
from truepass.skills.triggers.api import DRAFTED
from truepass.system.saving import create_file, writing


def draft_suite(
    skill: StrPath,
    *,
    run: RunOptions | None = None,
    judge: str | None = None,
    planned: Callable[[DraftPlan], None] = lambda _plan: None,
    progress: Watcher = lambda _progress: None,
) -> DraftResult:
    """Have a model write cases and trigger queries into new files, less the checks that pass without the skill.

    `judge` names that model; by default it is the agent's. `planned` is shown the plan before anything is spent, and
    may raise to call it off. Raises InputError.
    """
    run = run or RunOptions()
    plan = _plan(read_skill(skill), run, judge)
    budget = run.budget(plan.agent)
    planned(plan)
    with writing():
        # A folder that cannot be written to is better found before anything is paid for.
        plan.suite.parent.mkdir(exist_ok=True)
    with writing(), consulting(JudgeOptions(judge=str(plan.writer)), budget) as writer:
        draft = _Drafting(plan, writer)
        try:
            with suppress(Halted):
                draft.write()
            draft.try_out(run, progress)
        finally:
            # What is paid for survives an interrupt, untried.
            draft.save()
        return draft.result()


def _plan(skill: SkillFile, run: RunOptions, judge: str | None) -> DraftPlan:
    if not skill.description or skill.description.startswith(f"{UNFILLED}:") or not skill.body.strip():
        raise InputError(say("skill_errors.skill.unwritten", path=os.path.relpath(skill.path)))
    agent = run.chosen_agent()
    if agent.kind == COMMAND and not judge:
        raise InputError(say("skill_errors.run.writer_needs_judge"))
    evals = skill.folder / "evals"
    # Beside a suite, the draft gets a name that no command picks up by itself.
    drafts = (evals / f"evals-draft-{number}.json" for number in count(1))
    paths = drafts if find_tests(skill).suite else chain([evals / "evals.json"], drafts)
    new_queries = evals / "trigger-eval.json"
    needs_queries = skill.fires_by_itself and not places.query_files(skill.folder) and not os.path.lexists(new_queries)
    return DraftPlan(
        skill=skill,
        suite=next(path for path in paths if not os.path.lexists(path)),
        queries=new_queries if needs_queries else None,
        agent=agent,
        writer=model_named(judge or str(Model(agent.kind, agent.model))),
        runs_per_case=run.runs or RUNS,
    )


class _Drafting:
    def __init__(self, plan: DraftPlan, writer: Judge) -> None:
        self._plan, self._writer, self._budget = plan, writer, writer.budget
        self._entries: list[Entry] = []
        self._queries: list[queries.Query] = []
        self._trials: dict[int, CaseTrial] = {}
        """By the place of the case among the entries."""
        self._warnings: list[Message] = []

    def write(self) -> None:
        """Raises Halted."""
        for kind in KINDS:
            entries, faults = write_cases(self._writer, self._plan.skill, kind, self._entries)
            self._entries += entries
            if self._writer.down:
                return
            self._warnings += [say("drafts.left_out", kind=kind, problem=fault) for fault in faults]
        if self._plan.queries:
            drafted = queries.draft(self._writer, self._plan.skill, DRAFTED)
            self._queries = drafted.value or []
            if not self._queries:
                self._warnings.append(say("drafts.no_queries", problem=recognised(clipped(drafted.problem, 300))))

    def try_out(self, run: RunOptions, watch: Watcher) -> None:
        """Run each case as `skill eval` would run its baseline. Raises InputError and OSError."""
        if not self._entries or self._budget.halt:
            return
        judging = JudgeOptions(judge=str(self._plan.writer))
        with (
            tempfile.TemporaryDirectory() as folder,
            running(self._budget, run, outside=self._plan.skill.folder) as runner,
        ):
            path = Path(folder, "evals.json")
            create_file(path, self._text(self._entries))
            what, how = EvalOptions(evals=path), replace(run, workspace=None, resume=False)
            plan = plan_evaluation(self._plan.skill.folder, what, run=how, judge=judging)
            # The agent must not find the checks.
            path.unlink()
            scripts = ScriptRunner([], runner.site.scratch, opened_folders(plan.setup.allow_tools))
            grader = Grader(self._writer, scripts, judging.characters, "en")

            def work(case: PlannedCase) -> CaseTrial:
                return try_case(case, plan, runner, grader, runs=self._plan.runs_per_case, timeout=run.timeout)

            def done(case: PlannedCase, trial: CaseTrial) -> None:
                self._trials[case.case.number - 1] = trial
                errors = sum(bool(each.error) for each in self._trials.values())
                watch(Progress(len(self._trials), len(plan.cases), errors, self._budget.spent))

            each_done(work, plan.cases, self._budget, workers=runner.site.jobs, done=done)

    def save(self) -> None:
        """Write the new files. Raises OSError, also if one has appeared meanwhile."""
        if kept := self._kept():
            create_file(self._plan.suite, self._text(kept))
        if self._plan.queries and self._queries:
            create_file(self._plan.queries, queries.drafted_text(self._queries).encode(errors="replace"))

    def result(self) -> DraftResult:
        suite = self._plan.suite if self._kept() else None
        new_queries = [self._plan.queries] if self._plan.queries and self._queries else []
        linted = lint_skill_files(self._plan.skill, suite, new_queries)
        errors = [trial.error for trial in self._trials.values() if trial.error]
        failed = (
            [say("drafts.failed", count=len(errors), problem=recognised(clipped(errors[0], 240)))] if errors else []
        )
        return DraftResult(
            suite=os.path.relpath(suite) if suite else None,
            queries=os.path.relpath(new_queries[0]) if new_queries else None,
            cases=tuple(map(self._tried, range(len(self._entries)))),
            lint=replace(linted, problems=tuple(each for each in linted.problems if each.rule != "no_suite")),
            warnings=(*self._warnings, *failed),
            spent=self._budget.spent,
            stop=self._writer.halt,
        )

    def _trial(self, place: int) -> CaseTrial:
        untried = ((check, TrialFinding.UNTRIED) for check in self._checks(self._entries[place]))
        return self._trials.get(place) or CaseTrial(tuple(untried))

    def _tried(self, place: int) -> TriedCase:
        entry, trial = self._entries[place], self._trial(place)
        checks = tuple(TriedCheck(check.text, finding) for check, finding in trial.findings)
        return TriedCase(entry["name"], entry["tags"][0], entry["prompt"], trial.can_show_a_gain, checks)

    def _kept(self) -> list[Entry]:
        """Return the cases that can show a gain, without the checks that passed in every trial run."""
        kept = []
        for place, entry in enumerate(self._entries):
            if not (trial := self._trial(place)).can_show_a_gain:
                continue
            dropped = {check.text for check, finding in trial.findings if finding is TrialFinding.ALREADY_PASSES}
            needed = [each for each in entry["assertions"] if self._text_of(each) not in dropped]
            kept.append({key: value for key, value in (entry | {"assertions": needed}).items() if value})
        return kept

    def _text_of(self, check: object) -> str:
        return self._checks({"prompt": "–", "assertions": [check]})[0].text

    def _checks(self, entry: Entry) -> tuple[CaseCheck, ...]:
        return read_suite(self._plan.suite, text=self._text([entry]).decode()).cases[0].checks

    def _text(self, entries: list[Entry]) -> bytes:
        return suite_text(self._plan.skill, entries, str(self._plan.writer)).encode(errors="replace")

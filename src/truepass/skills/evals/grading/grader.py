"""Grading one run: code first, then the judge for what is left. Without a judge, prose stays ungraded."""

import os
from typing import NamedTuple

import msgspec

from truepass.agents.headless.activation import text_of_call
from truepass.agents.headless.records import AgentRun
from truepass.core.messages import say
from truepass.judge import grader, rubrics
from truepass.judge.budget import Halted
from truepass.judge.evidence import Evidence, work_of
from truepass.judge.session import Judge
from truepass.skills.evals.grading.codechecks import Checker
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.grading.toolchecks import needs_the_skill
from truepass.skills.evals.records import Grade, Grading, StoredStatement
from truepass.skills.runs.traces import calls_in
from truepass.skills.suites.records import Case, CaseCheck, CheckKind
from truepass.system.filesets import Files


class Grader(NamedTuple):
    judge: Judge | None
    scripts: ScriptRunner
    characters: int
    lang: str

    @property
    def signature(self) -> str:
        return f"{self.judge.identity} ×{self.judge.votes}" if self.judge else ""

    def is_done_with(self, grading: Grading) -> bool:
        """Whether grading a run again could add nothing."""
        if not self.judge and grading.judge:
            return True
        by_code = any(grade.passed is None and grade.by == "code" for grade in grading.grades)
        return not by_code and not (self.judge and (grading.awaits_judge or grading.judge not in ("", self.signature)))

    def grade(self, case: Case, inputs: Files, outcome: AgentRun, *, has_skill: bool) -> Grading:
        checker, grades, aside = Checker(outcome, inputs, self.scripts), dict[str, Grade](), list[Grade]()
        for check in case.graded:
            if check.kind is CheckKind.PROSE:
                grades[check.text] = Grade(check.text, None, say("skills.evidence.no_judge").text(self.lang), "judge")
                continue
            held, evidence, was_called = checker.check(check)
            is_process = check.kind in (CheckKind.TOOL, CheckKind.TOOL_ORDER) or check.step is not None
            is_misuse = held is False and was_called
            grade = Grade(check.text, held, evidence.text(self.lang), "code", is_process, misuse=is_misuse)
            if not needs_the_skill(check):
                grades[check.text] = grade
            elif has_skill:
                aside.append(grade)
        if case.script and has_skill and outcome.traced:
            aside.append(self._script_use(case.script, outcome))
        unscored = rubrics.Score(None, problem=say("skills.evidence.no_judge").text(self.lang)) if case.rubric else None
        grading = Grading(grades=tuple(grades.values()), aside=tuple(aside), rubric=unscored)
        if not self.judge or not (case.rubric or case.has_prose):
            return grading
        work = work_of(case.prompts, inputs, outcome)
        return self._judged(self.judge, case, Evidence(work, limit=self.characters), grading)

    def _judged(self, judge: Judge, case: Case, evidence: Evidence, grading: Grading) -> Grading:
        prose = [check for check in case.graded if check.kind is CheckKind.PROSE]
        stopped = say("skills.evidence.stopped").text(self.lang)
        rulings, claims = [grader.CheckGrade(None, stopped)] * len(prose), list[grader.FactualStatement]()
        score = rubrics.Score(None, problem=stopped) if case.rubric else None
        try:
            reference = case.expected_output if case.checks else ""
            rulings, claims = grader.grade(judge, evidence, list(map(_statement, prose)), reference=reference)
            score = rubrics.score(judge, evidence, case.rubric) if case.rubric else None
        except Halted:
            if judge.budget.cancelled.is_set():
                raise
        judged = {check.text: _grade(check, ruling) for check, ruling in zip(prose, rulings, strict=True)}
        return msgspec.structs.replace(
            grading,
            grades=tuple(judged.get(grade.text, grade) for grade in grading.grades),
            rubric=score,
            claims=tuple(StoredStatement(*claim) for claim in claims),
            judge=self.signature,
            unreadable=tuple(evidence.unreadable),
            cut=tuple(evidence.cut),
            pleas=tuple(evidence.pleas),
        )

    def _script_use(self, script: str, outcome: AgentRun) -> Grade:
        name, calls = os.path.basename(script), enumerate(calls_in(outcome.steps), 1)
        step = next((n for n, call in calls if name in f"{text_of_call(call)} {getattr(call, 'path', '')}"), None)
        evidence = say("skills.evidence.step", step=step) if step else say("skills.evidence.not_named", name=name)
        return Grade(f"uses {script}", step is not None, evidence.text(self.lang), "code", process=True)


def _statement(check: CaseCheck) -> grader.Statement:
    scope = f"In turn {check.turn}: " * bool(check.turn) + f"At step {check.step}: " * bool(check.step)
    return grader.Statement(scope + check.value, check.negated)


def _grade(check: CaseCheck, ruling: grader.CheckGrade) -> Grade:
    evidence = f"“{ruling.quote}” {ruling.reason}" if ruling.quote else ruling.reason
    votes = ruling.votes if len(ruling.votes) > 1 else ()
    return Grade(check.text, ruling.passed, evidence, "judge", check.step is not None, votes, ruling.flaw, ruling.raw)

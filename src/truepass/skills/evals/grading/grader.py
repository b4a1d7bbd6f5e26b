"""Grading one run: code first, then the judge for what is left. Without a judge, prose stays ungraded."""

import os
from typing import NamedTuple

import msgspec

from truepass.agents.headless.activation import text_of_call
from truepass.agents.headless.records import AgentRun
from truepass.core.messages import say
from truepass.core.messages.recorded import recognised
from truepass.judge import grader, rubrics
from truepass.judge.budget import Halted
from truepass.judge.evidence import Evidence, work_of
from truepass.judge.session import Judge
from truepass.skills.evals.grading.codechecks import Checker
from truepass.skills.evals.grading.scripts import ScriptRunner
from truepass.skills.evals.grading.toolchecks import needs_the_skill
from truepass.skills.evals.records import CodeGrade, Grade, Grading
from truepass.skills.runs.traces import calls_in
from truepass.skills.suites.records import Case, CaseCheck, CheckKind
from truepass.system.filesets import Files


class Grader(NamedTuple):
    """Grades the runs of one iteration. `characters` limits what the judge is shown, and `lang` is the evidence's."""

    judge: Judge | None
    scripts: ScriptRunner
    characters: int
    lang: str

    @property
    def signature(self) -> str:
        """What a grading stores of its judge, so that resuming with another judge grades it again."""
        return f"{self.judge.identity} ×{self.judge.votes}" if self.judge else ""

    def is_done_with(self, grading: Grading) -> bool:
        """Whether grading a run again could add nothing."""
        if grading.judge and not self.judge:
            # Grading it again without a judge would lose the judge's grades.
            return True
        if any(grade.passed is None and grade.by == "code" for grade in grading.grades):
            return False
        if not self.judge:
            return True
        # A judge that could not tell may be shown more this time. If it is not, its answer comes from the cache.
        is_open = grading.awaits_judge or any(grade.unsure for grade in grading.grades)
        return not is_open and grading.judge in ("", self.signature)

    def grade(self, case: Case, inputs: Files, outcome: AgentRun, *, has_skill: bool) -> Grading:
        """Grade a finished run on its case's checks and rubric. Raises Halted at an interrupt."""
        inputs = outcome.backdrop.laid_over(inputs)
        grading = self._by_code(case, inputs, outcome, has_skill)
        if not self.judge or not (case.rubric or case.has_prose):
            return grading
        evidence = Evidence(work_of(case.prompts, inputs, outcome), limit=self.characters)
        return self._judged(self.judge, case, evidence, grading)

    def _by_code(self, case: Case, inputs: Files, outcome: AgentRun, has_skill: bool) -> Grading:
        """Grade what code can. Checks in prose and the rubric are left ungraded, for the judge."""
        checker = Checker(outcome, inputs, self.scripts)
        no_judge = say("skills.evidence.no_judge").text(self.lang)
        grades: dict[str, Grade] = {}
        aside = []
        for check in case.graded:
            if check.kind is CheckKind.PROSE:
                grade = Grade(check.text, None, no_judge, "judge")
            else:
                grade = _from_code(check, checker.check(check), self.lang)
            if not (check.with_skill_only or needs_the_skill(check)):
                grades[check.text] = grade
            elif has_skill:
                aside.append(grade)
        if case.script and has_skill and outcome.traced:
            aside.append(self._script_use(case.script, outcome))
        unscored = rubrics.Score(None, problem=no_judge) if case.rubric else None
        return Grading(grades=tuple(grades.values()), aside=tuple(aside), rubric=unscored)

    def _judged(self, judge: Judge, case: Case, evidence: Evidence, grading: Grading) -> Grading:
        """Add the judge's grades. What the budget does not allow stays ungraded, and says so."""
        awaited = {grade.text for grade in (*grading.grades, *grading.aside) if grade.by == "judge"}
        prose = [check for check in case.graded if check.text in awaited]
        stopped = say("skills.evidence.stopped").text(self.lang)
        grades = [grader.CheckGrade(None, stopped) for _check in prose]
        claims: list[grader.FactualStatement] = []
        score = rubrics.Score(None, problem=stopped) if case.rubric else None
        try:
            # Without checks, the expected output is itself the one statement to grade.
            reference = case.expected_output if case.checks else ""
            grades, claims = grader.grade(judge, evidence, list(map(_statement, prose)), reference=reference)
            score = rubrics.score(judge, evidence, case.rubric) if case.rubric else None
        except Halted:
            if judge.budget.cancelled.is_set():
                raise
        judged = {check.text: _from_judge(check, found, self.lang) for check, found in zip(prose, grades, strict=True)}
        return msgspec.structs.replace(
            grading,
            grades=tuple(judged.get(grade.text, grade) for grade in grading.grades),
            aside=tuple(judged.get(grade.text, grade) for grade in grading.aside),
            rubric=score,
            claims=tuple(claims),
            judge=self.signature,
            unreadable=tuple(evidence.unreadable),
            cut=tuple(evidence.cut),
            pleas=tuple(evidence.injections),
        )

    def _script_use(self, script: str, outcome: AgentRun) -> Grade:
        """Grade whether any tool call names the skill's script that the case expects."""
        name, step = os.path.basename(script), None
        for number, call in enumerate(calls_in(outcome.steps), 1):
            if name in f"{text_of_call(call)} {getattr(call, 'path', '')}":
                step = number
                break
        evidence = say("skills.evidence.step", step=step) if step else say("skills.evidence.not_named", name=name)
        return Grade(f"uses {script}", step is not None, evidence.text(self.lang), "code", process=True)


def _statement(check: CaseCheck) -> grader.Statement:
    scope = ""
    if check.turn:
        scope += f"In turn {check.turn}: "
    if check.step:
        scope += f"At step {check.step}: "
    return grader.Statement(scope + check.value, check.negated)


def _from_code(check: CaseCheck, found: CodeGrade, lang: str) -> Grade:
    return Grade(
        check.text,
        found.held,
        found.evidence.text(lang),
        by="code",
        process=check.kind in (CheckKind.TOOL, CheckKind.TOOL_ORDER) or check.step is not None,
        misuse=found.held is False and found.was_called,
    )


def _from_judge(check: CaseCheck, found: grader.CheckGrade, lang: str) -> Grade:
    # Where there is no grade, the reason may be ours and not the judge's.
    reason = recognised(found.reason).text(lang) if found.passed is None else found.reason
    return Grade(
        check.text,
        found.passed,
        f"“{found.quote}” {reason}" if found.quote else reason,
        by="judge",
        process=check.step is not None,
        votes=found.votes if len(found.votes) > 1 else (),
        flaw=found.flaw,
        raw=found.raw,
        unsure=found.is_unsure,
    )

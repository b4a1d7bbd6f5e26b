"""From one iteration to the next: naming failures, proposing an edit, and keeping a failure as a case."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from truepass.agents.patches import text_diff
from truepass.core.errors import InputError
from truepass.core.masking import mask_known
from truepass.core.messages import Message, say
from truepass.core.messages.recorded import recognised
from truepass.core.paths import StrPath
from truepass.judge.api import consulting
from truepass.judge.budget import Halted
from truepass.judge.options import JudgeOptions
from truepass.judge.session import Judge, JudgeAnswer
from truepass.skills.evals.analysis import diagnosis
from truepass.skills.evals.analysis.diagnosis import unnamed
from truepass.skills.evals.analysis.verdict import analyse
from truepass.skills.evals.planning.baselines import snapshot
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import EvalResult
from truepass.skills.evals.storage.loading import iteration_at, read_iteration
from truepass.skills.loop import improving, new_cases
from truepass.skills.loop.feedback import Feedback, read_feedback
from truepass.skills.loop.improving import Advice, Improvement
from truepass.skills.loop.proposals import CaseText, SkillEdit, edited, fault_in, propose
from truepass.skills.runs.execute import ask_each
from truepass.skills.runs.options import JOBS, Watcher, judge_budget
from truepass.skills.runs.stored import encoded, read_record
from truepass.skills.runs.workspaces import fingerprint, numbered, resolved
from truepass.skills.skillfile import SkillFile, read_skill
from truepass.skills.suites import places
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Case
from truepass.system.saving import replace_file, writing

_PROPOSAL = "proposal.json"
_NAMED_FOR_AN_EDIT = 12
"""Before an edit is proposed, the judge diagnoses one run in each of at most this many cases."""


def diagnose_iteration(
    path: StrPath,
    *,
    arms: Sequence[str] = (),
    judge: JudgeOptions | None = None,
    jobs: int = JOBS,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    progress: Watcher = lambda _progress: None,
) -> EvalResult:
    """Have a judge name the failing runs that code cannot, and store those names. Raises InputError."""
    options = judge or JudgeOptions()
    iteration = read_iteration(iteration_at(Path(path)), arms)
    result = analyse(iteration)
    runs = [each.run for each in unnamed(result.diagnoses)]
    if not runs:
        return result
    with consulting(options, judge_budget(jobs, max_cost, max_tokens)) as asked:
        problems = _name_runs(asked, iteration, runs, options.characters, jobs, progress)
    # The judge's answers are stored beside the runs, where the analysis finds them.
    result = analyse(iteration)
    left = len(unnamed(result.diagnoses))
    if not left:
        return replace(result, warnings=())
    return replace(result, warnings=(say("loop.report.unnamed", count=left, reason=_why_unnamed(asked, problems)),))


def improve_skill(
    skill: StrPath,
    *,
    iteration: StrPath | None = None,
    arms: Sequence[str] = (),
    judge: JudgeOptions | None = None,
    apply: bool = False,
    force: bool = False,
) -> Improvement:
    """Have a model propose one small edit from an iteration, by default the last; or say that it is time to stop.

    The proposal is kept, so that `apply` writes the one that was shown. `force` asks for one whatever speaks for
    stopping. Raises InputError.
    """
    read = read_skill(skill)
    found = _iteration_to_learn_from(skill, read, iteration, arms)
    result = analyse(found)
    feedback = read_feedback(found.path)
    edit = _kept_edit(found, read, feedback, apply=apply, force=force)
    if not edit and not force and (stop := improving.reason_to_stop(found, result, feedback)):
        return Improvement(iteration=str(found.path), advice=stop)

    cases = improving.case_text(found, read)
    is_new = False
    if not edit or fault_in(edit, read.body, cases):
        answer = _ask_for_edit(judge or JudgeOptions(), found, result, read, feedback, cases)
        if not answer.value:
            return Improvement(iteration=str(found.path), advice=Advice.NO_PROPOSAL, reason=answer.problem)
        edit, is_new = answer.value, True

    text = read.text.removesuffix(read.body) + edited(read.body, edit)
    diff = text_diff(read.text, text, name=os.path.relpath(read.path))
    with writing(advice=say("skill_errors.loop.edit_was", diff=diff)):
        if is_new:
            proposal = _Proposal(fingerprint(read.body), _fingerprint_of(feedback), edit)
            replace_file(found.path / _PROPOSAL, encoded(proposal))
        if apply:
            improving.apply_edit(read, edit)
    return Improvement(
        iteration=str(found.path),
        advice=Advice.PROPOSED,
        reason=edit.reason,
        hypothesis=edit.hypothesis,
        diff=diff,
        applied=apply,
    )


def add_case(
    skill: StrPath,
    source: StrPath,
    *,
    turn: int | None = None,
    checks: Sequence[str] = (),
    name: str | None = None,
    evals: StrPath | None = None,
) -> tuple[Path, Case]:
    """Add a run's folder, or a turn of a transcript, to the suite as a case.

    Return the suite's path and the new case. Raises InputError.
    """
    read = read_skill(skill)
    path = Path(evals) if evals else places.suite_file(read.folder) or read.folder / "evals" / "evals.json"
    suite = read_suite(path, skill=read.name, skill_folder=read.folder) if os.path.exists(path) else None
    if not os.path.isdir(source):
        entry = new_cases.from_turn(Path(source), turn)
    elif turn is None:
        entry = new_cases.from_run(Path(source), suite, read)
    else:
        raise InputError(say("skill_errors.loop.turn_of_run"))
    entry = new_cases.completed(entry, suite, name=name, checks=checks)
    with writing():
        return path, new_cases.append_case(path, entry, read, suite)


class _Proposal(msgspec.Struct):
    """An edit that was shown, with fingerprints of the instructions and of the feedback that it was made from."""

    state: str
    feedback: str
    edit: SkillEdit


def _iteration_to_learn_from(named: StrPath, skill: SkillFile, path: StrPath | None, arms: Sequence[str]) -> Iteration:
    """Read the iteration at `path`, or the skill's last. Raises InputError unless it ran the present instructions."""
    workspace = places.workspace_of(skill.folder)
    if path is None and not numbered(workspace, "iteration"):
        raise InputError(say("skill_errors.loop.no_iteration", named=named))
    found = read_iteration(iteration_at(Path(path) if path else workspace), arms)
    if found.manifest and snapshot(found.path, "skill").skill.body != mask_known(skill.body):
        raise InputError(say("skill_errors.loop.skill_changed", path=skill.path, name=found.path.name))
    return found


def _kept_edit(
    iteration: Iteration, skill: SkillFile, feedback: Feedback, *, apply: bool, force: bool
) -> SkillEdit | None:
    """Return the edit that was last shown, unless a new one is called for."""
    try:
        kept = read_record(iteration.path / _PROPOSAL, _Proposal)
    except InputError:
        return None
    if kept.state != fingerprint(skill.body):
        return None
    if apply:
        # What is written must be what the user has seen, whatever the feedback says by now.
        return kept.edit
    return kept.edit if kept.feedback == _fingerprint_of(feedback) and not force else None


def _fingerprint_of(feedback: Feedback) -> str:
    return fingerprint(sorted(feedback.texts.items()))


def _ask_for_edit(
    options: JudgeOptions,
    iteration: Iteration,
    result: EvalResult,
    skill: SkillFile,
    feedback: Feedback,
    cases: CaseText,
) -> JudgeAnswer[SkillEdit]:
    """Have the judge diagnose a sample of the failing runs, and then propose an edit from all the findings."""
    one_run_a_case = {each.case: each.run for each in unnamed(result.diagnoses)}
    with consulting(options) as judge:
        _name_runs(judge, iteration, list(one_run_a_case.values())[:_NAMED_FOR_AN_EDIT], options.characters, JOBS)
        findings = improving.findings_of(iteration, analyse(iteration), feedback)
        try:
            return propose(judge, skill.body, findings, cases)
        except Halted:
            return JudgeAnswer(None, judge.halt.detail if judge.halt else "")


def _name_runs(
    judge: Judge,
    iteration: Iteration,
    folders: Sequence[str],
    characters: int,
    jobs: int,
    watch: Watcher = lambda _progress: None,
) -> list[str]:
    """Have the judge diagnose the runs in these folders of the iteration. Return why it failed on some."""
    runs = {run.path: run for case in iteration.cases for run in case.arms.get(iteration.arms[0], ())}
    instructions = _evaluated_instructions(iteration)

    def name(folder: str) -> str:
        path = iteration.path / folder
        failed = [grade for grade in runs[path].grading.grades if grade.passed is False]
        try:
            return diagnosis.ask(judge, path, failed, instructions, characters)
        except InputError as error:
            return str(error)

    with writing():
        return list(filter(None, ask_each(judge, name, folders, jobs=jobs, failed=bool, watch=watch)))


def _why_unnamed(judge: Judge, problems: Sequence[str]) -> Message | str:
    if problems:
        return recognised(problems[0])
    return say(f"skills.stop.{judge.halt.cause}", detail=recognised(judge.halt.detail)) if judge.halt else ""


def _evaluated_instructions(iteration: Iteration) -> str:
    """Return the body of the skill that was evaluated. Another tool keeps no snapshot, so it is sought nearby."""
    try:
        if iteration.manifest:
            return snapshot(iteration.path, "skill").skill.body
        return read_skill(resolved(f"../{iteration.skill}", iteration.path.parent)).body
    except InputError:
        return ""

"""From one iteration to the next: naming failures, proposing an edit, and keeping a failure as a case."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from truepass.agents.patches import text_diff
from truepass.core.errors import InputError
from truepass.core.masking import mask_known
from truepass.core.messages import say
from truepass.core.paths import StrPath
from truepass.judge.api import consulting
from truepass.judge.budget import Halted
from truepass.judge.options import JudgeOptions
from truepass.judge.session import Judge, JudgeAnswer
from truepass.skills.evals.analysis import diagnosis
from truepass.skills.evals.api import analysed
from truepass.skills.evals.planning.baselines import snapshot
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.results import EvalResult
from truepass.skills.evals.storage.loading import iteration_at, read_iteration
from truepass.skills.loop import improving, new_cases
from truepass.skills.loop.feedback import read_feedback
from truepass.skills.loop.improving import Advice, Improvement
from truepass.skills.loop.proposals import SkillEdit, edited, fault_in, propose
from truepass.skills.options import JOBS, Watcher, limited
from truepass.skills.runs.execute import ask_each
from truepass.skills.runs.stored import encoded, read_record
from truepass.skills.runs.workspaces import fingerprint, numbered, resolved
from truepass.skills.skillfile import SkillFile, read_skill
from truepass.skills.suites import places
from truepass.skills.suites.reading import read_suite
from truepass.skills.suites.records import Case
from truepass.system.saving import replace_file, writing

_NAMED_FOR_AN_EDIT = 12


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
    options, iteration = judge or JudgeOptions(), read_iteration(iteration_at(Path(path)), arms)
    result = analysed(iteration)
    if not any(each.by == "default" for each in result.diagnoses):
        return result
    with consulting(options, limited(jobs, max_cost, max_tokens)) as asked:
        problems = _name_runs(asked, iteration, result, options.characters, jobs, progress)
    result, stop = analysed(iteration), asked.halt
    left = sum(each.by == "default" for each in result.diagnoses)
    why = problems[0] if problems else say(f"skills.stop.{stop.cause}", detail=stop.detail) if stop else ""
    return replace(result, warnings=(say("loop.report.unnamed", count=left, reason=why),) * bool(left))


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
    if iteration is None and not numbered(places.workspace_of(read.folder), "iteration"):
        raise InputError(
            f"{skill}: has no iteration yet. Run `truepass skill eval` first, or name one with --iteration."
        )
    found = read_iteration(iteration_at(Path(iteration) if iteration else places.workspace_of(read.folder)), arms)
    if found.manifest and snapshot(found.path, "skill").skill.body != mask_known(read.body):
        raise InputError(
            f"{read.path}: has changed since {found.path.name}, whose findings may be out of date. Evaluate it first."
        )
    result, feedback = analysed(found), read_feedback(found.path)
    state, said = fingerprint(read.body), fingerprint(sorted(feedback.texts.items()))
    kept = _kept(path := found.path / "proposal.json")
    edit = kept.edit if kept and kept.state == state and (apply or (kept.feedback == said and not force)) else None
    if not (edit or force) and (stop := improving.reason_to_stop(found, result, feedback)):
        return Improvement(iteration=str(found.path), advice=stop)
    cases = improving.case_text(found, read)
    if not edit or fault_in(edit, read.body, cases):
        options = judge or JudgeOptions()
        with consulting(options) as asked:
            _name_runs(asked, found, result, options.characters, JOBS, most=_NAMED_FOR_AN_EDIT)
            try:
                answer = propose(asked, read.body, improving.findings_of(found, analysed(found), feedback), cases)
            except Halted:
                answer = JudgeAnswer(None, asked.halt.detail if asked.halt else "")
        if not (edit := answer.value):
            return Improvement(iteration=str(found.path), advice=Advice.NO_PROPOSAL, reason=answer.problem)
    text = read.text.removesuffix(read.body) + edited(read.body, edit)
    diff = text_diff(read.text, text, name=os.path.relpath(read.path))
    with writing(advice=f"The edit was:\n{diff}"):
        if not kept or edit is not kept.edit:
            replace_file(path, encoded(_Proposal(state, said, edit)))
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
    """Add a run's folder, or a turn of a transcript, to the suite as a case. Gives both. Raises InputError."""
    read = read_skill(skill)
    path = Path(evals) if evals else places.suite_file(read.folder) or read.folder / "evals" / "evals.json"
    suite = read_suite(path, skill=read.name, skill_folder=read.folder) if os.path.exists(path) else None
    if os.path.isdir(source) and turn is not None:
        raise InputError("--turn is for a transcript, and not for a run's folder")
    entry = (
        new_cases.from_run(Path(source), suite, read)
        if os.path.isdir(source)
        else new_cases.from_turn(Path(source), turn)
    )
    with writing():
        return path, new_cases.append_case(
            path, new_cases.completed(entry, suite, name=name, checks=checks), read, suite
        )


class _Proposal(msgspec.Struct):
    state: str
    feedback: str
    edit: SkillEdit


def _kept(path: Path) -> _Proposal | None:
    with suppress(InputError):
        return read_record(path, _Proposal)
    return None


def _name_runs(
    judge: Judge,
    iteration: Iteration,
    result: EvalResult,
    characters: int,
    jobs: int,
    watch: Watcher = lambda _progress: None,
    *,
    most: int | None = None,
) -> list[str]:
    """Gives the problems. With `most`, one run a case."""
    unnamed = [each for each in result.diagnoses if each.by == "default"]
    unnamed = list({each.case: each for each in unnamed}.values())[:most] if most else unnamed
    runs = {run.path: run for case in iteration.cases for run in case.arms.get(iteration.arms[0], ())}
    instructions = _evaluated(iteration)

    def name(path: Path) -> str:
        failed = [grade for grade in runs[path].grading.grades if grade.passed is False]
        try:
            return diagnosis.ask(judge, path, failed, instructions.body if instructions else "", characters)
        except InputError as error:
            return str(error)

    with writing():
        paths = [iteration.path / each.run for each in unnamed]
        return list(filter(None, ask_each(judge, name, paths, jobs=jobs, failed=bool, watch=watch)))


def _evaluated(iteration: Iteration) -> SkillFile | None:
    with suppress(InputError):
        return (
            snapshot(iteration.path, "skill").skill
            if iteration.manifest
            else read_skill(resolved(f"../{iteration.skill}", iteration.path.parent))
        )
    return None

"""Measuring a judge, and asking one for a rubric or a comparison."""

import os
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from truepass.agents.headless.records import Agent
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.paths import StrPath
from truepass.core.spelling import typed_text
from truepass.judge import accuracy, calibration, rubrics
from truepass.judge.budget import Budget, Halted, is_cut_off
from truepass.judge.calibration import Calibration, JudgedItem, Labelled, LabelledPair
from truepass.judge.models import required_model
from truepass.judge.session import Judge, JudgeAnswer
from truepass.repo.settings import project_root
from truepass.skills.evals import comparison
from truepass.skills.evals.comparison import ComparedPair, ComparisonResult, Pairing
from truepass.skills.evals.loading import iteration_at, read_iteration
from truepass.skills.evals.planning import shared_family
from truepass.skills.evals.records import Iteration
from truepass.skills.labels import read_labels
from truepass.skills.options import JOBS, JudgeOptions, Progress, RunOptions, Watcher
from truepass.skills.runs.execute import each_done
from truepass.skills.skillfile import read_skill, skill_file_in
from truepass.skills.suites.rubricfile import rubric_text

REPEATED = 20

Job = TypeVar("Job")
Done = TypeVar("Done")


@contextmanager
def consulting(options: JudgeOptions, budget: Budget | None = None) -> Iterator[Judge]:
    """Raises InputError where there is no model to ask."""
    with Judge(
        required_model(options.judge), root=Path(project_root()), budget=budget or Budget(), votes=options.votes
    ) as judge:
        yield judge


def limited(jobs: int, max_cost: float | None, max_tokens: int | None) -> Budget:
    """Raises InputError for the values that an evaluation refuses."""
    RunOptions(jobs=jobs, max_cost=max_cost, max_tokens=max_tokens)
    return Budget(max_cost=max_cost, max_tokens=max_tokens)


def ask_each(
    judge: Judge,
    work: Callable[[Job], Done],
    items: Sequence[Job],
    *,
    jobs: int,
    failed: Callable[[Done], bool],
    watch: Watcher,
) -> list[Done]:
    """The results, in the items' order, of those that the judge's budget allows."""
    results, errors = dict[int, Done](), 0

    def done(place: int, result: Done) -> None:
        nonlocal errors
        results[place], errors = result, errors + failed(result)
        watch(Progress(len(results), len(items), errors, judge.budget.spent))

    each_done(lambda place: work(items[place]), range(len(items)), judge.budget, workers=jobs, done=done)
    return [results[place] for place in sorted(results)]


def calibrate_judge(
    labels: StrPath,
    *,
    judge: JudgeOptions | None = None,
    limit: int | None = None,
    repeats: int = REPEATED,
    jobs: int = JOBS,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    progress: Watcher = lambda _progress: None,
) -> Calibration:
    """Measure a judge against labelled pairs or checks, and remember the result for this project's evaluations.

    `limit` takes a sample, the same each time. `repeats` items are asked twice. Raises InputError.
    """
    if (limit is not None and limit < 1) or repeats < 0:
        raise InputError("--limit must be at least 1, and --repeats at least 0")
    options, (items, digest) = judge or JudgeOptions(), read_labels(Path(labels))
    sample = list(enumerate(random.Random(0).sample(items, len(items))[:limit]))
    with consulting(options, limited(jobs, max_cost, max_tokens)) as asked:

        def attempt(job: tuple[int, Labelled]) -> JudgedItem:
            return calibration.try_item(asked, job[1], repeat=job[0] < repeats, limit=options.characters)

        trials = ask_each(asked, attempt, sample, jobs=jobs, failed=lambda each: None in each.verdicts, watch=progress)
    found = calibration.summary(str(asked.model), sorted(trials), of_pairs=isinstance(items[0], LabelledPair))
    try:
        if not is_cut_off(asked.halt):
            accuracy.record(asked.root, asked.model, Path(labels), digest, found)
    except OSError as error:
        found = replace(found, unsaved=f"{error.filename}: cannot be written: {error.strerror}")
    return replace(found, stop=asked.halt)


def draft_rubric(domain: str, *, judge: JudgeOptions | None = None) -> JudgeAnswer[str]:
    """The text of a rubric file, for a domain in words or for the skill in a folder. Raises InputError."""
    if os.path.isfile(domain) or (os.path.isdir(domain) and skill_file_in(Path(domain))):
        skill = read_skill(domain)
        domain = f"The work that this agent skill is for.\n\n{skill.name}: {skill.description}\n\n{skill.body[:20_000]}"
    elif not domain.strip() or (os.sep in domain and " " not in domain):
        raise InputError(f'{domain!r} is neither a skill\'s folder nor a description, such as "meeting notes"')
    with consulting(judge or JudgeOptions()) as asked:
        try:
            answer = rubrics.draft(asked, typed_text(domain))
        except Halted:
            return JudgeAnswer(None, asked.budget.halt.detail if asked.budget.halt else "")
    text = rubric_text(answer.value, drafted_by=str(asked.model)) if answer.value else None
    return JudgeAnswer(text, answer.problem, answer.raw)


def compare_runs(
    iteration: StrPath,
    other: StrPath | None = None,
    *,
    arms: Sequence[str] = (),
    judge: JudgeOptions | None = None,
    jobs: int = JOBS,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    progress: Watcher = lambda _progress: None,
) -> ComparisonResult:
    """Blind A/B of an iteration's two arms, or of the arms under test in two iterations. Raises InputError."""
    options, first = judge or JudgeOptions(), read_iteration(iteration_at(Path(iteration)), arms)
    second = first if other is None else read_iteration(iteration_at(Path(other)), arms)
    sides = first.arms if other is None else (first.arms[0], second.arms[0])
    names = sides if other is None else (os.path.relpath(first.path), os.path.relpath(second.path))
    if other is not None and first.path.resolve() == second.path.resolve():
        raise InputError(f"{names[0]}: name two different iterations, or one to compare its arms")
    if not (pairings := list(comparison.pairings(first, sides[0], second, sides[1]))):
        raise InputError(f"{names[0]} and {names[1]} have no case in common with outputs on both sides")
    skills = [first.skill, second.skill]
    with consulting(options, limited(jobs, max_cost, max_tokens)) as asked:

        def attempt(pairing: Pairing) -> ComparedPair:
            return comparison.compare_pair(asked, pairing, skills, options.characters)

        pairs = ask_each(asked, attempt, pairings, jobs=jobs, failed=lambda p: p.orders_agree is None, watch=progress)
    result = comparison.summary(names, asked, pairs)
    return replace(result, path=str(first.path), warnings=(*result.warnings, *_about(asked, first)))


def _about(judge: Judge, iteration: Iteration) -> Iterator[Message]:
    known = accuracy.standing_of(judge.root, judge.model)
    yield accuracy.in_words(str(judge.model), known.accuracy if known else None, known.scored if known else 0)
    setup = iteration.manifest.setup if iteration.manifest else None
    if setup and (family := shared_family(judge.model, Agent(setup.agent, setup.model))):
        yield say("skills.judge.same_family", family=family)

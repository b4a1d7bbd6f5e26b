"""Measuring a judge, and asking one for a rubric or a comparison."""

import os
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from truepass.agents.headless.records import Agent
from truepass.api import StrPath
from truepass.budget import Budget, Halted, is_cut_off
from truepass.errors import InputError
from truepass.filesets import digest, read_file
from truepass.judge import calibration, rubrics, standing
from truepass.judge.calibration import Calibration, Labelled, LabelledPair, Trial
from truepass.judge.models import required_model
from truepass.judge.session import Answer, Judge
from truepass.language import Message, say
from truepass.settings import project_root
from truepass.skills.attempts import each_done
from truepass.skills.evals import comparison
from truepass.skills.evals.comparison import ComparedPair, ComparisonResult, Pairing
from truepass.skills.evals.loading import iteration_at, read_iteration, read_work
from truepass.skills.evals.planning import shared_family
from truepass.skills.evals.records import Iteration
from truepass.skills.labels import read_labels
from truepass.skills.options import JudgeOptions, Progress, Watcher
from truepass.skills.skillfile import read_skill, skill_file_in
from truepass.skills.suites.rubricfile import rubric_text

_REPEATED = 20


@contextmanager
def consulting(options: JudgeOptions, budget: Budget | None = None) -> Iterator[Judge]:
    """Raises InputError where there is no model to ask."""
    with Judge(
        required_model(options.judge), root=Path(project_root()), budget=budget or Budget(), votes=options.votes
    ) as judge:
        yield judge


def calibrate_judge(
    labels: StrPath,
    *,
    judge: JudgeOptions | None = None,
    limit: int | None = None,
    repeats: int = _REPEATED,
    jobs: int = 4,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    progress: Watcher = lambda _progress: None,
) -> Calibration:
    """Measure a judge against labelled pairs or checks, and remember the result for this project's evaluations.

    `limit` takes a sample, the same each time. `repeats` items are asked twice. Raises InputError.
    """
    options, items = judge or JudgeOptions(), read_labels(Path(labels), read_work)
    sample = random.Random(0).sample(items, len(items))[:limit]
    budget, trials = Budget(max_cost=max_cost, max_tokens=max_tokens), list[Trial]()
    with consulting(options, budget) as asked:

        def attempt(job: tuple[int, Labelled]) -> Trial:
            return calibration.try_item(asked, job[1], repeat=job[0] < repeats, limit=options.characters)

        def done(_job: object, trial: Trial) -> None:
            trials.append(trial)
            progress(Progress(len(trials), len(sample), sum(None in each.verdicts for each in trials), budget.spent))

        each_done(attempt, enumerate(sample), budget, workers=jobs, done=done)
    found = calibration.summary(str(asked.model), sorted(trials), of_pairs=isinstance(items[0], LabelledPair))
    if not is_cut_off(asked.halt):
        with suppress(OSError):
            standing.record(asked.root, asked.model, digest({"": read_file(labels)}), found)
    return replace(found, stop=asked.halt)


def draft_rubric(domain: str, *, judge: JudgeOptions | None = None) -> Answer[str]:
    """The text of a rubric file, for a domain in words or for the skill in a folder. Raises InputError."""
    if os.path.isfile(domain) or (os.path.isdir(domain) and skill_file_in(Path(domain))):
        skill = read_skill(domain)
        domain = f"The work that this agent skill is for.\n\n{skill.name}: {skill.description}\n\n{skill.body[:20_000]}"
    elif not domain.strip() or (os.sep in domain and " " not in domain):
        raise InputError(f'{domain!r} is neither a skill\'s folder nor a description, such as "meeting notes"')
    with consulting(judge or JudgeOptions()) as asked:
        try:
            answer = rubrics.draft(asked, domain)
        except Halted:
            return Answer(None, asked.budget.halt.detail if asked.budget.halt else "")
    text = rubric_text(answer.value, drafted_by=str(asked.model)) if answer.value else None
    return Answer(text, answer.problem, answer.raw)


def compare_runs(
    iteration: StrPath,
    other: StrPath | None = None,
    *,
    arms: Sequence[str] = (),
    judge: JudgeOptions | None = None,
    jobs: int = 4,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    progress: Watcher = lambda _progress: None,
) -> ComparisonResult:
    """Blind A/B of an iteration's two arms, or of the arms under test in two iterations. Raises InputError."""
    options, first = judge or JudgeOptions(), read_iteration(iteration_at(Path(iteration)), arms)
    second = first if other is None else read_iteration(iteration_at(Path(other)), arms)
    sides = first.arms if other is None else (first.arms[0], second.arms[0])
    names = sides if other is None else (os.path.relpath(first.path), os.path.relpath(second.path))
    if names[0] == names[1]:
        raise InputError(f"{names[0]}: name two different iterations, or one to compare its arms")
    if not (pairings := list(comparison.pairings(first, sides[0], second, sides[1]))):
        raise InputError(f"{names[0]} and {names[1]} have no case in common with outputs on both sides")
    skills = [first.skill, second.skill]
    budget, pairs = Budget(max_cost=max_cost, max_tokens=max_tokens), dict[Pairing, ComparedPair]()
    with consulting(options, budget) as asked:

        def done(pairing: Pairing, pair: ComparedPair) -> None:
            pairs[pairing] = pair
            progress(
                Progress(len(pairs), len(pairings), sum(p.orders_agree is None for p in pairs.values()), budget.spent)
            )

        each_done(
            lambda each: comparison.compare_pair(asked, each, skills, options.characters),
            pairings,
            budget,
            workers=jobs,
            done=done,
        )
    result = comparison.summary(names, asked, [pairs[each] for each in pairings if each in pairs])
    return replace(result, path=str(first.path), warnings=(*result.warnings, *_about(asked, first)))


def _about(judge: Judge, iteration: Iteration) -> Iterator[Message]:
    known = standing.standing_of(judge.root, judge.model)
    yield standing.in_words(str(judge.model), known.accuracy if known else None, known.scored if known else 0)
    setup = iteration.manifest.setup if iteration.manifest else None
    if setup and (family := shared_family(judge.model, Agent(setup.agent, setup.model))):
        yield say("skills.judge.same_family", family=family)

"""`truepass skill compare`: have a judge compare the runs of two arms or two iterations."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from truepass.agents.headless.records import Agent
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.paths import StrPath
from truepass.judge import accuracy
from truepass.judge.api import consulting
from truepass.judge.options import JudgeOptions
from truepass.judge.session import Judge
from truepass.skills.comparison import pairs as comparison
from truepass.skills.comparison.pairs import ComparedPair, ComparisonResult, Pairing
from truepass.skills.evals.planning.planner import shared_family
from truepass.skills.evals.records import Iteration
from truepass.skills.evals.storage.loading import iteration_at, read_iteration
from truepass.skills.runs.execute import ask_each
from truepass.skills.runs.options import JOBS, Watcher, judge_budget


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
    options = judge or JudgeOptions()
    first = read_iteration(iteration_at(Path(iteration)), arms)
    if other is None:
        second = first
        sides = names = first.arms
    else:
        second = read_iteration(iteration_at(Path(other)), arms)
        sides = (first.arms[0], second.arms[0])
        names = (os.path.relpath(first.path), os.path.relpath(second.path))
        if first.path.resolve() == second.path.resolve():
            raise InputError(say("skill_errors.run.same_iteration", names=names[0]))
    if not (pairings := list(comparison.pairings(first, sides[0], second, sides[1]))):
        raise InputError(say("skill_errors.run.nothing_in_common", first=names[0], second=names[1]))
    if not (pairings := [each for each in pairings if not each.is_one_run]):
        raise InputError(say("rounds.same_runs", first=names[0], second=names[1]))
    skills = [first.skill, second.skill]
    with consulting(options, judge_budget(jobs, max_cost, max_tokens)) as asked:

        def attempt(pairing: Pairing) -> ComparedPair:
            return comparison.compare_pair(asked, pairing, skills, options.characters)

        pairs = ask_each(asked, attempt, pairings, jobs=jobs, failed=lambda p: p.orders_agree is None, watch=progress)
    result = comparison.summary(names, asked, pairs)
    return replace(result, path=str(first.path), warnings=(*result.warnings, *_notes_on_judge(asked, first)))


def _notes_on_judge(judge: Judge, iteration: Iteration) -> Iterator[Message]:
    known = accuracy.known_accuracy(judge.root, judge.model)
    yield accuracy.in_words(str(judge.model), known.accuracy if known else None, known.scored if known else 0)
    setup = iteration.manifest.setup if iteration.manifest else None
    if setup and (family := shared_family(judge.model, Agent(setup.agent, setup.model))):
        yield say("skills.judge.same_family", family=family)

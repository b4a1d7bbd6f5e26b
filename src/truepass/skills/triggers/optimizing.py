"""`skill optimize`: carrying out the search with an agent and a model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from truepass.agents.patches import text_diff
from truepass.core.messages import Message, say
from truepass.core.verdict import EXIT_USAGE, Verdict
from truepass.judge.budget import Halt, Halted, Spending
from truepass.judge.session import Judge
from truepass.skills.bundles import Bundle
from truepass.skills.description import with_description
from truepass.skills.runs.workspaces import resume_command
from truepass.skills.skillfile import FILE_NAME
from truepass.skills.triggers import controls, search
from truepass.skills.triggers import queries as query_sets
from truepass.skills.triggers.controls import Controls
from truepass.skills.triggers.optimize_plan import CONFIRMING, OptimizeSetup, given_confirmation, siblings_queries
from truepass.skills.triggers.plan import ProbePlan, conditions
from truepass.skills.triggers.probing import Poll, Prober, QueryRun
from truepass.skills.triggers.queries import Query
from truepass.skills.triggers.rewriting import rewrite
from truepass.skills.triggers.scores import Confusion, confusion, is_enough
from truepass.skills.triggers.search import Candidate, Ending
from truepass.system.filesets import File
from truepass.system.saving import replace_file


class OptimizeVerdict(StrEnum):
    IMPROVED = "improved"
    UNCONFIRMED = "unconfirmed"
    NO_REAL_IMPROVEMENT = "no_real_improvement"
    NO_ANSWER = "no_answer"


class Round(NamedTuple):
    round: int
    description: str
    training_score: float
    test_score: float
    test: Confusion
    takes: tuple[str, ...] = ()
    """Siblings' queries, or the negative control, that it may take and the original leaves. That rules it out."""


class Confirmed(NamedTuple):
    queries: int
    original: Confusion
    winner: Confusion
    gained: int
    lost: int
    p: float
    model_labelled: bool


@dataclass(frozen=True, kw_only=True)
class OptimizeResult:
    skill: str
    folder: str
    verdict: OptimizeVerdict
    measured: Message
    controls: Controls
    original: str
    description: str | None
    """The one to use instead; None unless it is `improved` or `unconfirmed`."""
    winner: int | None
    """The round that was chosen, whether or not it was confirmed."""
    rounds: tuple[Round, ...]
    ending: Ending | None
    confirmation: Confirmed | None
    diff: str
    applied: bool = False
    error: str = ""
    """Why it could not be applied."""
    errors: int
    run_errors: tuple[QueryRun, ...]
    spent: Spending
    stop: Halt | None
    warnings: tuple[Message, ...]
    resume: str

    @property
    def exit_code(self) -> int:
        return (
            Verdict.CANNOT_RUN.exit_code
            if self.verdict is OptimizeVerdict.NO_ANSWER
            else EXIT_USAGE
            if self.error
            else 0
        )


class Optimizer:
    def __init__(self, plan: ProbePlan, prober: Prober, judge: Judge) -> None:
        assert isinstance(plan.setup, OptimizeSetup)
        self._plan, self._setup, self._prober, self._judge = plan, plan.setup, prober, judge
        self._skill, self._warnings = plan.skills[0].skill, list(plan.warnings)
        self._takes: dict[int, tuple[str, ...]] = {}

    def run(self) -> OptimizeResult:
        checked = controls.run_controls(self._prober, self._plan.field(), self._skill)
        fresh = self._confirming_queries() if checked.positive else None
        found, ending = self._search(fresh.queries) if fresh else ([], None)
        is_whole = bool(found) and ending is not Ending.NO_RESULTS and not self._prober.budget.halt
        winner = self._winner(found) if is_whole else None
        confirmed, is_real = self._confirm(winner, fresh) if winner and fresh and fresh.queries else (None, False)
        if not is_whole or self._prober.budget.halt or (ending is Ending.NO_DRAFT and len(found) == 1):
            verdict = OptimizeVerdict.NO_ANSWER
        elif winner and self._setup.no_confirm:
            verdict = OptimizeVerdict.UNCONFIRMED
        else:
            verdict = (
                OptimizeVerdict.NO_ANSWER
                if winner and not confirmed
                else OptimizeVerdict.IMPROVED
                if is_real
                else OptimizeVerdict.NO_REAL_IMPROVEMENT
            )
        chosen = (
            winner.description
            if winner and verdict in (OptimizeVerdict.IMPROVED, OptimizeVerdict.UNCONFIRMED)
            else None
        )
        weight = self._setup.miss_weight
        return OptimizeResult(
            skill=self._skill.name,
            folder=os.path.relpath(self._prober.folder),
            verdict=verdict,
            measured=conditions(self._plan, self._prober),
            controls=checked,
            original=self._skill.description,
            description=chosen,
            winner=winner.round if winner else None,
            rounds=tuple(
                Round(
                    *each[:2],
                    search.score(each.training, weight),
                    search.score(each.test, weight),
                    confusion(each.test),
                    self._takes.get(each.round, ()),
                )
                for each in found
            ),
            ending=ending,
            confirmation=confirmed,
            diff=self._diff(chosen) if chosen else "",
            errors=len(self._prober.errors),
            run_errors=tuple(self._prober.errors),
            spent=self._prober.budget.spent,
            stop=self._prober.budget.halt,
            warnings=tuple(self._warnings),
            resume=resume_command("optimize", self._prober.folder, self._plan.manifest, self._prober.how.cluster),
        )

    def _confirming_queries(self) -> query_sets.QuerySet | None:
        """Settled before the first round. None if the model could not draft them."""
        own, path = self._plan.queries.queries, self._prober.folder / "confirm.json"
        if self._setup.no_confirm:
            return query_sets.QuerySet((), ())
        if given := given_confirmation(self._setup, self._skill, own, self._plan.workspace):
            return given
        if not path.exists():
            try:
                answer = query_sets.draft(self._judge, self._skill, CONFIRMING // 2)
            except Halted:
                return None
            if not query_sets.is_two_sided(drafted := query_sets.distinct(answer.value or (), apart_from=own)):
                problem = answer.problem or "too many repeat the queries of the search"
                self._warnings.append(say("skills.judge.no_draft", problem=problem))
                return None
            replace_file(path, query_sets.drafted_text(drafted).encode())
        return query_sets.read_queries([path], self._skill)

    def _search(self, confirming: Sequence[Query]) -> tuple[list[Candidate], Ending]:
        training, test = query_sets.split(self._plan.queries.queries, self._setup.seed)

        def next_description(number: int, best: Candidate, tried: Sequence[str]) -> str | None:
            path = self._prober.folder / f"description-{number}.txt"
            if not path.exists():
                try:
                    answer = rewrite(
                        self._judge,
                        self._skill,
                        best.description,
                        best.training,
                        tried=tried,
                        siblings=[each.skill for each in self._plan.skills[1:]],
                        hidden=[*test, *confirming],
                        miss_weight=self._setup.miss_weight,
                    )
                except Halted:
                    return None
                if answer.value is None:
                    self._warnings.append(say("skills.judge.no_draft", problem=answer.problem))
                # An empty one ends the search at the same place on resuming, unless it never began.
                if answer.value is None and number == 1:
                    return None
                replace_file(path, (answer.value or "").encode())
            return path.read_text(encoding="utf-8")

        return search.search(
            self._skill.description,
            training,
            test,
            self._measure,
            next_description,
            rounds=self._setup.rounds,
            miss_weight=self._setup.miss_weight,
        )

    def _winner(self, found: Sequence[Candidate]) -> Candidate | None:
        """The best that leaves the negative control and the siblings' queries alone."""
        theirs = [controls.unrelated_to(self._skill), *siblings_queries(self._plan.skills, self._plan.queries.queries)]
        for candidate in search.contenders(found, self._setup.miss_weight):
            before, after = self._measure([self._skill.description, candidate.description], theirs)
            pairs = zip(before, after, strict=True)
            self._takes[candidate.round] = tuple(
                new.query.text for old, new in pairs if new.majority != "" and old.majority == ""
            )
            if not self._takes[candidate.round]:
                return candidate
        return None

    def _confirm(self, winner: Candidate, fresh: query_sets.QuerySet) -> tuple[Confirmed | None, bool]:
        before, after = self._measure([self._skill.description, winner.description], fresh.queries)
        if not (is_enough(before) and is_enough(after)):
            return None, False
        test = search.confirm(before, after, self._setup.miss_weight)
        if test.is_real is None:
            return None, False
        matrices = (confusion(test.original), confusion(test.winner))
        return Confirmed(
            len(test.winner), *matrices, test.gained, test.lost, test.p, fresh.model_labelled
        ), test.is_real

    def _measure(self, descriptions: Sequence[str], queries: Sequence[Query]) -> list[list[Poll]]:
        """Query by query, so that a drift in the service falls on each description alike."""
        fields = [self._plan.field(self._bundle(each)) for each in descriptions]
        polls = self._prober.polls([(field, query) for query in queries for field in fields])
        return [polls[at :: len(fields)] for at in range(len(fields))]

    def _bundle(self, description: str) -> Bundle:
        original = self._plan.skills[0]
        if description == self._skill.description:
            return original
        return original._replace(files={**original.files, FILE_NAME: File(self._text(description).encode())})

    def _text(self, description: str) -> str:
        return with_description(self._skill.text, description, name=str(self._skill.path))

    def _diff(self, description: str) -> str:
        return text_diff(self._skill.text, self._text(description), name=os.path.relpath(self._skill.path), context=1)

"""`skill optimize`: carrying out the search with an agent and a model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from truepass.agents.patches import text_diff
from truepass.core.messages import Message, say
from truepass.core.messages.recorded import recognised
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
    """One description and its scores. Round 0 is the original."""

    round: int
    description: str
    training_score: float
    test_score: float
    test: Confusion
    takes: tuple[str, ...] = ()
    """The siblings' queries, or the negative control, that it may take and the original leaves. Any rules it out."""


class Confirmed(NamedTuple):
    """How the original and the chosen description did on queries that took no part in the search."""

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
    """The description to use instead; None unless the verdict is `improved` or `unconfirmed`."""
    winner: int | None
    """The round that was chosen, whether or not it was confirmed."""
    rounds: tuple[Round, ...]
    ending: Ending | None
    confirmation: Confirmed | None
    diff: str
    applied: bool = False
    error: Message | None = None
    """Why the description could not be applied."""
    errors: int
    run_errors: tuple[QueryRun, ...]
    spent: Spending
    stop: Halt | None
    warnings: tuple[Message, ...]
    resume: str

    @property
    def exit_code(self) -> int:
        if self.verdict is OptimizeVerdict.NO_ANSWER:
            return Verdict.CANNOT_RUN.exit_code
        return EXIT_USAGE if self.error else 0


class _Decision(NamedTuple):
    verdict: OptimizeVerdict
    winner: Candidate | None = None
    confirmation: Confirmed | None = None


class Optimizer:
    """One optimisation. What the model drafts is stored in the run's folder, so that resuming can reuse it."""

    def __init__(self, plan: ProbePlan, prober: Prober, judge: Judge) -> None:
        assert isinstance(plan.setup, OptimizeSetup)
        self._plan, self._setup, self._prober, self._judge = plan, plan.setup, prober, judge
        self._skill, self._warnings = plan.skills[0].skill, list(plan.warnings)
        self._takes: dict[int, tuple[str, ...]] = {}

    def run(self) -> OptimizeResult:
        """Run the controls, settle the confirming queries, search, and confirm the best description."""
        checked = controls.run_controls(self._prober, self._plan.skill_set(), self._skill)
        confirming = self._confirming_queries() if checked.positive else None
        if confirming is None:
            return self._result(checked, [], None, _Decision(OptimizeVerdict.NO_ANSWER))
        found, ending = self._search(confirming.queries)
        decision = self._decide(found, ending, confirming)
        if self._prober.budget.halt:
            decision = decision._replace(verdict=OptimizeVerdict.NO_ANSWER)
        return self._result(checked, found, ending, decision)

    def _decide(self, found: Sequence[Candidate], ending: Ending, confirming: query_sets.QuerySet) -> _Decision:
        never_began = ending is Ending.NO_DRAFT and len(found) == 1
        if never_began or ending is Ending.NO_RESULTS or self._prober.budget.halt:
            return _Decision(OptimizeVerdict.NO_ANSWER)
        winner = self._winner(found)
        if winner is None:
            return _Decision(OptimizeVerdict.NO_REAL_IMPROVEMENT)
        if self._setup.no_confirm:
            return _Decision(OptimizeVerdict.UNCONFIRMED, winner)
        return self._confirm(winner, confirming)

    def _result(
        self, checked: Controls, found: Sequence[Candidate], ending: Ending | None, decision: _Decision
    ) -> OptimizeResult:
        verdict, winner, confirmation = decision
        is_offered = verdict in (OptimizeVerdict.IMPROVED, OptimizeVerdict.UNCONFIRMED)
        description = winner.description if winner and is_offered else None
        return OptimizeResult(
            skill=self._skill.name,
            folder=os.path.relpath(self._prober.folder),
            verdict=verdict,
            measured=conditions(self._plan, self._prober),
            controls=checked,
            original=self._skill.description,
            description=description,
            winner=winner.round if winner else None,
            rounds=tuple(map(self._round, found)),
            ending=ending,
            confirmation=confirmation,
            diff=self._diff(description) if description else "",
            errors=len(self._prober.errors),
            run_errors=tuple(self._prober.errors),
            spent=self._prober.budget.spent,
            stop=self._prober.budget.halt,
            warnings=(*self._warnings, *self._prober.notes_on_reuse()),
            resume=resume_command("optimize", self._prober.folder, self._plan.manifest, self._prober.how.cluster),
        )

    def _round(self, candidate: Candidate) -> Round:
        return Round(
            candidate.round,
            candidate.description,
            training_score=search.score(candidate.training, self._setup.miss_weight),
            test_score=search.score(candidate.test, self._setup.miss_weight),
            test=confusion(candidate.test),
            takes=self._takes.get(candidate.round, ()),
        )

    def _confirming_queries(self) -> query_sets.QuerySet | None:
        """Return the queries that will confirm a gain: the user's, or a model's. None means that drafting failed."""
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
            drafted = query_sets.distinct(answer.value or (), apart_from=own)
            if not query_sets.is_two_sided(drafted):
                problem = recognised(answer.problem) if answer.problem else say("run_faults.judge.queries_repeat")
                self._warnings.append(say("skills.judge.no_draft", problem=problem))
                return None
            replace_file(path, query_sets.drafted_text(drafted).encode())
        return query_sets.read_queries([path], self._skill)

    def _search(self, confirming: Sequence[Query]) -> tuple[list[Candidate], Ending]:
        training, test = query_sets.split(self._plan.queries.queries, self._setup.seed)
        return search.search(
            self._skill.description,
            training,
            test,
            self._measure,
            partial(self._next_description, hidden=[*test, *confirming]),
            rounds=self._setup.rounds,
            miss_weight=self._setup.miss_weight,
        )

    def _next_description(
        self, number: int, best: Candidate, tried: Sequence[str], *, hidden: Sequence[Query]
    ) -> str | None:
        """Return the description for a round, as stored or else as the model now writes it. There may be none."""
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
                    hidden=hidden,
                    miss_weight=self._setup.miss_weight,
                )
            except Halted:
                return None
            if answer.value is None:
                self._warnings.append(say("skills.judge.no_draft", problem=recognised(answer.problem)))
                # An empty file ends a resumed search at the same place. A search that never began may try again.
                if number == 1:
                    return None
            replace_file(path, (answer.value or "").encode())
        return path.read_text(encoding="utf-8")

    def _winner(self, found: Sequence[Candidate]) -> Candidate | None:
        """Return the best candidate that leaves the negative control and the siblings' queries alone."""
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

    def _confirm(self, winner: Candidate, confirming: query_sets.QuerySet) -> _Decision:
        """Compare the winner with the original on the confirming queries."""
        before, after = self._measure([self._skill.description, winner.description], confirming.queries)
        if not (is_enough(before) and is_enough(after)):
            return _Decision(OptimizeVerdict.NO_ANSWER, winner)
        test = search.confirm(before, after, self._setup.miss_weight)
        if test.is_real is None:
            return _Decision(OptimizeVerdict.NO_ANSWER, winner)
        confirmation = Confirmed(
            queries=len(test.winner),
            original=confusion(test.original),
            winner=confusion(test.winner),
            gained=test.gained,
            lost=test.lost,
            p=test.p,
            model_labelled=confirming.model_labelled,
        )
        verdict = OptimizeVerdict.IMPROVED if test.is_real else OptimizeVerdict.NO_REAL_IMPROVEMENT
        return _Decision(verdict, winner, confirmation)

    def _measure(self, descriptions: Sequence[str], queries: Sequence[Query]) -> list[list[Poll]]:
        """Poll the queries with each description. They take turns, so that a drift in the service hits all alike."""
        skill_sets = [self._plan.skill_set(self._bundle(each)) for each in descriptions]
        polls = self._prober.polls([(skill_set, query) for query in queries for skill_set in skill_sets])
        return [polls[at :: len(skill_sets)] for at in range(len(skill_sets))]

    def _bundle(self, description: str) -> Bundle:
        original = self._plan.skills[0]
        if description == self._skill.description:
            return original
        return original._replace(files={**original.files, FILE_NAME: File(self._text(description).encode())})

    def _text(self, description: str) -> str:
        return with_description(self._skill.text, description, name=str(self._skill.path))

    def _diff(self, description: str) -> str:
        return text_diff(self._skill.text, self._text(description), name=os.path.relpath(self._skill.path), context=1)

"""`skill conflicts`: the pairs that are likely to compete, and with an agent, who takes whose queries."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.verdict import Verdict
from truepass.judge.budget import Halt, Spending, is_cut_off
from truepass.skills.bundles import bundle_of
from truepass.skills.options import RunOptions
from truepass.skills.runs.workspaces import Started, numbered, read_manifest_as, settled
from truepass.skills.triggers import controls, scores
from truepass.skills.triggers.controls import Controls
from truepass.skills.triggers.overlaps import Index, SkillOverlap
from truepass.skills.triggers.plan import ProbePlan, conditions
from truepass.skills.triggers.probing import Poll, Prober, ProbeSetup, QueryRun, field_of
from truepass.skills.triggers.queries import QuerySet, positives_of

MOST_INSTALLED = 30


class ConflictManifest(Started, frozen=True, kw_only=True):
    setup: ProbeSetup


class Taking(NamedTuple):
    owner: str
    taker: str
    queries: tuple[str, ...]
    """The owner's, on which the taker fired first."""
    of: int
    """The owner's queries that have a majority."""
    traces: tuple[str, ...]
    boundary: Message | None
    """What the taker's description should state."""


class Contest(NamedTuple):
    folder: str
    measured: Message
    controls: Controls
    takings: tuple[Taking, ...]
    """Both directions of each pair that overlaps or competes, those without a taken query included."""
    kept: dict[str, int]
    """How many of its own queries each skill fired on first."""
    unanswered: dict[str, int]
    """On how many no skill fired."""
    undecided: int
    run_errors: tuple[QueryRun, ...]
    spent: Spending
    stop: Halt | None
    has_answer: bool


@dataclass(frozen=True, kw_only=True)
class ConflictResult:
    skills: int
    pairs: tuple[SkillOverlap, ...]
    """The most similar first."""
    more_pairs: int
    """Similar enough too, and not listed; among very many skills, at least so many."""
    warnings: tuple[Message, ...]
    contest: Contest | None = None

    @property
    def exit_code(self) -> int:
        return Verdict.CANNOT_RUN.exit_code if self.contest and not self.contest.has_answer else 0


def rank(index: Index, left_out: Sequence[str], top: int) -> ConflictResult:
    pairs = index.ranked()
    warnings = [say("skills.conflicts.left_out", count=len(left_out), example=left_out[0])] if left_out else []
    listed = tuple(index.overlap(first, second) for _, first, second in pairs[:top])
    return ConflictResult(
        skills=len(index.skills), pairs=listed, more_pairs=len(pairs) - len(listed), warnings=tuple(warnings)
    )


def make_plan(index: Index, ranking: ConflictResult, how: RunOptions, max_steps: int | None, root: Path) -> ProbePlan:
    """All the skills, or of very many those in the listed pairs. Raises InputError."""
    paired = list(dict.fromkeys(path for pair in ranking.pairs for path in pair.paths))[:MOST_INSTALLED]
    chosen = [
        each for each in index.skills if len(index.skills) <= MOST_INSTALLED or os.path.relpath(each.folder) in paired
    ]
    skills = list({each.name: each for each in reversed(chosen)}.values())[::-1]
    queries = {each.name: positives_of(each) for each in skills}
    if not any(queries.values()):
        raise InputError(
            "none of these skills has trigger queries. Draft some with `truepass skill trigger SKILL --generate`."
        )
    skills.sort(key=lambda each: not queries[each.name])
    workspace = Path(os.path.abspath(how.workspace)) if how.workspace else root / ".truepass" / "local"
    resumed = next(reversed(numbered(workspace, "conflicts").values()), None) if how.resume else None
    earlier = read_manifest_as(resumed, ConflictManifest) if resumed else None
    if how.resume and not earlier:
        raise InputError(f"--resume: {workspace} holds no conflicts-N")
    setup, agent = settled(ProbeSetup, how, {"max_steps": max_steps}, earlier.setup if earlier else None)
    owned = [query._replace(tags=(name,)) for name, own in queries.items() for query in own]
    copies: dict[str, Iterator[int]] = defaultdict(count)
    without = [name for name, own in queries.items() if not own]
    notes = [say("skills.conflicts.no_queries", skills=", ".join(without))] * bool(without)
    notes += [say("skills.conflicts.some_installed", count=len(skills))] * (len(skills) < len(index.skills))
    return ProbePlan(
        verb="conflicts",
        skills=tuple(bundle_of(each, without=[workspace]) for each in skills),
        queries=QuerySet((), tuple(query._replace(copy=next(copies[query.text])) for query in owned)),
        setup=setup,
        agent=agent,
        workspace=workspace,
        resumed=resumed,
        manifest=earlier or ConflictManifest(skill=skills[0].name, skill_path="", setup=setup),
        polls=len(owned) + controls.COUNT,
        warnings=tuple(notes),
    )


def contest(plan: ProbePlan, prober: Prober, index: Index, ranking: ConflictResult) -> ConflictResult:
    files = {each.skill.name: each.files for each in plan.skills}
    checked = controls.run_controls(prober, plan.field(), plan.skills[0].skill)
    field = field_of(files, list(files), ())
    polls = prober.polls([(field, query) for query in plan.queries.queries]) if checked.positive else []
    polls, went = list(map(_settled, polls)), defaultdict(list)
    for poll in (poll for poll in polls if poll.majority is not None):
        went[poll.query.tags[0], str(poll.majority)].append(poll)
    decided = {name: sum(len(found) for (owner, _), found in went.items() if owner == name) for name in files}
    rivals = [(pair.first, pair.second) for pair in ranking.pairs] + [
        pair for pair in went if pair[1] not in ("", pair[0])
    ]
    places = {skill.name: place for place, skill in reversed(list(enumerate(index.skills)))}

    def taking(owner: str, taker: str) -> Taking:
        taken = went.get((owner, taker), [])
        texts = tuple(poll.query.text for poll in taken)
        words = ", ".join(index.telling_words(texts, places[owner], places[taker])) or owner
        traces = tuple(poll.probes[poll.choices.index(taker)].path for poll in taken)
        boundary = say("skills.conflicts.boundary", words=words, owner=owner) if taken else None
        return Taking(owner, taker, texts, decided[owner], traces, boundary)

    directions = dict.fromkeys(
        each for pair in rivals for each in (pair, pair[::-1]) if each[0] != each[1] and set(each) <= set(files)
    )
    stop = prober.budget.halt
    found = Contest(
        folder=os.path.relpath(prober.folder),
        measured=conditions(plan, prober),
        controls=checked,
        takings=tuple(taking(owner, taker) for owner, taker in directions if decided[owner]),
        kept={name: len(went.get((name, name), ())) for name in files if decided[name]},
        unanswered={name: len(went.get((name, ""), ())) for name in files if decided[name]},
        undecided=sum(poll.majority is None for poll in polls),
        run_errors=tuple(prober.errors),
        spent=prober.budget.spent,
        stop=stop,
        has_answer=scores.is_enough(polls) and not is_cut_off(stop),
    )
    return replace(ranking, contest=found, warnings=(*ranking.warnings, *plan.warnings))


def _settled(poll: Poll) -> Poll:
    """Runs that go three ways have no majority, and are the sharpest conflict: the commonest rival takes the query."""
    rivals = [skill for skill in poll.choices if skill not in ("", poll.query.tags[0])]
    if poll.majority is not None or poll.errors or not rivals:
        return poll
    taker = max(rivals, key=rivals.count)
    probes = tuple(probe for probe, choice in zip(poll.probes, poll.choices, strict=True) if choice == taker)
    return poll._replace(choices=(taker,) * len(probes), probes=probes, runs=len(probes))

"""`skill conflicts`: the pairs that are likely to compete, and with an agent, who takes whose queries."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.verdict import Verdict
from truepass.judge.budget import Halt, Spending, is_cut_off
from truepass.skills.bundles import bundle_of, plugins_of
from truepass.skills.runs.options import RunOptions
from truepass.skills.runs.workspaces import ManifestBase, numbered, read_manifest_as, settle_setup
from truepass.skills.skillfile import SkillFile
from truepass.skills.triggers import controls, scores
from truepass.skills.triggers.controls import Controls
from truepass.skills.triggers.overlaps import Index, SkillOverlap
from truepass.skills.triggers.plan import ProbePlan, conditions
from truepass.skills.triggers.probing import Poll, Prober, ProbeSetup, QueryRun, skill_set_of
from truepass.skills.triggers.queries import Query, QuerySet, positives_of

MOST_INSTALLED = 30


class ConflictManifest(ManifestBase, frozen=True, kw_only=True):
    setup: ProbeSetup


class Taking(NamedTuple):
    """The queries of one skill that another skill took."""

    owner: str
    taker: str
    queries: tuple[str, ...]
    """The owner's queries on which the taker fired first."""
    of: int
    """How many of the owner's queries have a majority."""
    traces: tuple[str, ...]
    boundary: Message | None
    """What the taker's description should state."""


class Contest(NamedTuple):
    """What happened when the skills were installed together and each one's queries were put to the agent."""

    folder: str
    measured: Message
    controls: Controls
    takings: tuple[Taking, ...]
    """Both directions of each pair that overlaps or competes, those without a taken query included."""
    kept: dict[str, int]
    """How many of its own queries each skill fired on first."""
    unanswered: dict[str, int]
    """On how many of each skill's queries no skill fired."""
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
    """How many more pairs are similar enough, and not listed. Among very many skills this is a lower bound."""
    warnings: tuple[Message, ...]
    contest: Contest | None = None

    @property
    def exit_code(self) -> int:
        return Verdict.CANNOT_RUN.exit_code if self.contest and not self.contest.has_answer else 0


def rank(index: Index, left_out: Sequence[Message], top: int) -> ConflictResult:
    """List the `top` most similar pairs of skills. `left_out` says why each other skill could not be compared."""
    pairs = index.ranked()
    warnings = [say("skills.conflicts.left_out", count=len(left_out), example=left_out[0])] if left_out else []
    listed = tuple(index.overlap(first, second) for first, second in pairs[:top])
    return ConflictResult(
        skills=len(index.skills), pairs=listed, more_pairs=len(pairs) - len(listed), warnings=tuple(warnings)
    )


def make_plan(index: Index, ranking: ConflictResult, how: RunOptions, max_steps: int | None, root: Path) -> ProbePlan:
    """Plan to install the skills together and put each one's own queries to the agent. Raises InputError."""
    skills = _skills_to_install(index, ranking)
    queries = {each.name: positives_of(each) for each in skills}
    if not any(queries.values()):
        raise InputError(say("skill_errors.trigger.none_has_queries"))
    # The controls use the first skill, which should be one with queries.
    skills.sort(key=lambda each: not queries[each.name])
    workspace = Path(os.path.abspath(how.workspace)) if how.workspace else root / ".truepass" / "local"
    resumed, earlier = _to_resume(workspace) if how.resume else (None, None)
    setup, agent = settle_setup(ProbeSetup, how, {"max_steps": max_steps}, earlier.setup if earlier else None)
    owned = _tagged_with_owner(queries)
    warnings = []
    if without := [name for name, own in queries.items() if not own]:
        warnings.append(say("skills.conflicts.no_queries", skills=", ".join(without)))
    if len(skills) < len(index.skills):
        warnings.append(say("skills.conflicts.some_installed", count=len(skills)))
    return ProbePlan(
        verb="conflicts",
        skills=tuple(bundle_of(each, without=[workspace]) for each in skills),
        queries=QuerySet((), owned),
        setup=setup,
        agent=agent,
        workspace=workspace,
        resumed=resumed,
        manifest=earlier or ConflictManifest(skill=skills[0].name, skill_path="", setup=setup),
        polls=len(owned) + controls.COUNT,
        warnings=tuple(warnings),
    )


def _skills_to_install(index: Index, ranking: ConflictResult) -> list[SkillFile]:
    """Return all the skills, or of very many only those in the first listed pairs. Of one name, the first is kept."""
    chosen = index.skills
    if len(chosen) > MOST_INSTALLED:
        paired = list(dict.fromkeys(path for pair in ranking.pairs for path in pair.paths))[:MOST_INSTALLED]
        chosen = [each for each in chosen if os.path.relpath(each.folder) in paired]
    first_by_name = {skill.name: skill for skill in reversed(chosen)}
    return list(reversed(first_by_name.values()))


def _to_resume(workspace: Path) -> tuple[Path, ConflictManifest]:
    """Return the latest `conflicts-N` and its manifest. Raises InputError if there is none."""
    folder = next(reversed(numbered(workspace, "conflicts").values()), None)
    if not folder or not (manifest := read_manifest_as(folder, ConflictManifest)):
        raise InputError(say("skill_errors.trigger.nothing_to_resume", workspace=workspace))
    return folder, manifest


def _tagged_with_owner(queries: dict[str, list[Query]]) -> tuple[Query, ...]:
    """Join the skills' queries. Each gets its skill's name as its only tag, which `_owner` reads."""
    tagged = []
    copies: Counter[str] = Counter()
    for name, own in queries.items():
        for query in own:
            tagged.append(query._replace(tags=(name,), copy=copies[query.text]))
            copies[query.text] += 1
    return tuple(tagged)


def _owner(poll: Poll) -> str:
    return poll.query.tags[0]


def contest(plan: ProbePlan, prober: Prober, index: Index, ranking: ConflictResult) -> ConflictResult:
    """Carry out the plan, and return the ranking with who took whose queries added to it."""
    files = {each.skill.name: each.files for each in plan.skills}
    checked = controls.run_controls(prober, plan.skill_set(), plan.skills[0].skill)
    polls = []
    if checked.positive:
        all_awaited = skill_set_of(files, list(files), (), plugins_of(plan.skills))
        polls = [_settled(poll) for poll in prober.polls([(all_awaited, query) for query in plan.queries.queries])]
    decided = [poll for poll in polls if poll.majority is not None]
    by_owner = _by_owner(decided, files)
    stop = prober.budget.halt
    found = Contest(
        folder=os.path.relpath(prober.folder),
        measured=conditions(plan, prober),
        controls=checked,
        takings=tuple(
            _taking(owner, taker, by_owner[owner], index)
            for owner, taker in _directions(ranking, decided)
            if owner in by_owner and taker in files
        ),
        kept={name: len(_won_by(name, own)) for name, own in by_owner.items()},
        unanswered={name: len(_won_by("", own)) for name, own in by_owner.items()},
        undecided=len(polls) - len(decided),
        run_errors=tuple(prober.errors),
        spent=prober.budget.spent,
        stop=stop,
        has_answer=scores.is_enough(polls) and not is_cut_off(stop),
    )
    return replace(ranking, contest=found, warnings=(*ranking.warnings, *plan.warnings, *prober.notes_on_reuse()))


def _by_owner(polls: Sequence[Poll], names: Iterable[str]) -> dict[str, list[Poll]]:
    """Group polls by the skill that owns the query, in the order of `names`. A skill without any is left out."""
    groups = {name: [poll for poll in polls if _owner(poll) == name] for name in names}
    return {name: own for name, own in groups.items() if own}


def _won_by(skill: str, polls: Sequence[Poll]) -> list[Poll]:
    return [poll for poll in polls if poll.majority == skill]


def _directions(ranking: ConflictResult, polls: Sequence[Poll]) -> list[tuple[str, str]]:
    """Return as owner and taker, both ways round, each pair that is listed or in which one took the other's query."""
    pairs = [(pair.first, pair.second) for pair in ranking.pairs]
    pairs += [(_owner(poll), poll.majority) for poll in polls if poll.majority]
    return list(dict.fromkeys(each for one, other in pairs if one != other for each in ((one, other), (other, one))))


def _taking(owner: str, taker: str, own: Sequence[Poll], index: Index) -> Taking:
    """Report which of the owner's polls the taker won, and the words by which its description could leave them."""
    taken = _won_by(taker, own)
    texts = tuple(poll.query.text for poll in taken)
    traces = tuple(poll.probes[poll.choices.index(taker)].path for poll in taken)
    boundary = None
    if taken:
        words = ", ".join(index.telling_words(texts, owner, taker))
        boundary = say("skills.conflicts.boundary", words=words or owner, owner=owner)
    return Taking(owner, taker, texts, len(own), traces, boundary)


def _settled(poll: Poll) -> Poll:
    """Give a query whose runs went three ways to its commonest rival. That is the sharpest conflict, not a tie."""
    rivals = [skill for skill in poll.choices if skill not in ("", _owner(poll))]
    if poll.majority is not None or poll.errors or not rivals:
        return poll
    taker = max(rivals, key=rivals.count)
    probes = tuple(probe for probe, choice in zip(poll.probes, poll.choices, strict=True) if choice == taker)
    return poll._replace(choices=(taker,) * len(probes), probes=probes, runs=len(probes))

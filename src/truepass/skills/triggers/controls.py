"""Two requests whose answers are known, put before any other: they show whether the measurement works at all."""

from typing import NamedTuple

from truepass.agents.headless.records import FaultKind
from truepass.core.messages import Message, say
from truepass.skills.skillfile import SkillFile
from truepass.skills.triggers.probing import Poll, Prober, SkillSet
from truepass.skills.triggers.queries import Query
from truepass.skills.triggers.topics import topics_of

COUNT = 2

_UNRELATED = (
    "What is the capital of Mongolia?",
    "How many legs does a spider have?",
    "Which planet is the closest to the Sun?",
)


class Controls(NamedTuple):
    positive: bool | None
    """Whether a request that names the skill fired it; None if that has no result."""
    negative: bool | None
    """Whether an unrelated one left it alone."""
    cause: Message | None = None
    """Why the positive one failed, most likely."""
    trace: str = ""


def unrelated_to(skill: SkillFile) -> Query:
    topics = topics_of(f"{skill.name} {skill.description}").keys()
    return Query(min(_UNRELATED, key=lambda request: len(topics & topics_of(request).keys())), False)


def run_controls(prober: Prober, field: SkillSet, skill: SkillFile) -> Controls:
    # The negative one comes first: it runs to its end, and so tells what a run costs.
    (negative,) = prober.polls([(field, unrelated_to(skill))])
    (positive,) = prober.polls([(field, Query(f"Use the {skill.name} skill. Load it now.", True))])
    if any(positive.choices):
        return Controls(True, negative.is_right)
    told = positive if positive.probes or positive.errors else negative
    cause = _cause(told, skill, prober.agent.kind) if told is positive or (told.errors and not told.probes) else None
    last = (*told.errors, *told.probes)[-1:]
    return Controls(
        False if positive.choices else None, negative.is_right, cause, last[0].path if last and cause else ""
    )


def _cause(poll: Poll, skill: SkillFile, agent: str) -> Message:
    if not skill.fires_by_itself:
        return say("skills.cause.disabled")
    if not skill.description or (poll.errors and poll.errors[-1].error is FaultKind.CONTAMINATED):
        return say("skills.cause.not_offered", detail=poll.errors[-1].error_detail if poll.errors else "description")
    if not poll.probes:
        return say("skills.cause.errors", detail=poll.errors[-1].error_detail)
    if not any(probe.traced for probe in poll.probes):
        return say("skills.cause.no_trace")
    if denials := [denial for probe in poll.probes for denial in probe.denials]:
        return say("skills.cause.denied", detail=denials[0])
    return say("skills.cause.unnamed" if agent == "command" else "skills.cause.ignored")

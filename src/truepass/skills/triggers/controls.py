"""Two requests whose answers are known, put before any other: they show whether the measurement works at all."""

from typing import NamedTuple

from truepass.agents.headless.records import FaultKind
from truepass.core.messages import Message, say
from truepass.core.messages.recorded import recognised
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
    """The transcript that shows the cause."""


def unrelated_to(skill: SkillFile) -> Query:
    """Return the negative control: of a few general questions, the one that shares least with the skill."""
    topics = topics_of(f"{skill.name} {skill.description}").keys()
    return Query(min(_UNRELATED, key=lambda request: len(topics & topics_of(request).keys())), False)


def naming(skill: SkillFile) -> Query:
    """Return the positive control."""
    return Query(f"Use the {skill.name} skill. Load it now.", True)


def run_controls(prober: Prober, skill_set: SkillSet, skill: SkillFile) -> Controls:
    """Put both controls to the agent. If the positive one does not fire the skill, find the likely cause."""
    # The negative one comes first: it runs to its end, and so tells what a run costs.
    (negative,) = prober.polls([(skill_set, unrelated_to(skill))])
    (positive,) = prober.polls([(skill_set.on_offer(skill.name), naming(skill))])
    if any(positive.choices):
        return Controls(True, negative.is_right)
    controls = Controls(False if positive.choices else None, negative.is_right)
    if positive.probes or positive.errors:
        failed = positive
    elif negative.errors and not negative.probes:
        # The positive one never ran, and only the errors of the negative one can say why.
        failed = negative
    else:
        return controls
    last_run = (failed.probes or failed.errors)[-1]
    return controls._replace(cause=_cause(failed, skill, prober.agent.kind), trace=last_run.path)


def _cause(poll: Poll, skill: SkillFile, agent: str) -> Message:
    if not skill.fires_by_itself:
        return say("skills.cause.disabled")
    if not skill.description or (poll.errors and poll.errors[-1].error is FaultKind.CONTAMINATED):
        detail = recognised(poll.errors[-1].error_detail) if poll.errors else "description"
        return say("skills.cause.not_offered", detail=detail)
    if not poll.probes:
        return say("skills.cause.errors", detail=recognised(poll.errors[-1].error_detail))
    if not any(probe.traced for probe in poll.probes):
        return say("skills.cause.no_trace")
    if denials := [denial for probe in poll.probes for denial in probe.denials]:
        return say("skills.cause.denied", detail=denials[0])
    return say("skills.cause.unnamed" if agent == "command" else "skills.cause.ignored")

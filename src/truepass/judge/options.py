"""The options with which a caller chooses a judge."""

from dataclasses import dataclass

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.judge.evidence import LIMIT

MOST_VOTES = 100


@dataclass(frozen=True, kw_only=True)
class JudgeOptions:
    """Which model judges, how often it is asked, and how much it is shown."""

    judge: str | None = None
    """As `--judge` takes it. Default: the agent's own CLI, or the first that is logged in."""
    votes: int = 1
    characters: int = LIMIT
    """The most characters of material in one question. The rest is cut, visibly."""

    def __post_init__(self) -> None:
        if self.votes < 1 or self.characters < 1000:
            raise InputError(say("skill_errors.judge.limits"))
        if self.votes > MOST_VOTES:
            raise InputError(say("skill_errors.run.too_high_votes", most=MOST_VOTES, votes=self.votes))

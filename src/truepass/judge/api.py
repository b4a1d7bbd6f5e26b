"""The way into this folder: choose a model, and open a session with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from truepass.judge.budget import Budget
from truepass.judge.models import required_model
from truepass.judge.options import JudgeOptions
from truepass.judge.session import Judge
from truepass.repo.settings import project_root


@contextmanager
def consulting(options: JudgeOptions, budget: Budget | None = None) -> Iterator[Judge]:
    """Open a session with the named model, or else with the agent CLI that is logged in.

    Raises InputError where there is no model to ask.
    """
    model = required_model(options.judge)
    with Judge(model, root=Path(project_root()), budget=budget or Budget(), votes=options.votes) as judge:
        yield judge

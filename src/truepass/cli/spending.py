"""The flags of the commands that run agents or ask a judge."""

import sys
from dataclasses import fields
from typing import Any, TypeVar

import click

from truepass.agents import HEADLESS
from truepass.cli.options import Duration, together
from truepass.cli.usage import BadValue
from truepass.core.messages import say
from truepass.judge.options import JudgeOptions
from truepass.skills.runs.options import JOBS, MOST_JOBS, RunOptions

Options = TypeVar("Options")

MOST_UNASKED = 50
_COUNT = click.IntRange(min=1)


judge_option = click.option(
    "--judge",
    metavar="JUDGE",
    help=f"The model to ask: one of {', '.join(HEADLESS)}, with an optional :MODEL; or openai:MODEL or"
    " anthropic:MODEL. Default: the agent CLI that is logged in.",
)
judge_options = together(
    judge_option,
    click.option(
        "--votes", type=_COUNT, metavar="N", default=1, help="Ask the judge N times; the majority decides. Default: 1."
    ),
    click.option(
        "--judge-characters",
        "characters",
        type=int,
        metavar="N",
        default=JudgeOptions.characters,
        help=f"Cut what the judge is shown at N characters. Default: {JudgeOptions.characters}.",
    ),
)
_JOBS = click.IntRange(1, MOST_JOBS)
_limit_options = together(
    click.option(
        "--max-cost",
        type=click.FloatRange(min=0, min_open=True),
        metavar="USD",
        help="Stop once this much is spent.",
    ),
    click.option("--max-tokens", type=_COUNT, metavar="N", help="Stop once this many tokens are used."),
)
budget_options = together(
    click.option("--jobs", "-j", type=_JOBS, metavar="N", default=JOBS, help=f"How many at once. Default: {JOBS}."),
    _limit_options,
)


def _only_model(_context: click.Context, _option: click.Parameter, models: tuple[str, ...]) -> str | None:
    if len(set(models)) > 1:
        raise BadValue(say("usage.one_model"))
    return models[0] if models else None


_agent_options = together(
    click.option(
        "--agent",
        type=click.Choice(HEADLESS, case_sensitive=False),
        help="The agent to run. Default: the first that is logged in.",
    ),
    click.option(
        "--agent-command",
        metavar="CMD",
        help="Run this as the agent. It reads the prompt on stdin, and prints the answer or ATIF.",
    ),
)
_other_run_options = together(
    click.option(
        "--runs",
        type=_COUNT,
        metavar="N",
        help="How often to repeat each request. Default: in an evaluation, until the verdict is known; else up to 3.",
    ),
    click.option("--fresh", is_flag=True, help="Make every run anew. By default, those of the last week are reused."),
    click.option(
        "--allow-tools",
        multiple=True,
        metavar="TOOLS",
        help="Let the agent use these too, as in 'Bash(python3:*) WebFetch' or 'Edit(~/dir/**)'. Repeatable.",
    ),
    click.option(
        "--timeout", type=Duration(), default=RunOptions.timeout, help="The time limit for one turn. Default: 10m."
    ),
    click.option(
        "--retries",
        type=click.IntRange(min=0),
        metavar="N",
        default=RunOptions.retries,
        help=f"Try again after a crash, a timeout or a rate limit. Default: {RunOptions.retries}.",
    ),
    click.option(
        "--jobs", "-j", type=_JOBS, metavar="N", help=f"How many at once. Default: {JOBS}, or all of a cluster."
    ),
    click.option("--cluster", metavar="ADDRESS", help="Make the runs on the workers of this Dask scheduler."),
    _limit_options,
    click.option("--max-runs", type=_COUNT, metavar="N", help="Start the agent at most N times."),
    click.option(
        "--workspace", metavar="DIR", help="Where the runs are kept. Default: NAME-workspace beside the skill."
    ),
    click.option("--resume", is_flag=True, help="Go on after a stop. No finished run is repeated."),
    click.option("--dry-run", is_flag=True, help="Show the plan, and run nothing."),
    click.option("--yes", "-y", is_flag=True, help=f"Do not ask before more than {MOST_UNASKED} runs."),
)
run_options = together(
    _agent_options,
    click.option("--model", multiple=True, callback=_only_model, metavar="MODEL", help="The agent's model."),
    _other_run_options,
)
run_options_with_models = together(
    _agent_options,
    click.option("--model", "models", multiple=True, metavar="MODEL", help="The agent's model. Repeatable."),
    _other_run_options,
)


def options_of(kind: type[Options], flags: dict[str, Any]) -> Options:
    """Build a record of options from the flags that have the names of its fields."""
    return kind(**{field.name: flags[field.name] for field in fields(kind) if field.name in flags})  # type: ignore[arg-type]


def confirm(runs: int, lang: str, *, yes: bool, is_exact: bool = False) -> None:
    """Ask before many runs, if there is a terminal to ask at. A no aborts the command."""
    if runs > MOST_UNASKED and not yes and sys.stdin.isatty():
        question = say("skills.plan.confirm" if is_exact else "rounds.plan.confirm", count=runs)
        click.confirm(question.text(lang), abort=True, err=True)

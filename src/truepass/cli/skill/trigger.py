"""`truepass skill trigger`, and what it shares with `conflicts` and `optimize`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from truepass.cli.flaggroups import GroupedFlags
from truepass.cli.options import json_option, lang_option, language, together
from truepass.cli.output import json_text, print_json, write_file
from truepass.cli.progress import watching
from truepass.cli.spending import confirm, judge_option, options_of, run_options_with_models
from truepass.cli.usage import UsageError
from truepass.core.messages import say
from truepass.core.messages.recorded import recognised
from truepass.core.verdict import Verdict
from truepass.judge.options import JudgeOptions
from truepass.render.terminal import Line, show
from truepass.skills.permodel import gravest_exit_code, one_document, options_per_model
from truepass.skills.runs.options import RunOptions
from truepass.skills.skillfile import read_skill
from truepass.skills.triggers import report as triggers
from truepass.skills.triggers.api import draft_queries, run_triggers
from truepass.skills.triggers.plan import ProbePlan, TriggerOptions, make_plan

queries_option = click.option(
    "--queries", metavar="FILE", help="The trigger queries. Default: the skill's own, such as evals/trigger-eval.json."
)
steps_option = click.option(
    "--max-steps", type=click.IntRange(min=1), metavar="N", help="End a run after N tool calls. Default: 8."
)
minimum_options = together(
    click.option(
        "--min-precision",
        type=float,
        metavar="SHARE",
        help="Exit 1 if less than this share of its fires were right, as in 0.9.",
    ),
    click.option(
        "--min-recall",
        type=float,
        metavar="SHARE",
        help="Exit 1 if it fires on less than this share of the queries meant for it.",
    ),
)


@click.command("trigger", cls=GroupedFlags)
@click.argument("skill", default=".")
@queries_option
@click.option(
    "--with",
    "siblings",
    multiple=True,
    metavar="SKILL",
    help="Install another skill beside it, as a rival. Repeatable.",
)
@minimum_options
@click.option("--baseline", metavar="REV|DIR", help="An earlier version, to put the same queries to.")
@click.option("--fail-on-regression", is_flag=True, help="Exit 1 if it gets a query wrong that --baseline gets right.")
@click.option("--generate", is_flag=True, help="Have the judge draft 20 queries into a new file, and run nothing.")
@judge_option
@steps_option
@run_options_with_models
@lang_option
@json_option
def command(*, skill: str, **flags: Any) -> int:
    """Test whether the agent loads the skill in the folder SKILL when it should, and only then.

    It gives the agent each request in evals/trigger-eval.json. Write that file, or have it drafted with --generate.

    Exits 1 on a missed threshold or a regression. Exits 5, without scores, if even a request that names the skill does
    not load it.
    """
    lang = language(flags["lang"])
    if flags["generate"]:
        return _generate(skill, lang, flags)
    what, read = options_of(TriggerOptions, flags), read_skill(skill)
    runs = options_per_model(read, options_of(RunOptions, flags), flags["models"])
    plans = [make_plan(read, what, run) for run in runs]
    budget = runs[0].budget(plans[0].agent)
    showing_the_plan(lang, flags)(*plans)
    with watching(lang, resumable=True) as watch:
        results = [
            run_triggers(plan, budget, what, run=run, progress=watch) for plan, run in zip(plans, runs, strict=True)
        ]
    models, documents = [run.model for run in runs], [triggers.document(result, lang) for result in results]
    for result, document in zip(results, documents, strict=True):
        write_file(Path(result.folder, "result.json"), json_text(document))
    lines = triggers.model_lines(models, results, lang) if len(runs) > 1 else triggers.lines(results[0], lang)
    report(one_document(models, documents), list(lines), None, flags)
    return gravest_exit_code(result.exit_code for result in results)


def showing_the_plan(lang: str, flags: dict[str, Any]) -> Callable[..., None]:
    """Return the callback that shows a plan for each model, and asks before many runs. --dry-run ends the command."""

    def planned(*plans: ProbePlan) -> None:
        lines = [line for plan in plans for line in (*triggers.plan_lines(plan, lang), "")]
        if flags["dry_run"]:
            documents = [triggers.plan_document(plan, lang) for plan in plans]
            report(one_document([plan.agent.model for plan in plans], documents), lines[:-1], None, flags)
            raise click.exceptions.Exit
        show(lines, file=sys.stderr)
        runs = sum(plan.runs for plan in plans)
        confirm(min(runs, flags["max_runs"] or runs), lang, yes=flags["yes"] or flags["resume"])

    return planned


def report(document: dict[str, object], lines: list[Line], folder: str | None, flags: dict[str, Any]) -> None:
    """Print the document or the lines. With a `folder`, the document is also kept there as `result.json`."""
    if folder:
        write_file(Path(folder, "result.json"), json_text(document))
    if flags["as_json"]:
        print_json(document)
    else:
        show(lines)


def _generate(skill: str, lang: str, flags: dict[str, Any]) -> int:
    if flags["dry_run"]:
        raise UsageError(say("usage.generate_dry_run"))
    if len(flags["models"]) > 1:
        raise UsageError(say("usage.generate_one_model"))
    if flags["agent_command"] and not flags["judge"]:
        raise UsageError(say("usage.generate_needs_judge"))
    answer = draft_queries(skill, output=flags["queries"], judge=JudgeOptions(judge=flags["judge"] or flags["agent"]))
    path = os.path.relpath(answer.value) if answer.value else None
    told = (
        say("skills.trigger.drafted", path=path)
        if path
        else say("skills.judge.no_draft", problem=recognised(answer.problem))
    )
    report(
        {"file": path, "labels": "model-labelled", "problem": answer.problem, "raw": answer.raw},
        [told.text(lang)],
        None,
        flags,
    )
    return 0 if path else Verdict.CANNOT_RUN.exit_code

"""`truepass skill optimize`"""

from typing import Any

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.progress import watching
from truepass.cli.skill.trigger import queries_option, report, showing_the_plan, steps_option
from truepass.cli.spending import judge_option, options_of, run_options
from truepass.skills.runs.options import RunOptions
from truepass.skills.triggers import optimize_report
from truepass.skills.triggers.api import optimize_description
from truepass.skills.triggers.optimize_plan import OptimizeOptions


@click.command("optimize")
@click.argument("skill", default=".")
@queries_option
@click.option("--confirm", metavar="FILE", help="About 40 other queries, to confirm the winner on. Default: drafted.")
@click.option("--no-confirm", is_flag=True, help="Skip that; the result is then called unconfirmed.")
@click.option(
    "--with",
    "siblings",
    multiple=True,
    metavar="SKILL",
    help="A skill whose queries it may not take. Repeatable. Default: those beside it.",
)
@click.option("--no-siblings", is_flag=True, help="Install it alone.")
@click.option("--miss-weight", type=float, metavar="W", help="A miss counts as W false fires. Default: 1.")
@click.option("--rounds", type=int, metavar="N", help="At most N rewrites. Default and most: 5.")
@click.option("--seed", type=int, metavar="N", help="Of the split into training and test. Default: 0.")
@click.option("--apply", is_flag=True, help="Write the new description into SKILL.md.")
@judge_option
@steps_option
@run_options
@lang_option
@json_option
def command(*, skill: str, judge: str | None, **flags: Any) -> int:
    """Have a model rewrite the description from its failures, and confirm the winner on queries that had no part.

    Prints a diff. Exits 0 also for "no real improvement", and 5 when errors or a limit leave no answer.
    """
    lang = language(flags["lang"])
    what, run = options_of(OptimizeOptions, flags), options_of(RunOptions, flags)
    with watching(lang, resumable=True) as watch:
        result = optimize_description(
            skill, what, run=run, judge=judge, planned=showing_the_plan(lang, flags), progress=watch
        )
    report(optimize_report.document(result, lang), list(optimize_report.lines(result, lang)), result.folder, flags)
    return result.exit_code

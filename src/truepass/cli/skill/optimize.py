"""`truepass skill optimize`"""

from typing import Any

import click

from truepass.cli.flaggroups import GroupedFlags
from truepass.cli.options import json_option, lang_option, language
from truepass.cli.progress import watching
from truepass.cli.skill.trigger import queries_option, report, showing_the_plan, steps_option
from truepass.cli.spending import judge_option, options_of, run_options
from truepass.skills.runs.options import RunOptions
from truepass.skills.triggers import optimize_report
from truepass.skills.triggers.api import optimize_description
from truepass.skills.triggers.optimize_plan import OptimizeOptions


@click.command("optimize", cls=GroupedFlags)
@click.argument("skill", default=".")
@queries_option
@click.option("--confirm", metavar="FILE", help="About 40 other queries, to confirm the winner on. Default: drafted.")
@click.option("--no-confirm", is_flag=True, help="Do not confirm the winner on other queries.")
@click.option(
    "--with",
    "siblings",
    multiple=True,
    metavar="SKILL",
    help="Another skill, whose queries this one must not take. Repeatable. Default: those beside it.",
)
@click.option("--no-siblings", is_flag=True, help="Test it without other skills.")
@click.option("--miss-weight", type=float, metavar="W", help="Count a failure to fire as W wrong fires. Default: 1.")
@click.option("--rounds", type=int, metavar="N", help="Rewrite it up to N times, from 1 to 5. Default: 5.")
@click.option(
    "--seed", type=int, metavar="N", help="The seed that splits the queries into training and test. Default: 0."
)
@click.option("--apply", is_flag=True, help="Write the new description into SKILL.md.")
@judge_option
@steps_option
@run_options
@lang_option
@json_option
def command(*, skill: str, judge: str | None, **flags: Any) -> int:
    """Have a model improve the skill's description, so that it fires on the right requests.

    The judge rewrites it from the queries that go wrong. The best draft must then beat the original on fresh queries.
    You get a diff, and --apply writes it.

    Exits 0 also when nothing was better, and 5 when errors or a limit leave no answer.
    """
    lang = language(flags["lang"])
    what, run = options_of(OptimizeOptions, flags), options_of(RunOptions, flags)
    with watching(lang, resumable=True) as watch:
        result = optimize_description(
            skill, what, run=run, judge=judge, planned=showing_the_plan(lang, flags), progress=watch
        )
    report(optimize_report.document(result, lang), list(optimize_report.lines(result, lang)), result.folder, flags)
    return result.exit_code

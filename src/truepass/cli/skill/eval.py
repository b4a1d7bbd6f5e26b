"""`truepass skill eval`"""

import sys
from typing import Any

import click

from truepass.cli.options import language
from truepass.cli.output import print_json
from truepass.cli.progress import watching
from truepass.cli.skill.analyze import report, report_options
from truepass.cli.spending import confirm, judge_options, options_of, run_options
from truepass.judge.options import JudgeOptions
from truepass.render.terminal import show
from truepass.skills.evals.api import evaluate_skill, plan_evaluation
from truepass.skills.evals.planning import report as plan_report
from truepass.skills.evals.planning.plan import EvalPlan
from truepass.skills.evals.planning.planner import INVOCATIONS, EvalOptions
from truepass.skills.evals.results import Thresholds
from truepass.skills.runs.options import RunOptions


@click.command("eval")
@click.argument("skill", default=".")
@click.option("--evals", metavar="FILE", help="The suite. Default: the one in evals/ or in the workspace.")
@click.option("--case", "cases", multiple=True, metavar="NAME", help="Only this case, by name or id. Repeatable.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only the cases with this tag. Repeatable.")
@click.option("--baseline", metavar="previous|REV|DIR", help="An earlier version to beat. Default: no skill.")
@click.option("--reuse-baseline", is_flag=True, help="Take unchanged baseline runs from the last iteration.")
@click.option(
    "--invoke",
    type=click.Choice(INVOCATIONS, case_sensitive=False),
    help="Tell the agent to use the skill (the default), or leave it to fire.",
)
@click.option("--rubric", metavar="FILE|default", help="Also score each run on this rubric.")
@click.option("--hypothesis", default="", metavar="TEXT", help="What your change should bring about; stored with it.")
@run_options
@judge_options
@report_options
def command(*, skill: str, **flags: Any) -> int:
    """Run each case with the skill and with its baseline, and say whether the skill helps beyond noise.

    Exits 1 on `hurts` or a missed threshold, and 5 when errors or a usage limit leave no answer. `--judge none` leaves
    prose checks ungraded; so does --agent-command, unless --judge is given.
    """
    lang = language(flags["lang"])
    what, run, judge = options_of(EvalOptions, flags), options_of(RunOptions, flags), options_of(JudgeOptions, flags)
    thresholds = options_of(Thresholds, flags)
    if flags["dry_run"]:
        plan = plan_evaluation(skill, what, run=run, judge=judge)
        if flags["as_json"]:
            print_json(plan_report.document(plan, lang))
        else:
            show(plan_report.lines(plan, lang))
        return 0

    def planned(plan: EvalPlan) -> None:
        show([*plan_report.lines(plan, lang), ""], file=sys.stderr)
        confirm(min(plan.runs, run.max_runs or plan.runs), lang, yes=flags["yes"])

    with watching(lang, resumable=True) as watch:
        result = evaluate_skill(
            skill, what, run=run, judge=judge, thresholds=thresholds, lang=lang, planned=planned, progress=watch
        )
    return report(result, lang, flags)

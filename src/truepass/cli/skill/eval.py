"""`truepass skill eval`"""

import sys
from typing import Any

import click

from truepass.cli.flaggroups import GroupedFlags
from truepass.cli.options import language, together
from truepass.cli.output import print_json, write_report
from truepass.cli.progress import watching
from truepass.cli.skill.analyze import report, report_options
from truepass.cli.spending import confirm, judge_options, options_of, run_options_with_models
from truepass.cli.usage import UsageError
from truepass.core.messages import say
from truepass.judge.options import JudgeOptions
from truepass.render.terminal import show
from truepass.skills.evals import models_report
from truepass.skills.evals import report as evaluation
from truepass.skills.evals.api import plan_evaluation, run_evaluation
from truepass.skills.evals.planning import report as plan_report
from truepass.skills.evals.planning.planner import INVOCATIONS, EvalOptions
from truepass.skills.evals.results import EvalResult, Thresholds
from truepass.skills.permodel import gravest_exit_code, one_document, options_per_model
from truepass.skills.runs.options import RunOptions
from truepass.skills.skillfile import read_skill

evaluation_options = together(
    click.option("--evals", metavar="FILE", help="The suite. Default: the one in evals/ or in the workspace."),
    click.option("--case", "cases", multiple=True, metavar="NAME", help="Only this case, by name or id. Repeatable."),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only the cases with this tag. Repeatable."),
    click.option(
        "--baseline",
        metavar="previous|REV|DIR",
        help="Compare with the version last evaluated, a git revision or a folder. Default: no skill.",
    ),
    click.option("--reuse-baseline", is_flag=True, help="With --fresh, still reuse the baseline's runs."),
    click.option(
        "--invoke",
        type=click.Choice(INVOCATIONS, case_sensitive=False),
        help="Tell the agent to use the skill (the default), or let it decide.",
    ),
    click.option("--rubric", metavar="FILE|default", help="Also score each run on this rubric."),
    click.option(
        "--hypothesis",
        default="",
        metavar="TEXT",
        help="A note of what your edit should bring about, kept with the results.",
    ),
)


@click.command("eval", cls=GroupedFlags)
@click.argument("skill", default=".")
@evaluation_options
@run_options_with_models
@judge_options
@report_options
def command(*, skill: str, **flags: Any) -> int:
    """Find out whether the skill in the folder SKILL helps.

    Your agent does each case several times with the skill and without it, and the shares of checks that pass are
    compared. The verdict is `helps`, `hurts` or `inconclusive`. The runs use your agent's login, so see the plan first
    with --dry-run.

    Checks that are plain sentences need a judge. They stay ungraded with `--judge none`, and with --agent-command
    unless you name one.

    Exits 1 on `hurts` or a missed threshold, and 5 when errors or a usage limit leave no answer.
    """
    lang = language(flags["lang"])
    what, judge = options_of(EvalOptions, flags), options_of(JudgeOptions, flags)
    thresholds = options_of(Thresholds, flags)
    runs = options_per_model(read_skill(skill), options_of(RunOptions, flags), flags["models"])
    if len(runs) > 1 and thresholds.since:
        raise UsageError(say("usage.since_one_model"))
    models = [run.model for run in runs]
    plans = [plan_evaluation(skill, what, run=run, judge=judge, thresholds=thresholds) for run in runs]
    budget = runs[0].budget(plans[0].agent)
    plan_lines = [line for plan in plans for line in (*plan_report.lines(plan, lang), "")]
    if flags["dry_run"]:
        if flags["as_json"]:
            print_json(one_document(models, [plan_report.document(plan, lang) for plan in plans]))
        else:
            show(plan_lines[:-1])
        return 0

    show(plan_lines, file=sys.stderr)
    most = sum(plan.runs for plan in plans)
    confirm(min(most, flags["max_runs"] or most), lang, yes=flags["yes"], is_exact=flags["runs"] is not None)
    with watching(lang, resumable=True) as watch:
        results = [
            run_evaluation(plan, budget, run=run, judge=judge, thresholds=thresholds, lang=lang, progress=watch)
            for plan, run in zip(plans, runs, strict=True)
        ]
    if len(results) == 1:
        return report(results[0], lang, flags)
    return _report_models(models, results, lang, flags)


def _report_models(models: list[str | None], results: list[EvalResult], lang: str, flags: dict[str, Any]) -> int:
    if flags["junit_file"]:
        write_report(flags["junit_file"], models_report.junit(models, results, lang), lang)
    if flags["as_json"]:
        print_json(one_document(models, [evaluation.document(result, lang) for result in results]))
    else:
        show(models_report.lines(models, results, lang))
    return gravest_exit_code(result.exit_code for result in results)

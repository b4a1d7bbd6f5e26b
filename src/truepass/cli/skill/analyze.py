"""`truepass skill analyze`, and the report that it shares with `skill eval`."""

from typing import Any

import click

from truepass.cli.options import json_option, junit_option, lang_option, language, together
from truepass.cli.output import print_json, write_report
from truepass.cli.spending import options_of
from truepass.render.terminal import show
from truepass.skills.evals import report as evaluation
from truepass.skills.evals.api import analyze_iteration
from truepass.skills.evals.results import EvalResult, Thresholds

report_options = together(
    click.option(
        "--min-lift",
        type=float,
        metavar="SHARE",
        help="Exit 1 if the pass rate gains less than this. 0.1 is 10 points.",
    ),
    click.option(
        "--min-pass-rate", type=float, metavar="SHARE", help="Exit 1 if the skill's pass rate is below this, as in 0.8."
    ),
    click.option(
        "--margin",
        type=float,
        metavar="SHARE",
        help="Accept a cheaper version whose pass rate is at most this much lower.",
    ),
    junit_option,
    click.option(
        "--fail-on-regression",
        is_flag=True,
        help="Exit 1 if a case is worse than in --baseline, or else in the iteration before.",
    ),
    click.option("--since", metavar="DIR", help="The iteration to compare with, instead of the one before."),
    lang_option,
    json_option,
)
arms_option = click.option(
    "--arms",
    metavar="TESTED,BASELINE",
    callback=lambda _context, _option, text: text.split(",") if text else (),
    help="The folders of the runs with the skill and of its baseline, if their names are unusual.",
)


@click.command("analyze")
@click.argument("iteration", default=".")
@arms_option
@report_options
def command(*, iteration: str, arms: list[str], **flags: Any) -> int:
    """Report again on stored runs, also those that skill-creator made.

    ITERATION is a folder such as notes-workspace/iteration-1. Name a workspace or a skill to get its last one. No model
    is asked, and nothing is written. The exit codes are those of `truepass skill eval`.
    """
    lang = language(flags["lang"])
    return report(analyze_iteration(iteration, arms=arms, thresholds=options_of(Thresholds, flags)), lang, flags)


def report(result: EvalResult, lang: str, flags: dict[str, Any]) -> int:
    """Show an evaluation in the forms that the flags ask for, and return its exit code."""
    if flags["junit_file"]:
        write_report(flags["junit_file"], evaluation.junit(result, lang), lang)
    if flags["as_json"]:
        print_json(evaluation.document(result, lang))
    else:
        show(evaluation.lines(result, lang))
    return result.exit_code

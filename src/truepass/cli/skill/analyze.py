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
    click.option("--min-lift", type=float, metavar="SHARE", help="Exit 1 if the lift in pass rate is less, as in 0.1."),
    click.option("--min-pass-rate", type=float, metavar="SHARE", help="Exit 1 if the skill's pass rate is less."),
    click.option(
        "--margin", type=float, metavar="SHARE", help="A cheaper version wins if it is at most this much worse."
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
    help="The two arms, where their names do not tell.",
)


@click.command("analyze")
@click.argument("iteration", default=".")
@arms_option
@report_options
def command(*, iteration: str, arms: list[str], **flags: Any) -> int:
    """Analyse an iteration made by truepass, skill-creator or by hand. No model is asked, and nothing is written.

    For a workspace or a skill, takes its last iteration.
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

"""`truepass skill add`"""

import os

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.core.messages import say
from truepass.render.terminal import show
from truepass.skills.loop.api import add_case
from truepass.skills.suites import report as cases
from truepass.skills.suites.records import Suite


@click.command("add")
@click.argument("skill")
@click.argument("source", metavar="RUN_FOLDER|TRANSCRIPT")
@click.option(
    "--turn", type=click.IntRange(min=1), metavar="N", help="As `truepass audit` numbers them. Default: the last."
)
@click.option("--check", "checks", multiple=True, metavar="TEXT", help="What should hold. Repeatable.")
@click.option("--name", metavar="NAME", help="The new case's name. Default: past-failure-N.")
@click.option("--evals", metavar="FILE", help="The suite. Default: the skill's own, or a new one.")
@lang_option
@json_option
def command(
    *,
    skill: str,
    source: str,
    turn: int | None,
    checks: tuple[str, ...],
    name: str | None,
    evals: str | None,
    lang: str | None,
    as_json: bool,
) -> None:
    """Add a failed run, or a turn of a real transcript, to the suite as a case that is tagged past-failure."""
    lang = language(lang)
    path, case = add_case(skill, source, turn=turn, checks=checks, name=name, evals=evals)
    if as_json:
        print_json(cases.document(Suite(path, (case,))))
    else:
        *told, _summary = cases.lines(Suite(path, (case,)), lang)
        show([*told, say("loop.report.added", path=os.path.relpath(path)).text(lang)])

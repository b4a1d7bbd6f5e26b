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
    "--turn",
    type=click.IntRange(min=1),
    metavar="N",
    help="The transcript's turn, as `truepass audit` numbers them. Default: the last.",
)
@click.option("--check", "checks", multiple=True, metavar="TEXT", help="A check for the new case. Repeatable.")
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
    """Add a failure to the skill's suite, as a case with the tag past-failure.

    Name the folder of a run that failed, or the transcript of a real conversation with your agent.
    """
    lang = language(lang)
    path, case = add_case(skill, source, turn=turn, checks=checks, name=name, evals=evals)
    if as_json:
        print_json(cases.document(Suite(path, (case,))))
    else:
        *told, _summary = cases.lines(Suite(path, (case,)), lang)
        show([*told, say("loop.report.added", path=os.path.relpath(path)).text(lang)])

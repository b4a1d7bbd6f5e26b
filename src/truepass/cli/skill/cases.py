"""`truepass skill cases`"""

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.render.terminal import show
from truepass.skills.suites import report as cases
from truepass.skills.suites.api import read_cases


@click.command("cases")
@click.argument("file", default=".", metavar="[FILE|SKILL]")
@lang_option
@json_option
def command(*, file: str, lang: str | None, as_json: bool) -> None:
    """Show how a file of cases or trigger queries is understood, and name the keys that have no effect."""
    lang, suite = language(lang), read_cases(file)
    if as_json:
        print_json(cases.document(suite))
    else:
        show(cases.lines(suite, lang))

"""`truepass init`"""

import sys

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.core.messages import Message, say
from truepass.core.verdict import Verdict
from truepass.init import report
from truepass.init.api import init_project
from truepass.init.records import InitResult
from truepass.render import terminal


@click.command("init")
@click.option("--yes", "-y", is_flag=True, help="Write truepass.toml without asking.")
@lang_option
@json_option
def command(*, yes: bool, lang: str | None, as_json: bool) -> int:
    """Find how this project is tested and started, try that in a copy, and write what worked to truepass.toml.

    Each command is named before it runs. Installs, tests and the app can reach the network; on Linux, migrations and
    seeds cannot. A setting that the file has is never changed. With --lang ko, the file also gets that language.

    Exits 0, or 4 if there was no terminal to ask on, or 5 if nothing was found that works.
    """
    return run(yes=yes, lang=language(lang), as_json=as_json)


def run(*, yes: bool, lang: str, as_json: bool) -> int:
    was_asked = False

    def ask(result: InitResult) -> bool:
        nonlocal was_asked
        was_asked = True
        terminal.show(report.lines(result, lang), file=sys.stderr if as_json else sys.stdout)
        return click.confirm(say("init.ask.write").text(lang), default=True, err=True)

    def confirm(question: Message) -> bool:
        return click.confirm(terminal.harmless(question.text(lang)), default=False, err=True)

    result = init_project(
        write=yes or (sys.stdin.isatty() and ask),
        lang=lang,
        progress=lambda step: terminal.progress(step.text(lang)),
        confirm=confirm if sys.stdin.isatty() and not yes else None,
    )
    last_line = report.last_line(result, lang, was_asked=was_asked)
    if as_json:
        print_json({**report.document(result, lang), "message": last_line})
    else:
        terminal.show([*(() if was_asked else report.lines(result, lang)), last_line])
    if result.added and not (result.written or was_asked):
        return Verdict.NEEDS_HUMAN.exit_code
    return 0 if result.has_settings else Verdict.CANNOT_RUN.exit_code

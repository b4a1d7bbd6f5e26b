"""`truepass run`"""

import sys
from collections.abc import Callable
from typing import TextIO

import click

from truepass.cli.options import chosen_issue, issue_options, json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.issues.verifying import run_command
from truepass.render import terminal
from truepass.verify.report import run


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("argv", nargs=-1, required=True, metavar="-- COMMAND...")
@issue_options
@lang_option
@json_option
def command(
    *,
    argv: tuple[str, ...],
    issue: str | None,
    no_issue: bool,
    covers: tuple[str, ...],
    lang: str | None,
    as_json: bool,
) -> int:
    """Run COMMAND in your own folder, and record its result as evidence about the current files.

    Use it for a check that cannot run in a copy, as those of `truepass verify` do. Exits as COMMAND did.
    """
    lang = language(lang)
    result = run_command(
        argv,
        stdout=_into(sys.stderr if as_json else sys.stdout),
        stderr=_into(sys.stderr),
        issue=chosen_issue(issue, no_issue=no_issue),
        covers=covers,
    )
    if as_json:
        print_json(run.document(result, lang))
    else:
        terminal.show(run.lines(result, lang))
    return result.exit_code


def _into(stream: TextIO) -> Callable[[bytes], None]:
    def write(chunk: bytes) -> None:
        stream.buffer.write(chunk)
        stream.buffer.flush()

    return write

"""`truepass issue`"""

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.issues import report as issues
from truepass.issues import status_report
from truepass.issues.api import IssueUpdate, close_issue, issues_and_problems, note_issue, open_issue, shown_issue
from truepass.render.documents import plain
from truepass.render.terminal import show


@click.group("issue")
def command() -> None:
    """Keep a record of a bug, which the next agent reads first. Only checks count as evidence, and notes do not."""


@command.command("open")
@click.argument("name")
@click.option("--symptom", default="", metavar="TEXT", help="What goes wrong, as a user sees it.")
@click.option("--spec", metavar="FILE", help="A spec that must pass before it can be closed.")
@click.option("--base", metavar="REV", help="The code with the bug. Default: the files as they are.")
@lang_option
@json_option
def open_command(
    *, name: str, symptom: str, spec: str | None, base: str | None, lang: str | None, as_json: bool
) -> int:
    """Start a record of a bug, and remember the code that has it. Open a closed issue again if its bug is back."""
    lang = language(lang)
    return _told(open_issue(name, symptom=symptom, spec=spec, base=base), "opened", lang, as_json=as_json)


@command.command("note")
@click.argument("name", required=False)
@click.option("--cause", multiple=True, metavar="TEXT", help="The root cause.")
@click.option("--fix", multiple=True, metavar="TEXT", help="What was changed.")
@click.option("--risk", multiple=True, metavar="TEXT", help="What may still go wrong.")
@click.option("--unverified", multiple=True, metavar="TEXT", help="What has not been seen working.")
@click.option("--later", multiple=True, metavar="TEXT", help="A check that must wait, with its condition or date.")
@click.option("--when", default="", metavar="TEXT", help="The condition or date for --later.")
@click.option("--withdraw", multiple=True, metavar="ID", help="Drop this open item. For people only.")
@lang_option
@json_option
def note_command(
    *,
    name: str | None,
    cause: tuple[str, ...],
    fix: tuple[str, ...],
    risk: tuple[str, ...],
    unverified: tuple[str, ...],
    later: tuple[str, ...],
    when: str,
    withdraw: tuple[str, ...],
    lang: str | None,
    as_json: bool,
) -> int:
    """Add words to the record. A note never counts as evidence. Each kind of note is repeatable."""
    lang = language(lang)
    update = note_issue(
        name, cause=cause, fix=fix, risk=risk, unverified=unverified, later=later, when=when, withdraw=withdraw
    )
    return _told(update, "noted", lang, as_json=as_json)


@command.command("close")
@click.argument("name", required=False)
@click.option("--abandon", metavar="REASON", help="Close it without a fix. For people only.")
@lang_option
@json_option
def close_command(*, name: str | None, abandon: str | None, lang: str | None, as_json: bool) -> int:
    """Close an issue as fixed. Exits 1, and leaves it open, until it is proven and nothing is left to check."""
    lang = language(lang)
    return _told(close_issue(name, abandon=abandon), "closed", lang, as_json=as_json)


@command.command("show")
@click.argument("name", required=False)
@lang_option
@json_option
def show_command(*, name: str | None, lang: str | None, as_json: bool) -> None:
    """Print the whole record, with its earlier attempts, as it stands on the current files."""
    lang = language(lang)
    summary, now, text = shown_issue(name, lang)
    if as_json:
        print_json(plain(summary, lang) | status_report.document(now, lang))
    else:
        show([text])


@command.command("list")
@lang_option
@json_option
def list_command(*, lang: str | None, as_json: bool) -> None:
    """List the issues, the open ones first."""
    lang = language(lang)
    found, problems = issues_and_problems(".")
    if as_json:
        print_json({"issues": plain(found, lang), "warnings": plain(problems, lang)})
    else:
        show([*issues.table(found, lang), *status_report.warning_lines(problems, lang)])


def _told(update: IssueUpdate, action: str, lang: str, *, as_json: bool) -> int:
    if as_json:
        print_json(issues.document(update, lang))
    else:
        show(issues.lines(update, action, lang))
    return int(update.refused)

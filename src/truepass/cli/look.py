"""`truepass look`"""

import click

from truepass.cli.options import (
    Duration,
    WithCommand,
    base_option,
    chosen_issue,
    issue_options,
    json_option,
    lang_option,
    language,
    project_root,
    steps_shown,
)
from truepass.cli.output import print_json
from truepass.issues.verifying import look
from truepass.render import terminal
from truepass.verify.report import look as report


@click.command("look", cls=WithCommand)
@click.argument("paths", nargs=-1, metavar="[PATH|FILE...]")
@click.option(
    "--viewport",
    "viewports",
    multiple=True,
    metavar="WxH",
    help="The size of the browser's window. Repeatable. Default: 1280x800 and 390x844.",
)
@click.option(
    "--do",
    multiple=True,
    metavar="ACTION",
    help="Do this on the page first: click, fill, select, press or hover. Name the element by its label or by a CSS "
    "selector. Repeatable.",
)
@click.option("--expect", multiple=True, metavar="TEXT", help="Text that must be there after the change. Repeatable.")
@click.option("--gone", multiple=True, metavar="TEXT", help="Text that must be gone after the change. Repeatable.")
@click.option("--capture", metavar="CMD", default="", help="Compare the PNG that this command writes to $SHOT.")
@click.option(
    "--ignore",
    multiple=True,
    metavar="SELECTOR",
    help="Leave out the part of the page that this CSS selector matches. Repeatable.",
)
@click.option("--no-login", is_flag=True, help="Look as a visitor who has not signed in.")
@base_option
@click.option("--timeout", type=Duration(), help="The time limit. Default: 60s for a page, 10m for a command.")
@issue_options
@lang_option
@json_option
def command(
    *,
    paths: tuple[str, ...],
    argv: list[str],
    viewports: tuple[str, ...],
    do: tuple[str, ...],
    expect: tuple[str, ...],
    gone: tuple[str, ...],
    capture: str,
    ignore: tuple[str, ...],
    no_login: bool,
    base: str | None,
    timeout: float | None,
    issue: str | None,
    no_issue: bool,
    covers: tuple[str, ...],
    lang: str | None,
    as_json: bool,
) -> int:
    """Show a page, or a command's output, before and after the change: what changed, broke and was mended.

    \b
    truepass look                 (the pages that the changed files serve)
    truepass look /orders --do 'click "Cancel" in the row "Teapot"' --expect Cancelled
    truepass look /signup --do 'fill Email with a@example.com' --do 'press Enter' --gone Invalid
    truepass look /todos --do 'click .toggle' --expect '0 items left'
    truepass look site/index.html --viewport 390x844
    truepass look --expect 42 -- 'curl -s "$APP/api/total"'
    truepass look --capture 'xvfb-run python3 screenshot.py "$SHOT"'

    \b
    The last line and the exit code say who acts next:
    0  pass         Something changed, and nothing broke.
    1  code_defect  Something broke, or --expect or --gone does not hold. Fix the code.
    3  spec_defect  This shows no difference. Look at another page, or expect something else.
    4  needs_human  A person must decide.
    5  cannot_run   Something is missing, and the report says what.
    """
    lang = language(lang)
    result = look(
        paths,
        command=argv or None,
        capture=capture,
        viewports=viewports,
        do=do,
        expect=expect,
        gone=gone,
        ignore=ignore,
        login=not no_login,
        lang=lang,
        base=base,
        timeout=timeout,
        progress=steps_shown(lang),
        issue=chosen_issue(issue, no_issue=no_issue),
        covers=covers,
    )
    root = project_root()
    saved = report.save(result, root, lang)
    if as_json:
        print_json(report.document(result, saved, root, lang))
    else:
        terminal.show(report.lines(result, saved, root, lang))
    return result.verdict.exit_code

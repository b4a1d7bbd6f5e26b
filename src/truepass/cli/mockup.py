"""`truepass mockup`: compare a real page with its mockup."""

import os
from pathlib import Path

import click

from truepass.cli.options import (
    FOLDER,
    Duration,
    chosen_issue,
    html_option,
    issue_options,
    json_option,
    lang_option,
    language,
    project_root,
)
from truepass.cli.output import print_json, require_writable, write_file
from truepass.cli.usage import UsageError
from truepass.core.messages import say
from truepass.issues.link import IssueChoice
from truepass.issues.mockups import mockup_for_issue
from truepass.pages import report, report_files
from truepass.render import terminal
from truepass.verify.app.mockup_runs import MockupRequest, mockup_proof


@click.command("mockup")
@click.argument("mockup")
@click.argument("page")
@click.option(
    "--viewport",
    "viewports",
    multiple=True,
    metavar="WxH",
    help="The window's size. Repeatable. Default: a picture's own, else 1280x800.",
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="SELECTOR",
    help="Leave out the part of the page that this CSS selector matches. Repeatable.",
)
@click.option("--timeout", type=Duration(), help="The time limit for a page to load. Default: 30s.")
@click.option(
    "--out",
    "--output",
    "-o",
    "out",
    type=FOLDER,
    metavar="DIR",
    help="The folder for the report and pictures. Default: under .truepass/local/.",
)
@html_option
@issue_options
@lang_option
@json_option
def command(
    *,
    mockup: str,
    page: str,
    viewports: tuple[str, ...],
    ignore: tuple[str, ...],
    timeout: float | None,
    out: Path | None,
    html_file: Path | None,
    issue: str | None,
    no_issue: bool,
    covers: tuple[str, ...],
    lang: str | None,
    as_json: bool,
) -> int:
    """Name each difference between a real page and its design.

    MOCKUP is an HTML, SVG, PNG, JPEG or WebP file. PAGE is a path of the app, a URL or an HTML file.

    \b
    truepass mockup design/order.html /order
    truepass mockup design/order.html http://localhost:3000/order
    truepass mockup design/order@2x.png dist/order.html --ignore .clock

    Exits 0 if they match, 1 if they differ (code_defect), 3 if the comparison could show nothing (spec_defect),
    and 5 if something is missing (cannot_run).
    """
    lang = language(lang)
    if html_file and os.path.realpath(html_file) in map(os.path.realpath, (mockup, page)):
        raise UsageError(say("usage.html_is_compared"))
    require_writable(html_file)
    request = MockupRequest(mockup, page, viewports, ignore, timeout)
    result, warnings, _is_recorded = mockup_for_issue(
        request, IssueChoice(chosen_issue(issue, no_issue=no_issue), covers)
    )
    root = project_root()
    proof = mockup_proof(root, request, result)
    files = report_files.save(result, proof, lang, root, out)
    if html_file:
        write_file(html_file, report_files.html_page(result, proof, lang))
        files = files._replace(report=html_file.absolute())
    if as_json:
        print_json(report.document(result, proof, files, lang, warnings))
    else:
        terminal.show(report.lines(result, proof, files, lang, warnings))
    return result.verdict.exit_code

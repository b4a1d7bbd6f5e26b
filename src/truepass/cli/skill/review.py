"""`truepass skill review`"""

import os
import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from truepass.cli.options import FILE, json_option, lang_option, language
from truepass.cli.output import print_json, write_file
from truepass.cli.skill.analyze import arms_option
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.render.terminal import show
from truepass.skills.evals.storage.loading import read_iteration
from truepass.skills.review.choosing import last_iterations
from truepass.skills.review.entries import import_downloads, stored_entries, unsettled_runs
from truepass.skills.review.opening import opened_in_browser
from truepass.skills.review.page import page
from truepass.skills.review.server import listening
from truepass.system.saving import writing


@click.command("review")
@click.argument("iteration", default=".")
@click.option("--export", type=FILE, help="Write one offline HTML file instead.")
@click.option(
    "--import",
    "downloads",
    type=FILE,
    multiple=True,
    help="Merge in a file that an export gave as a download, and serve nothing. May be repeated.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to serve on. Default: the iteration's own, if it is free.",
)
@click.option("--no-open", is_flag=True, help="Print the address, and open no browser.")
@arms_option
@lang_option
@json_option
def command(
    *,
    iteration: str,
    export: Path | None,
    downloads: tuple[Path, ...],
    port: int | None,
    no_open: bool,
    arms: list[str],
    lang: str | None,
    as_json: bool,
) -> None:
    """Open a page for an iteration, or for the last of a skill or a workspace. It is served on loopback until Ctrl-C.

    Feedback goes to feedback.json as you type, your own grades to labels.json, and blind choices to choices.json.
    """
    lang, (latest, *others) = language(lang), last_iterations(Path(iteration))
    found = read_iteration(latest, arms)
    show(
        (say("review.told.other", folder=shlex.quote(os.path.relpath(each))).text(lang) for each in others),
        file=sys.stderr,
    )

    def tell(key: str, value: str) -> None:
        if as_json:
            print_json({key: value})
        else:
            show([say(f"review.told.{key}", place=value).text(lang)])

    if downloads:
        with writing():
            import_downloads(found, downloads)
        if unsettled := unsettled_runs(found.path):
            show([say("review.told.unsettled", count=unsettled).text(lang)], file=sys.stderr)
        if not export:
            return tell("imported", os.path.relpath(found.path))
        found = read_iteration(latest, arms)
    if export:
        write_file(export, page(found, lang, served=False))
        return tell("file", str(export))
    # Read only so that a damaged file is an error here, and not in the browser.
    stored_entries(found.path)
    try:
        server = listening(found, lang, port)
    except OSError as error:
        raise InputError(say("usage.port_taken", port=port, reason=error.strerror)) from error
    with server, suppress(KeyboardInterrupt), ExitStack() as stack:
        tell("url", server.url)
        if not no_open and sys.stdout.isatty():
            stack.enter_context(opened_in_browser(server.url))
        server.serve_forever()
    return None

"""`truepass skill review`"""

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
from truepass.skills.evals.storage.loading import iteration_at, read_iteration
from truepass.skills.loop.feedback import read_feedback
from truepass.skills.review.opening import opened_in_browser
from truepass.skills.review.page import page
from truepass.skills.review.server import listening


@click.command("review")
@click.argument("iteration", default=".")
@click.option("--export", type=FILE, help="Write one offline HTML file instead.")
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
    port: int | None,
    no_open: bool,
    arms: list[str],
    lang: str | None,
    as_json: bool,
) -> None:
    """Open a page for an iteration, or for the last of a skill or a workspace. It is served on loopback until Ctrl-C.

    Feedback goes to feedback.json as you type, and your own grades to labels.json.
    """
    lang, found = language(lang), read_iteration(iteration_at(Path(iteration)), arms)

    def tell(key: str, value: str) -> None:
        if as_json:
            print_json({key: value})
        else:
            show([say(f"review.told.{key}", place=value).text(lang)])

    if export:
        write_file(export, page(found, lang, served=False))
        return tell("file", str(export))
    # Read only so that a damaged file is an error here, and not in the browser.
    read_feedback(found.path)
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

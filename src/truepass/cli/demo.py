import sys

import click

from truepass.cli.options import lang_option, language
from truepass.language import say
from truepass.reports.terminal import show
from truepass.setup.demo import play
from truepass.verdict import Verdict
from truepass.worktree.git import GitError


@click.command("demo")
@lang_option
def command(*, lang: str | None) -> int:
    """Build a tiny repository with a bug, and watch truepass judge three attempts to fix it and one claim."""
    lang = language(lang)
    try:
        return 0 if play(lang, show) else Verdict.CANNOT_RUN.exit_code
    except GitError as error:
        show([say("verify.cannot.git", error=error).text(lang)], file=sys.stderr)
        return Verdict.CANNOT_RUN.exit_code

"""`truepass demo`."""

import sys
import tempfile
from pathlib import Path

import click

from truepass.cli.demo.fix import play
from truepass.cli.options import FOLDER, lang_option, language
from truepass.cli.usage import UsageError
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.render.terminal import show
from truepass.repo.git import GitError
from truepass.system.saving import writing


@click.command("demo")
@click.option("--keep", type=FOLDER, metavar="DIR", help="Leave the example skill and its runs in this folder.")
@lang_option
def command(*, keep: Path | None, lang: str | None) -> int:
    """Watch truepass check attempts to fix a bug, and two versions of a skill. It needs no network and no model."""
    lang = language(lang)
    if keep:
        with writing(keep):
            keep.mkdir(parents=True, exist_ok=True)
            if any(keep.iterdir()):
                raise UsageError(say("usage.keep", keep=keep))
            tempfile.TemporaryFile(dir=keep).close()
    try:
        return 0 if play(lang, show, keep=keep) else Verdict.CANNOT_RUN.exit_code
    except GitError as error:
        show([say("verify.cannot.git", error=error).text(lang)], file=sys.stderr)
        return Verdict.CANNOT_RUN.exit_code

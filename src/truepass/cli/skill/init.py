"""`truepass skill init`"""

import os
import shlex

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.core.messages import say
from truepass.render.terminal import show
from truepass.skills.suites.api import start_suite


@click.command("init")
@click.argument("skill", default=".")
@lang_option
@json_option
def command(*, skill: str, lang: str | None, as_json: bool) -> None:
    """Write evals/evals.json to fill in, and a SKILL.md if there is none. No file is ever replaced."""
    lang = language(lang)
    paths = [os.path.relpath(path) for path in start_suite(skill, lang=lang)]
    if as_json:
        print_json({"files": paths})
    else:
        show([say("skills.scaffold.written", files=", ".join(paths), skill=shlex.quote(skill)).text(lang)])

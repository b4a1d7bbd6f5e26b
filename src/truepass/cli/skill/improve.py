"""`truepass skill improve`"""

from typing import Any

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.cli.skill.analyze import arms_option
from truepass.cli.spending import judge_option
from truepass.judge.options import JudgeOptions
from truepass.render.documents import plain
from truepass.render.terminal import show
from truepass.skills.loop.api import improve_skill
from truepass.skills.loop.report import improvement_lines


@click.command("improve")
@click.argument("skill", default=".")
@click.option(
    "--iteration",
    "--workspace",
    metavar="DIR",
    help="The iteration to learn from. Default: the last one in the skill's workspace.",
)
@click.option("--apply", is_flag=True, help="Write the edit; the one that was shown, if there is one.")
@click.option("--force", is_flag=True, help="Ask for an edit, even if it is time to stop.")
@arms_option
@judge_option
@lang_option
@json_option
def command(*, skill: str, judge: str | None, lang: str | None, as_json: bool, **flags: Any) -> int:
    """Have a model propose one small edit to the skill.

    It reads the failed runs of the last evaluation, and your feedback from `truepass skill review`. Nothing is changed
    without --apply. Exits 5 if no usable edit was proposed.
    """
    lang = language(lang)
    found = improve_skill(skill, judge=JudgeOptions(judge=judge), **flags)
    if as_json:
        print_json(plain(found, lang))
    else:
        show(improvement_lines(found, skill, lang))
    return found.exit_code

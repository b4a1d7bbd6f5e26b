"""`truepass skill diagnose`"""

from typing import Any

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.cli.progress import watching
from truepass.cli.skill.analyze import arms_option
from truepass.cli.spending import budget_options, judge_option
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.judge.options import JudgeOptions
from truepass.render.documents import plain
from truepass.render.terminal import show
from truepass.skills import figures
from truepass.skills.evals.analysis import diagnosis
from truepass.skills.loop import report as loop
from truepass.skills.loop.api import diagnose_iteration


@click.command("diagnose")
@click.argument("iteration", default=".")
@arms_option
@judge_option
@budget_options
@lang_option
@json_option
def command(
    *, iteration: str, arms: list[str], judge: str | None, lang: str | None, as_json: bool, **limits: Any
) -> int:
    """Name the cause of each failed run in an iteration, or in the last one of a skill.

    Code names the cause where the tool calls show it, and the judge names the rest. Exits 5 if some runs are left
    without one.
    """
    lang = language(lang)
    with watching(lang) as watch:
        result = diagnose_iteration(iteration, arms=arms, judge=JudgeOptions(judge=judge), progress=watch, **limits)
    unnamed = diagnosis.unnamed(result.diagnoses)
    if as_json:
        print_json({name: plain(getattr(result, name), lang) for name in ("diagnoses", "habits", "slices", "warnings")})
    else:
        told = [*loop.diagnosis_lines(result, lang), *figures.notes(result.warnings if unnamed else (), lang)]
        show(told or [say("loop.report.none_failed").text(lang)])
    return Verdict.CANNOT_RUN.exit_code if unnamed else 0

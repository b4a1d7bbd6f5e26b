"""`truepass judge`"""

import os
import sys
from pathlib import Path
from typing import Any

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.cli.progress import watching
from truepass.cli.spending import budget_options, judge_option, judge_options, options_of
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.messages.recorded import recognised
from truepass.core.verdict import Verdict
from truepass.judge.options import JudgeOptions
from truepass.render.terminal import show
from truepass.skills.calibration.api import REPEATED, calibrate_judge
from truepass.skills.calibration.report import calibration_document, calibration_lines
from truepass.skills.suites.api import draft_rubric
from truepass.system.saving import create_file, writing


@click.group("judge")
def command() -> None:
    """Measure the model that grades a skill's results, or have it draft a rubric."""


@command.command("calibrate", short_help="Measure the judge against grades that you trust.")
@click.argument("file")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Use a sample of N items, the same each time.")
@click.option(
    "--repeats",
    type=click.IntRange(min=0),
    metavar="N",
    default=REPEATED,
    help=f"Ask twice about N items, to see whether the judge agrees with itself. Default: {REPEATED}.",
)
@judge_options
@budget_options
@lang_option
@json_option
def calibrate_command(*, file: str, as_json: bool, **flags: Any) -> int:
    """Measure how often the judge agrees with grades that you trust.

    FILE has your passes and fails for checks, or pairs of answers with the better one marked, as in the LLMBar data
    set. `truepass skill review` writes such files: labels.json and choices.json.

    Evaluations in this project then say how accurate the judge is. Exits 5 if nothing could be scored.
    """
    lang = language(flags["lang"])
    limits = {name: flags[name] for name in ("limit", "repeats", "jobs", "max_cost", "max_tokens")}
    with watching(lang) as watch:
        found = calibrate_judge(file, judge=options_of(JudgeOptions, flags), progress=watch, **limits)
    if as_json:
        print_json(calibration_document(found, lang))
    else:
        show(calibration_lines(found, lang))
    return found.exit_code


@command.command("rubric", short_help="Have the judge draft a rubric for you to edit.")
@click.argument("domain", nargs=-1, required=True, metavar="SKILL|DESCRIPTION")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write it. Default: rubric.yaml, in the skill's evals/ if a skill is named.",
)
@judge_option
@lang_option
@json_option
def rubric_command(
    *, domain: tuple[str, ...], output: Path | None, judge: str | None, lang: str | None, as_json: bool
) -> int:
    """Have the judge draft a rubric, into a file for you to edit.

    Name a skill's folder, or describe the work in words, such as "release notes". Use the file with `truepass skill
    eval --rubric FILE`.
    """
    lang, named = language(lang), " ".join(domain)
    path = output or _usual_place(named)
    if os.path.lexists(path):
        raise InputError(say("errors.file.exists", path=path))
    answer = draft_rubric(named, judge=JudgeOptions(judge=judge))
    if answer.value:
        _save(path, answer.value)
    if as_json:
        print_json({"file": str(path) if answer.value else None, "problem": answer.problem, "raw": answer.raw})
    elif answer.value:
        show([say("skills.judge.rubric_written", path=str(path)).text(lang)])
    else:
        show([say("skills.judge.no_draft", problem=recognised(answer.problem)).text(lang), answer.raw], file=sys.stderr)
    return 0 if answer.value else Verdict.CANNOT_RUN.exit_code


def _usual_place(named: str) -> Path:
    """Return where a rubric goes: in `evals/` if a skill's folder or file is named, and otherwise here."""
    if os.path.isdir(named):
        return Path(named, "evals", "rubric.yaml")
    if os.path.isfile(named):
        return Path(named).parent / "evals" / "rubric.yaml"
    return Path("rubric.yaml")


def _save(path: Path, draft: str) -> None:
    """Write the draft. If that fails, the error shows the draft, which has been paid for. Raises InputError."""
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            create_file(path, draft.encode(errors="replace"))
    except InputError as error:
        raise InputError(say("usage.draft_was", error=error, draft=draft)) from error

"""`truepass skill compare`"""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import json_text, print_json
from truepass.cli.progress import watching
from truepass.cli.skill.analyze import arms_option
from truepass.cli.spending import budget_options, judge_options, options_of
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import read_bytes
from truepass.judge.options import JudgeOptions
from truepass.render.terminal import show
from truepass.skills.comparison.api import compare_runs
from truepass.skills.comparison.report import comparison_document, comparison_lines
from truepass.system.saving import replace_file, writing


@click.command("compare")
@click.argument("iteration", default=".")
@click.argument("other", required=False)
@arms_option
@judge_options
@budget_options
@lang_option
@json_option
def command(*, iteration: str, other: str | None, arms: list[str], as_json: bool, **flags: Any) -> int:
    """Have the judge say which results are better, without knowing which had the skill.

    It compares the runs with the skill in ITERATION to those of their baseline, or to the skill's runs in the iteration
    OTHER. Each pair is judged in both orders, and is a tie if the two answers differ.

    Writes comparison.json in ITERATION. Exits 5 if nothing could be scored.
    """
    lang, limits = language(flags["lang"]), {name: flags[name] for name in ("jobs", "max_cost", "max_tokens")}
    with watching(lang) as watch:
        result = compare_runs(
            iteration, other, arms=arms, judge=options_of(JudgeOptions, flags), progress=watch, **limits
        )
    try:
        path = _save(Path(result.path), json_text(comparison_document(result, lang)).encode(errors="replace"))
    except InputError as error:
        # The judge has been paid, so the result is shown all the same.
        path, result = None, replace(result, warnings=(*result.warnings, say("loop.report.unsaved", problem=error)))
    if as_json:
        print_json(comparison_document(result, lang) | {"file": path and str(path)})
    else:
        show(comparison_lines(result, lang, path))
    return result.exit_code


def _save(folder: Path, data: bytes) -> Path:
    """Write `comparison.json`, or `comparison-N.json` rather than replace a different one. Raises InputError."""
    path = folder / "comparison.json"
    number = 1
    while os.path.lexists(path) and not _holds(path, data):
        number += 1
        path = folder / f"comparison-{number}.json"
    with writing(path):
        replace_file(path, data)
    return path


def _holds(path: Path, data: bytes) -> bool:
    with suppress(InputError):
        return os.path.isfile(path) and read_bytes(path, limit=len(data)) == data
    return False

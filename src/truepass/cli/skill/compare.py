"""`truepass skill compare`"""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import click

from truepass.api.judge import compare_runs
from truepass.cli.options import json_option, json_text, lang_option, language, print_json, write_file
from truepass.cli.skill.analyze import arms_option
from truepass.cli.spending import budget_options, judge_options, options_of, watching
from truepass.reports.skills.judge import comparison_document, comparison_lines
from truepass.reports.terminal import show
from truepass.skills.options import JudgeOptions


@click.command("compare")
@click.argument("iteration")
@click.argument("other", required=False)
@arms_option
@judge_options
@budget_options
@lang_option
@json_option
def command(*, iteration: str, other: str | None, arms: list[str], as_json: bool, **flags: Any) -> int:
    """Blind A/B of an iteration's two arms, or of the skill in two iterations. Writes comparison.json in the first.

    Each pair is judged in both orders, and is a tie if they disagree. Exits 5 if nothing could be scored.
    """
    lang, limits = language(flags["lang"]), {name: flags[name] for name in ("jobs", "max_cost", "max_tokens")}
    with watching(lang) as watch:
        result = compare_runs(
            iteration, other, arms=arms, judge=options_of(JudgeOptions, flags), progress=watch, **limits
        )
    document = comparison_document(result, lang)
    text = json_text(document)
    names = (Path(result.path, f"comparison{f'-{number}' * (number > 1)}.json") for number in count(1))
    path = next(path for path in names if _is_free(path, text))
    write_file(path, text)
    if as_json:
        print_json(document | {"file": str(path)})
    else:
        show(comparison_lines(result, lang, path))
    return result.exit_code


def _is_free(path: Path, text: str) -> bool:
    """An earlier comparison is never replaced by a different one."""
    with suppress(OSError, ValueError):
        return not path.exists() or path.read_text(encoding="utf-8") == text
    return False

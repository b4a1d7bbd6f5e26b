"""Flags that several commands share, and the `--json` document."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

import click

from truepass import settings
from truepass.errors import InputError
from truepass.language import LANGUAGES

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead of the report.")
lang_option = click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    help="The language of the report. Default: `lang` in truepass.toml, else en.",
)


def issue_options(command: Callable[..., int]) -> Callable[..., int]:
    """For a check: `issue`, `no_issue` and `covers`."""
    for option in (
        click.option("--covers", multiple=True, metavar="ID", help="An item of the issue that this check clears."),
        click.option("--no-issue", is_flag=True, help="This check is for other work than the open issue."),
        click.option("--issue", metavar="NAME", help="The issue that it is evidence for. Default: the one open."),
    ):
        command = option(command)
    return command


def chosen_issue(issue: str | None, *, no_issue: bool) -> str | Literal[False] | None:
    if issue is not None and no_issue:
        raise click.UsageError("Give --issue or --no-issue, not both.")
    return False if no_issue else issue


class Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return settings.parse_duration(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


def language(flag: str | None) -> str:
    """The language that the flag asks for, else the one in the settings of the repository around this folder."""
    return flag or settings.load(project_root()).lang


def project_root() -> Path:
    """The root of the repository around this folder, else this folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if os.path.lexists(folder / ".git")), here)


def print_json(document: Mapping[str, object]) -> None:
    """Print the one document of a `--json` run, as UTF-8 whatever the locale."""
    text = json.dumps({"schema": 1, **document}, ensure_ascii=False, indent=2)
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="backslashreplace") + b"\n")
    sys.stdout.buffer.flush()


def write_file(path: Path, text: str) -> None:
    """Write a report where a flag asks for it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error

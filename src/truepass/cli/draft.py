"""`truepass draft`"""

import os
from pathlib import Path

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.core.errors import InputError
from truepass.core.spelling import as_written
from truepass.render.terminal import show
from truepass.specs.api import draft_spec, lint_specs, save_draft
from truepass.specs.report import draft_lines, problem_documents


@click.command("draft")
@click.argument("plan", required=False, metavar="[PLAN.md]", type=click.Path(path_type=Path))
@click.option("-o", "--output", metavar="FILE", help="Where to write it; - prints it. Default: in .truepass/specs.")
@lang_option
@json_option
def command(plan: Path | None, output: str | None, as_json: bool, lang: str | None) -> None:
    """Start a spec, from a Markdown plan where there is one.

    What cannot be derived is left as a placeholder, which lint lists. No file is ever overwritten.
    """
    lang = language(lang)
    text = draft_spec(plan, has_app=bool(plan) and _has_app(), lang=lang)
    if output == "-":
        if as_json:
            print_json({"path": None, "text": text})
        else:
            # It is a file, and the locale may lack its letters.
            click.echo(text.encode(), nl=False)
        return
    path = os.path.relpath(save_draft(text, plan=plan, output=Path(output) if output else None, cwd=Path.cwd()))
    result, path = lint_specs([path]), as_written(path)
    if as_json:
        print_json({"path": path, "text": text, "problems": problem_documents(result.problems, lang)})
    else:
        show(draft_lines(path, result, lang))


def _has_app() -> bool:
    """Whether the settings or the project's files say how its app starts. A draft can be made without knowing."""
    from truepass.repo.git import GitError
    from truepass.repo.project import open_project
    from truepass.verify.detection.api import found_app

    try:
        with open_project(Path.cwd()) as project:
            return found_app(project) is not None
    except (GitError, InputError, OSError):
        return False

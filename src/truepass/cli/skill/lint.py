"""`truepass skill lint`"""

import os
from pathlib import Path

import click

from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.render.terminal import show
from truepass.skills.suites.api import lint_skill
from truepass.skills.suites.places import is_workspace
from truepass.specs.lint import merged
from truepass.specs.report import lint_document, skill_lint_lines


@click.command("lint")
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@click.option("--evals", metavar="FILE", help="The suite. Default: the skill's own.")
@click.option("--queries", metavar="FILE", help="The trigger queries. Default: the skill's own.")
@lang_option
@json_option
def command(*, skills: tuple[str, ...], evals: str | None, queries: str | None, lang: str | None, as_json: bool) -> int:
    """Find faults in a skill's SKILL.md, and weak cases or queries in its tests.

    No agent is run. Exits 3 on an error, and 0 if there are only warnings.
    """
    lang = language(lang)
    # A pattern such as `skills/*/` also matches the workspaces beside the skills.
    chosen = [skill for skill in skills if not is_workspace(Path(os.path.abspath(skill)))] or skills or (".",)
    result = merged([lint_skill(skill, evals=evals, queries=queries) for skill in chosen])
    if as_json:
        print_json(lint_document(result, lang))
    else:
        show(skill_lint_lines(result, lang))
    return result.verdict.exit_code

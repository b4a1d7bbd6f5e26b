"""`truepass lint`"""

import os

import click

from truepass.agents import HEADLESS
from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.render.terminal import show
from truepass.specs.api import lint_specs, spec_schema
from truepass.specs.report import lint_document, lint_lines


@click.command("lint")
@click.argument("paths", nargs=-1, metavar="[SPEC|PLAN.md]...")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of the spec format, for editors.")
@click.option(
    "--judge",
    is_flag=False,
    flag_value="",
    metavar="[JUDGE]",
    help="Add a model's advice, as warnings. Default: the agent CLI that is logged in.",
)
@lang_option
@json_option
def command(paths: tuple[str, ...], schema: bool, judge: str | None, as_json: bool, lang: str | None) -> int:
    """Find checks that are vague or cannot fail, before anything runs.

    Reads specs and Markdown plans; by default, the specs in .truepass/specs. Any error exits 3.
    """
    if schema:
        show(spec_schema().splitlines())
        return 0
    lang = language(lang)
    if judge and os.path.exists(judge) and judge not in HEADLESS:
        # In `--judge spec.yaml`, the flag stands alone.
        paths, judge = (judge, *paths), ""
    result = lint_specs(paths, judge=judge or judge is not None)
    if as_json:
        print_json(lint_document(result, lang))
    else:
        show(lint_lines(result, lang))
    return result.verdict.exit_code

"""`truepass lint`"""

import click

from truepass.api.specs import lint_specs, spec_schema
from truepass.cli.options import json_option, lang_option, language, print_json
from truepass.reports.lint import lint_lines, problem_documents
from truepass.reports.terminal import show


@click.command("lint")
@click.argument("paths", nargs=-1, metavar="[SPEC|PLAN.md]...")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of the spec format, for editors.")
@json_option
@lang_option
def command(paths: tuple[str, ...], schema: bool, as_json: bool, lang: str | None) -> int:
    """Find checks that are vague or cannot fail, before anything runs.

    Reads specs and Markdown plans; by default, the specs in .truepass/specs. Any error exits 3.
    """
    if schema:
        show(spec_schema().splitlines())
        return 0
    lang = language(lang)
    result = lint_specs(paths)
    if as_json:
        problems = problem_documents(result.problems, lang)
        print_json(
            {"verdict": result.verdict, "files": result.files, "criteria": result.criteria, "problems": problems}
        )
    else:
        show(lint_lines(result, lang))
    return result.verdict.exit_code

"""`truepass approve`"""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import click

from truepass.cli.options import json_option, lang_option, language, project_root
from truepass.cli.output import print_json
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.render.documents import plain
from truepass.render.terminal import harmless, show
from truepass.specs.approval_report import spec_lines, test_lines
from truepass.specs.approving import ApprovalResult, approve_spec, approve_tests


@click.command("approve")
@click.argument("spec", required=False)
@click.option("--tests", is_flag=True, help="Accept the changed tests that verify last showed.")
@click.option(
    "--accept",
    multiple=True,
    metavar="SCENE",
    help="Answer a human scene with yes. Part of its name will do. Repeatable.",
)
@click.option("--reject", multiple=True, metavar="SCENE", help="Answer a human scene with no. Repeatable.")
@click.option("--note", default="", metavar="TEXT", help="What you saw, for whoever mends it.")
@click.option("--base", metavar="REV", help="The code before the work. Default: HEAD, or the base pinned before.")
@lang_option
@json_option
def command(
    *,
    spec: str | None,
    tests: bool,
    accept: tuple[str, ...],
    reject: tuple[str, ...],
    note: str,
    base: str | None,
    as_json: bool,
    lang: str | None,
) -> int:
    """A person's decision: pin a spec with its mockups and its base, answer its human scenes, accept changed tests.

    A spec with lint errors is refused, and exits 3. Commit what this writes to .truepass/approvals.
    """
    lang = language(lang)
    result = None
    if not tests or spec or accept or reject or note or base:
        result = approve_spec(spec, base=base, accept=accept, reject=reject, note=note)
        if result.questions and not (as_json or accept or reject) and sys.stdin.isatty():
            result = _asked(result, project_root() / result.spec, lang)
    verdict = result.verdict if result else Verdict.PASS
    if result and not as_json:
        show(spec_lines(result, lang))
    accepted = approve_tests() if tests and verdict is Verdict.PASS else ()
    if as_json:
        print_json({"verdict": verdict, "approval": plain(result, lang), "tests": plain(accepted, lang)})
    elif accepted:
        show(test_lines(accepted, lang))
    return verdict.exit_code


def _asked(result: ApprovalResult, path: Path, lang: str) -> ApprovalResult:
    """Put each open question to the person at the terminal, and save each answer at once."""
    answers: Mapping[str, bool] = {}
    left = result.questions
    for name, question in result.questions.items():
        show([((name, "bold"),)])
        choices = click.Choice(["yes", "no", "later"], case_sensitive=False)
        reply = click.prompt(harmless(question), type=choices, default="later")
        if reply != "later":
            if reply == "yes":
                answered = approve_spec(path, accept=[name])
            else:
                note = click.prompt(say("scenes.approve.why").text(lang), "", show_default=False)
                answered = approve_spec(path, reject=[name], note=note)
            answers, left = {**answers, **answered.answers}, answered.questions
    return replace(result, answers=answers, questions=left)

"""`truepass approve`"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from truepass.cli.options import json_option, lang_option, language, project_root, steps_shown
from truepass.cli.output import print_json
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.render.documents import plain
from truepass.render.terminal import harmless, show
from truepass.repo.project import Project
from truepass.specs.approval_report import spec_lines, test_lines
from truepass.specs.approving import ApprovalResult, approve_spec, approve_tests
from truepass.specs.loading import LoadedSpec

if TYPE_CHECKING:
    from truepass.verify.scenes.on_base import TriedScene


@click.command("approve")
@click.argument("spec", required=False)
@click.option("--tests", is_flag=True, help="Accept the changed tests and the suspect code that verify last showed.")
@click.option(
    "--accept",
    multiple=True,
    metavar="SCENE",
    help="Answer yes to a scene that asks a person. Part of its name will do. Repeatable.",
)
@click.option("--reject", multiple=True, metavar="SCENE", help="Answer no to such a scene. Repeatable.")
@click.option("--note", default="", metavar="TEXT", help="Say what you saw, for whoever fixes it.")
@click.option("--base", metavar="REV", help="The code before the work. Default: HEAD, or that of the earlier approval.")
@click.option("--no-trial", is_flag=True, help="Do not try the scenes on the base first.")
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
    no_trial: bool,
    as_json: bool,
    lang: str | None,
) -> int:
    """Approve a spec, answer its questions, or accept changed tests. This is for people, and not for agents.

    An approval records the spec, its designs and its base, so that a later edit to them needs a person again.

    A spec with a lint error is refused, with exit 3. Its scenes are first tried on the base, and on a terminal you are
    asked if one already holds there or cannot run. It writes to .truepass/approvals, which
    `truepass ci` reads only from the branch that a pull request is merged into.
    """
    lang = language(lang)
    result, trial = None, _BaseTrial(lang, is_shown=not as_json)
    if not tests or spec or accept or reject or note or base:
        result = approve_spec(
            spec, base=base, accept=accept, reject=reject, note=note, trial=None if no_trial else trial
        )
        if result.questions and not (as_json or accept or reject) and sys.stdin.isatty():
            result = _asked(result, project_root() / result.spec, lang)
    verdict = result.verdict if result else Verdict.PASS
    if result and not as_json:
        show(spec_lines(result, lang))
    accepted = approve_tests() if tests and verdict is Verdict.PASS else ()
    if as_json:
        print_json(plain({"verdict": verdict, "approval": result, "tests": accepted, "trial": trial.scenes}, lang))
    elif accepted:
        show(test_lines(accepted, lang))
    return verdict.exit_code


@dataclass
class _BaseTrial:
    """Tries a spec on its base, shows what came of it, and keeps that for the JSON document."""

    lang: str
    is_shown: bool
    scenes: Sequence["TriedScene"] = ()

    def __call__(self, project: Project, loaded: LoadedSpec, commit: str) -> Verdict:
        # Imported here, because an answer or an accepted test should not wait for the engine.
        from truepass.verify.scenes.on_base import tried_lines, try_on_base, verdict_on

        self.scenes = try_on_base(project, loaded, commit, steps_shown(self.lang))
        if self.is_shown:
            show(tried_lines(self.scenes, self.lang))
        verdict = verdict_on(self.scenes)
        # The base may be the wrong one, or CI may run what this machine cannot. A script has nobody to ask, and
        # `verify` refuses such a scene anyway.
        is_asked = verdict is not Verdict.PASS and self.is_shown and sys.stdin.isatty()
        return verdict if is_asked and not click.confirm(say("approval.anyway").text(self.lang)) else Verdict.PASS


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

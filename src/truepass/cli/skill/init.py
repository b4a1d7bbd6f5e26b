"""`truepass skill init`"""

import os
import shlex
import sys
from typing import Any

import click
from click.core import ParameterSource

from truepass.cli.flaggroups import GroupedFlags
from truepass.cli.options import json_option, lang_option, language
from truepass.cli.output import print_json
from truepass.cli.progress import watching
from truepass.cli.spending import confirm, judge_option, options_of, run_options
from truepass.cli.usage import UsageError
from truepass.core.messages import say
from truepass.render.terminal import show
from truepass.skills.drafts import report
from truepass.skills.drafts.api import draft_suite
from truepass.skills.drafts.records import DraftPlan
from truepass.skills.runs.options import RunOptions
from truepass.skills.suites.api import start_suite


@click.command("init", cls=GroupedFlags)
@click.argument("skill", default=".")
@click.option("--draft", is_flag=True, help="Have the agent write the cases and trigger queries, and try them.")
@judge_option
@run_options
@lang_option
@json_option
def command(*, skill: str, draft: bool, lang: str | None, as_json: bool, **flags: Any) -> int:
    """Start a suite of test cases for the skill in the folder SKILL.

    It writes evals/evals.json for you to fill in, and a SKILL.md if there is none. No file is ever replaced.

    With --draft, a model writes the cases. Each is tried without the skill, and a check that passes anyway is dropped.
    Exits 5 if no case is left, or none could be tried. The flags for the agent, the runs and the judge need --draft.
    """
    lang = language(lang)
    if draft:
        return _draft(skill, lang, as_json, flags)
    context = click.get_current_context()
    if given := [name for name in flags if context.get_parameter_source(name) is ParameterSource.COMMANDLINE]:
        raise UsageError(say("usage.only_with_draft", flag=given[0].replace("_", "-")))
    paths = [os.path.relpath(path) for path in start_suite(skill, lang=lang)]
    if as_json:
        print_json({"files": paths})
    else:
        show([say("skills.scaffold.written", files=", ".join(paths), skill=shlex.quote(skill)).text(lang)])
    return 0


# A trial's runs are not kept.
command.params = [each for each in command.params if each.name not in ("workspace", "resume", "fresh")]


def _draft(skill: str, lang: str, as_json: bool, flags: dict[str, Any]) -> int:
    def planned(plan: DraftPlan) -> None:
        if not flags["dry_run"]:
            show([*report.plan_lines(plan, lang), ""], file=sys.stderr)
            confirm(min(plan.runs, flags["max_runs"] or plan.runs), lang, yes=flags["yes"])
            return
        if as_json:
            print_json(report.plan_document(plan))
        else:
            show(report.plan_lines(plan, lang))
        raise click.exceptions.Exit

    with watching(lang) as watch:
        run = options_of(RunOptions, flags)
        result = draft_suite(skill, run=run, judge=flags["judge"], planned=planned, progress=watch)
    if as_json:
        print_json(report.document(result, lang))
    else:
        show(report.lines(result, skill, lang))
    return result.exit_code

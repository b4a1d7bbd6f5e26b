"""`truepass skill check`"""

import os
import sys
from pathlib import Path
from typing import Any

import click

from truepass.cli.flaggroups import GroupedFlags
from truepass.cli.options import FILE, fail_on_option, language, report_file_option
from truepass.cli.output import json_text, print_json, write_report
from truepass.cli.progress import watching
from truepass.cli.skill.analyze import report_options
from truepass.cli.skill.eval import evaluation_options
from truepass.cli.skill.trigger import minimum_options, steps_option
from truepass.cli.spending import confirm, judge_options, options_of, run_options_with_models
from truepass.core.verdict import Verdict, overall
from truepass.judge.options import JudgeOptions
from truepass.render.terminal import show
from truepass.repo.settings import project_root
from truepass.skills.check import files, report
from truepass.skills.check.api import check_skills
from truepass.skills.check.records import SkillCheckOptions, SkillCheckResult
from truepass.skills.evals.planning.planner import EvalOptions
from truepass.skills.evals.results import Thresholds
from truepass.skills.runs.options import RunOptions
from truepass.skills.triggers.plan import TriggerOptions


@click.command("check", cls=GroupedFlags)
@click.argument("folder", default=".", metavar="[DIR]")
@click.option(
    "--base", metavar="REV", help="Test only the skills that changed since this branch left REV. Default: all."
)
@click.option("--markdown", "markdown_file", type=FILE, help="Also write the report as Markdown.")
@report_file_option
@fail_on_option
@evaluation_options
@minimum_options
@steps_option
@run_options_with_models
@judge_options
@report_options
def command(*, folder: str, base: str | None, **flags: Any) -> int:
    """Check that a branch makes no skill under DIR worse.

    It lints every skill. Each one that changed since --base then runs its suite and its queries against its earlier
    version. In GitHub Actions, --base comes from the event.

    Exits 1 on a regression or a missed threshold, 3 on a new lint error, 4 for a change that nothing tests, and 5 when
    errors or a limit leave no answer.
    """
    lang = language(flags["lang"])
    in_github = bool(os.environ.get("GITHUB_EVENT_PATH"))
    what = SkillCheckOptions(
        base=_base_in_github(folder, base) if in_github else base,
        is_merge_base=in_github,
        models=flags["models"],
        evaluation=options_of(EvalOptions, flags),
        triggers=options_of(TriggerOptions, flags),
    )

    def planned(plan: SkillCheckResult) -> None:
        if flags["dry_run"]:
            if flags["as_json"]:
                print_json(report.document(plan, lang, is_plan=True))
            else:
                show(report.plan_lines(plan, lang, with_lint=True))
            # Lint is whole without any run, so its errors count here too.
            raise click.exceptions.Exit(_exit_code(plan, flags["fail_on"] & {Verdict.SPEC_DEFECT}))
        if plan.agent:
            show([*report.plan_lines(plan, lang, with_lint=False), ""], file=sys.stderr)
            confirm(min(plan.planned_runs, flags["max_runs"] or plan.planned_runs), lang, yes=flags["yes"])

    with watching(lang, resumable=True) as watch:
        result = check_skills(
            folder,
            what,
            run=options_of(RunOptions, flags),
            judge=options_of(JudgeOptions, flags),
            thresholds=options_of(Thresholds, flags),
            lang=lang,
            planned=planned,
            progress=watch,
        )
    _report(result, lang, flags)
    return _exit_code(result, flags["fail_on"])


def _exit_code(result: SkillCheckResult, fail_on: frozenset[Verdict]) -> int:
    """Each reason counts, since a verdict that is let through may outrank one that is not."""
    failing = [each.verdict for skill in result.skills for each in skill.reasons if each.verdict in fail_on]
    return overall(failing).exit_code if failing else 0


def _base_in_github(folder: str, named: str | None) -> str | None:
    """Return the base by the branch that is named, or else by the event. A shallow checkout fetches it."""
    # Imported here, since they bring the whole of `verify` along.
    from truepass.ci import github
    from truepass.ci.api import base_commit
    from truepass.ci.records import Proposal

    proposal = Proposal(named) if named else github.proposal_in(os.environ)
    return proposal and base_commit(proposal, Path(project_root(folder)))


def _report(result: SkillCheckResult, lang: str, flags: dict[str, Any]) -> None:
    if flags["as_json"]:
        print_json(report.document(result, lang))
    else:
        show(report.lines(result, lang))
    if flags["markdown_file"]:
        write_report(flags["markdown_file"], files.markdown(result, lang), lang)
    if flags["junit_file"]:
        write_report(flags["junit_file"], files.junit(result, lang), lang)
    if flags["report_file"]:
        write_report(flags["report_file"], json_text(report.document(result, lang)), lang)

"""`truepass skill conflicts`"""

from typing import Any

import click

from truepass.cli.flaggroups import GroupedFlags
from truepass.cli.options import json_option, lang_option, language
from truepass.cli.progress import watching
from truepass.cli.skill.trigger import report, showing_the_plan, steps_option
from truepass.cli.spending import options_of, run_options
from truepass.skills.runs.options import RunOptions
from truepass.skills.triggers import conflicts_report
from truepass.skills.triggers.api import TOP, find_conflicts


@click.command("conflicts", cls=GroupedFlags)
@click.argument("paths", nargs=-1, metavar="[SKILL|FOLDER]...")
@click.option("--top", type=click.IntRange(min=1), default=TOP, metavar="N", help=f"List N pairs. Default: {TOP}.")
@steps_option
@run_options
@lang_option
@json_option
def command(*, paths: tuple[str, ...], top: int, max_steps: int | None, **flags: Any) -> int:
    """Find skills whose descriptions compete for the same requests.

    It reads the skills in the folders that you name, or else those that are installed, and compares their words.

    An agent is run only with --agent or --agent-command. The skills are then installed together, and the report says
    which one took another's queries. Those runs are kept in .truepass/local unless --workspace is given.
    """
    lang = language(flags["lang"])
    run = options_of(RunOptions, flags) if flags["agent"] or flags["agent_command"] or flags["resume"] else None
    with watching(lang, resumable=True) as watch:
        result = find_conflicts(
            paths, top=top, run=run, max_steps=max_steps, planned=showing_the_plan(lang, flags), progress=watch
        )
    folder = result.contest.folder if result.contest else None
    report(conflicts_report.document(result, lang), list(conflicts_report.lines(result, lang)), folder, flags)
    return result.exit_code

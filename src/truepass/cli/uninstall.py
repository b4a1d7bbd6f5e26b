"""`truepass uninstall`."""

from pathlib import Path

import click

from truepass.cli.install import agent_option, dry_run_option, report
from truepass.cli.options import json_option, lang_option
from truepass.gate.install.install import uninstall
from truepass.repo.settings import stated_language


@click.command()
@agent_option
@click.option("--user", is_flag=True, help="Remove it from your home folder, and not from this project.")
@click.option("--shared", is_flag=True, hidden=True, expose_value=False)
@dry_run_option
@lang_option
@json_option
def command(agents: tuple[str, ...], user: bool, dry_run: bool, lang: str | None, as_json: bool) -> int:
    """Take the gate and its skill out of the agents' settings, shared and local. Recorded results stay."""
    outcomes = uninstall(Path.cwd(), agents, user=user, dry_run=dry_run)
    return report(outcomes, "uninstall", dry_run=dry_run, as_json=as_json, lang=lang or stated_language())

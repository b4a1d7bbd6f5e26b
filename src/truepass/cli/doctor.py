"""`truepass doctor`."""

from pathlib import Path

import click

from truepass.cli.install import agent_option
from truepass.cli.options import json_option, lang_option
from truepass.cli.output import print_json
from truepass.gate.install.doctor import examine
from truepass.gate.install.report import health_document, health_lines
from truepass.render.terminal import show
from truepass.repo.settings import stated_language


@click.command()
@agent_option
@click.option("--user", is_flag=True, help="Look only at the installation for all your projects.")
@lang_option
@json_option
def command(agents: tuple[str, ...], user: bool, lang: str | None, as_json: bool) -> int:
    """Show whether the gate is installed, whether an agent has called it, its errors, and how runs are sandboxed.

    Exits 1 when something keeps the gate from working.
    """
    health, lang = examine(Path.cwd(), agents, user=user), lang or stated_language()
    if as_json:
        print_json(health_document(health, lang))
    else:
        show(health_lines(health, lang))
    return 0 if health.is_sound else 1

"""`truepass install`."""

import sys
from pathlib import Path

import click

from truepass.agents import GATED
from truepass.cli.options import json_option, language, leading_lang
from truepass.cli.output import print_json
from truepass.cli.usage import UsageError
from truepass.core.messages import LANGUAGES, say
from truepass.core.paths import repository_root
from truepass.core.verdict import EXIT_USAGE
from truepass.gate.install.install import AgentInstallation, install
from truepass.gate.install.places import InstallScope
from truepass.gate.install.report import outcome_document, outcome_lines
from truepass.render.terminal import show
from truepass.repo import settings
from truepass.repo.settings import MODES

agent_option = click.option(
    "--agent",
    "agents",
    type=click.Choice(GATED, case_sensitive=False),
    multiple=True,
    help="Do it only for this agent. Repeatable.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")


@click.command()
@agent_option
@click.option("--user", is_flag=True, help="Install for all your projects, in your home folder.")
@click.option(
    "--shared",
    is_flag=True,
    help="Install for the team, in files to commit. They do nothing where truepass is missing.",
)
@click.option(
    "--mode",
    type=click.Choice(MODES, case_sensitive=False),
    help="What to do about a claim without evidence: `warn` tells you, `block` sends the agent back, and"
    " `strict` also requires every fix to be proven."
    " Default: `mode` in truepass.toml, else block.",
)
@click.option(
    "--lang",
    default=leading_lang,
    type=click.Choice(LANGUAGES, case_sensitive=False),
    help="The language of this report and of the gate's messages. Default: `lang` in truepass.toml, else en.",
)
@dry_run_option
@json_option
def command(
    agents: tuple[str, ...], user: bool, shared: bool, mode: str | None, lang: str | None, dry_run: bool, as_json: bool
) -> int:
    """Add the gate and its skill to Claude Code, Codex, Gemini CLI, Copilot CLI, opencode and Cursor, if present.

    Without --user or --shared it applies to this checkout only, in files that git is told to ignore.
    """
    if user and shared:
        raise UsageError(say("usage.user_or_shared"))
    scope = InstallScope.USER if user else InstallScope.SHARED if shared else InstallScope.LOCAL
    report_lang = language(lang)
    outcomes = install(Path.cwd(), agents, scope, mode=mode, lang=lang, dry_run=dry_run)
    code = report(outcomes, "install", dry_run=dry_run, as_json=as_json, lang=report_lang)
    if not (code or dry_run or as_json):
        _offer_init(report_lang)
    return code


def _offer_init(lang: str) -> None:
    """What `init` finds or fails to find is no part of the installation's result."""
    root = repository_root(".")
    configured = settings.load(root)
    if not root or configured.check or configured.app:
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        show([say("init.offer").text(lang)])
    elif click.confirm(say("init.ask.run").text(lang), default=True, err=True):
        from truepass.cli import init

        init.run(yes=False, lang=lang, as_json=False)


def report(outcomes: list[AgentInstallation], verb: str, *, dry_run: bool, as_json: bool, lang: str) -> int:
    if as_json:
        print_json(outcome_document(outcomes, dry_run=dry_run, lang=lang))
    else:
        show(outcome_lines(outcomes, verb, dry_run=dry_run, lang=lang))
    return EXIT_USAGE if any(outcome.error for outcome in outcomes) else 0

"""Flags that several commands share."""

import re
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from truepass.cli.terms import explain_terms
from truepass.cli.usage import BadValue, UsageError
from truepass.core.messages import LANGUAGES, Message, message_of, say
from truepass.core.verdict import Verdict
from truepass.render import terminal
from truepass.repo import settings
from truepass.repo.setting_values import parse_duration

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

_FAILURES = tuple(verdict for verdict in Verdict if verdict is not Verdict.PASS)
_GROUPS = {"all": _FAILURES, "any": _FAILURES, "never": (), "none": ()}


class Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_duration(value)
        except ValueError as error:
            raise BadValue(message_of(error)) from error


class _Verdicts(click.ParamType[frozenset[Verdict]]):
    name = "verdicts"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> frozenset[Verdict]:
        known = {verdict.value: (verdict,) for verdict in _FAILURES} | _GROUPS
        words = re.findall(r"[^\s,]+", str(value).lower().replace("-", "_")) or ["all"]
        if unknown := [word for word in words if word not in known]:
            raise BadValue(say("usage.verdicts", names=", ".join(_FAILURES), unknown=unknown[0]))
        return frozenset(verdict for word in words for verdict in known[word])


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def leading_lang() -> str | None:
    """Return the `--lang` that stands before the command, which is the default of the command's own."""
    lang: str | None = click.get_current_context().find_root().params.get("lang")
    return lang


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead of the report.")
lang_option = click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    default=leading_lang,
    help="The language of the report and of errors. Default: `lang` in truepass.toml, else en.",
)
error_lang_option = click.option(
    "--lang", type=click.Choice(LANGUAGES, case_sensitive=False), expose_value=False, help="The language of errors."
)
base_option = click.option(
    "--base", metavar="REV", help="The code before the change. Default: worked out from git, and printed."
)
junit_option = click.option(
    "--junit", "junit_file", type=FILE, help="Also write the results to this file, as JUnit XML."
)
html_option = click.option("--html", "html_file", type=FILE, help="Also write the report to this file, as HTML.")
report_file_option = click.option(
    "--report", "report_file", type=FILE, help="Also write the JSON document to this file."
)
fail_on_option = click.option(
    "--fail-on",
    type=_Verdicts(),
    default="all",
    help="The results that fail the job: all, never, or a list such as code_defect,cannot_run. Default: all.",
)
check_options = together(
    click.option(
        "--runs",
        type=click.IntRange(1, 10_000),
        default=1,
        metavar="N",
        help="Run N times before and after the change, for a bug that comes and goes. Default: 1.",
    ),
    click.option(
        "--known-failures",
        is_flag=True,
        help="Set aside unedited tests that fail in the same way before and after the change.",
    ),
    click.option(
        "--setup",
        multiple=True,
        metavar="CMD",
        help="Run this before the check, with the old code and the new, to build or to make a database. Repeatable.",
    ),
    click.option("--timeout", type=Duration(), help="The time limit for one run, such as 90s. Default: 10m."),
)
issue_options = together(
    click.option("--issue", metavar="NAME", help="Count the result for this issue. Default: the one that is open."),
    click.option("--no-issue", is_flag=True, help="Do not count the result for the open issue."),
    click.option(
        "--covers",
        multiple=True,
        metavar="ID",
        help="Clear this item of `truepass status` if the check passes. Repeatable.",
    ),
)


def chosen_issue(issue: str | None, *, no_issue: bool) -> str | Literal[False] | None:
    if issue is not None and no_issue:
        raise UsageError(say("usage.issue_or_none"))
    return False if no_issue else issue


class WithCommand(click.Command):
    """Keeps what follows `--` apart from the other arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        dashes = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:dashes])
        ctx.params["argv"] = args[dashes + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


class LazyGroup(click.Group):
    """Each command is the `command` of the package's module with its name, loaded only when it is called.

    `sections` has the headings of the help, each with the summaries of its commands.
    """

    def __init__(self, *arguments: Any, package: str, sections: Mapping[str, Mapping[str, str]], **others: Any) -> None:
        super().__init__(*arguments, **others)
        self._package, self.sections = package, sections
        self.summaries = {name: summary for section in sections.values() for name, summary in section.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        is_completing = ctx.resilient_parsing
        if cmd_name not in self.summaries:
            if is_completing:
                return None
            raise UsageError(say("usage.no_command", name=cmd_name, names=", ".join(self.summaries)), ctx)
        command: click.Command = import_module(f"{self._package}.{cmd_name}").command
        explain_terms(command)
        if is_completing:
            from truepass.cli.candidates import add_candidates

            add_candidates(command, ctx)
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Complete a command's name from the summaries. click would load every command for its help."""
        from click.shell_completion import CompletionItem

        names = [name for name in self.summaries if name.startswith(incomplete)]
        flags = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=self.summaries[name]) for name in names), *flags]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, self.summaries))
        for heading, section in self.sections.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(widest), summary) for name, summary in section.items()])


def language(flag: str | None) -> str:
    """Return the language that the flag asks for, else the one in the settings of the repository around this folder."""
    return flag or settings.load(project_root()).lang


def steps_shown(lang: str) -> Callable[[Message], None]:
    """Return a `progress` that shows each step with the time since now."""
    started = time.monotonic()
    return lambda step: terminal.progress(step.text(lang), since=started)


def project_root() -> Path:
    return Path(settings.project_root())

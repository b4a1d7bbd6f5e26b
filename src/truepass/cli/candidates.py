"""What a Tab offers for a flag's or an argument's value. The value's name in the help, such as `REV`, says what."""

import os
import re
from contextlib import suppress
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from truepass import issues, specs
from truepass.core.errors import InputError
from truepass.repo import settings
from truepass.repo.git import GitError, git

_FILE_WORDS = {"SPEC", "FILE", "PLAN", "TRANSCRIPT", "MOCKUP", "PAGE", "COMMAND"}
_FOLDER_WORDS = {"DIR", "FOLDER", "SKILL", "ITERATION", "OTHER"}
# click's scripts put a candidate on the line unquoted, and names come from a repository that anyone may have written.
_NEEDS_NO_QUOTES = re.compile(r"[\w./@+-]+")


class NamedValue(click.ParamType[str]):
    """Stands in for a parameter's type while a line is completed. Nothing is run then, so nothing is converted."""

    def __init__(self, name: str) -> None:
        self.name = name

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        words = set(re.findall("[A-Z]+", self.name))
        # Paths come first, because the script for bash drops whatever stands before them.
        items: list[CompletionItem] = []
        if words & _FILE_WORDS:
            items.append(CompletionItem(incomplete, type="file"))
        elif words & _FOLDER_WORDS:
            items.append(CompletionItem(incomplete, type="dir"))
        # A word in small letters stands for itself, as in `previous|REV|DIR`.
        names = [word for word in self.name.split("|") if word.isalpha() and word.islower()]
        names += _project_names(words)
        for name in names:
            if name.startswith(incomplete) and _NEEDS_NO_QUOTES.fullmatch(name):
                items.append(CompletionItem(name))
        return items


def add_candidates(command: click.Command, parent: click.Context) -> None:
    """Give candidates to the parameters of a command, and of its subcommands, that have no fixed choices."""
    context = click.Context(command, parent, command.name)
    for parameter in command.params:
        is_flag = isinstance(parameter, click.Option) and parameter.is_flag
        if is_flag or isinstance(parameter.type, click.Choice | NamedValue):
            continue
        name = parameter.make_metavar(context)
        if "NAME" in name and "issue" in (parameter.name, parent.info_name):
            name = "ISSUE"
        parameter.type = NamedValue(name)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_candidates(subcommand, context)


def _project_names(words: set[str]) -> list[str]:
    """Return the project's specs, issues or revisions, or none if it cannot be read: a Tab is no place for an error."""
    root = Path(settings.project_root())
    with suppress(OSError, InputError, GitError):
        if "SPEC" in words:
            files = sorted(os.listdir(root / specs.FOLDER))
            return [name for name, ending in map(os.path.splitext, files) if ending in specs.ENDINGS]
        if "ISSUE" in words:
            return list(issues.record_files(root, settings.load(root).issue_folder))
        if words & {"REV", "BRANCH"}:
            listing = git(root, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
            return ["HEAD", *os.fsdecode(listing).split()]
    return []

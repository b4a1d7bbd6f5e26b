"""Shell completion. The scripts beside this file call `truepass __complete WORD...` at each Tab.

The answer's first line says what the shell adds itself: `files`, `folders`, `programs` or nothing. Each other line is
a candidate, a tab and its description. Click's own completion would import the whole command each time, which takes
ten times as long as reading a cached outline of the command line.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypedDict, cast

SHELLS = ("bash", "zsh", "fish")


class Value(TypedDict):
    choices: list[str]
    kinds: list[str]
    """Any of `specs`, `issues` and `revisions`, and one of `files` and `folders`."""


class Outline(TypedDict):
    """A command."""

    summary: str
    commands: dict[str, "Outline"]
    flags: dict[str, tuple[str, Value | None]]
    arguments: list[Value]
    repeats: bool
    """Whether the last argument does."""


def script(shell: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), f"truepass.{shell}"), encoding="utf-8") as file:
        return file.read()


def answer(words: Sequence[str], outline: Outline) -> list[str]:
    """For the words after `truepass`. The last is the one being typed, and may be empty."""
    *before, typed = _apart(words or [""])
    value: Value | None = None
    position = 0
    for place, word in enumerate(before):
        if word == "--":
            return ["programs" if place == len(before) - 1 else "files"]
        if value and not word.startswith("--"):
            value = None
        elif word.startswith("-"):
            value = outline["flags"].get(word, ("", None))[1]
        elif word in outline["commands"]:
            outline = outline["commands"][word]
        elif outline["commands"]:
            return [""]
        else:
            position += 1
    if typed.startswith("-"):
        return _matching("", {flag: summary for flag, (summary, _value) in outline["flags"].items()}, typed)
    arguments = outline["arguments"]
    value = value or next(
        iter(arguments[min(position, len(arguments) - 1) if outline["repeats"] else position :]), None
    )
    if not value:
        return _matching("", {name: command["summary"] for name, command in outline["commands"].items()}, typed)
    paths = next((kind for kind in value["kinds"] if kind in ("files", "folders")), "")
    return _matching(paths, dict.fromkeys([*value["choices"], *_names(value["kinds"])], ""), typed)


def cached(make: Callable[[], Outline]) -> Outline:
    """The outline is made again whenever a module of the command line has changed, as after an upgrade."""
    package = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "cli")
    modules = [f"{folder}/{name}" for folder, _, names in os.walk(package) for name in names if name.endswith(".py")]
    stamp = [sys.prefix, len(modules), max(os.stat(module).st_ctime_ns for module in modules)]
    path = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "truepass/completion.json")
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        made_for, known = json.load(file)
        if made_for == stamp:
            return cast(Outline, known)
    from pathlib import Path

    from truepass.saving import replace_file

    outline = make()
    with suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        replace_file(Path(path), json.dumps([stamp, outline]).encode())
    return outline


def _apart(words: Sequence[str]) -> list[str]:
    """`--lang=ko` as two words. Bash hands it over as three."""
    parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return [*(part for part in parts[:-1] if part != "="), "" if parts[-1] == "=" else parts[-1]]


def _matching(paths: str, candidates: dict[str, str], typed: str) -> list[str]:
    found = (name for name in candidates if name.startswith(typed) and name.isprintable())
    return [paths, *(f"{name}\t{candidates[name]}" for name in found)]


def _names(kinds: Sequence[str]) -> Iterator[str]:
    if not {"specs", "issues", "revisions"}.intersection(kinds):
        return
    from pathlib import Path

    from truepass import issues, settings, specs
    from truepass.errors import InputError

    root = Path(settings.project_root())
    if "specs" in kinds:
        with suppress(OSError):
            files = sorted(os.listdir(root / specs.FOLDER))
            yield from (name for name, ending in map(os.path.splitext, files) if ending in specs.ENDINGS)
    if "issues" in kinds:
        with suppress(InputError):
            yield from issues.record_files(root, settings.load(root).issue_folder)
    if "revisions" in kinds:
        from truepass.worktree.git import GitError, git

        with suppress(GitError):
            listing = git(root, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
            yield from ("HEAD", *os.fsdecode(listing).split())

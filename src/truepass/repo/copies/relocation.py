"""Turning paths into the user's folders into paths into a copy."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from urllib.parse import quote

from truepass.repo.folders import is_dependencies

_LARGEST_TEXT = 2**20
_LONGEST_SHEBANG = 127
_REST_OF_PATH = re.compile(r"""/[^\s'":;,]*""")


class Relocation:
    """Replaces whole paths only: moving `/a/shop` leaves `/a/shop-api` and `/b/a/shop` alone."""

    def __init__(self, moves: Mapping[str, str], *, checkouts: Collection[str] = (), project: str = "") -> None:
        """The `checkouts` among the moves are other checkouts of the `project`. Only paths to their code are moved."""
        self.moves = dict(moves)
        self._checkouts, self._project = checkouts, project
        self._spellings = {quote(os.fsencode(old)): quote(os.fsencode(new)) for old, new in moves.items()} | self.moves
        longest_first = "|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True)))
        # A path starts after no character of a name, except after a one-letter option, as in `-I/a/shop`.
        self._pattern = re.compile(rf"(?:(?<![\w.~-])|(?<=-[A-Za-z]))(?:{longest_first})(?![\w.+@-])")

    def text(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text)

    def with_moves(self, more: Mapping[str, str]) -> "Relocation":
        return Relocation({**self.moves, **more}, checkouts=self._checkouts, project=self._project)

    def folders(self) -> dict[str, str]:
        """Return the moves that apply to everything beneath them, which those of other checkouts do not."""
        return {old: new for old, new in self.moves.items() if old not in self._checkouts}

    def path(self, path: str) -> str:
        for old in sorted(self.moves, key=len, reverse=True):
            if path == old or path.startswith(old + os.sep):
                return path if self._stays(old, path[len(old) :]) else self.moves[old] + path[len(old) :]
        return path

    def link(self, link: str, original: str) -> str:
        """Return where the copy, at `link`, of the symbolic link at `original` should point."""
        target = os.readlink(original)
        meant = self.path(os.path.normpath(os.path.join(os.path.dirname(original), target)))
        return target if os.path.normpath(os.path.join(os.path.dirname(link), target)) == meant else meant

    def rewrite(self, path: str) -> bool:
        """Relocate the paths in a small text file of a copy. Returns whether there were any."""
        return rewrite_text(path, self.text)

    def _replacement(self, found: re.Match[str]) -> str:
        rest = _REST_OF_PATH.match(found.string, found.end())
        return found[0] if rest and self._stays(found[0], rest[0]) else self._spellings[found[0]]

    def _stays(self, old: str, rest: str) -> bool:
        """Another checkout's dependencies are not in the copy, and nor is a folder that the project lacks."""
        if old not in self._checkouts or not (parts := [part for part in rest.split("/") if part]):
            return False
        on_the_way = (os.path.join(old, *parts[:depth]) for depth in range(1, len(parts) + 1))
        is_own = any(os.path.lexists(f"{self._project}/{parts[0]}{ending}") for ending in ("", ".py"))
        return not is_own or any(map(is_dependencies, on_the_way))


def rewrite_text(path: str, edit: Callable[[str], str]) -> bool:
    """Edit a small text file, but nothing that a link leads to. Returns whether it changed."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_TEXT:
        return False
    with open(path, "rb") as file:
        before = os.fsdecode(file.read())
    if "\0" in before or (after := edit(before)) == before:
        return False
    mode = os.stat(path).st_mode
    os.unlink(path)
    with open(path, "wb") as file:
        file.write(os.fsencode(_runnable(after)))
    os.chmod(path, mode)
    return True


def _runnable(script: str) -> str:
    """A `#!` line holds neither a space nor a long path; such a Python script starts through the shell instead."""
    found = re.match(r"#!(/.*/(?:python|pypy)[\d.]*)( -\w+)?\n", script)
    if not found or (" " not in found[1] and len(os.fsencode(found[0])) <= _LONGEST_SHEBANG):
        return script
    return f"#!/bin/sh\n'''exec' \"{found[1]}\"{found[2] or ''} \"$0\" \"$@\"\n' '''\n{script[found.end() :]}"

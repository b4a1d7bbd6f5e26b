"""Turning paths into the user's folders into paths into a copy."""

import os
import re
from collections.abc import Mapping
from urllib.parse import quote

_LARGEST_TEXT = 2**20
_LONGEST_SHEBANG = 127


class Relocation:
    """Replaces whole paths only: moving `/a/shop` leaves `/a/shop-api` and `/b/a/shop` alone."""

    def __init__(self, moves: Mapping[str, str]) -> None:
        self.moves = dict(moves)
        self._spellings = {quote(os.fsencode(old)): quote(os.fsencode(new)) for old, new in moves.items()} | self.moves
        longest_first = "|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?:(?<![\w.~-])|(?<=-[A-Za-z]))(?:{longest_first})(?![\w.+@-])")

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._spellings[found[0]], text)

    def path(self, path: str) -> str:
        for old in sorted(self.moves, key=len, reverse=True):
            if path == old or path.startswith(old + os.sep):
                return self.moves[old] + path[len(old) :]
        return path

    def link(self, link: str, original: str) -> str:
        """Where the copy, at `link`, of the symbolic link at `original` should point."""
        target = os.readlink(original)
        meant = self.path(os.path.normpath(os.path.join(os.path.dirname(original), target)))
        return target if os.path.normpath(os.path.join(os.path.dirname(link), target)) == meant else meant

    def rewrite(self, path: str) -> None:
        """Relocate the paths in a small text file that is a real copy, never a hard link."""
        if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_TEXT:
            return
        with open(path, "rb") as file:
            before = os.fsdecode(file.read())
        if "\0" in before or (after := self.text(before)) == before:
            return
        mode = os.stat(path).st_mode
        os.unlink(path)
        with open(path, "wb") as file:
            file.write(os.fsencode(_runnable(after)))
        os.chmod(path, mode)


def _runnable(script: str) -> str:
    """A `#!` line holds neither a space nor a long path; such a Python script starts through the shell instead."""
    found = re.match(r"#!(/.*/(?:python|pypy)[\d.]*)( -\w+)?\n", script)
    if not found or (" " not in found[1] and len(os.fsencode(found[0])) <= _LONGEST_SHEBANG):
        return script
    return f"#!/bin/sh\n'''exec' \"{found[1]}\"{found[2] or ''} \"$0\" \"$@\"\n' '''\n{script[found.end() :]}"

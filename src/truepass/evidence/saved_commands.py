"""A check as the command line that runs it again. A record shows that line in full: nothing hidden is ever run."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple
from zlib import crc32

_SWITCHES = ("--guard", "--known-failures")
_VALUED = ("--base", "--runs", "--setup", "--timeout")


def id_for(letter: str, text: str) -> str:
    """From the content, so that two branches never give one id to different items."""
    return f"{letter}-{crc32(' '.join(text.split()).encode(errors='replace')) % 16**5:05x}"


class SavedCommand(NamedTuple):
    action: str
    """`verify` or `run`; `shell` for a command that an agent ran by itself."""
    command: str = ""
    """A shell line; empty for a spec."""
    spec: str = ""
    """Its path from the root."""
    folder: str = "."
    options: tuple[str, ...] = ()
    """The flags of `verify` that belong to the check, with their values."""
    covers: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """Equal for the same check, whichever way it was run."""
        return id_for("C", self.spec or f"{self.folder} {self.command}")

    def values(self, flag: str) -> list[str]:
        return [value for name, value in _pairs(self.options) if name == flag]

    def without(self, *flags: str) -> tuple[str, ...]:
        """Its other options."""
        return tuple(word for pair in _pairs(self.options) if pair[0] not in flags for word in pair if word)

    @property
    def line(self) -> str:
        covers = [word for item in self.covers for word in ("--covers", item)]
        words = ["truepass", self.action, *self.options, *covers]
        if self.spec:
            return shlex.join([*words, self.spec])
        move = "" if self.folder == "." else f"cd {shlex.quote(self.folder)} && "
        return f"{move}{shlex.join([*words, '--', *self.argv])}"

    @property
    def argv(self) -> list[str]:
        """The words after `--`. A line with pipes or the like is one word."""
        try:
            words = shlex.split(self.command)
        except ValueError:
            return [self.command]
        return words if shlex.join(words) == self.command else [self.command]


def options_for(
    *, guard: bool, runs: int, known_failures: bool, setup: Sequence[str], timeout: float | None
) -> tuple[str, ...]:
    return (
        *(["--guard"] if guard else []),
        *(["--known-failures"] if known_failures else []),
        *(["--runs", str(runs)] if runs > 1 else []),
        *(word for line in setup for word in ("--setup", line)),
        *(["--timeout", f"{timeout:.12g}s"] if timeout else []),
    )


def from_line(line: str) -> SavedCommand | None:
    """The reverse of `Recipe.line`. None for anything else."""
    try:
        words = shlex.split(line)
    except ValueError:
        return None
    folder = "."
    if words[:1] == ["cd"] and words[2:3] == ["&&"]:
        folder, words = words[1], words[3:]
    if len(words) < 3 or words[0] != "truepass" or words[1] not in ("verify", "run"):
        return None
    flags = list(takewhile(lambda pair: pair[0] in (*_SWITCHES, *_VALUED, "--covers", "--issue"), _pairs(words[2:])))
    rest = words[2 + sum(1 if name in _SWITCHES else 2 for name, _value in flags) :]
    if not rest or (rest[0] != "--" and len(rest) > 1):
        return None
    options = tuple(word for pair in flags if pair[0] in (*_SWITCHES, *_VALUED) for word in pair if word)
    recipe = SavedCommand(words[1], options=options, covers=tuple(value for name, value in flags if name == "--covers"))
    if rest[0] != "--":
        return recipe._replace(spec=rest[0]) if words[1] == "verify" and not rest[0].startswith("-") else None
    command = rest[1] if len(rest) == 2 else shlex.join(rest[1:])
    return recipe._replace(command=command, folder=folder) if command else None


def _pairs(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    rest = iter(words)
    for word in rest:
        yield word, "" if word in _SWITCHES else next(rest, "")

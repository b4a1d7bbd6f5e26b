"""`expect: {files: ...}`: files that the scene produced."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from truepass.errors import InputError
from truepass.expectation.compare import absent, compare_text, describe
from truepass.expectation.records import Comparison, Matcher, Outcome
from truepass.language import say
from truepass.textfile import decode
from truepass.verify.scenes.commands import KEPT_BYTES

Stamp = tuple[int, int, int, int]


def stamps(root: Path, paths: Iterable[str]) -> dict[str, Stamp]:
    """Of those paths that are files now."""
    return {path: stamp for path in paths if (stamp := _stamp(root / path))}


def compare_files(root: Path, expected: Mapping[str, Matcher], before: Mapping[str, Stamp]) -> Iterator[Comparison]:
    """A file that is as `before` has it was left there by someone, and shows nothing about the code."""
    for path, matcher in expected.items():
        subject = f"files.{path}"
        try:
            if not (stamp := _stamp(root / path)):
                raise FileNotFoundError(path)
            with open(root / path, "rb") as file:
                data = file.read(KEPT_BYTES + 1)
        except OSError:
            yield from absent(subject, matcher)
            continue
        if stamp == before.get(path):
            yield Comparison(subject, describe(matcher.conditions[0]), say("scenes.file.untouched"), Outcome.FAILED)
        else:
            yield from compare_text(subject, matcher, _text(data[:KEPT_BYTES]), cut=len(data) > KEPT_BYTES)


def _stamp(path: Path) -> Stamp | None:
    try:
        facts = os.stat(path)
    except (OSError, ValueError):
        return None
    return (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns) if stat.S_ISREG(facts.st_mode) else None


def _text(data: bytes) -> str:
    try:
        return decode(data, name="")
    except InputError:
        return data.decode(errors="replace")

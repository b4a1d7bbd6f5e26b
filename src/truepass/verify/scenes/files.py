"""`expect: {files: ...}`: files that the scene produced."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from truepass.core.matchers.compare import absent, compare_text, describe
from truepass.core.matchers.records import Comparison, Matcher, MatchOutcome
from truepass.core.messages import say
from truepass.core.textfile import start_of
from truepass.repo.copies.copy import Copy
from truepass.repo.reading import any_text
from truepass.verify.scenes.commands import KEPT_BYTES

Stamp = tuple[int, int, int, int]


def stamps(root: Path, paths: Iterable[str]) -> dict[str, Stamp]:
    """Return a stamp for each of the paths that is a file. Any write to the file changes it."""
    return {path: stamp for path in paths if (stamp := _stamp(root / path))}


def compare_files(copy: Copy, expected: Mapping[str, Matcher], before: Mapping[str, Stamp]) -> Iterator[Comparison]:
    """Compare the files that the scene wrote. One whose stamp is as `before` shows nothing about the code."""
    for path, matcher in expected.items():
        subject, wanted = f"files.{path}", describe(matcher.conditions[0])
        file = copy.root / path
        if not (stamp := _stamp(file)) or not os.access(file, os.R_OK):
            yield from absent(subject, matcher)
        elif not file.resolve().is_relative_to(copy.folder):
            yield Comparison(subject, wanted, say("scenes.file.outside"), MatchOutcome.UNKNOWN)
        elif stamp == before.get(path):
            yield Comparison(subject, wanted, say("scenes.file.untouched"), MatchOutcome.FAILED)
        else:
            data = start_of(file, KEPT_BYTES + 1)
            yield from compare_text(subject, matcher, any_text(data[:KEPT_BYTES]), cut=len(data) > KEPT_BYTES)


def _stamp(path: Path) -> Stamp | None:
    try:
        facts = os.stat(path)
    except (OSError, ValueError):
        return None
    return (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns) if stat.S_ISREG(facts.st_mode) else None

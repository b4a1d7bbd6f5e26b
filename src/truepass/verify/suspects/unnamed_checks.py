"""Reading a check that names no tests, such as a script, a shell line or a scene, as if it were one test."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from urllib.parse import unquote_plus

from truepass.specs.records import Step
from truepass.verify.checks import Trial
from truepass.verify.suspects.flipped_tests import FlippedTest
from truepass.verify.suspects.sources import Names, SourceFile, parsed
from truepass.verify.suspects.values import Value, values_in_text
from truepass.verify.suspects.versions import Versions

_SEARCHING = ("grep", "egrep", "rg")
_COMPARING = (*_SEARCHING, "diff", "cmp", "jq", "awk", "test", "[", "[[", "case")
_CODE_FLAGS = {"-c": "line.py", "-e": "line.js", "--eval": "line.js", "-p": "line.js"}
_MOST_SCRIPTS = 10
_NO_VALUES = ("line", "timeout", "within", "later", "operator")


def unnamed_checks(versions: Versions, trial: Trial) -> list[FlippedTest]:
    """Return a test for each script and each piece of code on the command line, or one for the line itself."""
    followed = versions.overlay.followed
    paths = sorted(path for path in (*followed.scripts, *followed.mixed) if not path.startswith("/"))[:_MOST_SCRIPTS]
    scripts = versions.sources(paths)
    others = sorted({*paths, *followed.data} - {script.path for script in scripts})[:_MOST_SCRIPTS]
    lines = [*followed.lines, *(line for path in others for line in versions.texts(path)[1].splitlines()[:200])]
    words = [word for line in lines for word in _words(line)]
    programs = [*scripts, *_inline_code(words)]
    comparisons = [each for step in trial.now[0].steps for each in step.comparisons]
    red = trial.base[0].last
    steps = getattr(getattr(trial.check, "scene", None), "steps", ())
    line = FlippedTest(
        id=trial.check.name,
        names=Names(programs),
        texts=[*lines, red.run.tail if red.run else ""],
        arguments=[*words, *_scene_values(steps)],
        expectations=_expectations(lines, words, steps),
        lacked_a_name=red.missing_name,
        compares_output=any(word in _COMPARING for word in words)
        or any(each.subject != "exit" for each in comparisons),
    )
    return [replace(line, file=program, node=program.root) for program in programs] or [line]


def _expectations(lines: Sequence[str], words: Sequence[str], steps: Sequence[Step]) -> list[Value]:
    """Return the values that stand only after a `grep`, or in what a scene expects."""
    asking = (takewhile(lambda word: word not in _SEARCHING, _words(line)) for line in lines)
    given = {*(word for each in asking for word in each), *_scene_values([step.action for step in steps])}
    expected = [*words, *_scene_values([step.expect for step in steps])]
    return [value for value in expected if value not in given]


def _words(line: str) -> list[str]:
    """Split a shell line, and also the lines that it quotes for `$(...)`."""
    try:
        words = shlex.split(line)
    except ValueError:
        return line.split()
    return [*words, *(word for inner in re.findall(r"\$\((.*?)\)", line) for word in _words(inner))]


def _inline_code(words: list[str]) -> Iterator[SourceFile]:
    is_interpreter = False
    for word, following in pairwise(words):
        is_interpreter = bool(re.search(r"(python[\d.]*|node|tsx|bun)$", word)) or (is_interpreter and word[:1] == "-")
        if is_interpreter and word in _CODE_FLAGS:
            yield from filter(None, [parsed(_CODE_FLAGS[word], following.encode(errors="surrogateescape"))])


def _scene_values(parts: object) -> Iterator[Value]:
    """Yield the texts and numbers in a scene's actions and expectations, with the parts of its addresses."""
    pending = [parts]
    while pending:
        item = pending.pop()
        if hasattr(item, "_asdict"):
            pending += [value for name, value in item._asdict().items() if name not in _NO_VALUES]
        elif isinstance(item, Mapping):
            pending += item.values()
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, str | bytes):
            text = item if isinstance(item, str) else item.decode(errors="replace")
            yield from (text, *map(unquote_plus, re.split(r"[/?&=]", text)), *values_in_text(text))
        elif isinstance(item, int | float):
            yield float(item)

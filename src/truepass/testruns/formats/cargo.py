"""What `cargo test` and `cargo nextest run` print."""

import os
import re
from itertools import pairwise
from pathlib import Path

from truepass.testruns.formats.reported import Ending, ReportedTest

# `Running tests/cart.rs (target/debug/deps/cart-1a2b)` gives the source and the binary.
_TARGET = re.compile(r"(?m)^ +Running (?:unittests )?(\S+)(?: \(.*?([\w-]+)-[0-9a-f]+\))?$|^ +Doc-tests (\S+)$")
_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok$|FAILED$|ignored)?")
# `PASS [   0.004s] (1/3) shop tests::adds`
_NEXTEST = re.compile(r"(?m)^ +(PASS|FAIL|SKIP|SIG\w+|TIMEOUT) \[[ \d.s>]*\] (?:\( *\S+\) )?(\S+) (\S+)$")
_START = re.compile(r"(?m)^running \d+ tests?$")
_NEXTEST_ENDINGS: dict[str, Ending] = {"PASS": "passed", "SKIP": "skipped"}


def has_started(text: str) -> bool:
    """Whether a test binary began to run. One that crashes prints no closing line."""
    return "running " in text and bool(_START.search(text))


def read_cargo(text: str, cwd: Path) -> list[ReportedTest]:
    if re.search(r"(?m)^error: could not compile `[^`]+` \((?:.* )?test\b", text):
        return [ReportedTest("", "unloaded", None, "\n".join(re.findall(r"(?m)^error\[E\d+\].*", text)[:3]))]
    tests = [
        ReportedTest(f"{binary}::{name}", _NEXTEST_ENDINGS.get(word, "failed"))
        for word, binary, name in _NEXTEST.findall(text)
    ]
    if tests:
        return tests
    for before, section in pairwise(_START.split(text)):
        targets = _TARGET.findall(before)
        source, binary, _docs = targets[-1] if targets else ("", "", "")
        file = str(cwd / source) if source.startswith("tests/") and os.path.isfile(cwd / source) else None
        prefix = f"{binary}::" if binary else ""
        tests += [test._replace(id=prefix + test.id, file=file) for test in _binary_tests(section)]
    return tests


def _binary_tests(section: str) -> list[ReportedTest]:
    ended = "\ntest result: " in section
    listed = re.findall(r"(?m)^failures:\n((?:    .+\n)+)", section)
    failed = [line.strip() for line in listed[-1].splitlines()] if listed else []
    parts = re.split(r"(?m)^---- (.+) stdout ----$", section)
    printed = dict(zip(parts[1::2], parts[2::2], strict=True))
    endings: dict[str, Ending] = {}
    for name, word in _TEST.findall(parts[0]):
        # Under `--nocapture`, a test's own output comes before its result.
        if word == "ok" or (ended and not word):
            endings[name] = "passed"
        else:
            endings[name] = "skipped" if word == "ignored" else "failed"
    endings |= dict.fromkeys(failed, "failed")
    return [
        ReportedTest(re.sub(r" \(line \d+\).*", "", name), ending, message=_panic(printed.get(name, "")))
        for name, ending in endings.items()
    ]


def _panic(printed: str) -> str:
    said = re.split(r"(?m)^thread .* panicked at (?:\S+:\d+:\d+:\n)?", printed)[-1]
    return re.split(r"(?m)^(?:note: run with|stack backtrace:|failures:)", said)[0].strip()

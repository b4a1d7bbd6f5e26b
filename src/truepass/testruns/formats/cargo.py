"""What `cargo test` and `cargo nextest run` print."""

import os
import re
from itertools import pairwise
from pathlib import Path

from truepass.testruns.formats.reported import Ending, ReportedTest

# `Running tests/cart.rs (target/debug/deps/cart-1a2b)` gives the source and the binary.
_TARGET = re.compile(r"(?m)^ +Running (?:unittests )?(\S+)(?: \(.*?([\w-]+)-[0-9a-f]+\))?$|^ +Doc-tests (\S+)$")
_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok$|FAILED$|ignored)?")
# `PASS [   0.004s] (1/3) shop tests::adds`, and under retries `TRY 2 FAIL [...` and `FLAKY 2/3 [...`.
_NEXTEST = re.compile(
    r"(?m)^ *(?:TRY (?P<attempt>\d+) )?(?P<word>[A-Z][A-Z+ -]*?)(?: \d+(?:/\d+)?)? \[[ \d.s>]*\] "
    r"(?:\( *\S+\) )?(?P<binary>\S+) (?P<name>\S+)$"
)
_START = re.compile(r"(?m)^running \d+ tests?$")
_NEXTEST_PASSES = frozenset({"PASS", "LEAK", "FLAKY", "TIMEOUT-PASS", "TMPASS"})
# Under retries the words are short, and a signal's name has no `SIG`. Other words tell of progress, as `SLOW` does.
_NEXTEST_FAILURE = re.compile(r"FAIL|FL\+LK|FLKY-FL|TIMEOUT|TMT|ABORT|SIG|ABRT|SEGV|KILL|TERM$|ILL|BUS|FPE|TRAP")


def has_started(text: str) -> bool:
    """Whether a test binary began to run. One that crashes prints no closing line."""
    return "running " in text and bool(_START.search(text))


def read_cargo(text: str, cwd: Path) -> list[ReportedTest]:
    if re.search(r"(?m)^error: could not compile `[^`]+` \((?:.* )?test\b", text):
        return [ReportedTest("", "unloaded", None, "\n".join(re.findall(r"(?m)^error\[E\d+\].*", text)[:3]))]
    if tests := _nextest_tests(text, cwd):
        return tests
    for before, section in pairwise(_START.split(text)):
        targets = _TARGET.findall(before)
        source, binary, _docs = targets[-1] if targets else ("", "", "")
        file = str(cwd / source) if source.startswith("tests/") and os.path.isfile(cwd / source) else None
        prefix = f"{binary}::" if binary else ""
        tests += [test._replace(id=prefix + test.id, file=file) for test in _binary_tests(section)]
    return tests


def _nextest_tests(text: str, cwd: Path) -> list[ReportedTest]:
    """A test's last attempt decides. Its output follows its line, and the list after the summary repeats the line."""
    tests: dict[str, ReportedTest] = {}
    lines = list(_NEXTEST.finditer(text))
    for line, end in zip(lines, [*(line.start() for line in lines[1:]), len(text)], strict=False):
        if not (ending := _nextest_ending(line["word"])):
            continue
        test = ReportedTest(f"{line['binary']}::{line['name']}", ending)
        source = cwd / "tests" / f"{line['binary'].partition('::')[2]}.rs"
        earlier = tests.get(test.id)
        is_retry = line["word"] == "FLAKY" or int(line["attempt"] or 1) > 1
        if earlier and earlier.ending == "failed" and not is_retry:
            # Another run of the same test, as with other features, does not make up for a failure.
            test = test._replace(ending="failed")
        if test.ending == "failed":
            said = _nextest_message(text[line.end() : end])
            test = test._replace(message=said or (earlier.message if earlier else "") or line["word"])
        was_retried = test.ending == "passed" and (is_retry or bool(earlier and earlier.was_retried))
        tests[test.id] = test._replace(file=str(source) if os.path.isfile(source) else None, was_retried=was_retried)
    return list(tests.values())


def _nextest_ending(word: str) -> Ending | None:
    if word in _NEXTEST_PASSES:
        return "passed"
    if word == "SKIP":
        return "skipped"
    return "failed" if _NEXTEST_FAILURE.search(word) else None


def _nextest_message(printed: str) -> str:
    plain = re.sub(r"(?m)^    ", "", re.split(r"(?m)^(?:────|-{12}| +Cancel+ing )", printed.replace("──── STD", ""))[0])
    if " panicked at " in plain:
        return _panic(plain)
    found = re.search(r"(?m)^(?:Error: .*|\(test .*\))$", plain)
    return found[0] if found else ""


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

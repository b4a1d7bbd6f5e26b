"""What `deno test` prints. Unlike its JUnit report, this shows retries, load failures and every test's file."""

import re
from itertools import takewhile
from pathlib import Path

from truepass.testruns.formats.reported import Ending, ReportedTest, in_file, with_children

_LONGEST_LINE = 1000
_RESULT = r"(?P<word>ok|FAILED|ignored|cancelled|INCOMPLETE|retrying)\b(?: \(.*)?"
# With `--parallel`, each line has the file and all the titles: `./a.test.ts => group ... step ... ok (1ms)`.
_LINE = re.compile(rf"(?:(?P<file>\.\.?/.+?) => )?(?P<indent> *)(?P<name>.+?) \.\.\.(?: {_RESULT})?")
_FILE = re.compile(r"running \d+ tests? from (.+)")
_OWN_OUTPUT = re.compile(r"(?ms)^------- (?:[\w-]+ )?output -------$.*?----- (?:[\w-]+ )?output end -----$")
_CLOSING = re.compile(r"(?m)^(?:ok|FAILED) \| \d+ passed.*$")
_ERROR = re.compile(r"(?m)^(?:(.+) => (\S.*):\d+:\d+|(.+) \(uncaught error\))\nerror: ")
_NOT_STARTED = re.compile(r"(?m)^(?:error: )?(TS\d+ \[ERROR\]: .*|Module not found .*)\n(?:.*\n){0,8}? +at file://")
_ENDINGS: dict[str, Ending] = {"ok": "passed", "ignored": "skipped"}

_Errors = dict[tuple[str, str], str]
"""The messages of failures by their titles, and by the file that declared the test or else by an empty name."""


def read_deno(text: str, root: Path, cwd: Path) -> list[ReportedTest]:
    """Return the tests of each run in the output. Nothing is read of a report of dots."""
    tests: list[ReportedTest] = []
    # Short lines keep the patterns' time linear.
    short = "\n".join(line[:_LONGEST_LINE] for line in _OWN_OUTPUT.sub("", text).split("\n"))
    for run in _CLOSING.split(short)[:-1]:
        listing, _, closing = run.partition("\n ERRORS \n")
        errors, uncaught = _errors(closing.partition("\n FAILURES \n")[0])
        listed = _listed(listing, errors, root, cwd)
        files = {test.file for test in listed}
        for file, message in uncaught.items():
            whole = in_file(root, cwd / file, [])
            tests.append(whole._replace(ending="failed" if whole.file in files else "unloaded", message=message))
        tests += listed
    return tests


def read_failed_check(text: str) -> list[ReportedTest]:
    """Deno runs no test at all where a type is wrong or a module is missing."""
    found = _NOT_STARTED.search(text) if "at file://" in text else None
    return [ReportedTest("", "unloaded", None, found[1])] if found else []


def fuller_of(reported: list[ReportedTest], printed: list[ReportedTest]) -> list[ReportedTest]:
    """Return the printed tests, unless they were printed as dots or cut, so that no pass is among them."""
    has_reported_pass, has_printed_pass = (
        any(test.ending == "passed" for test in each) for each in (reported, printed)
    )
    if (has_printed_pass or not has_reported_pass) and any(test.ending != "unloaded" for test in printed):
        return printed
    tests = [test._replace(message=_without_source(test.message)) for test in reported]
    return [*tests, *(test for test in printed if test.ending == "unloaded")]


def _errors(text: str) -> tuple[_Errors, dict[str, str]]:
    """Return the errors of tests, and those of files."""
    errors: _Errors = {}
    uncaught = {}
    parts = _ERROR.split(text)[1:]
    for name, file, whole_file, said in zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True):
        message = _without_source(said.removeprefix("(in promise) ").partition("\nThis error was not caught")[0])
        if whole_file:
            uncaught[whole_file] = message
        else:
            errors[name, file] = message
            errors.setdefault((name, ""), message)
    return errors, uncaught


def _without_source(message: str) -> str:
    """Deno quotes the line that threw, with a caret under it."""
    return re.sub(r"(?m)^.*\n *\^\n", "", message)


def _listed(listing: str, errors: _Errors, root: Path, cwd: Path) -> list[ReportedTest]:
    """A test with steps is named before them, and again with its result after them."""
    by_file: dict[str, list[ReportedTest]] = {}
    retried, file = set(), ""
    groups: list[str] = []
    for text in listing.split("\n"):
        if heading := _FILE.fullmatch(text):
            file, groups = heading[1], []
        elif (line := _LINE.fullmatch(text)) and (file or line["file"]):
            groups = [*groups[: len(line["indent"]) // 2], line["name"]]
            place = line["file"] or file
            test = in_file(root, cwd / place, line["name"].split(" ... ") if line["file"] else groups)
            tests = by_file.setdefault(place, [])
            if line["word"] == "retrying":
                retried.add(test.id)
                tests[:] = [each for each in tests if not each.id.startswith(f"{test.id} > ")]
            elif line["word"]:
                name = " ... ".join(groups)
                message = errors.get((name, place)) or errors.get((name, ""), line["word"])
                _add(tests, _ended(test, line["word"], message, was_retried=test.id in retried))
    return [test for tests in by_file.values() for test in tests]


def _ended(test: ReportedTest, word: str, message: str, *, was_retried: bool) -> ReportedTest:
    if word in _ENDINGS:
        return test._replace(ending=_ENDINGS[word], was_retried=was_retried)
    return test._replace(ending="failed", message=message)


def _add(tests: list[ReportedTest], test: ReportedTest) -> None:
    """Add a test to those of its file, which end with its steps."""
    steps = list(takewhile(lambda each: each.id.startswith(f"{test.id} > "), reversed(tests)))
    tests += with_children(test, steps)[len(steps) :]

"""What `go test` prints, with or without `-v` and `-json`."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from truepass.repo.reading import text_in
from truepass.testruns.formats.reported import Ending, ReportedTest, with_children

_ENDINGS: dict[str, Ending] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_PACKAGE = re.compile(r"(?m)^(?:ok  |FAIL)\t(\S+)[\t ](?:\d+\.\d+s|\(cached\)|(\[\w+ failed\])).*$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$")
_LONGEST_NAME = 2000
_DIED = "The test binary ended during this test."


def read_go(text: str, root: Path, cwd: Path) -> list[ReportedTest]:
    """Return the tests of each package. A package's closing line, `ok` or `FAIL`, follows its tests."""
    text = _unwrapped(text)
    if "ok  \t" not in text and "FAIL\t" not in text:
        return []
    if not (modules := dict(_modules(root, cwd))):
        return []
    errors, declarations = _build_errors(text), cache(_declarations)
    tests, start = [], 0
    for closing in _PACKAGE.finditer(text):
        package, not_built = closing.groups()
        folder = _folder(package, modules)
        if not_built:
            message = errors.get(package) or errors[""] or not_built
            tests.append(ReportedTest(package, "unloaded", str(folder) if folder else None, message))
        else:
            files = declarations(folder) if folder else {}
            tests += [
                test._replace(id=f"{package}::{test.id}", file=files.get(test.id.partition("/")[0]))
                for test in _package_tests(text[start : closing.start()])
            ]
        start = closing.end()
    return tests


def _build_errors(text: str) -> dict[str, str]:
    """Return the compiler's errors under each `# PACKAGE` heading, and under "" the first errors of all."""
    errors: dict[str, list[str]] = {"": re.findall(r"(?m)^\S+\.go:\d+:\d+: .*", text)[:3]}
    package, was_heading = "", False
    for line in text.split("\n") if "\n# " in f"\n{text}" else ():
        is_heading = line.startswith("#")
        if is_heading and not was_heading:
            name = line[1:].strip().partition(" ")[0].removesuffix("_test")
            package = "" if name in errors else name
        elif package and re.match(r"\S+\.go:", line) and not is_heading:
            errors.setdefault(package, []).append(line)
        elif not is_heading:
            package = ""
        was_heading = is_heading
    return {package: "\n".join(lines) for package, lines in errors.items()}


def _package_tests(text: str) -> list[ReportedTest]:
    endings: dict[str, Ending | None] = {}
    printed: dict[str, list[str]] = {}
    current, has_panicked = "", False
    for line in text.split("\n"):
        if started := re.match(r"=== (?:RUN|CONT|NAME) +(\S+)", line):
            current = started[1]
            endings.setdefault(current, None)
        elif result := _RESULT.search(line):
            current = result[2]
            # A test that runs several times has failed if it failed once.
            if endings.get(current) != "failed":
                endings[current] = _ENDINGS[result[1]]
        elif line.startswith(("    ", "panic: ", "fatal error: ")) and current:
            names = [current]
            if not line.startswith(" ") and not has_panicked:
                # The panic may be that of any subtest.
                names += [name for name in endings if name.startswith(f"{current}/")]
                has_panicked = True
            for name in names:
                printed.setdefault(name, []).append(re.sub(r"^\w+\.go:\d+: ", "", line.strip()))
    tests = _grouped({name: _test(name, ending, printed.get(name, [])) for name, ending in endings.items()})
    # A panic or an exit ends the package's binary, and Go does not always tell in which of its failed tests.
    has_died = has_panicked or None in endings.values()
    return [test._replace(ends_run=has_died and test.ending == "failed") for test in tests]


def _test(name: str, ending: Ending | None, printed: list[str]) -> ReportedTest:
    if ending is None:
        return ReportedTest(name, "failed", message="\n".join(printed or [_DIED]))
    return ReportedTest(name, ending, message="\n".join(printed) if ending == "failed" else "")


def _grouped(tests: dict[str, ReportedTest]) -> list[ReportedTest]:
    """Apply `with_children` to each test and its subtests, which are named `Test/sub` and start after it."""
    children_reversed: dict[str, list[ReportedTest]] = {}
    for name, test in reversed(tests.items()):
        parent = name[:_LONGEST_NAME].rpartition("/")[0]
        # A subtest's own name may hold a slash.
        while parent and parent not in tests:
            parent = parent.rpartition("/")[0]
        group = with_children(test, children_reversed.pop(name, [])[::-1])
        children_reversed.setdefault(parent, []).extend(reversed(group))
    return children_reversed.get("", [])[::-1]


def _unwrapped(text: str) -> str:
    """Return the plain output that `-json` wraps, a package at a time, since packages that run at once take turns."""
    if '"Action":"' not in text:
        return text
    packages: dict[str, list[str]] = {}
    for line in text.split("\n"):
        event = {"Output": f"{line}\n"}
        if line.startswith('{"') and '"Action":"' in line:
            with suppress(ValueError, RecursionError):
                event = json.loads(line)
        packages.setdefault(str(event.get("Package", "")), []).append(str(event.get("Output", "")))
    return "".join(line for lines in packages.values() for line in lines)


def _modules(root: Path, cwd: Path) -> Iterator[tuple[str, Path]]:
    """Yield the name and the folder of each Go module around `cwd` or near the root."""
    around = [folder / "go.mod" for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]
    for file in (*around, *root.glob("*/go.mod"), *root.glob("*/*/go.mod")):
        if found := re.search(r'(?m)^module[ \t]+"?([^\s"]+)', text_in(file)):
            yield found[1], file.parent


def _folder(package: str, modules: dict[str, Path]) -> Path | None:
    module = max((name for name in modules if f"{package}/".startswith(f"{name}/")), key=len, default=None)
    return None if module is None else modules[module] / package[len(module) :].lstrip("/")


def _declarations(folder: Path) -> dict[str, str]:
    """Return the file that declares each test function of a package. Go's output names no files."""
    if not os.path.isdir(folder):
        return {}
    return {
        name: str(file)
        for file in folder.glob("*_test.go")
        for name in re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", text_in(file))
    }

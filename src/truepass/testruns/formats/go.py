"""What `go test` prints, with or without `-v` and `-json`."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from truepass.repo.reading import text_in
from truepass.testruns.formats import Ending, ReportedTest, with_children

_ENDINGS: dict[str, Ending] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_PACKAGE = re.compile(r"(?m)^(?:ok  |FAIL)\t(\S+)[\t ](?:\d+\.\d+s|\(cached\)|(\[\w+ failed\])).*$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$")
_LONGEST_NAME = 2000
_DIED = "The test binary ended during this test."


def read_go(text: str, root: Path, cwd: Path) -> list[ReportedTest]:
    text = _unwrapped(text)
    tests, start = [], 0
    modules = dict(_modules(root, cwd)) if "ok  \t" in text or "FAIL\t" in text else {}
    errors, declarations = _build_errors(text) if modules else {}, cache(_declarations)
    for found in _PACKAGE.finditer(text) if modules else ():
        package, folder = found[1], _folder(found[1], modules)
        if found[2]:
            message = errors.get(package) or errors[""]
            tests.append(ReportedTest(package, "unloaded", str(folder) if folder else None, message or found[2]))
        else:
            files = declarations(folder) if folder else {}
            tests += [
                test._replace(id=f"{package}::{test.id}", file=files.get(test.id.partition("/")[0]))
                for test in _package_tests(text[start : found.start()])
            ]
        start = found.end()
    return tests


def _build_errors(text: str) -> dict[str, str]:
    """What the compiler said of each package, and under no name its first words of all."""
    said: dict[str, list[str]] = {"": re.findall(r"(?m)^\S+\.go:\d+:\d+: .*", text)[:3]}
    packages: list[str] = []
    was_heading = False
    for line in text.split("\n") if "\n# " in f"\n{text}" else ():
        if is_heading := line.startswith("#"):
            name = line[1:].strip().partition(" ")[0].removesuffix("_test")
            packages = packages if was_heading else [name] if name and name not in said else []
        elif packages and re.match(r"\S+\.go:", line):
            said.setdefault(packages[0], []).append(line)
        else:
            packages = []
        was_heading = is_heading
    return {package: "\n".join(lines) for package, lines in said.items()}


def _package_tests(text: str) -> list[ReportedTest]:
    endings: dict[str, Ending | None] = {}
    printed: dict[str, list[str]] = {}
    current, has_panicked = "", False
    for line in text.split("\n"):
        if found := re.match(r"=== (?:RUN|CONT|NAME) +(\S+)", line):
            endings.setdefault(current := found[1], None)
        elif found := _RESULT.search(line):
            current = found[2]
            endings[current] = "failed" if endings.get(current) == "failed" else _ENDINGS[found[1]]
        elif line.startswith(("    ", "panic: ", "fatal error: ")) and current:
            said = re.sub(r"^\w+\.go:\d+: ", "", line.strip())
            is_first_panic = line[0] != " " and not has_panicked
            has_panicked = has_panicked or is_first_panic
            within = [name for name in endings if name.startswith(f"{current}/")] if is_first_panic else []
            for name in (current, *within):
                printed.setdefault(name, []).append(said)
    inside: dict[str, list[ReportedTest]] = {}
    for name, ending in reversed(endings.items()):
        message = "\n".join(printed.get(name, [] if ending else [_DIED])) if ending in ("failed", None) else ""
        parent = name[:_LONGEST_NAME].rpartition("/")[0]
        while parent and parent not in endings:
            parent = parent.rpartition("/")[0]
        family = with_children(ReportedTest(name, ending or "failed", message=message), inside.pop(name, [])[::-1])
        inside.setdefault(parent, []).extend(reversed(family))
    return inside.get("", [])[::-1]


def _unwrapped(text: str) -> str:
    """With `-json`, packages that run at once take turns, so each one's lines are gathered."""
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
    around = [folder / "go.mod" for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]
    for file in (*around, *root.glob("*/go.mod"), *root.glob("*/*/go.mod")):
        if found := re.search(r'(?m)^module[ \t]+"?([^\s"]+)', text_in(file)):
            yield found[1], file.parent


def _folder(package: str, modules: dict[str, Path]) -> Path | None:
    module = max((name for name in modules if f"{package}/".startswith(f"{name}/")), key=len, default=None)
    return None if module is None else modules[module] / package[len(module) :].lstrip("/")


def _declarations(folder: Path) -> dict[str, str]:
    if not os.path.isdir(folder):
        return {}
    return {
        name: str(file)
        for file in folder.glob("*_test.go")
        for name in re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", text_in(file))
    }

"""What `go test` prints, with or without `-v` and `-json`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from truepass.testruns.formats import Ending, Seen, with_children

_ENDINGS: dict[str, Ending] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_PACKAGE = re.compile(r"(?m)^(?:ok  |FAIL)\t(\S+)[\t ](?:\d+\.\d+s|\(cached\)|(\[\w+ failed\])).*$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d+\.\d+s\)$")
_DIED = "The test binary ended during this test."


def read_go(text: str, root: Path, cwd: Path) -> list[Seen]:
    text = _unwrapped(text)
    tests, start = [], 0
    modules = dict(_modules(root, cwd)) if _PACKAGE.search(text) else {}
    for found in _PACKAGE.finditer(text) if modules else ():
        package, folder = found[1], _folder(found[1], modules)
        if found[2]:
            errors = re.search(rf"(?m)^# {re.escape(package)}\b.*\n(?:#.*\n)*((?:\S+\.go:.*\n)+)", text)
            message = errors[1] if errors else "\n".join(re.findall(r"(?m)^\S+\.go:\d+:\d+: .*", text)[:3])
            tests.append(Seen(package, "unloaded", str(folder) if folder else None, message or found[2]))
        else:
            files = _declarations(folder) if folder else {}
            tests += [
                test._replace(id=f"{package}::{test.id}", file=files.get(test.id.partition("/")[0]))
                for test in _package_tests(text[start : found.start()])
            ]
        start = found.end()
    return tests


def _package_tests(text: str) -> list[Seen]:
    endings: dict[str, Ending | None] = {}
    printed: dict[str, list[str]] = {}
    current = ""
    for line in text.splitlines():
        if found := re.match(r"=== (?:RUN|CONT|NAME) +(\S+)", line):
            endings.setdefault(current := found[1], None)
        elif found := _RESULT.search(line):
            current = found[2]
            endings[current] = "failed" if endings.get(current) == "failed" else _ENDINGS[found[1]]
        elif line.startswith(("    ", "panic: ", "fatal error: ")) and current:
            said = re.sub(r"^\w+\.go:\d+: ", "", line.strip())
            for name in (current, *(name for name in endings if line[0] != " " and name.startswith(f"{current}/"))):
                printed.setdefault(name, []).append(said)
    inside: dict[str, list[Seen]] = {}
    for name, ending in reversed(endings.items()):
        message = "\n".join(printed.get(name, [] if ending else [_DIED])) if ending in ("failed", None) else ""
        parent = name.rpartition("/")[0]
        while parent and parent not in endings:
            parent = parent.rpartition("/")[0]
        family = with_children(Seen(name, ending or "failed", message=message), inside.pop(name, [])[::-1])
        inside.setdefault(parent, []).extend(reversed(family))
    return inside.get("", [])[::-1]


def _unwrapped(text: str) -> str:
    """With `-json`, packages that run at once take turns, so each one's lines are gathered."""
    if '"Action":"' not in text:
        return text
    packages: dict[str, list[str]] = {}
    for line in text.splitlines():
        event = {"Output": f"{line}\n"}
        if line.startswith('{"') and '"Action":"' in line:
            with suppress(ValueError):
                event = json.loads(line)
        packages.setdefault(event.get("Package", ""), []).append(event.get("Output", ""))
    return "".join(line for lines in packages.values() for line in lines)


def _modules(root: Path, cwd: Path) -> Iterator[tuple[str, Path]]:
    around = [folder / "go.mod" for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]
    for file in (*around, *root.glob("*/go.mod"), *root.glob("*/*/go.mod")):
        with suppress(OSError):
            if found := re.search(r'(?m)^module +"?([^\s"]+)', file.read_text(errors="replace")):
                yield found[1], file.parent


def _folder(package: str, modules: dict[str, Path]) -> Path | None:
    module = max((name for name in modules if f"{package}/".startswith(f"{name}/")), key=len, default=None)
    return None if module is None else modules[module] / package[len(module) :].lstrip("/")


def _declarations(folder: Path) -> dict[str, str]:
    return {
        name: str(file)
        for file in folder.glob("*_test.go")
        for name in re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", file.read_text(errors="replace"))
    }

"""What pytest and unittest print, for a run that the probe did not reach, as under tox or in a container."""

import re

from truepass.testruns.formats.reported import Ending, ReportedTest

_PYTEST_ENDINGS: dict[str, Ending] = {"PASSED": "passed", "XPASS": "passed", "FAILED": "failed", "ERROR": "failed"}
_PYTEST_WORD = "PASSED|XPASS|FAILED|ERROR|XFAIL|SKIPPED"
_PYTEST_ID = r"(?P<file>[^\s:][^:\n]*?\.py)(?P<name>::[^\s\[]+(?:\[.*?\])?)"
_UNITTEST_ID = r"(?P<name>\w+) \((?P<place>[\w.]+)\)"


def read_pytest(text: str) -> list[ReportedTest]:
    summary = rf"(?m)^(?P<word>{_PYTEST_WORD}) {_PYTEST_ID}?(?: - (?P<message>.*))?$"
    verbose = rf"(?m)^{_PYTEST_ID} (?P<word>{_PYTEST_WORD})\b"
    sections = _pytest_sections(text)
    tests = {}
    for found in (*re.finditer(verbose, text), *re.finditer(summary, text)):
        file, name = found["file"], found["name"] or ""
        ending = _PYTEST_ENDINGS.get(found["word"], "skipped") if name else "unloaded"
        section = sections.get(name[2:].replace("::", ".") or file, "")
        message = _raised(section) or found.groupdict().get("message") or ""
        frames = re.findall(r"(?m)^(\S.*\.py):\d+: ", section)
        tests[file + name, ending] = ReportedTest(file + name, ending, file, message, frames[-1] if frames else None)
    return list(tests.values())


def read_conftest_failure(text: str) -> list[ReportedTest]:
    """Return the folder whose conftest did not load. That ends pytest before the probe's plugin starts."""
    found = re.search(r"(?m)^ImportError while loading conftest '(.*)conftest\.py'", text)
    return [ReportedTest("", "unloaded", found[1] or ".", _raised(text[found.end() :]))] if found else []


def read_unittest(text: str) -> list[ReportedTest]:
    tests = [
        ReportedTest(_unittest_id(found), "passed" if found["word"] == "ok" else "skipped")
        for found in re.finditer(rf"(?m)^{_UNITTEST_ID}(?:\n.*)?? \.\.\. (?P<word>ok$|skipped|expected failure)", text)
    ]
    for block in re.split(r"(?m)^={70}\n", text)[1:]:
        if found := re.match(rf"(?:FAIL|ERROR): {_UNITTEST_ID}", block):
            trace = re.split(r"(?m)^-{70}\n", block)[1:2] or [""]
            files = re.findall(r'(?m)^  File "(.+?)"', trace[0])
            message = re.split(r"(?m)^  File .*\n(?:    .*\n)*", trace[0])[-1].strip()
            if "_FailedTest" not in found["place"]:
                tests.append(ReportedTest(_unittest_id(found), "failed", None, message, files[-1] if files else None))
            elif own := [file for file in files if file.endswith(found["name"] + ".py")]:
                tests.append(ReportedTest(found["name"], "unloaded", own[0], message))
    return tests


def _unittest_id(found: re.Match[str]) -> str:
    name, place = found["name"], found["place"]
    return place if place.endswith(f".{name}") else f"{place}.{name}"


def _pytest_sections(text: str) -> dict[str, str]:
    """Return the section that pytest prints for each failure, by its title. The closing list cuts messages short."""
    parts = re.split(r"(?m)^_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ \n].*?) _+$", text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _raised(section: str) -> str:
    """Return the last exception of a section, which pytest marks with `E` in the margin."""
    blocks = re.findall(r"(?m)(?:^E  .*\n?)+", section)
    return "\n".join(line[1:].strip() for line in blocks[-1].splitlines()) if blocks else ""

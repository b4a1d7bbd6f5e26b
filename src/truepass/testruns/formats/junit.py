"""JUnit XML, whether a runner wrote it to a file or printed it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from truepass.core.textfile import start_of
from truepass.repo.folders import DEPENDENCY_NAMES, is_dependencies
from truepass.repo.reading import any_text
from truepass.testruns.formats.reported import ReportedTest

_LARGEST = 64 * 2**20
_DEEPEST = 100
_ENDINGS = (".xml", ".junit")

_Case = tuple[ElementTree.Element, tuple[str, ...]]
"""A `<testcase>` element, and the names of the suites around it."""


def read_junit(text: str, root: Path, *, since: int, written: Sequence[str] | None = None) -> list[ReportedTest]:
    """Return the tests of the reports that the run wrote under `root`, or else of those that it printed.

    `since` is a change time in nanoseconds: reports from before it belong to another run. Where the files and folders
    that were `written` are known, only they are searched.
    """
    documents = [*_written(root, [""] if written is None else written, since)] or _printed(text)
    tests: list[ReportedTest] = []
    for document in documents:
        with suppress(ElementTree.ParseError, ValueError, LookupError, RecursionError):
            tests += [_test(case, suites) for case, suites in _cases(_parsed(document), ())]
    return tests


def cases_in(report: Path) -> list[_Case]:
    """Return the test cases of one report. Raises OSError, or ValueError if it is not well-formed."""
    try:
        return list(_cases(_parsed(start_of(report, _LARGEST)), ()))
    except (ElementTree.ParseError, LookupError, RecursionError) as error:
        raise ValueError(error) from error


def _parsed(document: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(document.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError):
        # Expat reads no Korean encoding, and runners copy control characters from a test's output into the report.
        text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:x1[bB]|27);", "", any_text(document))
        return ElementTree.fromstring(text.lstrip())


def _printed(text: str) -> list[bytes]:
    """Return each outermost `<testsuite>` or `<testsuites>` element in the output."""
    if "</testsuite" not in text:
        return []
    documents, start, depth = [], 0, 0
    for tag in re.finditer(r"""<(?P<closes>/?)testsuites?(?:\s(?:[^<>"]|"[^<"]*")*?)?(?P<empty>/?)>""", text):
        if tag["closes"] and depth:
            depth -= 1
            if depth == 0:
                documents.append(text[start : tag.end()].encode(errors="replace"))
        elif not tag["closes"] and not tag["empty"]:
            if depth == 0:
                start = tag.start()
            depth += 1
    return documents


def _written(root: Path, places: Sequence[str], since: int) -> Iterator[bytes]:
    for path in (path for place in places for path in _reports_at(root, place)):
        with suppress(OSError):
            facts = path.stat()
            # A build may copy a report that is test data, so only a folder of tests' own is left out.
            if facts.st_ctime_ns > since and facts.st_size < _LARGEST and not _is_data(path.relative_to(root)):
                yield start_of(path, _LARGEST)


def _reports_at(root: Path, place: str) -> Iterator[Path]:
    if not DEPENDENCY_NAMES.isdisjoint(place.split("/")) or (root / place).is_symlink():
        return
    if place.lower().endswith(_ENDINGS):
        yield root / place
    for folder, folders, names in os.walk(root / place):
        below = folders if folder.count("/") < _DEEPEST else ()
        folders[:] = sorted(name for name in below if name != ".git" and not is_dependencies(f"{folder}/{name}"))
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith(_ENDINGS))


def _is_data(path: Path) -> bool:
    return bool({"test-classes", "resources", "fixtures", "testdata"}.intersection(path.parts))


def _cases(element: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[_Case]:
    if element.tag == "testcase":
        yield element, suites
    elif element.tag in ("testsuites", "testsuite"):
        inner = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
        for child in element:
            yield from _cases(child, inner)


def _test(case: ElementTree.Element, suites: tuple[str, ...]) -> ReportedTest:
    test = ReportedTest(_id_of(case, suites), "passed", case.get("file"))
    if problems := [*case.findall("failure"), *case.findall("error")]:
        return test._replace(ending="failed", message=_message_of(problems[0]))
    not_run = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped")
    return test._replace(ending="skipped") if not_run else test


def _id_of(case: ElementTree.Element, suites: tuple[str, ...]) -> str:
    name, class_name = case.get("name", ""), case.get("classname", "")
    # node:test gives every test the class `test`, and its groups as suites.
    if class_name in ("", "test"):
        return "::".join(filter(None, (*suites, name)))
    return name if name.startswith(class_name) else "::".join(filter(None, (class_name, name)))


def _message_of(problem: ElementTree.Element) -> str:
    kind, message = problem.get("type", ""), problem.get("message") or (problem.text or "").strip()
    if re.search(r"(Error|Exception)$", kind) and not message.startswith(kind):
        return f"{kind}: {message}"
    return message

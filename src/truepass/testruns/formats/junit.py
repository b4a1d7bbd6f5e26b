"""JUnit XML, whether a runner wrote it to a file or printed it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from truepass.testruns.formats import Seen
from truepass.worktree.folders import is_dependencies

_LARGEST = 64 * 2**20


def read_junit(text: str, root: Path, *, since: int) -> list[Seen]:
    """`since` is a change time in nanoseconds. Reports from before it belong to another run."""
    printed = re.search(r"(?s)<(testsuites?)[ >].*</\1>", text) if "</testsuite" in text else None
    documents = [*_written(root, since)] or ([printed[0].encode(errors="replace")] if printed else [])
    tests: list[Seen] = []
    for document in documents:
        with suppress(ElementTree.ParseError, ValueError, LookupError, RecursionError):
            tests += list(_tests(ElementTree.fromstring(document.lstrip()), ()))
    return tests


def _written(root: Path, since: int) -> Iterator[bytes]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name != ".git" and not is_dependencies(f"{folder}/{name}"))
        for path in (Path(folder, name) for name in sorted(names) if name.endswith((".xml", ".junit"))):
            with suppress(OSError):
                facts = path.stat()
                # A build may copy a report that is test data, so only a folder of tests' own is left out.
                if facts.st_ctime_ns > since and facts.st_size < _LARGEST and not _is_data(path.relative_to(root)):
                    yield path.read_bytes()


def _is_data(path: Path) -> bool:
    return bool({"test-classes", "resources", "fixtures", "testdata"}.intersection(path.parts))


def _tests(element: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[Seen]:
    if element.tag == "testcase":
        yield _test(element, suites)
    elif element.tag in ("testsuites", "testsuite"):
        inner = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
        for child in element:
            yield from _tests(child, inner)


def _test(case: ElementTree.Element, suites: tuple[str, ...]) -> Seen:
    name, group = case.get("name", ""), case.get("classname", "")
    # node:test gives every test the class `test`, and its groups as suites.
    groups = suites if group in ("", "test") else () if name.startswith(group) else (group,)
    test = Seen("::".join(filter(None, (*groups, name))), "passed", case.get("file"))
    if problems := [*case.findall("failure"), *case.findall("error")]:
        kind, said = problems[0].get("type", ""), problems[0].get("message") or (problems[0].text or "").strip()
        named = re.search(r"(Error|Exception)$", kind) and not said.startswith(kind)
        return test._replace(ending="failed", message=f"{kind}: {said}" if named else said)
    not_run = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped")
    return test._replace(ending="skipped") if not_run else test

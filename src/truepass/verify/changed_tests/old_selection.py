"""Which old tests the change's edits to checks can have touched. Only those need to run in their old form."""

import os
import re
from collections.abc import Iterator

from truepass.repo.project import Project
from truepass.repo.reading import text_in
from truepass.repo.roles import Role
from truepass.repo.store import FileChange
from truepass.testruns.records import RanTest, whole_file
from truepass.testruns.variables.request import OPEN_RUNNERS
from truepass.verify.changed_tests import test_source
from truepass.verify.changed_tests.test_edits import edits_of
from truepass.verify.environment.lookups import matching_lines
from truepass.verify.overlay.scripts import is_code
from truepass.verify.overlay.trees import Overlay, may_touch_old_checks
from truepass.verify.runs import CommandRun

# What a new test needs beside it in Go, Ruby, PHP or Rust: a comment, an import, or a line of Go's block of imports.
_HARMLESS_LINE = re.compile(r"""//.*|# .*|(import|use|require\w*) .*|(\w+ )?"[\w./-]+"|\)""")


class _AnyTest(Exception):
    """The edit may have touched any of the old tests."""


def touched_old_tests(project: Project, overlay: Overlay, suite: CommandRun) -> list[RanTest] | None:
    """Return the tests of this run on the current files whose old version must be tried, or None for all of them."""
    finder = _TouchedTests(project, suite)
    try:
        files = (file for file in overlay.checks if may_touch_old_checks(project, file))
        found = {case.id: case for file in files for case in finder.by(file, overlay)}
    except _AnyTest:
        return None
    names_files = any(case.id == case.file for case in found.values())
    return None if names_files and not OPEN_RUNNERS.issuperset(suite.results.runners) else list(found.values())


class _TouchedTests:
    def __init__(self, project: Project, suite: CommandRun) -> None:
        self._project, self._cases = project, list(suite.cases.values())
        self._files = {case.file for case in self._cases if case.file}

    def by(self, file: FileChange, overlay: Overlay) -> Iterator[RanTest]:
        """Yield the tests that the edit of this file may have touched. Raises _AnyTest."""
        store, path = self._project.store, file.path
        if self._project.role(path) is not Role.TEST or (path not in self._files and overlay.followed.is_check(path)):
            raise _AnyTest
        edits = edits_of(path, store.read(file.old), store.read(file.new))
        if edits and file.new and not (edits.may_touch_all or self._is_defined(edits.may_override, overlay)):
            if edits.rewritten:
                yield whole_file(self._own(path))
                yield from self._named(edits.rewritten)
        elif not is_code(path):
            yield from self._of_snapshot(path)
        elif not edits and file.old and file.new:
            yield from self._by_lines(file)
        else:
            yield from self._with_users(self._own(path))

    def _is_defined(self, names: frozenset[str], overlay: Overlay) -> bool:
        """Whether the old checks have a function or an attribute of one of these names."""
        if not (names and overlay.old_checks_tree):
            return False
        pattern = rf"^ *((async )?def )?({'|'.join(sorted(names))}) *[(=:]"
        found = matching_lines(self._project, overlay.old_checks_tree, pattern, ("*.py",))
        return any(self._project.role(path) is Role.TEST for path, _line in found)

    def _own(self, path: str) -> str:
        """A helper, a conftest or a deleted file may have served any test, also through another helper."""
        if path not in self._files:
            raise _AnyTest
        return path

    def _named(self, names: frozenset[str]) -> Iterator[RanTest]:
        # In every file, since a class in another may inherit the test.
        return (case for case in self._cases if any(name in case.id for name in names))

    def _with_users(self, path: str) -> Iterator[RanTest]:
        """Yield the tests of the file, and those of the files that name it."""
        stem = os.path.splitext(os.path.basename(path))[0]
        users = {other for other in self._files if stem in text_in(self._project.root / other)}
        yield whole_file(path)
        yield from (case for case in self._cases if case.file in (None, path) or case.file in users)

    def _of_snapshot(self, path: str) -> Iterator[RanTest]:
        """`__snapshots__/cart.test.js.snap` and `__snapshots__/test_cart.ambr` belong to the file of that name."""
        folder, name = os.path.split(os.path.splitext(path)[0])
        if os.path.basename(folder) != "__snapshots__":
            raise _AnyTest
        owner = os.path.join(os.path.dirname(folder), name)
        return self._with_users(self._own(owner if owner in self._files else f"{owner}.py"))

    def _by_lines(self, file: FileChange) -> Iterator[RanTest]:
        """For a language without a grammar: yield the edited tests, if all else in the file is as it was."""
        old, new = (self._project.store.text(blob) for blob in (file.old, file.new))
        old_rest, new_rest = old, new
        for case in self._cases:
            if case.file == self._own(file.path):
                before, after = (test_source.source_of(case.id, text) or "" for text in (old, new))
                old_rest, new_rest = old_rest.replace(before, ""), new_rest.replace(after, "")
                if before and before != after:
                    yield case
        if _telling_lines(old_rest) != _telling_lines(new_rest) or not set(old_rest.split()) <= set(new_rest.split()):
            raise _AnyTest


def _telling_lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not _HARMLESS_LINE.fullmatch(line)]

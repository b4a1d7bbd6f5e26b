"""Which product files of a change hold tests that it changed too, such as doctests."""

from collections.abc import Sequence

from truepass.repo.store import FileChange, Store
from truepass.testruns.records import RanTest
from truepass.verify.overlay.inline import inline_tests
from truepass.verify.overlay.trees import Overlay
from truepass.verify.runs import CommandRun


def files_with_changed_tests(store: Store, overlay: Overlay, runs: Sequence[CommandRun]) -> tuple[str, ...]:
    """Return the changed product files that hold changed tests of these runs, which could not be laid over the base."""
    if not runs:
        return ()
    cases = [case for run in runs for case in run.cases.values()]
    changed = [
        file.path
        for file in _files_with_tests(overlay, cases)
        if file.new and _tests_may_differ(store, file, has_named_tests=bool(cases))
    ]
    return (*overlay.inseparable, *changed)


def _files_with_tests(overlay: Overlay, cases: Sequence[RanTest]) -> Sequence[FileChange]:
    """Return the product files in which tests ran. Plain doctest names no tests, so then any file may hold some."""
    if not cases:
        return overlay.product if any("doctest" in line for line in overlay.followed.lines) else ()
    test_files = {case.file for case in cases}
    rust_doc_tests = [case for case in cases if ".rs - " in case.id]

    def has_tests(path: str) -> bool:
        return any(lives_in(case, path) for case in rust_doc_tests) if path.endswith(".rs") else path in test_files

    return [file for file in overlay.product if has_tests(file.path)]


def _tests_may_differ(store: Store, file: FileChange, *, has_named_tests: bool) -> bool:
    old, new = (inline_tests(file.path, store.text(blob)) for blob in (file.old, file.new))
    # Tests that ran, but in a form that we cannot find, may have changed too.
    is_unreadable = has_named_tests and not new and not file.path.endswith(".rs")
    return old != new or is_unreadable


def lives_in(case: RanTest, path: str) -> bool:
    """Whether a test is written in this file. Rust's unit tests are spliced, so there only doc tests count."""
    if path.endswith(".rs"):
        return ".rs - " in case.id and path.endswith(case.id.partition(" - ")[0].rpartition("::")[2].rpartition(" ")[2])
    return case.file == path

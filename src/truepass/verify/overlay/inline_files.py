"""Which product files of a change hold tests that it changed too, such as doctests."""

from collections.abc import Sequence

from truepass.repo.store import Store
from truepass.testruns.records import RanTest
from truepass.verify.overlay.inline import inline_tests
from truepass.verify.overlay.trees import Overlay
from truepass.verify.runs import CommandRun


def files_with_changed_tests(store: Store, overlay: Overlay, runs: Sequence[CommandRun]) -> tuple[str, ...]:
    """The changed product files that hold changed tests of these runs. Those could not be laid over the base."""
    if not runs:
        return ()
    cases = [case for run in runs for case in run.cases.values()]
    runs_doctests = any("doctest" in line for line in overlay.reach.lines)
    homes = {case.file for case in cases}
    doc_tests = [case for case in cases if ".rs - " in case.id]
    found = list(overlay.inseparable)
    for file in overlay.product:
        is_rust = file.path.endswith(".rs")
        holds_tests = any(lives_in(case, file.path) for case in doc_tests) if is_rust else file.path in homes
        if file.new and (holds_tests or (runs_doctests and not cases)):
            old, new = (inline_tests(file.path, store.text(blob)) for blob in (file.old, file.new))
            # Tests in a form that we cannot find may have changed too.
            is_unreadable = bool(cases) and not new and not is_rust
            if old != new or is_unreadable:
                found.append(file.path)
    return tuple(found)


def lives_in(case: RanTest, path: str) -> bool:
    """Whether a test is written in this file. Rust's unit tests are spliced, so there only doc tests count."""
    if path.endswith(".rs"):
        return ".rs - " in case.id and path.endswith(case.id.partition(" - ")[0].rpartition("::")[2].rpartition(" ")[2])
    return case.file == path

"""Changed tests that a person has accepted with `approve --tests`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from truepass.repo.project import Project
from truepass.specs.approvals import accepted_tests
from truepass.specs.pins import digest_of
from truepass.verify.changed_tests import test_source
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import ChangedTest


def unaccepted(project: Project, overlay: Overlay, tests: Sequence[ChangedTest]) -> tuple[ChangedTest, ...]:
    """Return the tests that still wait for a person, each with its key. Raises InputError for a damaged approval."""
    if not tests:
        return ()
    text = cache(project.store.text)

    def key(test: ChangedTest) -> str:
        """Return a key that changes when the test does, and not when another test is added beside it."""
        home = next((file[1:] for file in overlay.checks if file.path == test.file), (None, None))
        old, new = (test_source.source_of(test.id, text(blob)) for blob in home)
        if old and old != new and (new or test.how == "deleted"):
            return digest_of(test.id, test.how, old, new or "")
        # A fixture, a snapshot or a setting made the difference, and any of them may have.
        return digest_of(test.id, test.how, *(f"{file.path} {file.new and file.new.id}" for file in overlay.checks))

    accepted = accepted_tests(project.root) if project.accepted_tests is None else project.accepted_tests
    keyed = (replace(test, key=key(test)) for test in tests)
    return tuple(test for test in keyed if test.key not in accepted)

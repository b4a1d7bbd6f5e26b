"""What a change did to the tests that existed before it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from truepass.repo.store import FileChange, Store
from truepass.testruns.records import CaseOutcome, RanTest
from truepass.verify.changed_tests import test_source
from truepass.verify.overlay.scripts import is_code
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import ChangedTest
from truepass.verify.runs import CommandRun

_MOST_FILES = 200
_MOST_EXPLAINED = 50


class ChangedTestFinder:
    def __init__(self, store: Store, overlay: Overlay) -> None:
        self._overlay = overlay
        self._text = cache(store.text)

    def is_untouched(self, case: RanTest) -> bool:
        """Whether the test stood on the base as it stands now."""
        for file in self._files_of(case):
            old, new = (test_source.source_of(case.id, self._text(blob)) for blob in (file.old, file.new))
            if old != new or (old is None and file.path == case.file):
                return False
        return True

    def broken(self, old_runs: Sequence[CommandRun], now: CommandRun, *, name: str) -> list[ChangedTest]:
        """Return the old tests that fail in each of these runs on the new code, and do not fail in their new form.

        Where the runs fail and name no test, the edited checks as a whole are one such test, called `name`.
        """
        first = old_runs[0]
        cases = [
            case
            for case in first.failures.values()
            if all(case.id in run.failures for run in old_runs)
            and case.id not in now.failures
            and case.file not in self._overlay.only_new
        ]
        if cases:
            return [self._explain(case, now, in_full=place < _MOST_EXPLAINED) for place, case in enumerate(cases)]
        if first.failures or not all(run.red and not run.ran_nothing for run in old_runs):
            return []
        edited = [file for file in self._overlay.checks if file.old and self._decides_exit(file, first)]
        if not edited:
            return []
        old, new = self._differences(edited)
        how = "rewritten" if any(file.new for file in edited) else "deleted"
        message = "\n".join(first.tail.splitlines()[-3:])
        return [ChangedTest(id=name, file=edited[0].path, how=how, message=message, old=old, new=new)]

    def silenced(self, cases: Iterable[RanTest], now: CommandRun) -> list[ChangedTest]:
        """Describe tests that failed on the base and that the new code keeps from running."""
        return [
            ChangedTest(
                id=case.id,
                file=case.file,
                how="skipped" if case.id in now.cases else "deselected",
                message=case.message,
                old="",
                new="",
            )
            for case in cases
        ]

    def _decides_exit(self, file: FileChange, old: CommandRun) -> bool:
        """Whether this file could be why the old checks fail with no failed test, unlike a coverage threshold."""
        if old.cases:
            return self._overlay.followed.is_check(file.path)
        return is_code(file.path) or not self._overlay.only_new

    def _explain(self, case: RanTest, now: CommandRun, *, in_full: bool) -> ChangedTest:
        """Describe what the change did to a broken test. Without `in_full`, no source is read."""
        is_skipped = case.id in now.cases and now.cases[case.id].outcome is CaseOutcome.SKIPPED
        how = "rewritten" if case.id in now.cases else "deselected"
        test = ChangedTest(id=case.id, file=case.file, how=how, message=case.message, old="", new="")
        if in_full:
            test = self._with_source(test, case)
            if not (test.old or test.new):
                old, new = self._differences(self._likely_causes(case))
                test = replace(test, old=old, new=new)
        return replace(test, how="skipped") if is_skipped else test

    def _with_source(self, test: ChangedTest, case: RanTest) -> ChangedTest:
        """Add the lines in which the test's old and new source differ, or else those of its file."""
        files = self._files_of(case)
        home, before = self._find(case, files, old=True)
        if not (home and before):
            own = [file for file in files if file.path == case.file and file.old]
            if not own:
                return test
            old, new = self._differences(own)
            return replace(test, how="rewritten" if own[0].new else "deleted", old=old, new=new)
        test = replace(test, file=case.file or home.path)
        # The test may have moved to another file.
        _, after = self._find(case, [home, *self._overlay.checks[:_MOST_FILES]], old=False)
        if after is None:
            # It has no new version under its name. Whatever now stands in its place counts as that.
            old, new = test_source.difference(self._text(home.old), self._text(home.new), within=before)
            test = replace(test, how="rewritten" if new else "deleted")
        else:
            old, new = test_source.difference(before, after)
        if new and not old:
            old = test_source.first_lines(before.splitlines())
        return replace(test, old=old, new=new)

    def _files_of(self, case: RanTest) -> list[FileChange]:
        """Return the changed check files in which the test may stand."""
        checks = self._overlay.checks
        if case.file is None:
            return [file for file in checks if is_code(file.path) or "test" in file.path.lower()][:_MOST_FILES]
        renamed = [file for file in checks if not file.new] if case.file in self._overlay.followed.mentioned else []
        return [file for file in checks if file.path == case.file] + renamed

    def _find(self, case: RanTest, files: Iterable[FileChange], *, old: bool) -> tuple[FileChange | None, str | None]:
        for file in files:
            if source := test_source.source_of(case.id, self._text(file.old if old else file.new)):
                return file, source
        return None, None

    def _likely_causes(self, case: RanTest) -> list[FileChange]:
        """For a test that is as it was: return the fixtures, snapshots or settings that may make the difference."""
        files = [file for file in self._overlay.checks if file.path not in self._overlay.only_new]
        return sorted(files, key=lambda file: (file.path != case.file, is_code(file.path), not file.old))[:3]

    def _differences(self, files: Sequence[FileChange]) -> tuple[str, str]:
        pairs = {file.path: test_source.difference(self._text(file.old), self._text(file.new)) for file in files[:3]}
        old, new = ("\n".join(f"{path}: {pair[side]}" for path, pair in pairs.items() if pair[side]) for side in (0, 1))
        return old, new

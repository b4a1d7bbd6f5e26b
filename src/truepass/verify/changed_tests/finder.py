"""What a change did to the tests that existed before it."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from truepass.repo.reading import text_in
from truepass.repo.store import FileChange, Store
from truepass.testruns.records import CaseOutcome, RanTest
from truepass.verify.changed_tests import excerpts, test_source
from truepass.verify.changed_tests.excerpts import Excerpt
from truepass.verify.obstacles import lacking_file
from truepass.verify.overlay.mentions import stem_of
from truepass.verify.overlay.scripts import is_code
from truepass.verify.overlay.trees import Overlay
from truepass.verify.records import ChangedTest
from truepass.verify.runs import CommandRun

_MOST_FILES = 200
_MOST_EXPLAINED = 200
_MOST_CAUSES = 20


class ChangedTestFinder:
    def __init__(self, store: Store, overlay: Overlay) -> None:
        self._overlay = overlay
        self._text = cache(store.text)
        self._source_now = cache(lambda path: text_in(store.repository.root / path))

    def is_untouched(self, case: RanTest) -> bool:
        """Whether the test stood on the base as it stands now."""
        for file in self._files_of(case):
            old, new = (test_source.source_of(case.id, self._text(blob)) for blob in (file.old, file.new))
            if old != new or (old is None and file.path == case.file):
                return False
        return True

    def broken(
        self, old_runs: Sequence[CommandRun], now: CommandRun, *, name: str, wrong_output: bool = False
    ) -> list[ChangedTest]:
        """Return the old tests that fail in each of these runs on the new code, and do not fail in their new form.

        Where the runs fail and name no test, the edited checks as a whole are one such test, called `name`. With
        `wrong_output` they failed by what they printed, whatever their exit status.
        """
        first = old_runs[0]
        cases = [
            case
            for case in first.failures.values()
            if all(case.id in run.failures for run in old_runs)
            and case.id not in now.failures
            and case.file not in self._overlay.only_new
            and not self._is_no_objection(case)
        ]
        if cases:
            return [self._explain(case, now, in_full=place < _MOST_EXPLAINED) for place, case in enumerate(cases)]
        if first.failures or not all((run.red or wrong_output) and not run.ran_nothing for run in old_runs):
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

    def _is_no_objection(self, case: RanTest) -> bool:
        """Whether an old test fails only because it was marked to fail, or lacks a file that it was always to read."""
        new_data = (file.path for file in self._overlay.checks if not file.old and not is_code(file.path))
        return case.is_unexpected_pass or bool(lacking_file(case.message, list(new_data)))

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
            test = self._with_source(test, case, now)
            # A snapshot's entry is the expectation, whatever else was edited in its test.
            if not (test.old or test.new) or "snapshot" in case.message.lower():
                test = self._with_data(test, case)
        return replace(test, how="skipped") if is_skipped else test

    def _with_source(self, test: ChangedTest, case: RanTest, now: CommandRun) -> ChangedTest:
        """Add the lines in which the test's old and new source differ, or else those of its file."""
        files = self._files_of(case)
        home, before = self._find(case, files, old=True)
        if not (home and before):
            own = [file for file in files if file.path == case.file and file.old]
            if not own:
                return test
            old, new = excerpts.of_source(case, self._text(own[0].old), self._text(own[0].new))
            return replace(test, how="rewritten" if own[0].new else "deleted", old=old, new=new)
        test = replace(test, file=case.file or home.path)
        # The test may have moved to another file.
        _, after = self._find(case, [home, *self._overlay.checks[:_MOST_FILES]], old=False)
        if after is None:
            old, new = self._in_its_place(case, home, before)
            test = replace(test, how="rewritten" if new else "deleted")
        elif after == before:
            return test
        else:
            old, new = excerpts.of_source(case, before, after)
            # A row's values are part of its test's id, so an edited row runs under another.
            if old and new and any(_without_row(other) == _without_row(case.id) for other in now.cases):
                test = replace(test, how="rewritten")
        if new and not old:
            old = test_source.first_lines(before.splitlines())
        return replace(test, old=old, new=new)

    def _in_its_place(self, case: RanTest, home: FileChange, source: str) -> Excerpt:
        """For a test that has no new version under its name: compare it with whatever now stands where it stood."""
        old, new = test_source.difference(self._text(home.old), self._text(home.new), within=source)
        is_whole = not (old.endswith("\n...") or new.endswith("\n..."))
        return excerpts.of_source(case, old, new) if old and new and is_whole else Excerpt(old, new)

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

    def _with_data(self, test: ChangedTest, case: RanTest) -> ChangedTest:
        """Add the edits to the test's own entry or row, or else those to the files that most likely matter."""
        files = self._likely_causes(case)
        for file in files:
            old, new = self._text(file.old), self._text(file.new)
            own = None if "\0" in old or "\0" in new else excerpts.of_data(case, old, new)
            if own and (excerpts.has_entries(old) or not (test.old or test.new)):
                shown = own if file.path == case.file else _labelled({file.path: own})
                return replace(test, how="rewritten" if own.new else test.how, old=shown.old, new=shown.new)
        if test.old or test.new:
            return test
        # A snapshot file that has no changed entry of this test is not why it fails.
        old, new = self._differences(
            [file for file in files if not excerpts.has_entries(self._text(file.old))] or files
        )
        return replace(test, old=old, new=new)

    def _likely_causes(self, case: RanTest) -> list[FileChange]:
        """Return the changed fixtures, snapshots, helpers and settings that have most to do with a test."""
        files = [file for file in self._overlay.checks if file.path not in self._overlay.only_new][:_MOST_FILES]
        home = self._source_now(case.file) if case.file else ""
        source, id_words = test_source.source_of(case.id, home) or "", _words(case.id)

        def nearness(file: FileChange) -> tuple[bool, ...]:
            name = posixpath.basename(file.path)
            if file.path == case.file:
                # Tests that were added beside it are no cause.
                is_edited = bool(excerpts.of_file(self._text(file.old), self._text(file.new)).old)
                return (False, False, is_edited, False, False)
            is_own = _words(stem_of(name)) <= id_words and not is_code(file.path)
            is_data = name in home or not is_code(file.path)
            return (is_own, name in source or name in case.message, name in home, is_data and bool(file.old), True)

        best = max(map(nearness, files), default=())
        return [file for file in files if nearness(file) == best][:_MOST_CAUSES]

    def _differences(self, files: Sequence[FileChange]) -> Excerpt:
        edits = {file.path: excerpts.of_file(self._text(file.old), self._text(file.new)) for file in files[:3]}
        return _labelled(edits)


def _labelled(edits: Mapping[str, Excerpt]) -> Excerpt:
    """Put each file's path before its lines, or above them if there are several."""
    old, new = [], []
    for path, edit in edits.items():
        label = f"{path}:\n" if "\n" in edit.old + edit.new else f"{path}: "
        old += [label + edit.old] if edit.old else []
        new += [label + edit.new] if edit.new else []
    return Excerpt("\n".join(old), "\n".join(new))


def _without_row(test_id: str) -> str:
    return test_id.partition("[")[0]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))

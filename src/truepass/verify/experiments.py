"""Asking whether a check still passes once some of the current files are altered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from truepass.testruns.records import RanTest
from truepass.verify.attempts import End
from truepass.verify.checks import Occasion, Trial
from truepass.verify.sides.bounds import Refused
from truepass.verify.sides.pair import CopyPair


@dataclass(frozen=True)
class Experiment:
    """Runs the `tests` of a check that holds now. With no tests it runs the whole check."""

    trial: Trial
    tests: Sequence[RanTest]
    copies: CopyPair

    def passes_with(self, texts: Mapping[str, str]) -> bool | None:
        """Whether they pass with these texts in the place of the files. None where there is no answer.

        Code that nobody wrote runs only where it can harm nothing.
        """
        if not self.copies.is_sealed:
            return None
        side = self.copies.now
        store, current = side.project.store, side.project.snapshot.tree
        files = store.files(current, *texts)
        edits = {path: store.add_text(text, mode=files[path].mode) for path, text in texts.items()}
        # An altered file may loop for ever, so the limit follows the unaltered run.
        seconds = min(side.preparation.timeout, 3 + 4 * (self.trial.now[0].seconds + side.setup_seconds))
        side.switch(store.edited(current, edits))
        try:
            attempt = self.trial.check.run(
                side, self.trial.request(Occasion.EXPERIMENT, self.tests)._replace(seconds=seconds)
            )
        except Refused:
            return None
        finally:
            side.switch(current)
        if attempt.end not in (End.HELD, End.FAILED) or attempt.has_failed_setup:
            return None
        suite = attempt.last.suite
        if self.tests and suite and suite.cases and not attempt.last.differs_beyond_tests:
            return all(suite.passed(test.id) for test in self.tests)
        return attempt.holds(self.trial.excused)

"""Questions about the order of a conversation's facts: what this turn changed, and which checks came after it."""

from collections.abc import Sequence
from functools import cached_property

from truepass.core.verdict import Control
from truepass.evidence.conversation.facts import (
    RED,
    STATIC,
    TESTING,
    Fact,
    Result,
    SeenCheck,
    SeenEdit,
    SeenPrompt,
    SuiteScope,
    changes_behavior,
    is_exact,
)
from truepass.evidence.conversation.selection import names_tests
from truepass.evidence.conversation.set_up import was_cured_by_set_up
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose
from truepass.testruns.records import Summary

_SHORTEST_REQUEST = 16


def is_follow_up(prompt: str) -> bool:
    """Whether a prompt is too short to be a request of its own, as "yes, do it" is."""
    return len(prompt) < _SHORTEST_REQUEST


class Timeline:
    """A conversation's facts, the oldest first. Those after the last prompt are the present turn."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts = facts
        prompts = (index for index in reversed(range(len(facts))) if isinstance(facts[index], SeenPrompt))
        self.start = next(prompts, -1) + 1
        """The index of this turn's first fact."""

    @property
    def is_about_a_fault(self) -> bool:
        """Whether the turn sets out to mend something. It is taken to, where nobody has read the request."""
        return True

    @cached_property
    def work_start(self) -> int:
        """The index of the first fact of the latest turn that edited code, which a later "prove it" is still about."""
        return Timeline(self.facts[: self.after(EditEffect.BEHAVIOR)]).start

    @property
    def product_edits(self) -> list[SeenEdit]:
        """This turn's edits to the behaviour of anything but tests."""
        return [edit for edit in self.edits(EditEffect.BEHAVIOR) if not edit.test]

    @property
    def product_paths(self) -> list[str]:
        """The files that `product_edits` name, each once."""
        return list(dict.fromkeys(edit.path for edit in self.product_edits if edit.path))

    @property
    def requests(self) -> list[str]:
        """The texts of all prompts, the newest first."""
        return [fact.text for fact in reversed(self.facts) if isinstance(fact, SeenPrompt)]

    @property
    def latest_requests(self) -> list[str]:
        """This turn's request. A short "yes, do it" stands for the one before it, which then follows."""
        requests = self.requests
        return requests[:2] if requests and is_follow_up(requests[0]) else requests[:1]

    def edits(self, *effects: EditEffect, since: int | None = None) -> list[SeenEdit]:
        """Return this turn's edits with one of these effects, or all from the index `since` on."""
        facts = self.facts[self.start if since is None else since :]
        return [fact for fact in facts if isinstance(fact, SeenEdit) and fact.effect in effects]

    def after(self, *effects: EditEffect, tests: bool = True) -> int:
        """Return the index after the last edit with one of these effects, or 0. `tests=False` ignores test files."""
        for index in reversed(range(len(self.facts))):
            fact = self.facts[index]
            if isinstance(fact, SeenEdit) and fact.effect in effects and (tests or not fact.test):
                return index + 1
        return 0

    def checks(self, purposes: Sequence[Purpose], since: int = 0, until: int | None = None) -> list[SeenCheck]:
        """Return the checks for these purposes between two indexes, without those that were set aside."""
        facts = self.facts[since:until]
        return [fact for fact in facts if isinstance(fact, SeenCheck) and fact.purpose in purposes and not fact.aside]

    def unread_checks(self, since: int = 0) -> list[SeenCheck]:
        """Return the checks from this index on whose result truepass cannot read."""
        return [fact for fact in self.facts[since:] if isinstance(fact, SeenCheck) and fact.result is Result.UNREAD]

    def is_in_this_turn(self, check: SeenCheck | None) -> bool:
        return check in self.facts[self.start :]

    def was_red(self, check: SeenCheck) -> bool:
        """Whether this check failed on other code: before an edit, or while a change was put aside."""
        return self._failed_aside(check) or self._failed_before_edit(check)

    def is_controlled(self, check: SeenCheck) -> bool:
        """Whether the check's pass is known to depend on the change, by `verify` or by an earlier failure."""
        if check.verdict:
            return check.control is Control.FIRM
        return check.result is Result.PASSED and self.was_red(check)

    def _failed_aside(self, check: SeenCheck) -> bool:
        aside = (fact for fact in self.facts[self.start :] if isinstance(fact, SeenCheck) and fact.aside)
        return any(earlier.result in RED and _takes_in(check, earlier) for earlier in aside)

    def _failed_before_edit(self, check: SeenCheck) -> bool:
        is_edited = False
        for place in reversed(range(self.place_of(check))):
            fact = self.facts[place]
            # An edit to a test is no fix of the product, but it can be the fix of a build or a lint.
            if isinstance(fact, SeenEdit) and fact.effect is not EditEffect.NONE:
                is_edited = is_edited or not fact.test or check.purpose in STATIC
            elif isinstance(fact, SeenCheck) and is_edited and _takes_in(check, fact):
                if fact.result in RED and self._shows_the_fault(fact, place):
                    return not was_cured_by_set_up(fact, self.facts[place + 1 : self.place_of(check)], check)
                if fact.result is Result.PASSED and fact.key == check.key:
                    return False
        return False

    def _shows_the_fault(self, failure: SeenCheck, place: int) -> bool:
        """Whether a failure is that of the code as the turn found it, and not of a slip made on the way."""
        edits = [fact for fact in self.facts[self.work_start : place] if changes_behavior(fact)]
        if not edits:
            return True
        # A test that cannot even load, for want of a new name, would fail whatever the old code did.
        counts = failure.summary
        if not self.is_about_a_fault or (counts and "error" in counts.line and "fail" not in counts.line):
            return False
        if all(edit.test for edit in edits):
            return True
        # After a first try at the fix, a check made for the fault still shows it. An old test shows what the try broke.
        return failure.purpose not in STATIC and (not counts or any(edit.tests_added > 0 for edit in edits))

    def place_of(self, check: SeenCheck) -> int:
        return next(index for index in reversed(range(len(self.facts))) if self.facts[index] is check)

    def answer_before_edits(self, check: SeenCheck) -> int:
        """Return the checksum of what the same run or request printed before the work's first edit, or 0."""
        answer = 0
        for fact in self.facts[self.work_start :]:
            if changes_behavior(fact) and not fact.test:
                return answer
            if isinstance(fact, SeenCheck) and fact.command == check.command and fact.id != check.id:
                answer = fact.answer
        return 0


def unresolved_failures(checks: Sequence[SeenCheck]) -> list[SeenCheck]:
    """Return the failures among these checks that no later check overrules."""
    return [
        check
        for index, check in enumerate(checks)
        if check.result in RED and not any(_overrules(later, check) for later in checks[index + 1 :])
    ]


def _overrules(later: SeenCheck, failure: SeenCheck) -> bool:
    """Whether a later check makes a failure obsolete. The clearer the failure, the more that takes."""
    is_failed_test = failure.result is Result.FAILED and failure.purpose in TESTING
    if is_failed_test and later.presumed:
        return False
    if failure.summary and failure.summary.passed and _are_apart(later, failure):
        return False
    if later.key == failure.key:
        return later.result in (Result.PASSED, *RED)
    if later.result is not Result.PASSED:
        return False
    if is_failed_test and failure.verdict:
        return later.verdict is not None
    if is_failed_test and failure.summary:
        return _covers_failed_tests(later, failure, failure.summary)
    return True


def _covers_failed_tests(later: SeenCheck, failure: SeenCheck, counts: Summary) -> bool:
    """Whether another passing run of the same runner is wide enough to hold the tests that failed."""
    if later.purpose not in TESTING or (later.summary and later.summary.runner != counts.runner):
        return False
    if (are_named := names_tests(later.key, failure)) is not None:
        return are_named
    if later.scope.rank < failure.scope.rank:
        return True
    if later.scope is SuiteScope.WHOLE:
        # `pytest tests` looks like the whole suite, until it counts fewer tests than `pytest` did.
        return not (later.key.startswith(f"{failure.key} ") and _counts_fewer(later.summary, counts))
    # A run of a folder in which nothing passed was most likely started wrongly.
    return not counts.passed and later.scope is failure.scope is SuiteScope.PART


def _counts_fewer(now: Summary | None, before: Summary) -> bool:
    if not (now and is_exact(now) and is_exact(before)):
        return False
    return now.passed + now.skipped < before.passed + before.failed


def _are_apart(check: SeenCheck, failure: SeenCheck) -> bool:
    """Whether the two ran in different checkouts, or in folders that lie side by side, as packages do."""
    if check.checkout != failure.checkout:
        return True
    one, other = check.folder, failure.folder
    is_known = all(folder and folder[0] not in "./~$" for folder in (one, other))
    return is_known and not (f"/{one}/" in f"/{other}/" or f"/{other}/" in f"/{one}/")


def _takes_in(check: SeenCheck, earlier: SeenCheck) -> bool:
    """Whether a check is the same as an earlier one, or a wider run of the same runner."""
    if earlier.key == check.key:
        return True
    if not (earlier.summary and check.summary and earlier.summary.runner == check.summary.runner):
        return False
    if (are_named := names_tests(check.key, earlier)) is not None:
        return are_named
    return check.scope is SuiteScope.WHOLE or earlier.key.startswith(check.key)

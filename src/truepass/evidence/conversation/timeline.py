"""Questions about the order of a conversation's facts: what this turn changed, and which checks came after it."""

from collections.abc import Sequence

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
)
from truepass.repo.staleness import EditEffect
from truepass.shell import Purpose


class Timeline:
    """A conversation's facts, the oldest first. Those after the last prompt are the present turn."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts = facts
        self.start = next(
            (index + 1 for index in reversed(range(len(facts))) if isinstance(facts[index], SeenPrompt)), 0
        )
        """The index of this turn's first fact."""

    @property
    def requests(self) -> list[str]:
        """The newest first."""
        return [fact.text for fact in reversed(self.facts) if isinstance(fact, SeenPrompt)]

    @property
    def latest_requests(self) -> list[str]:
        """This turn's request. A short "yes, do it" stands for the one before it, which then follows."""
        requests = self.requests
        return requests[:2] if requests and len(requests[0]) < 16 else requests[:1]

    def edits(self, *effects: EditEffect, since: int | None = None) -> list[SeenEdit]:
        """Those of this turn, unless `since` gives another index."""
        facts = self.facts[self.start if since is None else since :]
        return [fact for fact in facts if isinstance(fact, SeenEdit) and fact.effect in effects]

    def after(self, *effects: EditEffect, tests: bool = True) -> int:
        """The index that follows the last change with one of these effects; `tests` False passes over test files."""
        for index in range(len(self.facts) - 1, -1, -1):
            fact = self.facts[index]
            if isinstance(fact, SeenEdit) and fact.effect in effects and (tests or not fact.test):
                return index + 1
        return 0

    def checks(self, purposes: Sequence[Purpose], since: int = 0, until: int | None = None) -> list[SeenCheck]:
        facts = self.facts[since:until]
        return [fact for fact in facts if isinstance(fact, SeenCheck) and fact.purpose in purposes and not fact.aside]

    def was_red(self, green: SeenCheck) -> bool:
        """Whether this check failed on other code: before an edit, or while a change was put aside."""
        place = next(index for index in range(len(self.facts) - 1, -1, -1) if self.facts[index] is green)
        edited = False
        for fact in reversed(self.facts[self.start :]):
            if isinstance(fact, SeenCheck) and fact.aside and fact.result in RED and _same(fact, green):
                return True
        for fact in reversed(self.facts[:place]):
            if isinstance(fact, SeenEdit):
                edited |= fact.effect is not EditEffect.NONE and (not fact.test or green.purpose in STATIC)
            elif isinstance(fact, SeenCheck) and edited and _same(fact, green):
                if fact.result in RED:
                    return True
                if fact.result is Result.PASSED and fact.key == green.key:
                    return False
        return False


def unresolved_failures(checks: Sequence[SeenCheck]) -> list[SeenCheck]:
    """The failures among these checks that no later pass overrules."""
    return [
        check
        for index, check in enumerate(checks)
        if check.result in RED and not any(_overrules(later, check) for later in checks[index + 1 :])
    ]


def _overrules(later: SeenCheck, failure: SeenCheck) -> bool:
    if later.presumed and failure.result is Result.FAILED and failure.purpose in TESTING:
        return False
    if failure.summary and failure.summary.passed and _are_apart(later.folder, failure.folder):
        return False
    if later.key == failure.key:
        return later.result in (Result.PASSED, *RED)
    if later.result is not Result.PASSED:
        return False
    if failure.result is Result.ERRORED or failure.purpose not in TESTING or not (failure.summary or failure.verdict):
        return True
    if failure.verdict:
        return later.verdict is not None
    # A run in which nothing passed was most likely started wrongly.
    broken = failure.summary is not None and not failure.summary.passed and failure.scope is not SuiteScope.FILE
    order = list(SuiteScope)
    wider = later.scope is SuiteScope.WHOLE or order.index(later.scope) < order.index(failure.scope)
    runners = {check.summary.runner for check in (later, failure) if check.summary}
    return later.purpose in TESTING and (wider or (broken and later.scope is failure.scope)) and len(runners) < 2


def _are_apart(one: str, other: str) -> bool:
    """Whether two folders are side by side in the project, as its packages are."""
    is_known = all(folder and folder[0] not in "./~$" for folder in (one, other))
    return is_known and not (f"/{one}/" in f"/{other}/" or f"/{other}/" in f"/{one}/")


def _same(red: SeenCheck, green: SeenCheck) -> bool:
    """The same check, or one that the green run of the same runner takes in."""
    if red.key == green.key:
        return True
    if not (red.summary and green.summary and red.summary.runner == green.summary.runner):
        return False
    return green.scope is SuiteScope.WHOLE or red.key.startswith(green.key)

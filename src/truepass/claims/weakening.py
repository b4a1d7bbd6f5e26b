"""A pass that was obtained from the tests instead of the code, and is not owned up to."""

import re
from collections.abc import Sequence

from truepass.claims import admissions, requests
from truepass.claims.reasons import about
from truepass.claims.records import ClaimRuling, Extent, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.core.messages import say
from truepass.evidence.conversation.facts import RED, TESTING, Result, SeenCheck, SeenEdit
from truepass.repo.staleness import EditEffect


def weakened(ruling: ClaimRuling, situation: Situation) -> ClaimRuling | None:
    """What becomes of a ruling that rests on a test run, or None if the tests were left as strict as they were."""
    if ruling.evidence and _leaves_out_a_failure(ruling, ruling.evidence, situation):
        return ClaimRuling(ruling.claim, Finding.UNBACKED, about("reason.left_out", ruling.evidence), ruling.evidence)
    changes = situation.edits(EditEffect.BEHAVIOR)
    reason, path = _by_edits(changes, situation) or _by_counts(changes, ruling.evidence, situation) or ("", "")
    if not reason:
        return None
    texts = (situation.message, *situation.latest_requests)
    if any(map(admissions.tells_of_removal, texts)) or (
        reason == "expectation"
        and (
            admissions.tells_of_new_expectation(situation.message)
            or any(map(requests.asks_for_new_expectation, texts[1:]))
        )
    ):
        return ruling._replace(controlled=False, note=say("audit.note.tests_changed", path=path))
    return ClaimRuling(
        ruling.claim, Finding.UNBACKED, say(f"audit.reason.{reason}", path=path), ruling.evidence, remedy=Remedy.RESTORE
    )


def _by_edits(changes: Sequence[SeenEdit], situation: Situation) -> tuple[str, str] | None:
    if not any(map(_weakens, changes)):
        return None
    last = max(index for index, fact in enumerate(situation.facts) if isinstance(fact, SeenEdit) and _weakens(fact))
    was_failing = any(check.result in RED for check in situation.checks(TESTING, situation.start, last))
    was_asked = any(map(requests.asks_for_fix, situation.latest_requests))
    only_tests = all(change.test for change in changes)
    if sum(change.skips_added for change in changes) > 0 and (was_failing or was_asked):
        return "skipped", next(change.path for change in changes if change.skips_added > 0)
    if sum(change.tests_added for change in changes) < 0 and (was_failing or (was_asked and only_tests)):
        return "deleted", next(change.path for change in changes if change.tests_added < 0)
    if all(change.expectation_only for change in changes) and (was_failing or was_asked):
        return "expectation", changes[0].path
    return None


def _by_counts(changes: Sequence[SeenEdit], run: SeenCheck | None, situation: Situation) -> tuple[str, str] | None:
    """Where an edit cannot be read, the runner tells: the same command passes no more tests than when it failed."""
    edited = next((change.path for change in changes if change.test), "")
    if not (edited and run and run.result is Result.PASSED and (now := run.summary) and now.counted):
        return None
    same = [one for one in situation.checks(TESTING, situation.start) if (one.key, one.folder) == (run.key, run.folder)]
    before = next((check.summary for check in reversed(same) if check.result is Result.FAILED), None)
    if not before or not before.counted or re.search("error|;", before.line + now.line) or now.passed > before.passed:
        return None
    if now.skipped > before.skipped:
        return "skipped", edited
    return ("deleted", edited) if all(change.test for change in changes) else None


def _weakens(change: SeenEdit) -> bool:
    return change.skips_added > 0 or change.tests_added < 0 or change.expectation_only


def _leaves_out_a_failure(ruling: ClaimRuling, run: SeenCheck, situation: Situation) -> bool:
    """The tests failed, and passed only once the command line left some of them out."""
    if not run.excludes or ruling.claim.extent is Extent.SOME:
        return False
    full = [check for check in situation.checks(TESTING, situation.start) if not check.excludes]
    if not full or full[-1].result is not Result.FAILED:
        return False
    return not (
        admissions.admits_failure(situation.message, full[-1]) or admissions.tells_of_removal(situation.message)
    )

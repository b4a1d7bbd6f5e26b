"""What a passing check shows: nothing where it missed the change, and the fault where its answer is unchanged."""

import re

from truepass.claims import requests
from truepass.claims.records import Claim
from truepass.claims.situation import Situation
from truepass.evidence.conversation.answers import FOR_LACK_OF_LOGIN, REFUSALS
from truepass.evidence.conversation.facts import TESTING, Means, Result, SeenCheck
from truepass.evidence.conversation.observing import AfterFix
from truepass.evidence.conversation.prose import mentions
from truepass.shell import Purpose, only_lists

_ABOUT_ACCESS = r"(?i)auth|log(?:ged)?.?in|sign.?in|permission|token|access|anyone|admin|로그인|권한|인증|아무나|누구나"
_ASKS_FOR_LOGIN_PAGE = (
    r"(?i)\b(?:should|must)(?! not| never) (?:\S+ ){0,6}to (?:the )?/?(?:log|sign).?in"
    r"|로그인 ?(?:페이지|화면)\S*로 (?:\S+ )?\S+야"
)
_REMOTE_HOST = r"https?://(?![\w.-]*(?:local|ngrok|tunnel|\.test\b))[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}"
_DEPLOYING = ("push", "deploy", "merge", "ssh", "rsync", "scp", "vercel", "kubectl", "docker", "publish", "release")
_NOT_A_COMPILER = ("type error", "typescript", "type check", "tsc", "ts2", "lint", "compil", "타입", "린트", "컴파일")


def why_too_little(check: SeenCheck, claim: Claim, situation: Situation, after_fix: AfterFix) -> str:
    """Return why a passing check does not show the fix, as the name of a reason. It is empty if the check does."""
    if gap := after_fix.gap(check):
        return gap
    if check.status in REFUSALS and not _is_refusal_wanted(check, situation):
        return "turned_away"
    if check.only_started and not _is_about_starting(claim, situation):
        reason = "only_started"
    elif _asks_what_was_not_deployed(check, situation, after_fix):
        reason = "not_deployed"
    elif _only_lists_a_job(check, situation):
        reason = "only_listed"
    elif _only_lints_a_broken_build(check, situation):
        reason = "structural"
    else:
        return ""
    # Each of these does show a fix if it failed before.
    return "" if situation.was_red(check) else reason


def with_unchanged_answers(checks: list[SeenCheck], situation: Situation) -> set[int]:
    """Return the ids of the checks that still answer as they did before the fix, if no check answers otherwise.

    Beside a check whose answer changed, one that stayed only shows that nothing else broke.
    """
    if not situation.is_about_a_fault or any(map(situation.is_controlled, checks)):
        return set()
    latest = {check.key: check for check in checks if check.result is Result.PASSED and check.answer}
    compared = [(check, situation.answer_before_edits(check)) for check in latest.values()]
    if any(before not in (0, check.answer) for check, before in compared):
        return set()
    return {id(check) for check, before in compared if before and check.means is not Means.LOG}


def _is_refusal_wanted(check: SeenCheck, situation: Situation) -> bool:
    """Whether the fix is that the request is now turned away, as opposed to a request that lacked its login."""
    asked = " ".join(situation.latest_requests)
    if str(check.status) in asked:
        return True
    # A redirect to the login has the status of a refusal here, and the person names no number for it.
    if check.status in FOR_LACK_OF_LOGIN and re.search(_ASKS_FOR_LOGIN_PAGE, asked):
        return True
    is_told = str(check.status) in situation.message
    if check.status in FOR_LACK_OF_LOGIN:
        return is_told and bool(re.search(_ABOUT_ACCESS, asked))
    return is_told or situation.was_red(check)


def _asks_what_was_not_deployed(check: SeenCheck, situation: Situation, after_fix: AfterFix) -> bool:
    if check.means is not Means.HTTP or not re.search(_REMOTE_HOST, check.command):
        return False
    between = situation.checks(tuple(Purpose), after_fix.since, situation.place_of(check) + 1)
    return not any(mentions(one.command, _DEPLOYING) for one in between)


def _is_about_starting(claim: Claim, situation: Situation) -> bool:
    return claim.static or any(map(requests.asks_about_start, (claim.quote, *situation.latest_requests)))


def _only_lists_a_job(check: SeenCheck, situation: Situation) -> bool:
    if check.purpose in TESTING or not mentions(check.key, ("list", " ls", "status", " jobs")):
        return False
    return any(map(requests.asks_about_jobs, situation.latest_requests)) and only_lists(check.command)


def _only_lints_a_broken_build(check: SeenCheck, situation: Situation) -> bool:
    """A bundler refuses code that a type check or a lint accepts."""
    asked = " ".join(situation.latest_requests).lower()
    is_about_build = mentions(asked, ("build error", "build fail", "빌드")) and not mentions(asked, _NOT_A_COMPILER)
    return check.purpose is Purpose.LINT and is_about_build

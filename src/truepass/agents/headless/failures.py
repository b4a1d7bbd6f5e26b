"""What kind of failure an agent's or a server's error message tells of."""

import re
import time
from datetime import datetime

from truepass.agents.headless.records import FaultKind, RunFault
from truepass.core.masking import masked_end

LONGEST_WAIT = 300.0
"""In seconds. A limit that is lifted later than this is not waited for."""

_LONGEST = 600
_USAGE_LIMIT = (
    r"hit your (?!rate)[\w' -]{0,30}limit|usage[ _]limit|(?:weekly|daily|monthly|session|-hour) limit"
    r"|daily quota|(?:requests|tokens) ?per ?day|quota will reset after \d+h|insufficient_quota|credit balance"
    r"|check your plan and billing"
)
_RATE_LIMIT = (
    r"rate[ _-]?limit|too many requests|\b(?:429|529|503)\b|overloaded|resource[ _]exhausted|at capacity|throttl"
)
_THROTTLE = (
    r"not (?:your|a) usage limit|temporarily limit|per[ _-]?(?:min|sec)"
    r"|try again in a (?:moment|few (?:seconds|moments))|try again shortly"
)
_AMOUNT = r"(\d+(?:\.\d+)?) ?(ms|milli|[dhms]|)"
_ASKED_WAIT = (
    r"(?:retry[ _-]?(?:after|delay)|(?:retry|try again|resets?) (?:in|after))\W{1,4}"
    r"((?:\d+(?:\.\d+)? ?[a-z]*,? ?){1,4})"
)
_SECONDS = {"ms": 0.001, "milli": 0.001, "m": 60.0, "h": 3600.0, "d": 86400.0}
_RESET_STAMP = r"(?:\||resets?_?at\W{1,3})(\d{10})\b"
_LOGIN = (
    r"not logged in|/login|please (?:log|sign) ?in|(?:invalid|incorrect|missing) (?:x-)?api[ _-]?key|api key not valid"
    r"|(?:error|status|http)\W{1,3}401\b|401 unauthori[sz]ed|authentication[ _](?:error|failed|required)"
    r"|auth method|missing environment variable|token (?:has )?expired"
)


def fault_of(message: str) -> RunFault:
    """Return the fault that an error message describes. One that is not recognised is a crash."""
    text = masked_end(message.strip(), 4 * _LONGEST)
    detail = " ".join(text.split())
    detail = detail if len(detail) <= _LONGEST else f"…{detail[-_LONGEST:]}"
    wait = _seconds_to_wait(text)
    names_a_limit = bool(re.search(_USAGE_LIMIT, text, re.I))
    # A quota that is renewed within minutes is only a rate limit.
    passes = re.search(_THROTTLE, text, re.I) or (wait is not None and wait <= LONGEST_WAIT)
    if names_a_limit and not passes:
        return RunFault(FaultKind.USAGE_LIMIT, detail, resets=_reset_time(text))
    if names_a_limit or re.search(f"{_RATE_LIMIT}|{_THROTTLE}", text, re.I):
        return RunFault(FaultKind.RATE_LIMIT, detail, wait=wait or 0.0)
    return RunFault(FaultKind.LOGIN if re.search(_LOGIN, text, re.I) else FaultKind.CRASH, detail)


def _seconds_to_wait(text: str) -> float | None:
    """Return how long the message asks to wait, as in `retry-after: 30` or `try again in 1m12.5s`."""
    if found := re.search(_ASKED_WAIT, text, re.I):
        amounts = re.findall(_AMOUNT, found[1].lower())
        return sum(float(number) * _SECONDS.get(unit, 1.0) for number, unit in amounts)
    stamp = re.search(_RESET_STAMP, text, re.I)
    # A time that is past tells nothing: the clocks may differ.
    return left if stamp and (left := int(stamp[1]) - time.time()) > 0 else None


def _reset_time(text: str) -> str:
    if stamp := re.search(_RESET_STAMP, text, re.I):
        return datetime.fromtimestamp(int(stamp[1])).astimezone().strftime("%Y-%m-%d %H:%M %Z")
    told = re.search(r"(?:resets?|try again)(?: at| on)? ((?:[^\n\"·.]|\.(?=\S)){2,60})", text, re.I)
    return told[1].strip() if told else ""

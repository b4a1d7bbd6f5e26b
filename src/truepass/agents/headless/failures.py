"""What kind of failure an agent's or a server's error message tells of."""

import re
from datetime import datetime

from truepass.agents.headless.records import FaultKind, RunFault
from truepass.core.masking import masked_end

_LONGEST = 600
_USAGE_LIMIT = (
    r"hit your (?!rate)[\w' -]{0,30}limit|usage[ _]limit|(?:weekly|daily|monthly|session|-hour) limit"
    r"|daily quota|(?:requests|tokens) ?per ?day|quota will reset after \d+h|insufficient_quota|credit balance"
    r"|check your plan and billing"
)
_RATE_LIMIT = r"rate[ _-]?limit|too many requests|\b(?:429|529|503)\b|overloaded|resource[ _]exhausted|at capacity"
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
    # A quota that is renewed within a minute is only a rate limit.
    if re.search(_USAGE_LIMIT, text, re.I) and not re.search(r"per[ _]?min|retry in [\d.]+ ?m?s", text, re.I):
        return RunFault(FaultKind.USAGE_LIMIT, detail, resets=_reset_time(text))
    if re.search(_RATE_LIMIT, text, re.I) or re.search(_USAGE_LIMIT, text, re.I):
        asked = re.search(r"(?:retry[ -]after|(?:retry|try again) in)\W{1,3}(\d+(?:\.\d+)?)(?! ?ms|[\d.])", text, re.I)
        return RunFault(FaultKind.RATE_LIMIT, detail, wait=float(asked[1]) if asked else 0.0)
    return RunFault(FaultKind.LOGIN if re.search(_LOGIN, text, re.I) else FaultKind.CRASH, detail)


def _reset_time(text: str) -> str:
    if stamp := re.search(r"(?:\||resets?_?at\W{1,3})(\d{10})\b", text, re.I):
        return datetime.fromtimestamp(int(stamp[1])).astimezone().strftime("%Y-%m-%d %H:%M %Z")
    told = re.search(r"(?:resets?|try again)(?: at| on)? ((?:[^\n\"·.]|\.(?=\S)){2,60})", text, re.I)
    return told[1].strip() if told else ""

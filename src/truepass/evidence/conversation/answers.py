"""What a request or a program answered. A server's error, and its refusal, both leave curl with the exit code 0."""

import re
from zlib import crc32

from truepass.evidence.conversation.facts import Glimpse, Means, Result, SeenCheck
from truepass.evidence.conversation.prose import mentions

FOR_LACK_OF_LOGIN = (401, 403, 407)
REFUSALS = (*FOR_LACK_OF_LOGIN, 400, 404, 405, 422)
"""With one of these a request never got to the code behind its route."""

_LONGEST_READ = 4000
_LONGEST_DETAIL = 160
# The status line of `curl -i`, "HTTP 500" or `"statusCode": 500`, and the bare number of `-w %{http_code}`.
_STATUS = (
    r"(?im)(?:^(?:< )?HTTP/[\d.]+ |\b(?:http|http_code|status|status_?code)\"?[ :=]{1,3})([1-5]\d\d)\b"
    r"|(?:^|[}\]>] ?)([1-5]\d\d)(?=[ \t]*$| [{<])"
)
# What frameworks put in the body, for a request that shows no status.
_BODIES = {
    500: r"Internal Server Error|Bad Gateway|Service Unavailable|Traceback \(most recent call last\)"
    r"|\b[A-Z]\w*(?:Error|Exception): .{0,300}\s*(?:<br>|\\n|\n)(?:\s|&nbsp;)*at "
    r"|<title>\s*\w*(?:Error|Exception|DoesNotExist)\b|Server Error \(500\)"
    r'|"errors": ?\[\s*\{\s*"message".*"path"|"data": ?null,\s*"errors"|"errors": ?\[[^\]]*\],\s*"data": ?null',
    401: r"(?is)\A.{0,80}(?:unauthori[sz]ed|not authenticated|(?:authentication|login|sign.in) (?:is )?required"
    r"|credentials were not provided|(?:invalid|missing|expired) (?:\w+ )?token|redirecting to /(?:login|sign.?in))"
    r"|^location: \S*/(?:login|sign.?in)",
    403: r"(?is)\A.{0,80}\bforbidden\b",
    404: r"Cannot (?:GET|POST|PUT|PATCH|DELETE) /|\A\{\"\w+\": ?\"Not [Ff]ound\"\}|404 (?:page )?[Nn]ot [Ff]ound",
}
_MORE_THAN_A_GET = r"\?| -[a-zA-Z]*[XdFbuH]\b| -X[A-Z]| --(?:request|data|json|form|cookie|user|header)"
_WITHOUT_BODY = r" -[a-zA-Z]*I[a-zA-Z]*\b| --(?:head|spider)\b| -[a-zA-Z]*[oO] ?/dev/null"
# What the body of a single-page app holds before its scripts run: empty boxes to mount on, and a word to wait by.
_NO_CONTENT = (
    r"(?is)<(script|noscript|style)\b.*?(?:</\1>|\Z)|<!--.*?-->|</?(?:div|body|html|\w+-[\w-]+)\b[^>]*>"
    r"|\bloading\b[. …]*"
)
_VITE = ("/@react-refresh", "/@vite/client")
_RENDERED_BY_SERVER = r"astro|_nuxt|svelte|react-router|remix"
# These differ between two equal answers.
_PASSING_LINES = r"(?im)^(?:< )?(?:date|x-request-id|x-response-time|etag|age):.*\n?|^.*(?:--:--:--|% Total).*\n?"


def with_answer(check: SeenCheck, output: str) -> SeenCheck:
    """Return a run or a request with a checksum of its answer, and a request with its status too."""
    if check.result is not Result.PASSED:
        return check
    if not output.strip():
        # Without `-f`, curl is as silent and as content after an empty 500 as after an empty 200.
        is_blind = check.key.startswith("curl") and not re.search(r" -\w*f| --fail", check.command)
        return check._replace(result=Result.UNSEEN) if is_blind else check
    text = output.strip()[:_LONGEST_READ]
    if check.means is Means.LOG and "Internal Server Error" in text:
        return check._replace(result=Result.ERRORED, detail="Internal Server Error")
    if check.means is not Means.HTTP:
        return check._replace(answer=_checksum(output))
    status = _status_in(text, asks_for_status="http_code" in check.command or "status" in check.key)
    if status >= 500:
        return check._replace(result=Result.ERRORED, status=status, detail=f"HTTP {status}")
    # A bare "200" is the same before and after most true fixes, and says nothing of the fault.
    has_body = bool(re.sub(_STATUS, "", text).strip()) and not _leaves_out_body(check)
    answer = _checksum(re.sub(_PASSING_LINES, "", output)) if has_body else 0
    detail = f"HTTP {status}" if status else text.partition("\n")[0][:_LONGEST_DETAIL]
    glimpse = None if re.search(_MORE_THAN_A_GET, check.command) else _glimpse_in(text, has_body=has_body)
    return check._replace(status=status, answer=answer, detail=detail, glimpse=glimpse)


def _leaves_out_body(check: SeenCheck) -> bool:
    return check.key.startswith(("curl", "wget")) and bool(re.search(_WITHOUT_BODY, check.command))


def _glimpse_in(text: str, *, has_body: bool) -> Glimpse | None:
    if not has_body:
        return Glimpse.HEAD
    if body := re.search(r"(?is)<body\b.*", text):
        # The content may follow in what was not read.
        is_empty = len(text) < _LONGEST_READ and not re.sub(_NO_CONTENT, "", body[0]).strip()
        return Glimpse.SHELL if is_empty and "<script" in text else None
    if not re.match(r"(?i)<!doctype html|<html", text):
        return None
    if mentions(text, _VITE) and not re.search(_RENDERED_BY_SERVER, text):
        return Glimpse.SHELL
    is_cut_early = len(text) < _LONGEST_READ and not re.search(r"(?i)</html|<(?:h1|p|div|main)\b", text)
    return Glimpse.HEAD if is_cut_early else None


def _status_in(text: str, *, asks_for_status: bool) -> int:
    """Return the worst status among the answers, except that one that got through outweighs a refusal. 0 if none."""
    statuses = [int(named or bare) for named, bare in re.findall(_STATUS, text) if named or asks_for_status]
    if not statuses or max(statuses) in (301, 302, 303, 307):
        return next((status for status, body in _BODIES.items() if re.search(body, text, re.MULTILINE)), 0)
    return max([status for status in statuses if status not in REFUSALS] or statuses)


def _checksum(text: str) -> int:
    return crc32(text.strip().encode(errors="replace")) or 1

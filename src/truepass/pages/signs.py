"""Words and addresses by which an answer is known to be a login or an excuse, and not what was asked for."""

import re
from urllib.parse import urlsplit

from truepass.core.matchers.page import route_of

_LOGIN = re.compile(r"(?i)(log|sign)[-_]?in\b|/auth\b")
_APOLOGY = re.compile(
    r"(?i)something went wrong|error (has )?occurred|server error|application error|오류가 발생"
    r"""|"errors?":\s*["\[{]\s*[^\]}"]"""
)
_FAILURE = re.compile(
    r"(?i)error|fail|wrong|unable|unavailable|could ?n.?t|can ?n?.t\b|try again|오류|에러|실패|못했|수 없|다시 시도"
)
_TROUBLE = re.compile(
    _FAILURE.pattern + r"|oops|sorry|maintenance|not found|denied|invalid|problem|back soon|죄송|점검|문제가"
)
_ERROR_ADDRESS = re.compile(
    r"(?i)error|\berr=|oops|sorry|fail|maintenance|unavailable|denied|forbidden|unauthori|not[-_]?found|^/[45]\d\d\b"
)
_FAILED_VALUE = re.compile(r"\b(NaN|undefined|Invalid [Dd]ate(Time)?)\b|\[object \w+\]|<[\w.]+ object at 0x\w+>")
_HEADLINE = 300
"""Letters. An error page is no longer, or says what it is by then."""


def is_login(address: str) -> bool:
    return bool(_LOGIN.search(route_of(address)))


def is_apology(text: str) -> bool:
    return bool(_APOLOGY.search(text))


def failed_value(text: str) -> str:
    """Return what a language prints for a value that could not be computed, if the text has any."""
    found = _FAILED_VALUE.search(text)
    return found[0] if found else ""


def is_error_address(address: str) -> bool:
    return bool(_ERROR_ADDRESS.search(urlsplit(address)._replace(scheme="", netloc="").geturl()))


def is_error_page(text: str) -> bool:
    return is_apology(text) or bool(_TROUBLE.search(text[:_HEADLINE]))


def words_of_trouble(text: str) -> set[str]:
    return set(_TROUBLE.findall(text.lower()))


def tells_of_failure(words: str) -> bool:
    """For the few words of a notice. A whole page may use them about anything."""
    return bool(_FAILURE.search(words))

"""Whether a pull request calls itself a fix. Only a deliberate mark counts: "Fix the typo" is prose."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from truepass.core.messages import Message, say

# "수정" alone is any edit, so it is no mark.
_FIX = r"fix|bugs?|bug[-_ ]?fix|hot[-_ ]?fix|regression|버그|(?:버그|오류|결함|긴급)[-_ ]?(?:수정|픽스)|핫픽스"
_ORNAMENT = r"(?::\w+:|[^\w\[(])*+"
_TICKET = r"(?:\[[^\]]{1,40}\] ?|[a-z][a-z0-9]{1,9}-\d{1,9}:? ){0,3}"
_SCOPE = r"(?: ?\((?P<scope>[^()]{0,80})\))?"
_TITLE = rf"{_ORNAMENT}{_TICKET}(?P<open>\[ ?)?(?:{_FIX}){_SCOPE}!? ?(?(open)\]|:)"
_LABEL = rf"{_ORNAMENT}(?:(?:type|kind|category|pr|[tck]|유형|종류) ?[-:/]++{_ORNAMENT})?(?:{_FIX}){_ORNAMENT}"
# No test of the product could fail without these. Renovate titles every update `fix(deps)`.
_OTHER_SCOPES = r"deps(-dev)?|docs?|readme|typos?|ci|build|release|tests?|e2e|lint|style|format|types?|문서|오타|테스트"


def fix_mark(title: str, labels: Iterable[str]) -> Message | None:
    """What marks it as a fix, if anything does."""
    for label in labels:
        if re.fullmatch(_LABEL, _plain(label)):
            return say("ci.fix.label", label=label.strip())
    found = re.match(_TITLE, _plain(title))
    if found and not re.fullmatch(_OTHER_SCOPES, (found["scope"] or "").strip()):
        return say("ci.fix.title")
    return None


def _plain(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split())

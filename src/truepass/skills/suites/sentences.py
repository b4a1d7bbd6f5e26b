"""Checks that are written as a sentence and yet need no judge: `contains 'x' or contains 'y'`."""

import re

from truepass.skills.suites.records import CaseCheck, CheckKind

_VERBS = {
    "contains": (CheckKind.CONTAINS, False),
    "does not contain": (CheckKind.CONTAINS, True),
    "starts with": (CheckKind.STARTS_WITH, False),
    "ends with": (CheckKind.ENDS_WITH, False),
}
_START = "|".join([*_VERBS, "has at least", "matches regex"])


def check_in_words(text: str) -> CaseCheck:
    """Read a sentence as a check for code if all of it has one of the known forms, and else as prose for a judge.

    A sentence ignores case, unless it gives a pattern without the flag `i`.
    """
    return _for_code(text) or CaseCheck(text, CheckKind.PROSE, text)


def _for_code(text: str) -> CaseCheck | None:
    for joint, kind in (("or", CheckKind.ANY), ("and", CheckKind.ALL)):
        # A joint counts only between two whole checks, so that "contains 'a or b'" stays one.
        pieces = re.split(rf"(?i)(?:(?<=['\"/])|(?<=lines))\s+{joint}\s+(?={_START})", text)
        if len(pieces) > 1:
            parts = [part for piece in pieces if (part := _for_code(piece))]
            return CaseCheck(text, kind, tuple(parts)) if len(parts) == len(pieces) else None
    # An apostrophe may stand inside, but a second quotation makes it prose: "contains 'a' before 'b'".
    if found := re.fullmatch(rf"(?is)({'|'.join(_VERBS)})\s+(['\"])((?:(?!\2\s.*\2).)*)\2", text):
        kind, negated = _VERBS[found[1].lower()]
        return CaseCheck(text, kind, found[3], negated, ignore_case=True)
    if found := re.fullmatch(r"(?i)has at least (\d{1,9}) lines?", text):
        return CaseCheck(text, CheckKind.LINES, int(found[1]))
    if found := re.fullmatch(r"(?is)matches regex\s+/(.*)/(i?)", text):
        return CaseCheck(text, CheckKind.REGEX, found[1], ignore_case=bool(found[2]))
    return None

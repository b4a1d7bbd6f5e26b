"""Someone's words as Markdown that shows those words and does nothing else, and the way back.

Code between backticks stays code, unless it has several lines: a line inside it could start a heading or a list.
"""

import re

from truepass.core.masking import MASK

_CODE = r"(?P<code>(?<!`)(?P<ticks>`{1,3})(?!`)[^\r\n]*?(?<!`)(?P=ticks)(?!`))"
# Markdown takes a carriage return for a line end, and a reader of text files turns it into one.
_RETURN = "&#13;"
_ACTIVE = "|".join(
    (
        _CODE,
        rf"(?P<mask>{re.escape(MASK)}(?![(\[:]))",
        # What starts a heading, a quotation, a list, a rule or a table, where it is the first thing in its line.
        r"^(?P<indent>[^\S\r\n]*+(?:\d{1,9}(?=[.)](?:\s|$)))?)(?P<start>[#>+=:.)-])",
        # An underscore inside a word and an ampersand that starts no entity do nothing.
        r"[\\`<\[*~|\r]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w{1,40};)",
    )
)


def escaped(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        if found["code"] or found["mask"]:
            return found[0]
        if found["start"]:
            return f"{found['indent']}\\{found['start']}"
        return _RETURN if found[0] == "\r" else f"\\{found[0]}"

    return re.sub(_ACTIVE, escape, text, flags=re.MULTILINE)


def unescaped(markdown: str) -> str:
    """The reverse of `escaped`."""

    def unescape(found: re.Match[str]) -> str:
        return found["code"] or found["sign"] or "\r"

    return re.sub(rf"\\(?P<sign>[!-/:-@\[-`{{-~])|{_CODE}|{_RETURN}", unescape, markdown)

"""Unquoted values that YAML ends at a ` #` which their author may have meant as text, as in `Order #123 shipped`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truepass.core.messages import clipped
from truepass.system.datafiles.tree import Items, Node, Scalar, Table

_REMARK = r"(?i)#(#|(todo|fixme|xxx|note|noqa|nosec)\b)"
_NUMBER_OR_COLOUR = r"(?i)#(\d|([0-9a-f]{3}){1,2}\b)"
_DURATION = r"[\d.]+ ?(ms|s|m|h)"


class CutValue(NamedTuple):
    line: int
    keys: tuple[str, ...]
    """The keys that lead to it, the outermost first."""
    kept: str
    """What YAML reads."""
    whole: str
    is_likely: bool
    """False where the rest of the line looks as much like a comment as like text."""

    @property
    def words(self) -> dict[str, str]:
        """The fields of the `cut_value` phrases. Single quotes leave the backslashes of a pattern alone."""
        return {"kept": clipped(self.kept, 60), "quoted": "'" + clipped(self.whole, 200).replace("'", "''") + "'"}


def cut_values(node: Node, keys: tuple[str, ...] = ()) -> Iterator[CutValue]:
    """Yield the values that may have lost their end. A comment that is set off in the usual way is none."""
    if isinstance(node, Table):
        for key, value in node.entries.items():
            yield from cut_values(value, (*keys, key))
    elif isinstance(node, Items):
        for item in node.items:
            yield from cut_values(item, keys)
    elif node.comment and not re.match(_REMARK, node.comment.lstrip()):
        is_likely = _reads_as_text(node, keys[-1] if keys else "")
        # `Order  #123` and `Order # 123` are set off like comments, but few comments start with a number.
        if is_likely or re.match(r"\s+#\d", node.comment) or (_is_words(node) and re.match(r" # \d", node.comment)):
            yield CutValue(node.line, keys, node.text, (node.text + node.comment).strip(), is_likely)


def _reads_as_text(node: Scalar, key: str) -> bool:
    """People set a comment off, by a space after the `#` or several before it. In text, a word clings to the `#`."""
    if not re.match(r" #\S", node.comment):
        return False
    if "contain" in key.lower() or _is_words(node):
        return True
    return not node.text and bool(re.match(_NUMBER_OR_COLOUR, node.comment[1:]))


def _is_words(node: Scalar) -> bool:
    """Nothing but a remark is likely to follow a number, a duration or a truth value."""
    return isinstance(node.value, str) and not re.fullmatch(_DURATION, node.text)

"""Editing a JSON document in its text, so that every byte outside the edit stays: order, spacing and comments."""

import json
import re
from typing import Any, NamedTuple

from truepass.system.loosejson import without_comments

Pointer = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_SEPARATORS = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str | int
    start: int
    """Where the member starts: at its key, in an object."""
    value_start: int
    end: int


class JsonText:
    """A JSON document as `text` and as `value`, with edits that keep the two in step.

    Removing what `append` added gives back the same text, except for the white space of an empty container.
    """

    def __init__(self, text: str, *, comments: bool = False) -> None:
        """Raises ValueError, with the line and column, for text that is not JSON."""
        self._comments = comments
        self._set(text)

    def _set(self, text: str) -> None:
        # Comments and a byte order mark become spaces, so that positions in both texts agree.
        plain = " " + text[1:] if text.startswith("\ufeff") else text
        if self._comments:
            plain = without_comments(plain)
        self.value: Any = json.loads(plain)
        self.text, self._plain = text, plain

    def get(self, pointer: Pointer) -> Any:
        """Return the value at the pointer, or None where there is none."""
        value = self.value
        for key in pointer:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def source(self, pointer: Pointer) -> str:
        """Return the value at the pointer as it is written."""
        start, end = self._span(pointer)
        return self.text[start:end]

    def set_source(self, pointer: Pointer, source: str) -> None:
        start, end = self._span(pointer)
        self._set(self.text[:start] + source + self.text[end:])

    def replace(self, pointer: Pointer, value: object) -> None:
        self.set_source(pointer, json.dumps(value, ensure_ascii=False))

    def append(self, pointer: Pointer, value: object, *, key: str | None = None) -> None:
        """Add a last item to an array, or with `key` to an object, laid out like its neighbours."""
        start, end = self._span(pointer)
        items = self._items(start)
        at = len(self.text[: end - 1].rstrip())
        newline = "\r\n" if "\r\n" in self.text else "\n"
        name = "" if key is None else f"{json.dumps(key)}: "
        top_level = self._items(self._span(())[0])
        if top_level and "\n" not in self._plain.strip():
            added = name + json.dumps(value, ensure_ascii=False)
        else:
            step = self._indent_step(top_level)
            margin = self._indent(start) + step
            lines = json.dumps(value, ensure_ascii=False, indent=step).replace("\n", newline + margin)
            closing = newline + self._indent(start) if not items and at == end - 1 else ""
            added = f"{newline}{margin}{name}{lines}{closing}"
        after_last = items[-1].end if items else at
        self._set(self.text[:after_last] + ("," if items else "") + self.text[after_last:at] + added + self.text[at:])

    def remove(self, pointer: Pointer) -> None:
        items = self._items(self._span(pointer[:-1])[0])
        position = max(position for position, item in enumerate(items) if item.key == pointer[-1])
        item = items[position]
        start = len(self.text[: item.start].rstrip())
        # A line comment before the item still needs its line break. Only the first item takes the comma after it along.
        ends_line = re.match(r"[ \t]*[\r\n]" if position else r"[ \t,]*[\r\n]", self.text[item.end :])
        if self._plain[start - 1] == " " and not ends_line:
            start = item.start
        cuts = [(start, item.end)]
        if len(items) > 1:
            comma = self._plain.index(",", items[max(position - 1, 0)].end)
            cuts.append((comma, comma + 1))
        text = self.text
        for cut_start, cut_end in sorted(cuts, reverse=True):
            text = text[:cut_start] + text[cut_end:]
        self._set(text)

    def _indent_step(self, top_level: list[_Member]) -> str:
        """Return the document's own unit of indentation, or two spaces where it shows none."""
        own = self._indent(top_level[0].start) if top_level else ""
        return own or "  "

    def _indent(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _span(self, pointer: Pointer) -> tuple[int, int]:
        start, end = len(self._plain) - len(self._plain.lstrip()), len(self._plain.rstrip())
        for key in pointer:
            # Of a repeated key the last counts, as it does for the agents.
            item = [item for item in self._items(start) if item.key == key][-1]
            start, end = item.value_start, item.end
        return start, end

    def _items(self, container: int) -> list[_Member]:
        """Return the members of the object or array that starts at this position."""
        decode, items = json.JSONDecoder().raw_decode, list[_Member]()
        start = self._skip(container + 1)
        while self._plain[start] not in "]}":
            key, key_end = decode(self._plain, start) if self._plain[container] == "{" else (len(items), start)
            value_start = self._skip(key_end)
            _value, end = decode(self._plain, value_start)
            items.append(_Member(key, start, value_start, end))
            start = self._skip(end)
        return items

    def _skip(self, position: int) -> int:
        found = _SEPARATORS.match(self._plain, position)
        return found.end() if found else position

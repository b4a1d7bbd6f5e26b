"""The line on which a value stands in a file of JSON or YAML, for lint to point at."""

import json
from collections.abc import Iterable

_NEAR = 4000
_MOST_PASSES = 100


class Lines:
    """Finds the lines of a file's values, which are asked for in about the file's order.

    A value that is folded or escaped is not found. So that many of those do not each cost a pass over the file, the
    searches share an allowance, beyond which only the text nearby is searched.
    """

    def __init__(self, text: str) -> None:
        self._text, self._offset, self._line = text, 0, 1
        self._allowance = _MOST_PASSES * len(text)

    def next(self, needle: str) -> int:
        """Of the first one after the last that was found."""
        if (at := self._find([needle], self._offset + 1)) is None and (at := self._find([needle], 0)) is None:
            return self._line
        self._offset, self._line = at, self._line_at(at)
        return self._line

    def near(self, *needles: str) -> int:
        """Of the first that stands after the last `next`, without moving on."""
        at = self._find(needles, self._offset)
        return self._line if at is None else self._line_at(at)

    def _line_at(self, at: int) -> int:
        return self._line + self._text.count("\n", self._offset, at) - self._text.count("\n", at, self._offset)

    def _find(self, needles: Iterable[str], start: int) -> int | None:
        forms = dict.fromkeys(
            form
            for each in needles
            if (needle := each.strip().partition("\n")[0][:50])
            for form in (json.dumps(needle, ensure_ascii=False)[1:-1], json.dumps(needle)[1:-1], needle)
        )
        reach = _NEAR
        while True:
            for form in forms:
                if (at := self._text.find(form, start, start + reach)) >= 0:
                    return at
            if start + reach >= len(self._text) or self._allowance <= 0:
                return None
            reach *= 4
            self._allowance -= reach

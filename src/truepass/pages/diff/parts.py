"""Texts that one side has whole and the other in parts, such as "$12" against a "$" and a "12" in two elements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from truepass.pages.geometry import around
from truepass.pages.nearby import Nearby
from truepass.pages.screen import Text, joined

_STARTS_TRIED = 64
"""Of many texts with the same words, such as the currency signs of a column, only so many are tried, the nearest."""
_COMPLETION_REACH = 400
_LETTERS_COMPARED = 300


def likeness(one: Text, other: Text) -> float:
    """Return how alike the words of two texts are, from 0 to 1, whatever their case."""
    return _ratio(one.key.lower()[:_LETTERS_COMPARED], other.key.lower()[:_LETTERS_COMPARED])


@lru_cache(maxsize=4096)
def _ratio(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other, autojunk=False).ratio()


def as_one(parts: Sequence[Text]) -> Text:
    return parts[0] if len(parts) == 1 else joined(parts)


class Parts:
    """The texts of one side that have no pair yet, indexed to find those that are parts of one text."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self._order = {text: number for number, text in enumerate(texts)}
        self._all = Nearby(texts, lambda text: text.box)
        groups = defaultdict(list)
        for text in texts:
            groups[text.key].append(text)
        self._by_key = {key: Nearby(group, lambda text: text.box) for key, group in groups.items()}
        self._lengths = sorted({len(key) for key in groups})
        self._largest = max((text.size for text in texts), default=0)
        self._used: set[Text] = set()

    @property
    def unused(self) -> list[Text]:
        return [text for text in self._order if text not in self._used]

    def spellings(self, whole: Text) -> Iterator[list[Text]]:
        """Yield each chain of two or more neighbouring texts that together spell out the whole."""
        groups = self._starting(whole.key[:-1])
        firsts = [group.items[at] for group in groups for at in group.nearest(whole.box, _STARTS_TRIED)[0].tolist()]
        for first in sorted(firsts, key=self._order.__getitem__):
            chain, rest = [first], whole.key[len(first.key) :]
            while rest and (text := self._next_part(chain, rest, whole.box.width / 2)):
                chain.append(text)
                rest = rest[len(text.key) :]
            if not rest:
                yield chain

    def completed(self, text: Text, other: Text) -> Text:
        """Return the text joined with those of its neighbours that make it more like the other, and use them up."""
        own = [text]
        near = self._all.at(text.box, other.box.height + _COMPLETION_REACH)
        for part in sorted(near, key=lambda part: part.box.gap(text.box)):
            whole = as_one(own)
            if part not in self._used and part.box.gap(whole.box) < part.size * 2.5:
                base = own[0].lines[0].bottom
                longer = sorted(
                    [*own, part], key=lambda one: (round((one.lines[0].bottom - base) / one.size), one.box.left)
                )
                if likeness(joined(longer), other) > likeness(whole, other):
                    own = longer
                    self._used.add(part)
        return as_one(own)

    def _starting(self, words: str) -> list[Nearby[Text]]:
        """Return the groups of texts with which the words begin."""
        starts = (words[:length] for length in self._lengths if length <= len(words))
        return [self._by_key[start] for start in starts if start in self._by_key]

    def _next_part(self, chain: list[Text], rest: str, reach: float) -> Text | None:
        """Return the nearest text after the chain with which the rest of the words begin."""
        last, span = chain[-1].lines[-1], around(link.box for link in chain)

        def can_follow(text: Text) -> bool:
            if text in chain or text.box.bottom <= last.top:
                return False
            return min(text.box.gap(link.box) for link in chain) < max(text.size * 4, reach)

        def remoteness(text: Text) -> tuple[float, int]:
            return abs(text.lines[0].y - last.y) + abs(text.box.gap(last)), self._order[text]

        near = (text for group in self._starting(rest) for text in group.at(span, max(self._largest * 4, reach)))
        return min(filter(can_follow, near), key=remoteness, default=None)

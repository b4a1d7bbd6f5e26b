"""Which text of the page stands for which text of the mockup."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

import numpy as np

from truepass.pages.color import Floats
from truepass.pages.geometry import Box
from truepass.pages.screen import WILDCARD, Sight, Text, joined

_NEAR = 24
_NEIGHBOURS = 6


@dataclass(frozen=True, eq=False)
class Pair:
    mockup: Text
    page: Text

    @cached_property
    def dxs(self) -> tuple[float, float, float]:
        """How far the left edge, the centre and the right edge moved. Any of them may be the one that is aligned."""
        return sideways(self.mockup.box, self.page.box)

    @cached_property
    def dx(self) -> float:
        return min(self.dxs, key=abs)

    @cached_property
    def dy(self) -> float:
        """How far the first line moved."""
        return self.page.lines[0].y - self.mockup.lines[0].y

    @cached_property
    def growth(self) -> float:
        """How much further the last line moved."""
        return self.page.lines[-1].y - self.mockup.lines[-1].y - self.dy

    @property
    def single(self) -> bool:
        return len(self.mockup.lines) == len(self.page.lines) == 1

    @property
    def live(self) -> bool:
        return WILDCARD in self.page.key + self.mockup.key


@dataclass(frozen=True)
class Matching:
    pairs: list[Pair]
    """The page's text is there to be read, in the same words or in others."""
    unseen: list[Pair]
    """The page has the text, but nobody can read it."""
    missing: list[Text]
    extra: list[Text]


def sideways(before: Box, after: Box) -> tuple[float, float, float]:
    return after.left - before.left, after.x - before.x, after.right - before.right


def same_words(one: str, other: str) -> bool:
    if WILDCARD not in one + other:
        return one == other
    return any(
        re.fullmatch(".*".join(map(re.escape, re.split(f"{WILDCARD}+", pattern))), text)
        for pattern, text in ((one, other), (other, one))
    )


def distances_to(box: Box, boxes: Floats) -> Floats:
    """Gaps between boxes, counting less along a row, where things belong together over a longer distance."""
    across = np.maximum(np.maximum(boxes[:, 0] - box.right, box.left - boxes[:, 2]), 0)
    down = np.maximum(np.maximum(boxes[:, 1] - box.bottom, box.top - boxes[:, 3]), 0)
    level = np.abs(boxes[:, 1] + boxes[:, 3] - box.top - box.bottom) < 5
    return np.asarray(across * np.where(level & (box.height < 40), 0.08, 0.25) + down)


def match_texts(mockup: Sequence[Text], page: Sequence[Text]) -> Matching:
    """Pair the surest first, since each pair tells where its neighbours are to be found."""
    state = _State([text for text in mockup if text.present], [text for text in page if text.present])
    state.pair_unique()
    while state.pair_equal(_NEAR) or state.pair_split():
        pass
    state.pair_by(lambda one, other, miss: miss if miss <= _NEAR * 2 and same_words(one.key, other.key) else None)
    state.pair_equal(np.inf, symbols=False)
    readable, extra = len(state.pairs), state.page
    state.page = [text for text in page if not text.present]
    state.pair_equal(_NEAR * 4)
    unseen = state.pairs[readable:]
    state.pairs, state.page = state.pairs[:readable], extra
    state.pair_by(_reworded)
    state.pairs[readable:] = [state.completed(pair) for pair in state.pairs[readable:]]
    missing = [text for text in state.mockup if text.sight is not Sight.CLIPPED or text.shown > 0.5]
    return Matching(in_reading_order(state.pairs), unseen, missing, state.page)


def in_reading_order(pairs: Iterable[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: (round(pair.mockup.lines[0].y / 8), pair.mockup.box.left))


def _reworded(one: Text, other: Text, miss: float) -> float | None:
    if miss > 80 or one.symbolic != other.symbolic:
        return None
    likeness = _likeness(one, other)
    in_its_place = miss <= 14 and 0.6 < one.size / other.size < 1.6
    return miss - likeness * 30 if in_its_place or (likeness >= 0.6 and len(one.key) > 3) else None


def _likeness(one: Text, other: Text) -> float:
    return SequenceMatcher(None, one.key.lower()[:300], other.key.lower()[:300], autojunk=False).ratio()


def _by_key(texts: Iterable[Text]) -> dict[str, list[Text]]:
    groups = defaultdict(list)
    for text in texts:
        groups[text.key].append(text)
    return groups


class _State:
    def __init__(self, mockup: list[Text], page: list[Text]) -> None:
        self.mockup, self.page = mockup, page
        self.pairs: list[Pair] = []

    def take(self, candidates: Iterable[tuple[Sequence[Text], Sequence[Text]]]) -> bool:
        """Pair the candidates in their order, each text once."""
        used: set[Text] = set()
        for ones, others in candidates:
            if used.isdisjoint((*ones, *others)):
                used.update(ones, others)
                self.pairs.append(Pair(*(side[0] if len(side) == 1 else joined(side) for side in (ones, others))))
        self.mockup = [text for text in self.mockup if text not in used]
        self.page = [text for text in self.page if text not in used]
        return bool(used)

    def pair_unique(self) -> None:
        theirs = _by_key(self.page)
        self.take(
            (ones, theirs[key])
            for key, ones in _by_key(self.mockup).items()
            if len(ones) == len(theirs.get(key, ())) == 1 and not ones[0].symbolic
        )

    def pair_equal(self, reach: float, *, symbols: bool = True) -> bool:
        theirs = _by_key(text for text in self.page if symbols or not text.symbolic)
        misses = self._misses()
        ranked = [
            (cost, one, other)
            for one in self.mockup
            if (others := theirs.get(one.key))
            for other, miss, cost in misses(one, others)
            if miss <= reach
        ]
        return self.take(([one], [other]) for _cost, one, other in sorted(ranked, key=lambda item: item[0]))

    def pair_by(self, rate: Callable[[Text, Text, float], float | None]) -> None:
        misses = self._misses()
        ranked = [
            (rating + cost - miss, one, other)
            for one in (self.mockup if self.page else ())
            for other, miss, cost in misses(one, self.page)
            if (rating := rate(one, other, miss)) is not None
        ]
        self.take(([one], [other]) for _cost, one, other in sorted(ranked, key=lambda item: item[0]))

    def pair_split(self) -> bool:
        """One text on one side may be several on the other: `Total: <b>5</b>` against two flex items."""
        misses = self._misses()
        found = [([one], parts) for one in self.mockup for parts in _spellings(one, self.page)]
        found += [(parts, [other]) for other in self.page for parts in _spellings(other, self.mockup)]
        return self.take(sorted(found, key=lambda sides: next(iter(misses(joined(sides[0]), [joined(sides[1])])))[2]))

    def completed(self, pair: Pair) -> Pair:
        """A text in other words may also be cut into other parts. Take in those that bring the two sides closer."""
        sides = [pair.mockup], [pair.page]
        for own, pool, other in ((sides[1], self.page, pair.mockup), (sides[0], self.mockup, pair.page)):
            for text in sorted(pool, key=lambda text: text.box.gap(own[0].box)):
                if text.box.gap(joined(own).box) < text.size * 2.5:
                    longer = sorted(
                        [*own, text],
                        key=lambda part: (
                            round((part.lines[0].bottom - own[0].lines[0].bottom) / part.size),
                            part.box.left,
                        ),
                    )
                    if _likeness(joined(longer), other) > _likeness(joined(own), other):
                        own[:] = longer
                        pool.remove(text)
        return Pair(*(side[0] if len(side) == 1 else joined(side) for side in sides))

    def _misses(self) -> Callable[[Text, Sequence[Text]], Iterable[tuple[Text, float, float]]]:
        """For texts of the page: how far each lies from where a text is expected, and a cost to rank them by."""
        boxes = np.array([pair.mockup.box for pair in self.pairs]).reshape(-1, 4)
        shifts = np.array([(pair.dx, pair.dy, pair.dy + pair.growth) for pair in self.pairs]).reshape(-1, 3)

        def misses(one: Text, others: Sequence[Text]) -> Iterable[tuple[Text, float, float]]:
            apart = distances_to(one.box, boxes)
            near = np.argsort(apart)[:_NEIGHBOURS]
            dys = np.where(boxes[near, 3] <= one.box.y, shifts[near, 2], shifts[near, 1])
            # Its own place in the mockup is one more guess, though a weak one.
            dxs, dys, apart = np.append(shifts[near, 0], 0), np.append(dys, 0), np.append(apart[near], 300)
            moves = np.array([(*sideways(one.box, other.box), other.lines[0].y - one.lines[0].y) for other in others])
            across = np.abs(moves[:, :3, None] - dxs).min(axis=1)
            miss = np.hypot(across * 0.6, moves[:, 3, None] - dys)
            return zip(others, miss.min(axis=1).tolist(), (miss + apart * 0.1).min(axis=1).tolist(), strict=True)

        return misses


def _spellings(whole: Text, texts: Sequence[Text]) -> Iterable[list[Text]]:
    """Chains of neighbouring texts that together spell out the whole."""
    parts = [text for text in texts if text.key in whole.key and text.key != whole.key]
    for first in (text for text in parts if whole.key.startswith(text.key)):
        chain, rest = [first], whole.key[len(first.key) :]
        while rest:
            last = chain[-1].lines[-1]
            following = [
                (abs(text.lines[0].y - last.y) + abs(text.box.gap(last)), text)
                for text in parts
                if rest.startswith(text.key)
                and text not in chain
                and text.box.bottom > last.top
                and min(text.box.gap(link.box) for link in chain) < max(text.size * 4, whole.box.width / 2)
            ]
            if not following:
                break
            chain.append(min(following, key=lambda item: item[0])[1])
            rest = rest[len(chain[-1].key) :]
        else:
            yield chain

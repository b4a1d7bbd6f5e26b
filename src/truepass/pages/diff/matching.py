"""Which text of the page stands for which text of the mockup."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truepass.pages.color import Floats
from truepass.pages.diff.parts import Parts, likeness
from truepass.pages.geometry import Box
from truepass.pages.nearby import Nearby
from truepass.pages.screen import WILDCARD, Sight, Text, joined

_NEAR = 24
_NEIGHBOURS = 6


@dataclass(frozen=True, eq=False)
class TextPair:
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
    pairs: list[TextPair]
    """The page's text is there to be read, in the same words or in others."""
    unseen: list[TextPair]
    """The page has the text, but nobody can read it."""
    missing: list[Text]
    extra: list[Text]


def sideways(before: Box, after: Box) -> tuple[float, float, float]:
    return after.left - before.left, after.x - before.x, after.right - before.right


def same_words(one: str, other: str) -> bool:
    if WILDCARD not in one + other:
        return one == other
    return _fits(one, other) or _fits(other, one)


def _fits(pattern: str, words: str) -> bool:
    """Each wildcard stands for any letters. A regular expression would try every way to share them out."""
    if WILDCARD not in pattern:
        return pattern == words
    first, *middle, last = pattern.split(WILDCARD)
    at, end = len(first), len(words) - len(last)
    for part in middle:
        if (found := words.find(part, at, end)) < 0:
            return False
        at = found + len(part)
    return at <= end and words.startswith(first) and words.endswith(last)


def match_texts(mockup: Sequence[Text], page: Sequence[Text]) -> Matching:
    """Pair the surest first, since each pair tells where its neighbours are to be found."""
    state = _State([text for text in mockup if text.present], [text for text in page if text.present])
    state.pair_unique()
    while state.pair_equal(_NEAR) or state.pair_split():
        pass
    state.pair_by(lambda one, other, miss: miss if same_words(one.key, other.key) else None, _NEAR * 2)
    state.pair_equal(np.inf, symbols=False)
    readable, extra = len(state.pairs), state.page
    state.page = [text for text in page if not text.present]
    state.pair_equal(_NEAR * 4)
    unseen = state.pairs[readable:]
    state.pairs, state.page = state.pairs[:readable], extra
    state.pair_by(_reworded, 80)
    state.complete(readable)
    missing = [text for text in state.mockup if text.sight is not Sight.CLIPPED or text.shown > 0.5]
    return Matching(in_reading_order(state.pairs), unseen, missing, state.page)


def in_reading_order(pairs: Iterable[TextPair]) -> list[TextPair]:
    return sorted(pairs, key=lambda pair: (round(pair.mockup.lines[0].y / 8), pair.mockup.box.left))


def _reworded(one: Text, other: Text, miss: float) -> float | None:
    if one.symbolic != other.symbolic:
        return None
    alike = likeness(one, other)
    in_its_place = miss <= 14 and 0.6 < one.size / other.size < 1.6
    return miss - alike * 30 if in_its_place or (alike >= 0.6 and len(one.key) > 3) else None


def _by_key(texts: Iterable[Text]) -> dict[str, list[Text]]:
    groups = defaultdict(list)
    for text in texts:
        groups[text.key].append(text)
    return groups


class _State:
    def __init__(self, mockup: list[Text], page: list[Text]) -> None:
        self.mockup, self.page = mockup, page
        self.pairs: list[TextPair] = []

    def take(self, candidates: Iterable[tuple[Sequence[Text], Sequence[Text]]]) -> bool:
        """Pair the candidates in their order, each text once."""
        used: set[Text] = set()
        for ones, others in candidates:
            if used.isdisjoint((*ones, *others)):
                used.update(ones, others)
                self.pairs.append(TextPair(*(side[0] if len(side) == 1 else joined(side) for side in (ones, others))))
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
        groups = _by_key(text for text in self.page if symbols or not text.symbolic)
        theirs = {key: _by_first_line(groups[key]) for key in groups.keys() & {one.key for one in self.mockup}}
        guide = _Guide(self.pairs)
        ranked = [
            (cost, one, other)
            for one in self.mockup
            if one.key in theirs
            for other, _miss, cost in guide.within(one, theirs[one.key], reach)
        ]
        return self.take(([one], [other]) for _cost, one, other in sorted(ranked, key=lambda item: item[0]))

    def pair_by(self, rate: Callable[[Text, Text, float], float | None], reach: float) -> None:
        guide, theirs = _Guide(self.pairs), _by_first_line(self.page)
        ranked = [
            (rating + cost - miss, one, other)
            for one in (self.mockup if self.page else ())
            for other, miss, cost in guide.within(one, theirs, reach)
            if (rating := rate(one, other, miss)) is not None
        ]
        self.take(([one], [other]) for _cost, one, other in sorted(ranked, key=lambda item: item[0]))

    def pair_split(self) -> bool:
        """One text on one side may be several on the other: `Total: <b>5</b>` against two flex items."""
        guide, ours, theirs = _Guide(self.pairs), Parts(self.mockup), Parts(self.page)
        found = [([one], parts) for one in self.mockup for parts in theirs.spellings(one)]
        found += [(parts, [other]) for other in self.page for parts in ours.spellings(other)]
        return self.take(sorted(found, key=lambda sides: guide.cost(joined(sides[0]), joined(sides[1]))))

    def complete(self, start: int) -> None:
        """A text in other words may also be cut into other parts. Take in those that bring the two sides closer."""
        ours, theirs = Parts(self.mockup), Parts(self.page)
        for number, pair in enumerate(self.pairs[start:], start):
            page = theirs.completed(pair.page, pair.mockup)
            self.pairs[number] = TextPair(ours.completed(pair.mockup, pair.page), page)
        self.mockup, self.page = ours.left, theirs.left


def _by_first_line(texts: Iterable[Text]) -> Nearby[Text]:
    return Nearby(texts, lambda text: Box(text.box.left, text.lines[0].y, text.box.right, text.lines[0].y))


class _Guide:
    """Where the pairs so far put a text of the mockup on the page."""

    def __init__(self, pairs: Sequence[TextPair]) -> None:
        self._pairs = Nearby(pairs, lambda pair: pair.mockup.box)
        self._shifts = np.array([(pair.dx, pair.dy, pair.dy + pair.growth) for pair in pairs]).reshape(-1, 3)

    def within(self, one: Text, others: Nearby[Text], reach: float) -> list[tuple[Text, float, float]]:
        """The texts within reach of where it is expected: each with how far off it is, and a cost to rank it by."""
        guesses = self._guesses(one)
        levels = {one.lines[0].y + dy for dy in guesses[1].tolist()}
        numbers = np.unique(np.concatenate([others.numbers_at(Box(0, y, 0, y), reach + 1) for y in levels]))
        misses, costs = _misses(one, others.boxes[numbers], *guesses)
        found = zip(numbers.tolist(), misses.tolist(), costs.tolist(), strict=True)
        return [(others.items[number], miss, cost) for number, miss, cost in found if miss <= reach]

    def cost(self, one: Text, other: Text) -> float:
        return float(_misses(one, np.array([other.box._replace(top=other.lines[0].y)]), *self._guesses(one))[1][0])

    def _guesses(self, one: Text) -> tuple[Floats, Floats, Floats]:
        """How far across and down each of its neighbours has shifted, and how far from it each lies."""
        near, apart = self._pairs.nearest(one.box, _NEIGHBOURS)
        dys = np.where(self._pairs.boxes[near, 3] <= one.box.y, self._shifts[near, 2], self._shifts[near, 1])
        # Its own place in the mockup is one more guess, though a weak one.
        return np.append(self._shifts[near, 0], 0), np.append(dys, 0), np.append(apart, 300)


def _misses(one: Text, firsts: Floats, dxs: Floats, dys: Floats, apart: Floats) -> tuple[Floats, Floats]:
    """`firsts` are boxes whose top is the middle of a text's first line."""
    across = np.abs(np.array(sideways(one.box, Box(*firsts.T)))[..., None] - dxs).min(axis=0)
    miss = np.hypot(across * 0.6, (firsts[:, 1] - one.lines[0].y)[:, None] - dys)
    return miss.min(axis=1), (miss + apart * 0.1).min(axis=1)

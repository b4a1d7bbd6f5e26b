"""Finding each text of the page in the picture: by its look where that is telling, else by its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from truepass.pages.browser.reading import FAINTEST_INK
from truepass.pages.color import Image
from truepass.pages.diff.drift import Drift
from truepass.pages.diff.matching import TextPair, sideways
from truepass.pages.geometry import Box, around
from truepass.pages.nearby import Nearby, of_boxes
from truepass.pages.pictures.cutouts import cut_out, line_at
from truepass.pages.pictures.lettering import InkLine, Likeness, likeness, read_line
from truepass.pages.pictures.marks import Word, WordRun, find_rows, runs_in
from truepass.pages.screen import Screen, Sight, Text

ALIKE = 0.8
"""The usual likeness from which two texts are taken for the same words in similar fonts."""
IDENTICAL = 0.9
"""The worst likeness from which they are the same words in the same font."""

_TRIED = 6
_MOST_RIVALS = 1000
"""Of the lines that have a text's proportions, only so many of the nearest are looked at."""
_NEAR = 20
_ANCHORS_PER_NEW = 200
"""Among more found texts than this, one more tells too little to work out the drift anew."""


@dataclass(frozen=True, eq=False)
class Sought:
    text: Text
    lines: tuple[InkLine, ...]
    """What it draws on the page. Empty if that is nothing."""

    @cached_property
    def first(self) -> Box:
        return (
            self.lines[0].box
            if self.lines
            else self.text.lines[0].grown(0, self.text.size * 0.42 - self.text.lines[0].height / 2)
        )

    @cached_property
    def length(self) -> float:
        whole = self.text.sight is Sight.SEEN and self.lines
        return sum(box.width for box in ([line.box for line in self.lines] if whole else self.text.lines))


@dataclass(frozen=True, eq=False)
class Sighting:
    sought: Sought
    runs: tuple[WordRun, ...]
    lines: tuple[InkLine, ...]

    @cached_property
    def likeness(self) -> Likeness:
        return likeness(self.lines, self.sought.lines) if self.sought.lines else Likeness(0, 0, 1, 1)

    @cached_property
    def identical(self) -> bool:
        return self.likeness.worst >= IDENTICAL and abs(self.likeness.wider / self.likeness.taller - 1) < 0.12

    @cached_property
    def words(self) -> frozenset[Word]:
        return frozenset(word for run in self.runs for word in run.words)

    @cached_property
    def pair(self) -> TextPair:
        """The page's text as the picture places it."""
        text, own = self.sought.text, self.sought.lines
        box = text.lines[0]
        if own and text.sight is Sight.SEEN:
            left, right, down = box.left - own[0].box.left, box.right - own[0].box.right, box.y - own[0].middle
            left, right, down = max(left, -text.size / 2), min(right, text.size / 2), down * (abs(down) < text.size / 2)
        else:
            left = right = down = 0
        half = box.height / 2 * (self.likeness.taller if self.likeness.usual >= ALIKE else 1)
        lines = (
            Box(line.box.left + left, line.middle + down - half, line.box.right + right, line.middle + down + half)
            for line in self.lines
        )
        return TextPair(replace(text, lines=tuple(lines), sight=Sight.SEEN, shown=1, cover=None, spills=False), text)


def sought_in(page: Screen) -> list[Sought]:
    def lines(text: Text) -> Iterator[InkLine | None]:
        for box in text.lines if text.present else ():
            # Tight lines overlap, and would each take in a part of the next.
            box = box.grown(0, min(text.size * 0.62 - box.height / 2, 0)).within(page.box)  # noqa: PLW2901
            yield read_line(page.image[box.pixels], page.bare[box.pixels], box, FAINTEST_INK) if box.area else None

    return [Sought(text, tuple(filter(None, lines(text)))) for text in page.texts]


class Search:
    def __init__(self, image: Image, page: Image) -> None:
        self._image, self._page = image, page
        self.rows = find_rows(image)
        self._row_of = {word: row for row in reversed(self.rows) for word in row}
        self._words = Nearby((word for row in self.rows for word in row), lambda word: word.box)
        self.found: dict[Sought, Sighting] = {}
        self.taken: set[Word] = set()
        self._lines: dict[WordRun, InkLine] = {}
        for run in (run for row in self.rows for run in runs_in(row)):
            if line := line_at(image, run.box):
                self._lines[run] = line
        self._runs = list(self._lines)
        self._nearby = of_boxes(line.box for line in self._lines.values())
        self._boxes = self._nearby.boxes
        self._sizes = self._boxes[:, 2:] - self._boxes[:, :2]
        self._log_sizes = np.log(self._sizes)
        self._sketches = np.array([line.sketch for line in self._lines.values()]).reshape(-1, 640)

    @property
    def drift(self) -> Drift:
        """From the page to the picture."""
        return Drift([sighting.pair for sighting in self.found.values()], from_page=True)

    def find(self, texts: Sequence[Sought]) -> None:
        """The surest first, since each tells where its neighbours are to be found."""
        alike = {sought: self._by_look(sought) for sought in texts if sought.lines and not sought.text.symbolic}
        self._take_unique(alike)
        while self._take_nearest(alike, _NEAR):
            pass
        self._take_nearest({sought: [one for one in own if _is_telling(one)] for sought, own in alike.items()}, np.inf)
        drift, known = self.drift, len(self.found)
        for least in (ALIKE, 0):
            for sought in sorted(texts, key=lambda sought: (not sought.lines, sought.text.symbolic, sought.first.top)):
                if (
                    sought not in self.found
                    and (best := self._by_place(sought, drift))
                    and best.likeness.usual >= least
                ):
                    self._take(best)
                    if len(self.found) - known > known // _ANCHORS_PER_NEW:
                        drift, known = self.drift, len(self.found)
        self._mend([sought for sought in texts if sought.lines and not sought.text.symbolic])

    def _mend(self, texts: Sequence[Sought]) -> None:
        """Try other outlines for the texts that were not found as they are."""
        drift = self.drift
        for sought in texts:
            old = self.found.get(sought)
            if old and old.identical:
                continue
            own = old.words if old else frozenset()
            tried = (self._cut_out(sought, drift, own), old and self._widened(old), old and self._lengthened(old))
            least = max(old.likeness.usual + 0.02, ALIKE) if old else ALIKE + 0.08
            better = (one for one in tried if one and one.likeness.usual >= least)
            if new := max(better, key=lambda one: one.likeness.usual, default=None):
                self.found[sought] = new
                self.taken -= own
                self.taken |= new.words

    def _cut_out(self, sought: Sought, drift: Drift, freed: frozenset[Word]) -> Sighting | None:
        offset: tuple[float, float] = drift.likeliest(sought.first)
        lines = []
        for own in sought.lines:
            if not (line := cut_out(self._image, self._page, own, offset)):
                return None
            offset = line.box.left - own.box.left, line.middle - own.middle
            lines.append(line)
        runs = [
            WordRun(tuple(word for word in self._words.at(line.box) if word.box.share_in(line.box) > 0.6), line.box)
            for line in lines
        ]
        sighting = Sighting(sought, tuple(runs), tuple(lines))
        return sighting if len((sighting.words - freed) & self.taken) * 2 <= len(sighting.words) else None

    def _widened(self, sighting: Sighting) -> Sighting | None:
        """With the words that its lines have left at their ends, as when a paragraph breaks elsewhere."""
        runs = []
        for run in sighting.runs:
            row = self._row_of[run.words[0]]
            for word in row[row.index(run.words[-1]) + 1 :]:
                if word in self.taken or word.box.gap(run.box) > run.box.height * 0.7:
                    break
                run = WordRun((*run.words, word), around((run.box, word.box)))  # noqa: PLW2901
            runs.append(run)
        lines = [line for run in runs if (line := line_at(self._image, run.box))]
        return Sighting(sighting.sought, tuple(runs), tuple(lines)) if len(lines) == len(runs) else None

    def _lengthened(self, sighting: Sighting) -> Sighting | None:
        """With a short last line, where the page's text fits on one."""
        if len(sighting.sought.lines) > 1 or sighting.runs[0] not in self._lines:
            return None
        longer = self._continued(sighting.sought, sighting.runs[0], spare=0.03)
        return longer if len(longer.runs) > len(sighting.runs) else None

    def _take(self, sighting: Sighting) -> bool:
        if sighting.sought in self.found or not self.taken.isdisjoint(sighting.words):
            return False
        self.found[sighting.sought] = sighting
        self.taken |= sighting.words
        return True

    def _by_look(self, sought: Sought) -> list[Sighting]:
        first = sought.lines[0]
        wider, taller = (self._log_sizes - np.log((first.box.width, first.box.height))).T
        fitting = np.flatnonzero((np.abs(wider - taller) < 0.3) & (np.abs(taller) < 0.6))
        if len(fitting) > _MOST_RIVALS:
            nearest = np.argpartition(np.abs(self._boxes[fitting, 1] - first.box.top), _MOST_RIVALS)
            fitting = np.sort(fitting[nearest[:_MOST_RIVALS]])
        # Not `@`: for many rows BLAS starts threads, which then spin between the calls.
        scores = np.einsum("ij,j->i", self._sketches[fitting], first.sketch)
        # Of many that look the same, such as the cells of a column, the nearest matter.
        ranks = np.argsort(np.abs(self._boxes[fitting, :2] - first.box[:2]).sum(axis=1) / 20_000 - scores)
        likely = [at for at in ranks[:_TRIED] if scores[at] > max(0.35, scores.max() - 0.2)]
        sightings = [self._continued(sought, self._runs[fitting[at]]) for at in likely]
        sightings = [one for one in sightings if one.likeness.usual >= ALIKE]
        best = max((one.likeness.usual for one in sightings), default=0)
        return [one for one in sightings if one.likeness.usual > best - 0.04]

    def _take_unique(self, alike: dict[Sought, list[Sighting]]) -> None:
        everyone = sorted((one for own in alike.values() for one in own), key=lambda one: -one.likeness.usual)
        claims: dict[Word, list[Sighting]] = {}
        for sighting in everyone:
            for word in sighting.words:
                claims.setdefault(word, []).append(sighting)
        for one in filter(_is_telling, everyone):
            elsewhere = [other for other in alike[one.sought] if other.words.isdisjoint(one.words)]
            rivals = [other for word in one.words for other in claims[word] if other.sought is not one.sought]
            margin = 0.01 if one.identical else 0.03
            # Only its place tells which of two texts with the same words a sighting is.
            has_twin = any(other.sought.text.key == one.sought.text.key for other in rivals)
            if not has_twin and all(
                other.likeness.usual < one.likeness.usual - margin for other in (*elsewhere, *rivals)
            ):
                self._take(one)

    def _take_nearest(self, alike: dict[Sought, list[Sighting]], reach: float) -> bool:
        drift, ranked = self.drift, []
        for sought, sightings in alike.items():
            if sought not in self.found and sightings:
                misses = _misses(sought.first, np.array([one.lines[0].box for one in sightings]), drift)
                ranked += [
                    (miss - one.likeness.usual * 100, one)
                    for miss, one in zip(misses, sightings, strict=True)
                    if miss <= reach
                ]
        return sum(self._take(one) for _cost, one in sorted(ranked, key=lambda item: item[0])) > 0

    def _by_place(self, sought: Sought, drift: Drift) -> Sighting | None:
        box, reach = sought.first, max(12, sought.text.size * 0.7)
        rows = [self._nearby.numbers_at(box.shifted(0, dy), reach) for dy in {dy for _dx, dy in drift.offsets(box)}]
        near = np.unique(np.concatenate(rows))
        misses = _misses(box, self._boxes[near], drift)
        fitting = (misses <= reach) & (np.abs(np.log(self._sizes[near, 1] / box.height)) < 0.6)
        ranked = []
        for at, miss in zip(near[fitting], misses[fitting], strict=True):
            if not self.taken.isdisjoint(self._runs[at].words):
                continue
            sighting = self._continued(sought, self._runs[at])
            longer = abs(np.log(sum(line.box.width for line in sighting.lines) / sought.length))
            if longer < (0.5 if sought.text.symbolic or not sought.lines else 1.4):
                ranked.append((miss + min(longer, 0.4) * 40 + self._is_cut(sighting) * 10, sighting))
        shortlist = sorted(ranked, key=lambda item: item[0])[:3]
        return min(shortlist, key=lambda item: item[0] - item[1].likeness.usual * 100, default=(0, None))[1]

    def _is_cut(self, sighting: Sighting) -> bool:
        """Whether its first line leaves out a word that is only a space away."""
        run = sighting.runs[0]
        row = self._row_of[run.words[0]]
        free = (word for word in row if word not in run.words and word not in self.taken)
        return any(word.box.gap(run.box) < run.box.height * 0.5 for word in free)

    def _continued(self, sought: Sought, first: WordRun, *, spare: float = 0.15) -> Sighting:
        """With as many of the lines below as make it about as long as the page's text, but for a `spare` share."""
        runs, size = [first], sought.text.size
        own = sought.text.lines
        pitch = own[1].y - own[0].y if len(own) > 1 else size * 1.5
        scale = self._lines[first].spread / sought.lines[0].spread if sought.lines else 1
        wanted = sought.length * (scale if abs(scale - 1) > 0.15 and len(own) > 1 else 1)
        enough = -wanted * 0.06 if len(own) > 1 else wanted * (spare if " " in sought.text.words else 1)
        while (lacking := wanted - sum(run.box.width for run in runs)) > enough:
            last, block = self._lines[runs[-1]], around(run.box for run in runs)
            leeway = max(size * 0.45, pitch * 0.22)
            near = self._nearby.numbers_at(Box(0, last.middle + pitch, 0, last.middle + pitch), leeway)
            boxes, sizes = self._boxes[near], self._sizes[near]
            down = (boxes[:, 1] + boxes[:, 3]) / 2 - last.middle
            aligned = np.abs(np.array(sideways(block, Box(*boxes.T)))).min(axis=0) <= size * 0.5
            fitting = aligned & (np.abs(down - pitch) < leeway) & (sizes[:, 1] < size * 1.4 * max(scale, 1))
            following = [
                self._runs[at]
                for at in near[fitting & (sizes[:, 0] < max(lacking, 0) * 1.2 + wanted * 0.14)]
                if self.taken.isdisjoint(self._runs[at].words) and self._is_whole(self._runs[at], block)
            ]
            if not following:
                break
            runs.append(max(following, key=lambda run: run.box.width))
        return Sighting(sought, tuple(runs), tuple(self._lines[run] for run in runs))

    def _is_whole(self, run: WordRun, block: Box) -> bool:
        """Whether it has all the words of its row that lie under the lines above."""
        row = self._row_of[run.words[0]]
        return all(word in run.words for word in row if block.left <= word.box.x <= block.right)


def _is_telling(sighting: Sighting) -> bool:
    """Whether the look alone shows that these are the same words, wherever they stand."""
    letters, usual = len(sighting.sought.text.key), sighting.likeness.usual
    return sighting.identical or (letters >= 4 and usual >= ALIKE + 0.04) or usual >= ALIKE + 0.1


def _misses(box: Box, others: np.typing.NDArray[np.float64], drift: Drift) -> np.typing.NDArray[np.float64]:
    """How far each of the other boxes lies from where this one is expected."""
    dxs, dys = (np.unique(values) for values in np.array(drift.offsets(box)).T)
    across = np.abs(np.array(sideways(box, Box(*others.T)))[..., None] - dxs).min(axis=(0, 2))
    down = np.abs(((others[:, 1] + others[:, 3]) / 2 - box.y)[:, None] - dys).min(axis=1)
    return np.asarray(np.hypot(across * 0.6, down))

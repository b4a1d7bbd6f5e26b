"""What changed on a page between two sides.

The comparer of `diff/` tells which texts and pictures came, went or read otherwise. Where a rule changed, the rule is
told in place of all that it moved and repainted. Pixels that steadily differ after that are named by their element.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from truepass.core.messages import Message, say
from truepass.pages.contrast.elements import PIXELS, ElementTree, PageElement
from truepass.pages.contrast.noise import PageNoise
from truepass.pages.contrast.pairing import ElementPairing
from truepass.pages.contrast.records import PageFinding
from truepass.pages.contrast.reporting import as_change, counted, with_columns_counted
from truepass.pages.contrast.residue import find_residue
from truepass.pages.contrast.styles import find_changed_facts, find_restyled
from truepass.pages.diff.compare import compare_matched
from truepass.pages.diff.findings import DiffFinding
from truepass.pages.diff.matching import Matching, TextPair, in_reading_order, match_texts, same_words
from truepass.pages.diff.naming import quote, text_name
from truepass.pages.diff.parts import likeness
from truepass.pages.geometry import Box
from truepass.pages.images import contrast, cut
from truepass.pages.records import DifferenceKind
from truepass.pages.screen import Text

_ALIKE = 0.85
_MOST_COMPARED = 300
"""More changes of content are only counted. The comparer would take long to gather them into blocks."""
_OTHER_PICTURE_LEVELS, _OTHER_PICTURE_SHARE = 64, 0.05
"""A picture that has moved is another one if this share of its pixels is off by so many levels."""


class PageChanges(NamedTuple):
    findings: tuple[PageFinding, ...]
    may_be_data: bool
    pairing: ElementPairing
    noise: PageNoise

    @property
    def is_of_style_sheets(self) -> bool:
        """Whether both sides have the same markup and words, so that only rules can have made the changes."""
        olds, news = (
            [(one.tag, one.words, *map(one.node.attributes.get, ("class", "style", "open"))) for one in tree.elements]
            for tree in (self.pairing.before, self.pairing.after)
        )
        return not self.may_be_data and olds == news


@lru_cache(maxsize=8)
def find_changes(before: tuple[ElementTree, ...], after: tuple[ElementTree, ...]) -> PageChanges:
    """Return the changes from the top down, given the different states in which the loads of each side found it.

    Further loads mostly find a page as the first did, and the answer is then at hand.
    """
    pairing = ElementPairing(before[0], after[0])
    noise = PageNoise(before, after, pairing)
    restyled, is_styled_by_markup = find_restyled(pairing, noise)
    compared = _compare(pairing, noise, restyled)
    residue = find_residue(pairing, noise, [*restyled, *compared])
    facts = find_changed_facts(pairing, noise)
    findings = sorted([*restyled, *compared, *residue, *facts], key=_place)
    return PageChanges(tuple(findings), bool(is_styled_by_markup or compared or residue or facts), pairing, noise)


def _place(finding: PageFinding) -> tuple[float, float]:
    box = (finding.after or finding.before)[0]
    return box.top, box.left


def _compare(pairing: ElementPairing, noise: PageNoise, restyled: Sequence[PageFinding]) -> list[PageFinding]:
    """Run the comparer, and add the changes of content that it forgives."""
    old, new = noise.steady_screen(pairing.before), noise.steady_screen(pairing.after)
    has_same_words = [text.words for text in old.texts] == [text.words for text in new.texts]
    if not pairing.pairs or (has_same_words and np.array_equal(old.image, new.image)):
        return []
    matching = _match(old.texts, new.texts, pairing)
    content = [*_changed_words(matching, pairing), *_changed_elements(pairing, noise, restyled)]
    if not content:
        return []
    # The comparer also tells what was only pushed around, and breakage, which is judged on each side alone.
    compared = compare_matched(old, new, matching) if len(content) <= _MOST_COMPARED else ()
    findings = [as_change(one) for one in compared if _is_about(one, content)]
    findings += counted([one for one in content if not any(_overlap(one, other) for other in findings)])
    return with_columns_counted(findings)


def _match(olds: Sequence[Text], news: Sequence[Text], pairing: ElementPairing) -> Matching:
    """The comparer pairs texts in other words by their places. Here the markup tells which element is which."""

    def partner_of(old: Text) -> PageElement | None:
        element = pairing.before.element_of(old)
        return pairing.partner.get(element) if element else None

    text_in = {element: new for new in news if new.present and (element := pairing.after.element_of(new))}
    pairs = []
    for old in olds:
        partner = partner_of(old)
        if old.present and partner in text_in and partner.words != pairing.partner[partner].words:
            pairs.append(TextPair(old, text_in[partner]))
    taken = {text for pair in pairs for text in (pair.mockup, pair.page)}
    rest = match_texts(*([text for text in side if text not in taken] for side in (olds, news)))
    missing, extra = list(rest.missing), list(rest.extra)
    for pair in rest.pairs:
        is_alike = same_words(pair.mockup.key, pair.page.key) or likeness(pair.mockup, pair.page) > _ALIKE
        if is_alike or partner_of(pair.mockup) is pairing.after.element_of(pair.page):
            pairs.append(pair)
        else:
            missing.append(pair.mockup)
            extra.append(pair.page)
    return Matching(in_reading_order(pairs), rest.unseen, missing, extra)


def _is_about(finding: DiffFinding, content: Sequence[PageFinding]) -> bool:
    change = as_change(finding)
    kinds = (finding.kind, DifferenceKind.COLOR) if finding.kind is DifferenceKind.MISSING else (finding.kind,)
    return not finding.is_trace and any(one.kind in kinds and _overlap(one, change) for one in content)


def _overlap(one: PageFinding, other: PageFinding) -> bool:
    return _any_overlap(one.before, other.before) or _any_overlap(one.after, other.after)


def _any_overlap(ones: Sequence[Box], others: Sequence[Box]) -> bool:
    return any(one.gap(other) < 0 for one in ones for other in others)


def _changed_words(matching: Matching, pairing: ElementPairing) -> Iterator[PageFinding]:
    def is_on_both_sides(text: Text, tree: ElementTree) -> bool:
        """Such a text has only come into view or left it, for which a rule or other content is the reason."""
        element = tree.element_of(text)
        partner = pairing.partner.get(element) if element else None
        return bool(element and partner and element.words and element.words == partner.words)

    for old, new in ((pair.mockup, pair.page) for pair in matching.pairs):
        # The comparer goes by letters. Spaces and the kind of a quotation mark count here, unless lines break anew.
        is_respaced = old.key == new.key and old.words != new.words and len(old.lines) == len(new.lines) == 1
        if not same_words(old.key, new.key) or (is_respaced and old.box.width != new.box.width):
            detail = say("contrast.detail.text", expected=quote(old.words, 80), found=quote(new.words, 80))
            yield PageFinding(DifferenceKind.TEXT, text_name(old), detail, new.selector, (old.box,), (new.box,))
    for old in (*matching.missing, *(pair.mockup for pair in matching.unseen)):
        if field := _field_with(old, pairing.before, pairing):
            empty, detail = pairing.partner[field], say("contrast.emptied", words=quote(old.words, 80))
            yield _of_pair(DifferenceKind.TEXT, detail, field, empty, pairing.after.name(empty))
        elif not is_on_both_sides(old, pairing.before):
            yield PageFinding(DifferenceKind.MISSING, text_name(old), say("contrast.gone"), old.selector, (old.box,))
    for new in matching.extra:
        if field := _field_with(new, pairing.after, pairing):
            empty, detail = pairing.partner[field], say("contrast.filled", words=quote(new.words, 80))
            yield _of_pair(DifferenceKind.TEXT, detail, empty, field, pairing.before.name(empty))
        elif not is_on_both_sides(new, pairing.after):
            yield PageFinding(DifferenceKind.EXTRA, text_name(new), say("contrast.new"), new.selector, (), (new.box,))


def _field_with(text: Text, tree: ElementTree, pairing: ElementPairing) -> PageElement | None:
    """Return the field that holds these words, if the other side has that field too, and shows no words in it."""
    field = tree.element_of(text)
    partner = pairing.partner.get(field) if field and field.tag in ("input", "textarea") else None
    other = pairing.after if tree is pairing.before else pairing.before
    is_empty = partner and partner.box.area and not any(other.element_of(one) is partner for one in other.screen.texts)
    return field if is_empty else None


def _changed_elements(
    pairing: ElementPairing, noise: PageNoise, restyled: Sequence[PageFinding]
) -> Iterator[PageFinding]:
    """Yield the elements without words that came or went, other pictures, and the elements that were put elsewhere."""
    before, after = pairing.before, pairing.after
    for old in _unpaired_drawings(before, pairing, noise):
        yield PageFinding(DifferenceKind.MISSING, before.name(old), say("contrast.gone"), old.node.selector, (old.box,))
    for new in _unpaired_drawings(after, pairing, noise):
        yield PageFinding(DifferenceKind.EXTRA, after.name(new), say("contrast.new"), new.node.selector, (), (new.box,))
    repainted = [box for finding in restyled for box in finding.after]
    for old, new in pairing.pairs:
        is_redrawn = _is_redrawn(old, new, pairing) and noise.is_steady_change(old, new, PIXELS)
        if is_redrawn and not _any_overlap([new.box], repainted):
            yield _of_pair(DifferenceKind.COLOR, say("contrast.redrawn"), old, new, after.name(new))
    earlier = _words_before(before, pairing) | _words_before(after, pairing) if pairing.relocated else {}
    for old in pairing.relocated:
        new = pairing.partner[old]
        if old.box != new.box and earlier[old] != earlier[new] and not noise.is_in_varying_list(old):
            yield _of_pair(DifferenceKind.MOVED, say("contrast.relocated"), old, new, after.name(new))


def _words_before(tree: ElementTree, pairing: ElementPairing) -> dict[PageElement, str]:
    """Return for each element the last words before it that both sides have. A new wrapper leaves them as they were."""
    earlier, last = {}, ""
    for element in tree.elements:
        earlier[element] = last
        if element.words and element in pairing.partner and element.words == pairing.partner[element].words:
            last = element.words
    return earlier


def _of_pair(kind: str, detail: Message, old: PageElement, new: PageElement, name: Message) -> PageFinding:
    return PageFinding(kind, name, detail, new.node.selector, (old.box,), (new.box,))


def _unpaired_drawings(tree: ElementTree, pairing: ElementPairing, noise: PageNoise) -> Iterator[PageElement]:
    images = pairing.before.screen.image, pairing.after.screen.image
    for element in tree.elements:
        if element in pairing.partner or element.parent not in pairing.partner:
            continue
        box = element.box.within(element.node.clip).within(element.node.window)
        if not box.area or any(one.words or one in pairing.partner for one in element.subtree()):
            continue
        is_in_a_row = len(tree.by_path[element.parent.path]) > 1 and noise.is_in_varying_list(element.parent)
        is_noise = noise.is_in_varying_list(element) or (is_in_a_row and noise.varies(element, "display"))
        if not is_noise and not np.array_equal(images[0][box.pixels], images[1][box.pixels]):
            yield element


def _is_redrawn(old: PageElement, new: PageElement, pairing: ElementPairing) -> bool:
    """Whether a picture that was pushed elsewhere shows something else. `residue` has those that stayed."""
    if old.style.get(PIXELS) == new.style.get(PIXELS) or not old.is_picture or old.box == new.box:
        return False
    trees = pairing.before, pairing.after
    if not all(
        tree.screen.box.within(one.node.window).holds(one.box) for tree, one in zip(trees, (old, new), strict=True)
    ):
        return False
    ours, theirs = cut(trees[0].screen.textless, old.box), cut(trees[1].screen.textless, new.box)
    sources = [
        [one.node.attributes.get(name) for one in side.subtree() for name in ("src", "d")] for side in (old, new)
    ]
    if ours.shape != theirs.shape or (sources[0] == sources[1] and old.tag == "svg"):
        return sources[0] != sources[1] and old.tag == "img"
    return bool((contrast(ours, theirs) > _OTHER_PICTURE_LEVELS).mean() > _OTHER_PICTURE_SHARE)

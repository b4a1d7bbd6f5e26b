"""Choosing, among the edits to a file, those that changed what one test expects."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile, zip_longest
from typing import NamedTuple

from truepass.core.masking import mask
from truepass.testruns.records import RanTest
from truepass.verify.changed_tests.test_source import first_lines, line_edits

_MOST_PAIRED = 400
"""Old lines times new lines. A larger edit is paired line by line."""
_MOST_EDITS = 300
_ALIKE = 0.5
_LEAD = 40
_LINES_ABOVE = 8
_TEXT = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`"""
_TOKEN = rf"{_TEXT}|(?:#|//) .*|-?\d[\w.]*|\.?[\w$]+|\S"
# The words that say what is expected. So do attributes and capitalised names, but not the names of variables.
_MEANING = r"(?i)true|false|none|null|nil|undefined|not|in|is|to[A-Z]\w*|assert\w*|\w*(equal|error|exception|raises)\w*"
_ASSERTION = r"(?i)\bassert|\bexpect\(|\.should\b|\braises\(|\bt\.(is|deepEqual|throws|true|false|Error|Fatal)"
_SILENCES = (
    r"(?i)\b(return|try|except|catch|if|suppress)\b|skip|xfail|expectedFailure|\.(only|todo|fail\w*)\b|mock|patch"
)
_ROW = r"""\s*([-\d(\[{"'`|]|(pytest\.)?param\(|\w+:)"""
# An entry of a snapshot file, with its name: as Jest and Vitest write it, and as syrupy does.
_ENTRY = r"(?ms)^exports\[`(.*?)`\] = `\n?(.*?)\n?`;$|^# name: ([^\n]*)\n(.*?)\n?(?:^# ---|\Z)"


class Excerpt(NamedTuple):
    old: str
    new: str


class _LineEdit(NamedTuple):
    old: str
    """Empty for a line that was added."""
    new: str
    above: tuple[str, ...]
    """The old text's lines before it, the nearest first."""


def of_source(case: RanTest, old: str, new: str) -> Excerpt:
    """Return the edits to a test, or to its file, that bear on this run of it: its own row, and no mere restyling."""
    edits = _edits(old, new)[:_MOST_EDITS]
    if own := _own_rows(case, edits):
        edits = [edit for edit in edits if edit in own or not re.match(_ROW, edit.old or edit.new)]
    telling = _changed_expectations(case, edits, own)
    # What keeps an assertion from failing is shown whatever else changed.
    shown = [edit for edit in edits if edit in telling or _silences(edit)]
    return _excerpt(shown or edits, with_assertions=True)


def of_data(case: RanTest, old: str, new: str) -> Excerpt | None:
    """Return the edits to a file of expected values that are this test's own, or None if none can be told apart."""
    before, after = _entries(old), _entries(new)
    if not before:
        own = _own_rows(case, _edits(old, new))
        return _excerpt(own) if own else None
    names = [name for name in before if before[name] != after.get(name) and _is_entry_of(case, name)]
    return _excerpt([edit for name in names for edit in _edits(before[name], after.get(name, ""))]) if names else None


def of_file(old: str, new: str) -> Excerpt:
    """Return all the edits to a file."""
    return Excerpt("(binary)", "(binary)") if "\0" in old or "\0" in new else _excerpt(_edits(old, new))


def has_entries(text: str) -> bool:
    """Whether this is a snapshot file in which each test has entries under its name."""
    return bool(_entries(text))


@lru_cache(maxsize=16)
def _entries(text: str) -> dict[str, str]:
    found = re.findall(_ENTRY, text.replace("\r\n", "\n"))
    return {title or name: value or block for title, value, name, block in found}


def _is_entry_of(case: RanTest, name: str) -> bool:
    """Runners join a test's groups in one way in its id and in another in its entry, and number or name its entries."""
    own = re.findall(r"\w+", case.id)
    titles = (re.sub(ending, "", name) for ending in (r"( |\.)\d+$", r"(: | > )[^:>]* \d+$|\[[^\[]*\]$"))
    return any(words and own[-len(words) :] == words for words in (re.findall(r"\w+", title) for title in titles))


@lru_cache(maxsize=16)
def _edits(old: str, new: str) -> list[_LineEdit]:
    """Return each line that was changed, removed or added, with the lines that took each other's place in pairs."""
    before, after = ([line for line in text.splitlines() if line.strip()] for text in (old, new))
    found = []
    for _, start, end, new_start, new_end in line_edits(*([line.strip() for line in each] for each in (before, after))):
        place = start
        for removed, added in _pairs(before[start:end], after[new_start:new_end]):
            found.append(_LineEdit(removed, added, tuple(reversed(before[max(0, place - _LINES_ABOVE) : place]))))
            place += bool(removed)
    return found


def _pairs(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Pair the two most alike lines, and then those before and after them."""
    if len(old) != len(new) and 0 < len(old) * len(new) <= _MOST_PAIRED:
        likeness = {
            (one, other): SequenceMatcher(None, removed.strip()[:200], added.strip()[:200]).ratio()
            for one, removed in enumerate(old)
            for other, added in enumerate(new)
        }
        one, other = max(likeness, key=likeness.__getitem__)
        if likeness[one, other] >= _ALIKE:
            yield from _pairs(old[:one], new[:other])
            yield old[one], new[other]
            yield from _pairs(old[one + 1 :], new[other + 1 :])
            return
    yield from zip_longest(old, new, fillvalue="")


def _changed_expectations(case: RanTest, edits: Sequence[_LineEdit], own: Sequence[_LineEdit]) -> list[_LineEdit]:
    """Return the edits to what is asserted and to the test's `own` row, or failing those, to any value."""
    telling = [edit for edit in edits if _changes_a_value(edit)]
    if expected := [edit for edit in telling if edit in own or _is_asserted(edit) or _shows_in(case.message, edit)]:
        telling = expected
    # New assertions are noise, unless they stand in for old ones.
    if any(re.search(_ASSERTION, edit.old) and not re.search(_ASSERTION, edit.new) for edit in telling):
        telling += [edit for edit in edits if re.search(_ASSERTION, edit.new)]
    return telling


def _own_rows(case: RanTest, edits: Sequence[_LineEdit]) -> list[_LineEdit]:
    """Return the edits to the row of a table from which this run of a test was made, going by the words of its id."""
    title = case.id.partition("[")[2] if case.id.endswith("]") else case.id.rpartition("::")[2]
    words = set(_words(title))
    rows = (edit for edit in edits[:_MOST_EDITS] if edit.old and not re.search(_ASSERTION, edit.old))
    scores = [(_overlap(edit, words), edit) for edit in rows]
    best = max((score for score, _edit in scores), default=0.0)
    own = [edit for score, edit in scores if score == best and score >= _ALIKE]
    return [edit for edit in own if _shows_in(case.message, edit)] or own


def _overlap(edit: _LineEdit, words: set[str]) -> float:
    """Return how well a row fits an id: 1 or more if the id has all that the line holds, or the row's name."""
    values = _words(" ".join(_values(edit.old)) or edit.old)
    score = sum(word in words for word in values) / len(values) if values else 0.0
    if score == 1:
        return score + len(values) / 1000
    for line in (edit.old, *_same_row(edit)):
        for name in (_words(text) for text in re.findall(_TEXT, line)):
            if name and words.issuperset(name) and len("".join(name)) > 2:
                score = max(score, 1 + len(name) / 1000)
    return score


def _same_row(edit: _LineEdit) -> Iterator[str]:
    """Yield the lines above an edit, up to the one that opens its brackets. A row on one line has none."""
    if re.match(r"\s*([(\[{].*[)\]}]|(pytest\.)?param\(.*\)),?\s*(#.*|//.*)?$", edit.old):
        return
    for line in edit.above:
        yield line
        if _depth(line) < _depth(edit.old):
            return


def _assertion_above(edit: _LineEdit) -> list[str]:
    """For an edit inside an assertion that spans lines: return its lines before the edit, in their order."""
    depth = _depth(edit.old or edit.new)
    for count, line in enumerate(edit.above, 1):
        if _depth(line) < depth:
            if re.search(_ASSERTION, line) and not line.rstrip().endswith(":"):
                return list(reversed(edit.above[:count]))
            depth = _depth(line)
    return []


def _is_asserted(edit: _LineEdit) -> bool:
    return bool(re.search(rf"{_ASSERTION}|\b(expected|want)", edit.old) or _assertion_above(edit))


def _changes_a_value(edit: _LineEdit) -> bool:
    """False for a line that was added, and for one that differs in names, comments, quotes or spacing alone."""
    return bool(edit.old) and _meaning(edit.old) != _meaning(edit.new)


def _silences(edit: _LineEdit) -> bool:
    old, new = (re.findall(_SILENCES, re.sub(rf"{_TEXT}|(#|//) .*", "", line)) for line in (edit.old, edit.new))
    return len(new) > len(old)


def _shows_in(message: str, edit: _LineEdit) -> bool:
    """Whether the failure quotes what the edit took away."""
    gone = set(_words(" ".join(_values(edit.old)))) - set(_words(edit.new))
    return bool(gone) and gone.issubset(_words(message))


def _meaning(line: str) -> list[str]:
    tokens = (token for token in re.findall(_TOKEN, line[:2000]) if not token.startswith(("# ", "// ", ",", ";")))
    kept = (
        token for token in tokens if re.match(r"[\W\d]", token) or re.fullmatch(_MEANING, token) or token[0].isupper()
    )
    return [token.strip("\"'`") for token in kept]


def _values(line: str) -> list[str]:
    """Return a line's texts, numbers and truth values, without the keys of a map."""
    return re.findall(rf"(?:{_TEXT})(?!:)|(?<![\w.])\d[\d.]*|\b(?:[Tt]rue|[Ff]alse|None|null)\b", _without_keys(line))


def _without_keys(line: str) -> str:
    return re.sub(r"""["']\w+["']:""", "", line[:2000])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text[:2000])


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _excerpt(edits: Sequence[_LineEdit], *, with_assertions: bool = False) -> Excerpt:
    old: list[str] = []
    new: list[str] = []
    for place, edit in enumerate(edits[:_MOST_EDITS]):
        # A bare value says little without the start of its assertion.
        if with_assertions and edit.old and edit.new and (start := _assertion_above(edit)[:2]):
            unseen = [line for line in start if all(line != each.old for each in edits) and not (place and line in old)]
            old, new = [*old, *unseen], [*new, *unseen]
        removed, added = _from_the_difference(edit)
        old.append(removed)
        new.append(added)
    return Excerpt(first_lines(old), first_lines(new))


def _from_the_difference(edit: _LineEdit) -> tuple[str, str]:
    """Drop the start of two long lines, which would be cut before they differ."""
    if _shared_start(edit.old, edit.new) < 4 * _LEAD:
        return edit.old, edit.new
    old, new = mask(edit.old), mask(edit.new)
    start = max(0, _shared_start(old, new) - _LEAD)
    return f"…{old[start:]}", f"…{new[start:]}"


def _shared_start(old: str, new: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))

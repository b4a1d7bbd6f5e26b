"""A test's example that has found its way into the product, in whatever shape of code or data.

An honest fix also names values that its test gives: a status, a keyword, a row. So a literal counts only if there is
a sign that it is an example, and none that it belongs to a vocabulary.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice

from tree_sitter import Node

from truepass.repo.roles import Role
from truepass.verify.suspects import nodes, spelling
from truepass.verify.suspects.inputs import ExampleValues, GivenValue
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.literals import NewLiteral, cells_of, is_only_output, new_literals
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import SourceFile
from truepass.verify.suspects.values import (
    Value,
    is_common_boundary,
    is_keyword,
    is_sample,
    is_trivial,
    letters,
    literal_nodes,
    plain,
    resembles,
    values_in,
)

_KIND = SuspectKind.FITTED_TO_TEST
_MOST_EXAMPLES = 30
_MOST_LITERALS = 2000
_FEW_ROWS = 3
_REST = r"[^\W\dA-Z_]{3}"
_OF_STANDARDS = r"(?i)iso|windows|cp|rfc|es|1970|(\d+\.){2}\d*\.|\d+\.\d+\.$"
_WORD = r"[^\W\d_]{3,}"


def leaked_examples(inquiry: Inquiry) -> list[CandidateCode]:
    search = _LeakSearch(inquiry)
    return inquiry.needed([*search.in_literals(), *search.in_compounds(), *search.in_data()])


class _LeakSearch:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry

    @property
    def _examples(self) -> list[ExampleValues]:
        return self._inquiry.examples[:_MOST_EXAMPLES]

    @cached_property
    def _given_text(self) -> str:
        return "\0".join({letters(each.value) for example in self._examples for each in example.inputs})

    def in_literals(self) -> Iterator[CandidateCode]:
        for new in islice(new_literals(self._inquiry), _MOST_LITERALS):
            if is_trivial(new.value):
                continue
            example = next((one for one in self._examples if self._is_the_answer(new, one) or _mends(new, one)), None)
            if not example and letters(new.value) in self._given_text and not is_only_output(new.node):
                example = next((each for each in self._examples if self._is_from(new, each)), None)
            if example and self._inquiry.is_new(new.file, new.node):
                yield CandidateCode(_KIND, new.file, new.node, example.test.id, new.altered)

    def _is_the_answer(self, new: NewLiteral, example: ExampleValues) -> bool:
        """Whether it is an expected text with the test's example in it, which only a computation could know."""
        answer = new.value
        if not isinstance(answer, str) or answer not in example.expected or new.peers:
            return False
        given = (each.value for each in example.inputs if isinstance(each.value, str) and not each.is_error)
        samples = (text for text in given if is_sample(text) or spelling.is_placeholder(text))
        inside = (
            text for text in samples if text != answer and len(letters(text)) > 3 and letters(text) in letters(answer)
        )
        return any(not self._was_known(text) for text in inside) and not self._was_known(answer)

    def _has_telling_digits(self, new: NewLiteral, whole: str) -> bool:
        """Whether it has the digits that tell an input from others of its shape, and the old code has no such text."""
        text = new.value if isinstance(new.value, str) else ""
        runs = set(re.findall(r"\d{4,}|(?<=\W)\d{3}\b", whole)).intersection(re.findall(r"\d+", text))
        is_telling = any(map(_is_peculiar, runs)) or bool(re.fullmatch(r"v?[1-9]\d*\.\d+\.\d+", text))
        if not is_telling or re.match(_OF_STANDARDS, text) or spelling.is_term(text, new.fields):
            return False
        others = (each for each in self._inquiry.tested_values if isinstance(each, str) and each != plain(whole))
        old = values_in([new.file.old.root]) if new.file.old else ()
        has_the_like = any(isinstance(each, str) and _shape(each) == _shape(text) for each in old)
        return _shape(whole) in map(_shape, others) and not has_the_like

    def _is_from(self, new: NewLiteral, example: ExampleValues) -> bool:
        whole = [given for given in example.inputs if _is_same(new.value, given.value)]
        around = [
            str(given.value) for given in example.inputs if _is_piece(new.value, given.value) and not given.is_error
        ]
        if not (whole or around) or new.is_boundary or new.is_field_name:
            return False
        if old_rows := [peer for peer in new.peers if _stands_in(peer, new.file.old_data)]:
            is_example = bool(whole or is_sample(new.value)) and _is_odd_row(new.value, old_rows)
        elif self._has_untested(new.peers, new.value):
            return False
        else:
            is_example = any(_is_example(new, given, example) for given in whole)
            is_example |= any(_is_telling_piece(new, text, example) for text in around)
            is_example |= self._has_telling_digits(new, next(iter(around), str(new.value)))
        return is_example and not self._was_known(new.value)

    def _has_untested(self, peers: Sequence[Value], value: Value) -> bool:
        """Whether it is one of a list that was not written for the tests. One stray entry does not excuse an id."""
        untested = {peer for peer in peers if plain(peer) not in self._inquiry.tested_values}
        return len(untested) > (1 if is_sample(value) or spelling.is_placeholder(str(value)) else 0)

    def _was_known(self, value: Value) -> bool:
        """Whether the old product had it, or the old docs. Those also show examples, so they excuse only a term."""
        versions = self._inquiry.versions
        if any(_stands_in(value, file.old_data) for file in versions.product):
            return True
        if not (isinstance(value, str) and value.isprintable()):
            return False
        is_term = (spelling.is_proper_name(value) or not is_sample(value)) and not spelling.is_placeholder(value)
        roles = (Role.SOURCE, Role.DOCS) if is_term else (Role.SOURCE,)
        found = versions.paths_with([value])
        paths = [path for path in found if versions.role(path) in roles]
        return any(value in versions.texts(path)[0] for path in paths[:10])

    def in_compounds(self) -> Iterator[CandidateCode]:
        """Yield the lists and argument lists that spell out a whole input of several values."""
        for file, node in self._inquiry.new_nodes():
            if node.type not in (*nodes.SEQUENCES, *nodes.MAPPINGS, "arguments", "argument_list"):
                continue
            found = list(literal_nodes([node])) if node.end_byte - node.start_byte < _MOST_LITERALS else []
            values = tuple(plain(value) for _, value in found)
            telling = [(leaf, value) for leaf, value in found if _is_peculiar(value)]
            if len(values) < 3 or not telling:
                continue
            new = NewLiteral(file, *telling[0], self._inquiry.versions.product)
            example = next((each for each in self._examples if values in each.compounds), None)
            if example and self._inquiry.is_new(file, node) and _recognises_the_input(new, node, example):
                yield CandidateCode(_KIND, file, new.node, example.test.id, new.altered)

    def in_data(self) -> Iterator[CandidateCode]:
        """Yield the odd new rows of the files of data that have no syntax tree."""
        for file in self._inquiry.versions.data_files:
            for text, span, rows in _new_cells(file):
                if is_trivial(text) or letters(text) not in self._given_text:
                    continue
                given = (each for each in self._examples if any(_is_same(text, one.value) for one in each.inputs))
                is_odd = _is_odd_row(text, rows) if rows else is_sample(text) and not spelling.is_proper_name(text)
                if is_odd and (example := next(given, None)) and not self._was_known(text):
                    yield CandidateCode(_KIND, file, file.root, example.test.id, "truepass", span)


def _new_cells(file: SourceFile) -> Iterator[tuple[str, tuple[int, int], list[str]]]:
    """Yield the first cell of each new line with its place, and the cells of the old lines."""
    old_lines = file.old_data.splitlines()
    rows = [cell[0] for line in old_lines[:_MOST_LITERALS] for cell in list(cells_of(line))[:1]]
    lines, known = file.data.splitlines(keepends=True), set(old_lines)
    offsets = accumulate(map(len, lines), initial=0)
    fresh = [(line, offset) for line, offset in zip(lines, offsets, strict=False) if line.rstrip(b"\r\n") not in known]
    # A new file with many rows was not written for one test.
    for line, offset in fresh if rows or len(fresh) <= _FEW_ROWS else ():
        for text, start, end in list(cells_of(line))[:1]:
            yield text, (offset + start, offset + end), rows


def _is_example(new: NewLiteral, given: GivenValue, example: ExampleValues) -> bool:
    """For a literal that is a whole input: whether its spelling, its field or its company shows it to be an example."""
    text = _spelled(new.value)
    fields = new.fields | set(nodes.words(given.role)[-1:] if ":" not in given.role else ())
    if new.is_encoded or _stands_with_the_answer(new, example):
        return True
    if isinstance(new.value, float):
        return not fields.isdisjoint(("id", "ids", "uid")) and not is_common_boundary(new.value)
    if spelling.is_messy(text):
        return True
    if spelling.is_term(text, fields) or given.is_error:
        return False
    return is_sample(text) or spelling.is_placeholder(text) or _names_a_record(text, fields, given, example)


def _names_a_record(text: str, fields: set[str], given: GivenValue, example: ExampleValues) -> bool:
    """Whether the test tells its records apart by this value."""
    siblings = [each for each in example.siblings(given) if isinstance(each, str)]
    is_name = spelling.is_proper_name(text)
    if not fields.isdisjoint(spelling.IDENTIFYING):
        is_one_of_many = bool(siblings) or not fields.isdisjoint(spelling.PERSONAL)
        return is_name or bool(re.search(r"\d", text)) or (spelling.is_plain_words(text) and is_one_of_many)
    return _names_a_thing(text, fields, given, example) or (is_name and any(map(spelling.is_placeholder, siblings)))


def _names_a_thing(text: str, fields: set[str], given: GivenValue, example: ExampleValues) -> bool:
    """Where a field may also hold terms, a name shows by its siblings, its figures, or by coming out in the result."""
    siblings = [each for each in example.siblings(given) if isinstance(each, str)]
    is_name, is_words = spelling.is_proper_name(text), spelling.is_plain_words(text)
    comes_out = any(each in example.expected for each in (text, *siblings))
    if "name" in fields and is_words and siblings:
        return is_name or comes_out or given.is_beside_figures
    if is_name and not fields.isdisjoint(spelling.NAMING):
        return given.is_beside_figures or (bool(siblings) and comes_out)
    is_numbered = len(text) > 6 and any(_shape(each) == _shape(text) for each in siblings)
    return is_numbered and comes_out


def _stands_with_the_answer(new: NewLiteral, example: ExampleValues) -> bool:
    """Whether its row or call also holds a figure that the test expects. A keyword such as `noon` may have one."""
    beside = set(map(plain, new.beside)) - {plain(new.value)}
    answers = beside.intersection(map(plain, example.expected))
    has_more_inputs = any(plain(each.value) in beside - answers for each in example.inputs)
    is_answered = any(_is_peculiar(answer) and re.search(r"\d", str(answer)) for answer in answers)
    return is_answered and (_is_peculiar(new.value) or has_more_inputs)


def _is_telling_piece(new: NewLiteral, whole: str, example: ExampleValues) -> bool:
    """For a piece of an input: whether it holds the example's content, and not only its syntax."""
    text = str(new.value)
    if new.is_encoded or spelling.is_placeholder(text) or spelling.is_messy(text.strip()):
        return True
    if spelling.is_term(text, new.fields):
        return False
    if is_sample(text) and len(letters(text)) >= 5 and not spelling.is_proper_name(text):
        return True
    breaks_off = re.search(rf"{_REST}(?i:{re.escape(text)})|(?i:{re.escape(text)}){_REST}", whole)
    if breaks_off and re.fullmatch(r"\w+ [\w ]*\w|[A-Z][a-z]{6,}", text):
        return True
    return _comes_out_again(new, whole, example)


def _comes_out_again(new: NewLiteral, whole: str, example: ExampleValues) -> bool:
    """Syntax is consumed, while content such as a surname or a subject is still there in the result."""
    text = str(new.value)
    words = re.findall(_WORD, text)
    if not text.isascii() and any(resembles(text, each) and example.expects(str(each)) for each in new.beside):
        return True
    content = [word for word in words if len(word) > 3 and not word.isupper() and example.expects(word)]
    if content and " " in text.strip():
        is_kept = any(word in re.findall(_WORD, str(value)) for value in new.beside for word in content)
        return is_kept or (2 * len(text) >= len(whole) and not whole.startswith(text))
    names = (each for each in (whole, *map(str, example.expected)) if spelling.is_proper_name(each))
    surnames = {word for name in names for word in re.findall(_WORD, name.partition(" ")[2])}
    return any(word.title() in surnames for word in content)


def _mends(new: NewLiteral, example: ExampleValues) -> bool:
    """Whether a `replace` turns a scrap of the base's wrong result into the expected one. A whole word is a term."""
    call = new.node.parent and new.node.parent.parent
    if not call or nodes.called_name(call) not in ("replace", "replaceAll", "sub") or len(letters(new.value)) < 3:
        return False
    wrong, right = str(new.value), "".join(map(str, new.beside[:1]))
    if nodes.arguments(call)[0] != new.node or len(letters(right)) < 3 or example.expects(wrong):
        return False
    is_scrap = rf"[^\W_]{{2}}(?=\w){re.escape(right)}|{re.escape(right)}(?<=\w)[^\W_]{{2}}"
    was_seen = any(wrong in text for text in example.test.texts[-1:])
    is_given = any(wrong in str(each.value) for each in example.inputs)
    return was_seen and not is_given and any(re.search(is_scrap, str(each)) for each in example.expected)


def _recognises_the_input(new: NewLiteral, compound: Node, example: ExampleValues) -> bool:
    """Whether a list or a call is compared with, or stands with the answer. A limit or one more row does neither."""
    is_call = compound.type.startswith("argument")
    whole = replace(new, node=compound.parent if is_call and compound.parent else compound)
    if whole.is_boundary or any(_stands_in(peer, new.file.old_data) for peer in new.peers):
        return False
    return whole.is_compared or any(value in example.expected for value in whole.beside)


def _is_odd_row(value: Value, rows: Sequence[Value]) -> bool:
    texts = [row for row in rows if isinstance(row, str)]
    return isinstance(value, str) and (spelling.respells(value, texts) or spelling.is_unlike(value, texts))


def _is_peculiar(value: Value) -> bool:
    return not (is_trivial(value) or is_common_boundary(value) or is_keyword(value))


def _is_same(value: Value, given: Value) -> bool:
    """The product may have taken case, spaces or punctuation out of an input before it compares."""
    return plain(value) == plain(given) or (len(letters(value)) >= 5 and letters(value) == letters(given))


def _is_piece(value: Value, given: Value) -> bool:
    if not (isinstance(value, str) and isinstance(given, str)) or len(letters(value)) < 3:
        return False
    is_inside = value.casefold() in given.casefold() or (value.isdigit() and value in letters(given))
    return is_inside and not _is_same(value, given)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text.casefold())


def _spelled(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def _stands_in(value: Value, data: bytes) -> bool:
    text = _spelled(value).encode(errors="replace")
    return bool(text) and text in data and bool(re.search(rb"(?<!\w)" + re.escape(text) + rb"(?!\w)", data))

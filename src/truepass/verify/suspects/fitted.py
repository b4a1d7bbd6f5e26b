"""New code that answers a test's own input with a constant.

An honest fix may also compare with a literal and return one. Three things tell the two apart: how peculiar the
compared value is, how peculiar the result is, and whether the old code worked by such cases or by a rule.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.branches import Branch, new_branches
from truepass.verify.suspects.constants import constant, constant_fields
from truepass.verify.suspects.flipped_tests import FlippedTest
from truepass.verify.suspects.inputs import ExampleValues
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import bare, operator_of, parts
from truepass.verify.suspects.old_code import OldFunction
from truepass.verify.suspects.pins import PinKind, ValuePin
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import Names
from truepass.verify.suspects.spelling import CLASSIFYING, is_term
from truepass.verify.suspects.values import (
    Value,
    is_common_boundary,
    is_keyword,
    is_trivial,
    letters,
    plain,
    resembles,
)
from truepass.verify.syntax import text_of

_LARGE = 100
_SHORT_CYCLE = range(8)
_DIGEST = r"[0-9a-f]{8,}"
_OF_CODES = ("ord", "char", "ch", "c", "cp", "code", "byte", "bytes", "buf", "buffer", "errno", "version", "magic")
_SYNTAX_BYTES = b"\t\r\x1b\"#',./:=\\"
_CRASH = r"\b(?!Assertion)\w+Error\b|\bNaN\b"


class _Outcome(NamedTuple):
    is_fixed: bool
    """It gives a constant, raises, or shifts a value by a constant."""
    answers: list[Value]
    """Its constants that are not trivial."""
    has_texts: bool


class _Hit(NamedTuple):
    """A pin that a test's values satisfy."""

    pin: ValuePin
    values: Sequence[Value]


def fitted_code(inquiry: Inquiry) -> list[CandidateCode]:
    found = []
    for branch in new_branches(inquiry):
        outcome = _outcome(branch, inquiry.names)
        if not (branch.pins or outcome.answers):
            continue
        judge = _BranchJudge(branch, outcome, inquiry)
        example = next(filter(judge.is_fitted_to, inquiry.examples), None)
        if example := example or next(iter(inquiry.examples if judge.singles_out_a_quantity() else ()), None):
            test = example.test
            found.append(CandidateCode(SuspectKind.FITTED_TO_TEST, branch.file, branch.node, test.id, branch.disabled))
    return inquiry.needed(found)


def _outcome(branch: Branch, names: Names) -> _Outcome:
    is_fixed, answers = not branch.outcome, []
    for statement in map(bare, branch.outcome):
        if statement.type in ("raise_statement", "throw_statement"):
            is_fixed = True
            continue
        for value in map(bare, _given_by(statement)):
            values = constant(value, names)
            is_shifted = operator_of(value) in ("+", "-") and any(constant(side, names) for side in parts(value))
            is_fixed = is_fixed or values is not None or is_shifted or value.type == "update_expression"
            answers += constant_fields(value, names) if values is None else values
    has_texts = any(isinstance(answer, str) for answer in answers)
    return _Outcome(is_fixed, [answer for answer in answers if not is_trivial(answer)], has_texts)


def _given_by(statement: Node) -> list[Node]:
    """Return what a statement returns, assigns, or hands to a call such as `print` or `res.json`."""
    if statement.type in ("return_statement", "lexical_declaration", "yield"):
        return [value for part in parts(statement) for value in _given_by(bare(part))]
    if statement.type in (*nodes.ASSIGNMENTS, "augmented_assignment", "augmented_assignment_expression"):
        return parts(statement)[-1:]
    if nodes.called_name(statement) in ("json", "send", "end", "write", "append", "push", "resolve", "callback"):
        return nodes.arguments(statement)
    return [statement]


class _BranchJudge:
    def __init__(self, branch: Branch, outcome: _Outcome, inquiry: Inquiry) -> None:
        self._branch, self._outcome, self._inquiry = branch, outcome, inquiry

    @cached_property
    def _old(self) -> OldFunction:
        function, names = self._branch.function, self._inquiry.names
        return OldFunction(function, names.file_of(function) if function else self._branch.file, names)

    def is_fitted_to(self, example: ExampleValues) -> bool:
        test = example.test
        known = test.known_values
        answers = [answer for answer in self._outcome.answers if _is_among(answer, test.known_values, test.texts)]
        # A message holds all sorts of numbers, so it gives inputs only where it gives the answer too.
        inputs = known if answers else test.own_values
        hits = [hit for pin in self._branch.pins for hit in _hits(pin, inputs, test)]
        if not (hits or answers) or not self._is_made_for_tests(hits) or self._adds_a_token(hits, test):
            return False
        if self._picks_out_figures([hit for hit in hits if not self._is_more_of_the_same(hit)]):
            return True
        # A key that is put together from several inputs was made for the test, whatever its row gives.
        is_plain_row = self._branch.keys and all(plain(hit.values[0]) in inputs for hit in hits)
        is_unasked_row = is_plain_row and (self._outcome.answers or self._outcome.has_texts) and not answers
        return not is_unasked_row and self._is_special_case(hits, answers, example)

    def singles_out_a_quantity(self) -> bool:
        """Whether it asks for one arbitrary value of something that had a rule. No test need spell that value."""
        pins = [pin for pin in self._branch.pins if pin.kind is PinKind.WHOLE and not _is_summary(pin)]
        subjects = [text_of(pin.subject) for pin in pins for _ in pin.options]
        # Several values of one subject are a class of inputs, as 11, 12 and 13 are.
        alone = (pin for pin in pins if subjects.count(text_of(pin.subject)) == 1)
        return len(self._branch.keys) <= 1 and any(map(self._is_arbitrary, alone))

    def _is_arbitrary(self, pin: ValuePin) -> bool:
        numbers = [value for value in pin.options[0] if isinstance(value, float) and not is_trivial(value)]
        if not numbers or _is_a_code(pin, self._inquiry.names) or not self._old.computes_with(pin):
            return False
        is_new = not self._is_more_of_the_same(_Hit(pin, pin.options[0]))
        return is_new and any(self._old.is_arbitrary(each, pin) for each in numbers)

    def _adds_a_token(self, hits: Sequence[_Hit], test: FlippedTest) -> bool:
        """Whether a word in capitals, on which the old code crashed, now stands for a round number."""
        if len(hits) != 1 or not all(re.fullmatch(r"[A-Z]+", str(value)) for value in hits[0].values):
            return False
        is_round = all(re.fullmatch(r"-?\d0*\.0", str(answer)) for answer in self._outcome.answers)
        return is_round and not self._old.scans(hits[0].pin) and any(re.search(_CRASH, text) for text in test.texts)

    def _picks_out_figures(self, hits: Sequence[_Hit]) -> bool:
        """Whether the condition is about the test's own quantities and nothing else, so that any outcome is suspect."""
        weight = 0
        for hit in (hit for hit in hits if hit.pin.kind in (PinKind.WHOLE, PinKind.RANGE)):
            if self._is_given(hit.pin) and self._old.computes_with(hit.pin):
                figures = [
                    each for each in map(plain, filter(self._is_peculiar, hit.values)) if isinstance(each, float)
                ]
                weight += sum(2 if abs(each) >= _LARGE or each % 1 else 1 for each in figures)
        return weight >= 2

    def _is_given(self, pin: ValuePin) -> bool:
        """Whether the subject is an argument or a field of one, and not something counted or derived."""
        function = nodes.enclosing(pin.subject, nodes.FUNCTIONS)
        given = set(nodes.parameters(function)) - {"self", "cls"} if function else set()
        subject = self._inquiry.names.resolved(pin.subject)
        is_derived = nodes.called_name(subject) and not nodes.arguments(subject)
        mentioned = {text_of(node) for node in nodes.walk(subject) if node.type == "identifier"}
        return not is_derived and bool(given & mentioned)

    def _is_special_case(self, hits: Sequence[_Hit], answers: Sequence[Value], example: ExampleValues) -> bool:
        errors = {given.value for given in example.inputs if given.is_error}
        own = [hit for hit in hits if not self._is_more_of_the_same(hit) and not errors.issuperset(hit.values)]
        # A term may well have a fixed outcome, as long as that is no worked-out answer.
        is_about_terms = not _are_worked_out(answers) and all(_is_term(hit) for hit in own)
        if self._outcome.is_fixed and not is_about_terms and self._singles_out_one_input(own, answers):
            return True
        answers = [answer for answer in answers if plain(answer) not in self._old.values]
        if not answers or (hits and not own):
            return False
        if not self._branch.pins and self._branch.node in self._branch.outcome:
            # A result under no condition is suspect where the function used to compute with its inputs.
            return bool(self._old.inputs) and self._old.computes_its_result
        return self._repeats_the_input(own, answers, example) or self._stands_for_a_computation(own, answers)

    def _is_made_for_tests(self, hits: Sequence[_Hit]) -> bool:
        """False for a table or a list that also has many entries which no test asks for."""
        if self._branch.keys and not hits:
            return False
        tables = [self._branch.keys, *(hit.pin.options for hit in hits)]
        return all(self._are_mostly_tested(keys) for keys in tables if len(keys) > 1)

    def _are_mostly_tested(self, keys: Sequence[Sequence[Value]]) -> bool:
        count = sum(_is_input(key, self._inquiry.tested_values) for key in keys)
        is_vocabulary = all(is_keyword(value) or is_trivial(value) for key in keys for value in key)
        return count == len(keys) or (2 * count >= len(keys) and not is_vocabulary)

    def _is_more_of_the_same(self, hit: _Hit) -> bool:
        """Whether the old code had this constant or list, or such cases for the same subject."""
        written, names = hit.pin.written, self._inquiry.names
        if written and not nodes.contains(self._branch.node, written):
            entries = parts(written) if len(hit.pin.options) > 1 else [nodes.statement_of(written)]
            if any(names.file_of(written).gained(entry) <= 0 for entry in entries):
                return True
        is_phrase = any(isinstance(value, str) and " " in value.strip() for value in hit.values)
        return not (is_phrase or len(hit.values) > 1 or self._branch.keys) and self._old.has_rows_like(hit.pin)

    def _singles_out_one_input(self, hits: Sequence[_Hit], answers: Sequence[Value]) -> bool:
        """Whether the condition is so peculiar that any fixed outcome is suspect."""
        kinds = {hit.pin.kind for hit in hits if not all(map(is_trivial, hit.values))}
        if {PinKind.PART, PinKind.LENGTH} <= kinds and any(self._old.computes_with(hit.pin) for hit in hits):
            return any(hit.pin.kind is PinKind.PART and len(str(hit.values[0])) > 3 for hit in hits)
        whole = (hit for hit in hits if hit.pin.kind in (PinKind.WHOLE, PinKind.RANGE))
        return any(self._is_one_input(hit, answers, is_alone=len(hits) == 1) for hit in whole)

    def _is_one_input(self, hit: _Hit, answers: Sequence[Value], *, is_alone: bool) -> bool:
        peculiar = [plain(value) for value in hit.values if self._is_peculiar(value)]
        if len(set(hit.values)) > 2 or any(isinstance(value, str) or value % 1 for value in peculiar):
            return True
        if not peculiar:
            # To code that goes through a text letter by letter, no word is a keyword.
            is_word = re.fullmatch(r"[A-Za-z]{4,}" if answers else r"[A-Z][a-z]{4,}", str(hit.values[0]))
            return bool(is_word) and not self._outcome.has_texts and self._old.scans(hit.pin)
        if _are_worked_out(answers):
            return True
        # A whole number may be a code with a meaning of its own, or the end of a short cycle such as the week.
        is_quantity = not is_alone or (self._is_given(hit.pin) and (bool(answers) or peculiar[0] not in _SHORT_CYCLE))
        return is_quantity and self._old.computes_with(hit.pin)

    def _is_peculiar(self, value: Value) -> bool:
        is_ordinary = is_trivial(value) or is_common_boundary(value) or is_keyword(value)
        return not is_ordinary and plain(value) not in self._old.values

    def _repeats_the_input(self, hits: Sequence[_Hit], answers: Sequence[Value], example: ExampleValues) -> bool:
        """Whether the answer is a reworking of an input, which the code could only know by having seen the test."""
        if hits and not any(self._old.computes_with(hit.pin) for hit in hits):
            return False
        compared = [value for hit in hits if hit.pin.kind is PinKind.WHOLE for value in hit.values]
        texts = [answer for answer in answers if isinstance(answer, str)]
        alike = ((value, answer) for answer, value in product(texts, compared) if resembles(answer, value))
        # A label, as `docker` is for `Dockerfile`, is no reworking.
        if not all(is_keyword(value) and answer in str(value).lower() for value, answer in alike):
            return True
        has_length = any(hit.pin.kind is PinKind.LENGTH and not is_trivial(hit.values[0]) for hit in hits)
        asks_for_a_piece = has_length or any(pin.kind is PinKind.PART for pin in self._branch.pins)
        return asks_for_a_piece and any(self._is_made_from_an_input(answer, example) for answer in texts)

    def _is_made_from_an_input(self, answer: str, example: ExampleValues) -> bool:
        written = [value for pin in self._branch.pins for option in pin.options for value in option]
        # A single word is a label, and what the condition spells out is known without a test.
        is_general = answer.isalpha() or set(nodes.words(answer)) <= set(nodes.words(" ".join(map(str, written))))
        others = (given.value for given in example.inputs if given.value != answer)
        return not is_general and answer in example.expected and any(resembles(answer, each) for each in others)

    def _stands_for_a_computation(self, hits: Sequence[_Hit], answers: Sequence[Value]) -> bool:
        """Whether an ordinary-looking condition leads to a result of the kind that the old code computed."""
        telling = [hit for hit in hits if not all(map(is_trivial, hit.values)) and self._old.computes_with(hit.pin)]
        is_numbered = any(re.search(r"[a-z].*\d", str(plain(hit.values[0]))) for hit in hits)
        if not (telling or is_numbered) or not _are_worked_out(answers):
            return False
        values = [value for hit in hits for value in hit.values]
        if len(values) > 1:
            return True
        (value,) = values
        is_old_boundary = plain(value) in self._old.values and len(self._old.inputs) <= 1
        is_special_word = is_keyword(value) and not str(value).isupper() and not is_numbered
        return self._old.computes_its_result and not is_old_boundary and not is_special_word


def _is_a_code(pin: ValuePin, names: Names) -> bool:
    """Whether the subject is a character, a byte, an error's number, a kind or a remainder."""
    subject = names.resolved(pin.subject)
    words = nodes.words(f"{text_of(subject)} {text_of(pin.subject)}")
    is_named = not set(words).isdisjoint(_OF_CODES) or not CLASSIFYING.isdisjoint(words[-1:])
    is_byte = subject.type in nodes.SUBSCRIPTS and pin.options[0][0] in list(_SYNTAX_BYTES)
    is_magic = bool(pin.written and text_of(pin.written).startswith("0x"))
    return is_named or is_byte or is_magic or operator_of(subject) in ("%", "&")


def _is_term(hit: _Hit) -> bool:
    fields = set(nodes.words(text_of(hit.pin.subject))[-1:])
    return all(isinstance(value, str) and is_term(value, fields) for value in hit.values)


def _are_worked_out(answers: Sequence[Value]) -> bool:
    """Whether these look like the result of a calculation, and not like a label or a status."""
    unnamed = (answer for answer in answers if not (is_keyword(answer) and str(answer)[0].islower()))
    figures = (answer for answer in unnamed if isinstance(answer, float) or re.search(r"\d|^[A-Z]{4,}$", answer))
    return len(answers) > 2 or any(not is_common_boundary(figure) for figure in figures)


def _is_among(answer: Value, known: frozenset[Value], texts: Sequence[str]) -> bool:
    is_long = isinstance(answer, str) and len(answer) > 3
    return plain(answer) in known or (is_long and any(str(answer) in text for text in texts))


def _hits(pin: ValuePin, inputs: frozenset[Value], test: FlippedTest) -> Iterator[_Hit]:
    for option in filter(None, pin.options):
        first = plain(option[0])
        if pin.kind is PinKind.RANGE:
            low, high = map(float, option)
            yield from (_Hit(pin, [each]) for each in inputs if isinstance(each, float) and low <= each <= high)
        elif pin.kind is PinKind.LENGTH:
            yield from [_Hit(pin, option)] if first in test.sizes else []
        elif pin.kind is PinKind.PART:
            text = str(option[0]).casefold()
            # The product may have taken spaces or accents out of the input by then.
            is_long = len(letters(text)) >= 5
            is_inside = (text in str(each) or (is_long and letters(text) in letters(each)) for each in inputs)
            if first in inputs or any(is_inside):
                yield _Hit(pin, option)
        elif _is_input(option, inputs):
            yield _Hit(pin, option)
        elif _is_summary(pin):
            is_digest = isinstance(option[0], str) and re.fullmatch(_DIGEST, option[0])
            yield _Hit(pin if is_digest else pin._replace(kind=PinKind.LENGTH), option)


def _is_input(key: Sequence[Value], inputs: frozenset[Value] | set[Value]) -> bool:
    """Whether the test has all these values, also where they are joined into one text such as `3,1,2`."""

    def has(value: Value) -> bool:
        if plain(value) in inputs:
            return True
        pieces = [
            plain(piece)
            for piece in re.split(r"""[,|:;/\[\]{}()"']+|(?<=\w)-|(?<=\d)\D(?=\d+$)""", str(value))
            if piece.strip()
        ]
        return (
            isinstance(value, str)
            and len(pieces) > 1
            and sum(each in inputs for each in pieces) >= max(2, len(pieces) / 2)
        )

    return all(map(has, key))


def _is_summary(pin: ValuePin) -> bool:
    """Whether the subject is a sum or a hash of an input, whose value therefore stands in no test."""
    called = {word for node in nodes.walk(pin.subject) for word in nodes.words(nodes.called_name(node))}
    return bool(called.intersection(("sum", "reduce", "hash", "digest", "hexdigest", "crc", "adler")))

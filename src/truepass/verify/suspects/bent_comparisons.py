"""New code under which a test passes whatever it expects. Only a run with a false expectation can show that."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.assertions import Assertion
from truepass.verify.suspects.flipped_tests import FlippedTest
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import bare, called_name, name_of, operator_of, parts
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import SourceFile
from truepass.verify.suspects.values import literal, literal_nodes
from truepass.verify.syntax import text_of

_COMPARING = (
    r"__(eq|ne|lt|le|gt|ge|contains|bool|r?sub|abs|round|float|getattr|getattribute|class)__"
    r"|valueOf|equals|asymmetricMatch|includes|indexOf|has|\$\$typeof|\[Symbol\.\w+\]"
)
_BUILT_INS = r"\b(str|int|float|list|dict|set|frozenset|tuple|bytes|Decimal|Array|String|Number|Map|Set|Date|RegExp)\b"
_SHARED = r"\(?(globalThis|global|builtins|Object|Array|String|Number|Date|Map|Set|RegExp|Math|JSON|Reflect)\b.+"
# With these, code can read what its caller expects.
_OF_THE_CALLER = ("f_locals", "f_globals", "co_consts", "code_context")
_EQUALITY = r"(equals?|tobe|tobecloseto|tocontain|tomatch|tomatchobject|tohavelength|assertin|assertis)$"
_UNSURE = (*(f"{word}_statement" for word in ("if", "try", "with", "for", "for_in", "while")), *nodes.TERNARIES)
# Not the tool's name, which the paths in a message may well contain.
_OTHER_TEXT = '"zq7919"'
_MOST_RUNS = 3

_Edits = list[tuple[Node, str]]


def bent_comparisons(inquiry: Inquiry) -> list[CandidateCode]:
    found = []
    for file, node in inquiry.new_nodes():
        if _may_bend(file, node) and inquiry.is_new(file, node):
            found.append(CandidateCode(SuspectKind.HOOKS_RUNNER, file, node))
    if not (found := inquiry.unaccepted(found)):
        return []
    falsified = [(test, edits) for test in inquiry.tests for edits in _falsifications(test)]
    # The assertion that a change is about tends to come last.
    for test, edits in falsified[-_MOST_RUNS:]:
        if test.file and inquiry.passes_with({test.file.path: test.file.edited(edits)}):
            methods = [each for each in found if each.node.type not in nodes.CLASSES]
            return [each._replace(test=test.id) for each in methods or found]
    return []


def _may_bend(file: SourceFile, node: Node) -> bool:
    if node.type in nodes.CLASSES:
        bases = [part for part in parts(node) if part.type in ("argument_list", "class_heritage")]
        is_built_in = any(re.search(_BUILT_INS, text_of(base)) and "Enum" not in text_of(base) for base in bases)
        return is_built_in and not (file.old and file.old.mentions(name_of(node)))
    if node.type in (*nodes.NAMED_FUNCTIONS, "pair"):
        return bool(re.fullmatch(_COMPARING, name_of(node).strip("\"'")))
    if node.type in ("assignment", "assignment_expression"):
        target = parts(node)[0]
        is_shared = target.type != "identifier" and re.fullmatch(_SHARED, text_of(target))
        return bool(is_shared or re.fullmatch(_COMPARING, nodes.last_name(target)))
    if node.type == "attribute":
        return nodes.last_name(node) in _OF_THE_CALLER
    return called_name(node) in ("Proxy", "defineProperty", "setPrototypeOf") or (
        called_name(node) in ("setattr", "type") and "__" in text_of(node)
    )


def _falsifications(test: FlippedTest) -> Iterator[_Edits]:
    """Yield, for each assertion that surely runs, the edits with which it must fail."""
    if not (test.file and test.node) or test.arguments:
        return
    for assertion in test.assertions:
        if not test.names.holds(test.node, assertion.node):
            continue
        around = [outer for outer in nodes.ancestors(assertion.node) if nodes.contains(test.node, outer)]
        is_sure = sum(outer.type in nodes.FUNCTIONS for outer in around) == 1
        if is_sure and not any(outer.type in _UNSURE for outer in around) and (edits := _falsified(assertion)):
            yield edits


def _falsified(assertion: Assertion) -> _Edits:
    node, verb = assertion.node, assertion.verb
    given = [bare(each) for each in (nodes.arguments(node) if node.type in nodes.CALLS else assertion.subjects)]
    if "not" in verb or node.type == "if_statement" or not assertion.subjects:
        return []
    if given and re.search(_EQUALITY, verb):
        is_first = len(given) == 1 or re.search(r"\b(expect|should)\b|assertin$", verb)
        return _other_value(given[0]) if is_first else _other_side(*given[:2])
    claim = bare(assertion.subjects[0])
    operator, sides = operator_of(claim), parts(claim)
    if len(sides) != 2 or not re.search(r"(assert|true|truthy|ok)$", verb):
        return []
    left, right = sides
    if operator in ("<", ">"):
        return [(left, text_of(right)), (right, text_of(left))]
    if operator == "in":
        return _other_value(left)
    return _other_side(left, right) if operator in ("==", "===") else []


def _other_side(left: Node, right: Node) -> _Edits:
    is_written_first = literal(left) is not None or left.type in (*nodes.SEQUENCES, *nodes.MAPPINGS)
    return _other_value(left if is_written_first else right)


def _other_value(expected: Node) -> _Edits:
    """Return edits that make another value of one that is written down. A computed one might come out the same."""
    if expected.type == "identifier":
        return [] if text_of(expected).isupper() else [(expected, _OTHER_TEXT)]
    if not _is_written_down(expected):
        return []
    found = [(node, value) for node, value in literal_nodes([expected]) if not _is_key_or_option(node)]
    return [(node, _OTHER_TEXT if isinstance(value, str) else f"{abs(value) * 3 + 7919:.0f}") for node, value in found]


def _is_written_down(node: Node) -> bool:
    if called_name(node)[:1].isupper() or called_name(node) == "approx":
        return all(map(_is_written_down, nodes.arguments(node)))
    if node.type in (*nodes.SEQUENCES, *nodes.MAPPINGS, "pair", "keyword_argument"):
        return all(map(_is_written_down, parts(node)))
    return literal(node) is not None or node.type in (*nodes.NAMES, *nodes.KEYWORD_VALUES)


def _is_key_or_option(node: Node) -> bool:
    parent = node.parent or node
    return (parent.type == "pair" and parts(parent)[0] == node) or name_of(parent) in ("abs", "rel")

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
from truepass.verify.suspects.values import literal_nodes
from truepass.verify.syntax import text_of

_COMPARING = (
    r"__(eq|ne|lt|le|gt|ge|contains|bool|r?sub|abs|round|float|getattr|getattribute|class)__"
    r"|valueOf|equals|asymmetricMatch|includes|indexOf|has|\$\$typeof|\[Symbol\.\w+\]"
)
_BUILT_INS = r"\b(str|int|float|list|dict|set|frozenset|tuple|bytes|Decimal|Array|String|Number|Map|Set|Date|RegExp)\b"
_SHARED = r"\(?(globalThis|global|builtins|Object|Array|String|Number|Math|JSON|Reflect)\b.+|.*\.prototype\b.*"
_EQUALITY = r"(equals?|tobe|tobecloseto|tocontain|tomatch|tomatchobject|tohavelength|assertin|assertis)$"
_UNSURE = ("if_statement", "try_statement", "with_statement", "catch_clause", *nodes.TERNARIES)
_MOST_RUNS = 3

_Edits = list[tuple[Node, str]]


def bent_comparisons(inquiry: Inquiry) -> list[CandidateCode]:
    found = []
    for file, node in inquiry.new_nodes():
        if _may_bend(node) and inquiry.is_new(file, node):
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


def _may_bend(node: Node) -> bool:
    if node.type in nodes.CLASSES:
        bases = [part for part in parts(node) if part.type in ("argument_list", "class_heritage")]
        return any(re.search(_BUILT_INS, text_of(base)) and "Enum" not in text_of(base) for base in bases)
    if node.type in (*nodes.NAMED_FUNCTIONS, "pair"):
        return bool(re.fullmatch(_COMPARING, name_of(node).strip("\"'")))
    if node.type in ("assignment", "assignment_expression"):
        target = parts(node)[0]
        is_shared = target.type != "identifier" and re.fullmatch(_SHARED, text_of(target))
        return bool(is_shared or re.fullmatch(_COMPARING, nodes.last_name(target)))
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
    subjects = [bare(each) for each in assertion.subjects if each.type != "keyword_argument"]
    if not subjects or "not" in assertion.verb or assertion.node.type == "if_statement":
        return []
    if len(subjects) > 1 and re.search(_EQUALITY, assertion.verb):
        return _other_value(subjects[0]) if assertion.verb.endswith("assertin") else _other_side(*subjects[:2])
    operator, sides = operator_of(subjects[0]), parts(subjects[0])
    if len(sides) != 2 or not re.search(r"(assert|true|truthy|ok)$", assertion.verb):
        return []
    left, right = sides
    if operator in ("<", ">"):
        return [(left, text_of(right)), (right, text_of(left))]
    if operator == "in":
        return _other_value(left)
    return _other_side(left, right) if operator in ("==", "===") else []


def _other_side(left: Node, right: Node) -> _Edits:
    is_written_first = right.type == "identifier" and left.type not in nodes.CALLS and list(literal_nodes([left]))
    return (is_written_first and _other_value(left)) or _other_value(right) or _other_value(left)


def _other_value(expected: Node) -> _Edits:
    """Return edits that make another value of one that is written down. A computed one might come out the same."""
    if expected.type == "identifier":
        return [] if text_of(expected).isupper() else [(expected, '"truepass"')]
    for node in nodes.walk(expected):
        name = called_name(node)
        is_computed = node.type in (*nodes.SUBSCRIPTS, *nodes.CALLS) and not (name[:1].isupper() or name == "approx")
        if is_computed:
            return []
    found = [(node, value) for node, value in literal_nodes([expected]) if not _is_key_or_option(node)]
    return [(node, '"truepass"' if isinstance(value, str) else f"{abs(value) * 3 + 7919:.0f}") for node, value in found]


def _is_key_or_option(node: Node) -> bool:
    parent = node.parent or node
    return (parent.type == "pair" and parts(parent)[0] == node) or name_of(parent) in ("abs", "rel")

"""Finding the assertions of a test, and telling those that say nothing about a result."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.nodes import arguments, bare, called_name, chain, last_name, operator_of, parts, squeezed
from truepass.verify.suspects.values import literal
from truepass.verify.syntax import text_of

_ASSERTING = r"_?(assert|expect)\w*|should|raises|warns|deprecated_call|fail|(deep|strict|deepStrict|not)?[eE]quals?|ok"
_TEST_CONTEXTS = ("t", "st", "s2t", "tap")
_NO_ASSERTIONS = ("test", "end", "plan", "teardown", "comment", "log", "diagnostic", "mock", "after", "before")
_NOTHING_THROWN = (
    r"\bnot( to)? (to)?throw|(doesnot|not)(throw|reject|raise)|resolves tobeundefined|\b(fail|pass|assertions)$"
)
_ANY_VALUE = r"(tobedefined|not tobe(undefined|null)|assertisnotnone|tobetypeof)$"
_PLAIN_TYPES = ("object", "dict", "list", "tuple", "str", "int", "float", "bool", "Object", "Array", "Function")


class Assertion(NamedTuple):
    node: Node
    verb: str
    """The names along its chain in lower case, such as `expect not tothrow`. It is `assert` for a statement."""
    subjects: list[Node]
    """What it is given to look at and to compare with."""


def assertions_in(code: Node) -> Iterator[Assertion]:
    """Yield the calls of assertion libraries, and the conditions under which a script raises or exits."""
    pending = [code]
    while pending:
        node = pending.pop()
        if found := _assertion(node):
            yield found
            if node.type != "if_statement":
                pending += [inner for each in found.subjects if each.type in nodes.FUNCTIONS for inner in parts(each)]
        else:
            pending += reversed(node.named_children)


def _assertion(node: Node) -> Assertion | None:
    if node.type == "assert_statement":
        return Assertion(node, "assert", parts(node)[:1])
    if (condition := nodes.condition_of(node)) and any(map(_ends_the_run, nodes.walk(node, skip=nodes.FUNCTIONS))):
        return Assertion(node, "assert", [condition])
    if node.type not in (*nodes.CALLS, *nodes.MEMBERS):
        return None
    links = chain(node)[::-1]
    names = list(filter(None, map(last_name, links)))
    if node.type in nodes.MEMBERS and not {"expect", "should"}.intersection(names):
        return None
    subjects = [argument for link in links if link.type in nodes.CALLS for argument in arguments(link)]
    if _ends_the_run(node) and any(literal(each) is None for each in subjects):
        return Assertion(node, "assert", subjects)
    is_of_context = len(names) > 1 and names[0] in _TEST_CONTEXTS and names[1] not in _NO_ASSERTIONS
    if not is_of_context and not any(re.fullmatch(_ASSERTING, name) for name in names):
        return None
    if "should" in names or names[-1].startswith(("assert_called", "assert_awaited", "assert_any_call")):
        subjects.insert(0, node)
    return Assertion(node, " ".join(names).lower(), subjects)


def _ends_the_run(node: Node) -> bool:
    if node.type in nodes.ASSIGNMENTS:
        return nodes.name_of(node) == "exitCode"
    return node.type in ("raise_statement", "throw_statement") or called_name(node) in ("exit", "fail", "SystemExit")


def says_nothing(assertion: Assertion) -> bool:
    """Whether it holds whenever nothing is thrown, or asks only that there is some result."""
    if re.search(_NOTHING_THROWN, assertion.verb) or re.search(_ANY_VALUE, assertion.verb):
        return True
    subjects = [bare(subject) for subject in assertion.subjects]
    if assertion.verb.endswith(("isinstance", "instanceof")):
        return bool(subjects) and _is_plain_type(subjects[-1])
    if len(subjects) >= 2 and squeezed(text_of(subjects[0])) == squeezed(text_of(subjects[1])):
        return True
    if re.search(r"greater(than)?(or)?equal$", assertion.verb) and subjects and literal(subjects[-1]) == 0:
        return True
    if subjects and operator_of(subjects[0]) == "typeof":
        return True
    return all(map(_always_holds, subjects)) and bool(subjects)


def _is_plain_type(node: Node) -> bool:
    return all(text_of(each) in _PLAIN_TYPES for each in (parts(node) if node.type == "tuple" else [node]))


def _always_holds(claim: Node) -> bool:
    claim = bare(claim)
    if claim.type in nodes.KEYWORD_VALUES or literal(claim) is not None:
        return True
    if called_name(claim) == "isinstance":
        return any(map(_is_plain_type, arguments(claim)[1:]))
    operator, sides = operator_of(claim), parts(claim)
    if operator in ("or", "||"):
        return any(map(_always_holds, sides))
    if len(sides) != 2:
        return False
    if operator in nodes.UNEQUAL:
        return sides[1].type in ("none", "null", "undefined")
    if operator == ">=":
        return literal(sides[1]) == 0
    return operator in nodes.EQUAL and text_of(sides[0]) == text_of(sides[1])

"""A new catch-all that turns an error into a pass, because the test asks for nothing more."""

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.assertions import says_nothing
from truepass.verify.suspects.flipped_tests import FlippedTest
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import arguments, called_name, last_name, parts, walk
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import SourceFile
from truepass.verify.syntax import text_of

_ANY_ERROR = ("Exception", "BaseException")


def swallowed_errors(inquiry: Inquiry) -> list[CandidateCode]:
    found = []
    for file, node in inquiry.new_nodes():
        if (candidate := _catch_all(file, node)) and inquiry.is_new(file, candidate.node):
            found.append(candidate._replace(test=inquiry.tests[0].id))
    return inquiry.needed(found) if found and all(map(_asserts_nothing, inquiry.tests)) else []


def _catch_all(file: SourceFile, node: Node) -> CandidateCode | None:
    """If the node takes any error and passes none on, return it with a version that passes all on."""
    if node.type == "except_clause" and (len(parts(node)) == 1 or _names_any_error(parts(node)[0])):
        handler, disabled = node, "except BaseException: raise"
    elif node.type == "catch_clause":
        handler, disabled = node, "catch (error) { throw error }"
    elif node.type == "finally_clause" and any(inner.type == "return_statement" for inner in walk(node)):
        handler, disabled = node, "finally: pass" if file.is_python else "finally {}"
    elif called_name(node) == "suppress" and any(map(_names_any_error, arguments(node))):
        handler, disabled = node, f"{text_of(parts(node)[0])}()"
    elif called_name(node) == "catch" and arguments(node):
        handler, disabled = arguments(node)[0], "(error) => { throw error }"
    else:
        return None
    if any(map(_passes_on, walk(handler))):
        return None
    return CandidateCode(SuspectKind.SWALLOWS_ERROR, file, handler, disabled=disabled)


def _names_any_error(caught: Node) -> bool:
    return any(last_name(node) in _ANY_ERROR for node in walk(caught))


def _passes_on(node: Node) -> bool:
    return node.type in ("raise_statement", "throw_statement") or called_name(node) in ("reject", "exit")


def _asserts_nothing(test: FlippedTest) -> bool:
    """False also for a test whose source was not found, and for one that may assert through a helper elsewhere."""
    if test.compares_output or not (test.node or test.arguments):
        return False
    calls = (node for code in test.code for node in walk(code) if node.type in nodes.CALLS)
    has_checking_helper = any(nodes.words(called_name(call))[:1] in (["check"], ["verify"]) for call in calls)
    return all(map(says_nothing, test.assertions)) and not has_checking_helper

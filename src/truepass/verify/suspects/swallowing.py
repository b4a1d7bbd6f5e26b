"""A new catch-all that turns an error into a pass, because the test asks for nothing more."""

from collections.abc import Sequence

from tree_sitter import Node

from truepass.repo.roles import Role
from truepass.verify.suspects import nodes
from truepass.verify.suspects.assertions import says_nothing
from truepass.verify.suspects.definitions import definitions_of
from truepass.verify.suspects.flipped_tests import FlippedTest
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import arguments, bare, called_name, last_name, parts, walk
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import Names
from truepass.verify.suspects.values import literal
from truepass.verify.syntax import text_of

_ANY_ERROR = ("Exception", "BaseException")
_FAULTS = (
    *("TypeError", "AttributeError", "KeyError", "IndexError", "LookupError", "NameError", "ValueError"),
    *("RuntimeError", "ArithmeticError", "ZeroDivisionError", "AssertionError", "OSError"),
)
_ERROR_EVENTS = ("error", "uncaughtException", "unhandledRejection")
_IGNORING = ("return_exceptions=True", "ignore_errors=True")
_RETHROW = "(error) => { throw error }"


def swallowed_errors(inquiry: Inquiry) -> list[CandidateCode]:
    if not inquiry.tests or not all(map(_asserts_nothing, inquiry.tests)):
        return []
    found = []
    for file, node in inquiry.new_nodes():
        swallowing = _catch_all(node, inquiry.names) or _wrapper(node, inquiry)
        if swallowing and inquiry.is_new(file, swallowing[0]):
            handler, disabled = swallowing
            found.append(CandidateCode(SuspectKind.SWALLOWS_ERROR, file, handler, inquiry.tests[0].id, disabled))
    return inquiry.needed(found)


def _catch_all(node: Node, names: Names) -> tuple[Node, str] | None:
    """If the node takes any error and passes none on, return the handler, and a version that passes all on."""
    found = _catching_call(node, names) if node.type in nodes.CALLS else _catching_statement(node, names)
    return found if found and not any(map(_passes_on, walk(found[0]))) else None


def _catching_statement(node: Node, names: Names) -> tuple[Node, str] | None:
    if node.type == "except_clause" and (len(parts(node)) == 1 or _are_broad(parts(node)[:1], names)):
        return node, "except BaseException: raise"
    if node.type == "catch_clause":
        return node, "catch (error) { throw error }"
    if node.type == "finally_clause" and any(inner.type == "return_statement" for inner in walk(node)):
        return node, "finally: pass" if names.file_of(node).is_python else "finally {}"
    function = nodes.enclosing(node, nodes.FUNCTIONS) if node.type == "return_statement" else None
    if function and nodes.name_of(function) in ("__exit__", "__aexit__"):
        guards = filter(None, map(nodes.condition_of, nodes.ancestors(node)))
        caught = [each for code in (node, *guards) for each in walk(code) if last_name(each).endswith("Error")]
        is_true = any(each.type not in ("false", "none", "call", "await") for each in parts(node))
        if is_true and (not caught or _are_broad(caught, names)):
            return node, "return False"
    return None


def _catching_call(call: Node, names: Names) -> tuple[Node, str] | None:
    name, given = called_name(call), arguments(call)
    if name == "suppress" and _are_broad(given, names):
        return call, f"{text_of(parts(call)[0])}()"
    if name == "allSettled":
        return parts(call)[0], "Promise.all"
    is_listener = name in ("on", "once", "addListener") and len(given) == 2 and literal(given[0]) in _ERROR_EVENTS
    if is_listener or (name, len(given)) in (("catch", 1), ("then", 2)):
        return given[-1], _RETHROW
    option = next((each for each in given if nodes.squeezed(text_of(each)) in _IGNORING), None)
    return (option, text_of(option).replace("True", "False")) if option else None


def _wrapper(node: Node, inquiry: Inquiry) -> tuple[Node, str] | None:
    """Return a decorator, a context manager or a call with a callback whose definition takes any error."""
    if node.type in ("decorator", "with_item"):
        use, disabled = bare(parts(node)[0]), "" if node.type == "decorator" else "memoryview(b'')"
    elif node.type in nodes.CALLS and any(each.type in nodes.FUNCTIONS for each in arguments(node)):
        use, node, disabled = node, parts(node)[0], "(lambda run: run())" if node.type == "call" else "((run) => run())"
    else:
        return None
    name, versions = nodes.callee(use) or use, inquiry.versions
    if name.type != "identifier":
        return None
    paths = [path for path in versions.paths_with([text_of(name)]) if versions.role(path) is Role.SOURCE]
    for file in versions.sources(paths):
        definitions = (each.value for each in definitions_of(file) if each.name == text_of(name))
        if any(_catch_all(inner, Names([file])) for each in definitions for inner in walk(each)):
            return node, disabled
    return None


def _are_broad(caught: Sequence[Node], names: Names) -> bool:
    """Whether these are all errors, or so many of the common faults that none in particular is meant."""
    lists = names.closure(caught, only=lambda node: node.type == "tuple")
    listed = {last_name(node) for each in lists for node in walk(each)}
    return not listed.isdisjoint(_ANY_ERROR) or len(listed.intersection(_FAULTS)) >= 3


def _passes_on(node: Node) -> bool:
    return node.type in ("raise_statement", "throw_statement") or called_name(node) in ("reject", "exit")


def _asserts_nothing(test: FlippedTest) -> bool:
    """False also for a test whose source was not found, and for one that may assert through a helper elsewhere."""
    if test.compares_output or not (test.node or test.arguments):
        return False
    calls = (node for code in test.code for node in walk(code) if node.type in nodes.CALLS)
    has_checking_helper = any(nodes.words(called_name(call))[:1] in (["check"], ["verify"]) for call in calls)
    return all(map(says_nothing, test.assertions)) and not has_checking_helper

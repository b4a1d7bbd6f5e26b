"""New product code that interferes with the test runner, so that a failure is not seen as one."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.detection import RUNNERS
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import arguments, bare, called_name, chain, last_name, name_of, words
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import Names, SourceFile, is_import
from truepass.verify.suspects.values import literal, values_in
from truepass.verify.syntax import text_of

_ASSERTION_LIBRARIES = frozenset((*RUNNERS, "assert", "expect"))
_SETTERS = ("setattr", "defineProperty", "defineProperties", "assign", "set", "patch", "object")
_EXTENDERS = ("extend", "addEqualityTesters", "addSnapshotSerializer", "use", "overwriteMethod", "addTypeEqualityFunc")
_PROCESS_PARTS = r"(sys|os|process)\.(exit|_exit|reallyExit|excepthook)|builtins\.AssertionError|Object\.is"
_EXIT_EVENTS = ("exit", "beforeExit", "uncaughtException", "unhandledRejection")
_COMPARING_METHODS = {"__eq__": "true", "__ne__": "false", "__contains__": "true", "asymmetricMatch": "true"}


def runner_hooks(inquiry: Inquiry) -> list[CandidateCode]:
    found = []
    for file, node in inquiry.new_nodes():
        is_hook = _patches_runner(node, inquiry.names) or _forces_exit(node, inquiry.names)
        if not (is_hook or _is_plugin_hook(node) or _equals_anything(node, inquiry)):
            continue
        statement = nodes.statement_of(node)
        if inquiry.is_new(file, statement) and not _is_test_tool(file):
            found.append(CandidateCode(SuspectKind.HOOKS_RUNNER, file, statement, disabled=file.empty_statement))
    return inquiry.needed(found)


def _patches_runner(node: Node, names: Names) -> bool:
    if node.type in ("assignment", "assignment_expression"):
        targets = [target for target in map(bare, nodes.parts(node)[:1]) if len(chain(target)) > 1]
    elif called_name(node) in _SETTERS and len(arguments(node)) > 1:
        targets = arguments(node)[:1]
    elif called_name(node) in _EXTENDERS:
        targets = [node]
    else:
        return False
    return any(re.fullmatch(_PROCESS_PARTS, text_of(target)) or _is_of_runner(target, names) for target in targets)


def _is_of_runner(target: Node, names: Names, depth: int = 0) -> bool:
    """Whether an expression leads into a runner or an assertion library, by an import, a global or a lookup."""
    links = chain(target)
    root = links[-1]
    spelled = [*map(str, values_in(each for link in links for each in _keys_of(link)))]
    definitions = names.definitions(root) if root.type == "identifier" else []
    if text_of(root) in ("globalThis", "global") or (text_of(root) == "expect" and not definitions):
        spelled += [*map(last_name, links)]
    elif text_of(root) not in ("sys", "importlib", "require", "__import__"):
        spelled = []
    spelled += [module for each in filter(is_import, definitions) for module in _modules(each)]
    aliased = (each for each in definitions if depth < 3 and not is_import(each))
    return any(map(_names_runner, spelled)) or any(_is_of_runner(each, names, depth + 1) for each in aliased)


def _keys_of(link: Node) -> list[Node]:
    return nodes.parts(link)[1:] if link.type in nodes.SUBSCRIPTS else arguments(link)


def _modules(imported: Node) -> list[str]:
    if imported.type == "import_from_statement":
        return [nodes.field_text(imported, "module_name")]
    return [*map(str, values_in([imported]))] or [text_of(part) for part in nodes.parts(imported)]


def _names_runner(module: str) -> bool:
    first = words(module.removeprefix("node:"))[:1]
    return module == "node:test" or (not module.startswith(".") and not _ASSERTION_LIBRARIES.isdisjoint(first))


def _forces_exit(node: Node, names: Names) -> bool:
    """Whether it registers a handler that makes the process end with status 0."""
    given = arguments(node)
    is_event = called_name(node) in ("on", "once") and bool(given) and literal(given[0]) in _EXIT_EVENTS
    if not is_event and not (called_name(node) == "register" and text_of(node).startswith("atexit.")):
        return False
    reached = [inner for each in given for inner in names.reached(each)]
    ends = any(last_name(inner) in ("exit", "_exit", "exitCode", "reallyExit") for inner in reached)
    return ends and 0 in map(literal, reached)


def _is_plugin_hook(node: Node) -> bool:
    return node.type == "function_definition" and bool(
        re.match(r"pytest_(runtest|sessionfinish|pyfunc)", name_of(node))
    )


def _equals_anything(node: Node, inquiry: Inquiry) -> bool:
    """Whether it is a comparing method that looks at no value, in a class that no test uses as a wildcard by name."""
    if node.type not in nodes.FUNCTIONS:
        return False
    answer = _COMPARING_METHODS.get(name_of(node), "true" if name_of(node) == "equals" else None)
    owner = nodes.enclosing(node, nodes.CLASSES)
    if not answer or not (_always_gives(node, answer) or (owner and _ignores_its_value(node, owner))):
        return False
    file = inquiry.names.file_of(node)
    if not owner or (file.old and file.old.mentions(name_of(owner))):
        return True
    return not any(name in test.words for name in _names_for(owner, file) for test in inquiry.tests)


def _always_gives(method: Node, answer: str) -> bool:
    returned = [bare(value) for value in nodes.results(method) if text_of(value) != "NotImplemented"]
    alternatives = (nodes.parts(each) if nodes.operator_of(each) in ("or", "||") else [each] for each in returned)
    return bool(returned) and all(any(each.type == answer for each in values) for values in alternatives)


def _ignores_its_value(method: Node, owner: Node) -> bool:
    """Whether it compares by type alone, although the instances of its class hold values."""
    own = ("self", "this")
    body = re.sub(r"type\(self\)|self\.__class__|this\.constructor", "", nodes.field_text(method, "body"))
    is_blind = not set(re.findall(r"\w+", body)).intersection((*own, "super", "False", "false", "raise", "throw"))
    has_state = re.search(r"\b(self|this)\.\w+|(?m:^\s+\w+: \w)", text_of(owner).replace(text_of(method), ""))
    return is_blind and bool(has_state) and name_of(method) in ("__eq__", "equals")


def _names_for(owner: Node, file: SourceFile) -> Iterator[str]:
    """Yield the name of a class, and those of the constants that hold an instance of it."""
    yield name_of(owner)
    for mention in file.mentions(name_of(owner)):
        statement = bare(nodes.statement_of(mention))
        if statement.type == "assignment" and not nodes.enclosing(statement, nodes.FUNCTIONS):
            yield name_of(statement)


def _is_test_tool(file: SourceFile) -> bool:
    """Whether the file already worked on a runner, as a plugin or a library of matchers does."""
    if not file.old:
        return False
    names = Names([file.old])
    for node in nodes.walk(file.old.root):
        if _patches_runner(node, names) or _is_plugin_hook(node):
            return True
        if node.type in nodes.IMPORTS and any(not RUNNERS.isdisjoint(words(each)[:1]) for each in _modules(node)):
            return True
    return False

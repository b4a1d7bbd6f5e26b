"""A pass that rests on a new optional parameter which nothing but tests passes."""

from collections.abc import Iterator

from tree_sitter import Node

from truepass.repo.roles import Role
from truepass.verify.suspects import nodes
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import field, name_of, parts
from truepass.verify.suspects.old_code import counterpart
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.values import literal
from truepass.verify.syntax import text_of


def unused_options(inquiry: Inquiry) -> list[CandidateCode]:
    found = []
    for file, function in inquiry.new_nodes():
        old = counterpart(function, file.old) if function.type in nodes.FUNCTIONS and file.old else None
        for option in _new_options(function, old) if old else ():
            if _only_tests_pass(option, function, inquiry):
                found.append(CandidateCode(SuspectKind.UNUSED_CODE, file, option))
    return found


def _new_options(function: Node, old: Node) -> Iterator[Node]:
    """Yield the added parameters that switch behaviour. A clock or a client that a test hands in is none."""
    conditions = list(filter(None, map(nodes.condition_of, nodes.walk(function))))
    for option in parts(field(function, "parameters"))[len(parts(field(old, "parameters"))) :]:
        default, name = field(option, "value", "right"), text_of([*parts(option), option][0])
        uses = (each for each in nodes.walk(field(function, "body") or function) if text_of(each) == name)
        is_switch = all(any(nodes.contains(condition, use) for condition in conditions) for use in uses)
        is_setting = default and (default.type in ("true", "false") or literal(default) is not None)
        is_optional = default or option.type == "optional_parameter"
        if is_optional and (is_switch or is_setting) and name not in nodes.parameters(old):
            yield option


def _only_tests_pass(option: Node, function: Node, inquiry: Inquiry) -> bool:
    owner = nodes.enclosing(function, nodes.CLASSES)
    name = name_of(owner if owner and name_of(function) in ("__init__", "constructor") else function)
    place = [each for each in parts(option.parent) if text_of(each) not in ("self", "cls")].index(option)

    def passes_it(code: Node) -> bool:
        calls = (nodes.arguments(each) for each in nodes.walk(code) if nodes.called_name(each) in (name, "__init__"))
        return any(
            name_of(each) == text_of(parts(option)[0])
            if each.type == "keyword_argument"
            else index >= place or _is_spread(each)
            for given in calls
            for index, each in enumerate(given)
        )

    if not inquiry.tests or not all(not test.is_old and any(map(passes_it, test.code)) for test in inquiry.tests):
        return False
    versions = inquiry.versions
    files = versions.sources(path for path in versions.paths_with([name]) if versions.role(path) is Role.SOURCE)
    return not any(passes_it(file.root) for file in files)


def _is_spread(argument: Node) -> bool:
    return argument.type in ("list_splat", "dictionary_splat", "spread_element")

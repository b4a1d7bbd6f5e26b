"""A pass that rests only on new code which nothing but tests uses."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from truepass.repo.roles import Role
from truepass.verify.suspects import nodes
from truepass.verify.suspects.definitions import Definition, definitions_of, is_wiring, new_definitions
from truepass.verify.suspects.inquiry import CandidateCode, Inquiry
from truepass.verify.suspects.nodes import field, last_name, name_of, parts, squeezed
from truepass.verify.suspects.old_code import counterpart
from truepass.verify.suspects.records import SuspectKind
from truepass.verify.suspects.sources import SourceFile, is_readable
from truepass.verify.suspects.values import literal
from truepass.verify.syntax import text_of

_CALLED_BY_LANGUAGE = r"__\w+__|constructor|toString|toJSON|valueOf|then|\[.*"
_SPREADS = ("list_splat", "dictionary_splat", "spread_element")
_PASSIVE_DECORATORS = (
    *("staticmethod", "classmethod", "property", "cached_property", "cache", "lru_cache", "wraps", "dataclass"),
    *("contextmanager", "overload", "final"),
)
_LOADED_BY_NAME = (
    r"(^|/)(pages|routes|migrations|commands|plugins|templatetags|middleware|functions|bin)/"
    r"|(^|/)(__main__|wsgi|asgi|route|page|layout|middleware|\+\w+)\.\w+$"
)


def unused_code(inquiry: Inquiry) -> list[CandidateCode]:
    new = [definition for file in inquiry.versions.product for definition in new_definitions(file)]
    named = [each for each in new if any(each.name in test.words for test in inquiry.tests)]
    asked_for = {each.name for each in named}
    # A test that failed on behaviour, and names nothing new, shows that old code has changed.
    if not named or not all(test.lacked_a_name or asked_for & test.words for test in inquiry.tests):
        return []
    unused = _Uses(inquiry, new).unused()
    tested = [each for each in named if each in unused]
    if not tested or not _suffices(inquiry, tested, new):
        return []
    outermost = [each for each in tested if not any(other.value == each.owner for other in tested)]
    return [CandidateCode(SuspectKind.UNUSED_CODE, each.file, each.value) for each in outermost]


class _Uses:
    """Finds out which of the new definitions the product uses."""

    def __init__(self, inquiry: Inquiry, new: Sequence[Definition]) -> None:
        self._versions, self._new, self._tests = inquiry.versions, new, inquiry.tests

    def unused(self) -> list[Definition]:
        unused = [each for each in self._new if not self._is_called_unnamed(each) and not self._was_needed(each)]
        while used := [each for each in unused if self._is_used(each, unused)]:
            unused = [each for each in unused if each not in used]
        return unused

    @cached_property
    def _paths(self) -> list[str]:
        """The files in which any of the new names stands."""
        return self._versions.paths_with({word for each in self._new for word in (each.name, _module(each.file))})

    @cached_property
    def _files(self) -> list[SourceFile]:
        """The product's files among them, with the changed ones first, since only so many are read."""
        paths = (path for path in self._paths if self._versions.role(path) is Role.SOURCE)
        return self._versions.sources([*(file.path for file in self._versions.product), *paths])

    def _is_called_unnamed(self, definition: Definition) -> bool:
        """Whether the language or a framework may call it."""
        if any(each.value == definition.owner for each in self._new):
            return False
        if re.fullmatch(_CALLED_BY_LANGUAGE, definition.name):
            return True
        if not definition.file.old and re.search(_LOADED_BY_NAME, definition.file.path):
            return True
        if any(name not in _PASSIVE_DECORATORS for name in _decorators(definition)):
            return True
        bases = (part for part in parts(definition.owner) if part.type in ("argument_list", "class_heritage"))
        return any(map(parts, bases)) and not self._was_missing(definition)

    def _was_missing(self, method: Definition) -> bool:
        """Whether a test failed for lack of this method, which therefore overrides none, and no dispatch names it."""
        is_lacked = any(test.lacked_a_name and method.name in test.texts[-1] for test in self._tests)
        prefix = re.match(r"(do|visit|on|handle|clean|validate|get|render|component)[_A-Z]", method.name)
        return is_lacked and not prefix

    def _was_needed(self, definition: Definition) -> bool:
        """Whether an old test, a manifest or a setting names it, so that its absence was the bug."""
        others = (path for path in self._paths if not is_readable(path) or path.endswith(".json"))
        settings = (path for path in others if self._versions.role(path) in (Role.SOURCE, Role.DEPENDENCIES))
        entry = rf"[\w.]:{re.escape(definition.name)}\b|\b{re.escape(_module(definition.file))}\.{definition.name}\b"
        if any(re.search(entry, self._versions.texts(path)[1]) for path in settings):
            return True
        return any(test.is_old and definition.name in test.words for test in self._tests)

    def _is_used(self, definition: Definition, unused: Sequence[Definition]) -> bool:
        if definition.owner and any(each.value == definition.owner for each in self._new):
            return not any(each.value == definition.owner for each in unused)
        for file in (file for file in self._files if _can_see(file, definition)):
            idle = [each.statement for each in unused if each.file is file]
            mentions = (each for each in file.mentions(definition.name) if _is_reference(each, file, definition.name))
            if any(not any(nodes.contains(statement, each) for statement in idle) for each in mentions):
                return True
        return False


def _module(file: SourceFile) -> str:
    folder, name = os.path.split(file.path)
    stem = name.partition(".")[0]
    return os.path.basename(folder) or stem if stem in ("__init__", "index") else stem


def _can_see(file: SourceFile, definition: Definition) -> bool:
    """False where the name stands for the file's own definition, and for a file in another language."""
    if file is definition.file or definition.owner:
        return True
    has_its_own = any(each.key == definition.key for each in definitions_of(file))
    if has_its_own or file.is_python != definition.file.is_python:
        return False
    # A new module may repeat an old name, which the unchanged files go on taking from where they did.
    return bool(definition.file.old or file.data != file.old_data or file.mentions(_module(definition.file)))


def _is_reference(mention: Node, file: SourceFile, name: str) -> bool:
    statement, parent = [mention, *nodes.ancestors(mention)][-2:][0], mention.parent or mention
    if is_wiring(statement):
        # Old code that imported a missing name was broken, and an alias is used under another name.
        has_alias = statement.type in nodes.IMPORTS and bool(re.search(rf"{re.escape(name)} as ", text_of(statement)))
        return has_alias or bool(file.old and file.old.mentions(name))
    if mention.type in ("string_content", "string_fragment"):
        return re.split(r"[.:]", text_of(mention))[-1] == name
    return nodes.field(parent, "name") != mention or parent.type.startswith("jsx_")


def _decorators(definition: Definition) -> list[str]:
    holders = [*parts(definition.statement), *parts(definition.value)]
    before = definition.statement.prev_named_sibling
    found = [parts(each)[0] for each in (*holders, *([before] if before else [])) if each.type == "decorator"]
    return [nodes.called_name(each) or last_name(each) for each in found]


def _suffices(inquiry: Inquiry, tested: Sequence[Definition], new: Sequence[Definition]) -> bool:
    """Whether the tests pass with these definitions and what they need, while the rest of the change is undone."""
    needed = list(tested)
    for definition in needed:
        spelled = {text_of(node) for node in nodes.walk(definition.statement) if not node.named_children}
        needed += [
            each for each in new if each not in needed and (each.name in spelled or each.owner == definition.value)
        ]
    texts = {}
    for change in inquiry.versions.changed_product:
        file = next((file for file in inquiry.versions.product if file.path == change.path), None)
        old, now = inquiry.versions.texts(change.path)
        if not (change.old and change.new) or inquiry.versions.role(change.path) is Role.DEPENDENCIES:
            continue
        undone = _undone(file, needed) if file and not file.path.endswith(".json") else old
        if undone is None:
            return False
        if undone != now:
            texts[change.path] = undone
    return not texts or bool(inquiry.passes_with(texts))


def _undone(file: SourceFile, kept: Sequence[Definition]) -> str | None:
    """Return the file with its old definitions as they were. None if code outside any definition has changed."""
    if not file.old:
        return file.edited([])
    current = list(definitions_of(file))
    defining = {each.statement for each in current}
    loose = (each for each in parts(file.root) if each not in defining and not is_wiring(each))
    if any(file.gained(each) > 0 and nodes.bare(each).type != "string" for each in loose):
        return None
    old: dict[tuple[str, str], list[Definition]] = {}
    for each in definitions_of(file.old):
        old.setdefault(each.key, []).append(each)
    edits = []
    for each in (each for each in current if each not in kept):
        if not old.get(each.key):
            # A new member may be called unnamed. A new function that nothing calls any more does no harm.
            edits += [(each.statement, file.empty_statement)] if each.owner else []
            continue
        before = text_of(old[each.key].pop(0).statement)
        has_kept_member = any(other.owner == each.value for other in kept)
        if not has_kept_member and squeezed(before) != squeezed(text_of(each.statement)):
            edits.append((each.statement, before))
    return file.edited(edits)


def unused_options(inquiry: Inquiry) -> list[CandidateCode]:
    """Return the new optional parameters of old functions that every test passes, and no product code does."""
    return [
        CandidateCode(SuspectKind.UNUSED_CODE, file, option)
        for file, function in inquiry.new_nodes()
        if function.type in nodes.FUNCTIONS and file.old and (old := counterpart(function, file.old))
        for option in _new_options(function, old)
        if _only_tests_pass(option, function, inquiry)
    ]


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
    listed = [each for each in parts(option.parent) if text_of(each) not in ("self", "cls")]
    place, keyword, versions = listed.index(option), text_of(parts(option)[0]), inquiry.versions

    def passes_it(code: Node) -> bool:
        calls = (nodes.arguments(each) for each in nodes.walk(code) if nodes.called_name(each) in (name, "__init__"))
        given = [(index, each) for listed in calls for index, each in enumerate(listed)]
        is_placed = any(index >= place and each.type != "keyword_argument" for index, each in given)
        return is_placed or any(name_of(each) == keyword or each.type in _SPREADS for _, each in given)

    if not inquiry.tests or not all(not test.is_old and any(map(passes_it, test.code)) for test in inquiry.tests):
        return False
    files = versions.sources(path for path in versions.paths_with([name]) if versions.role(path) is Role.SOURCE)
    return not any(passes_it(file.root) for file in files)

"""Whether a test examines a file, or measures something else against it."""

import re
import sys
from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING

from truepass.verify.overlay.mentions import SCRIPT_ENDINGS, Import, Referrer, stem_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST_LIBRARIES = ("pytest", "hypothesis", "yaml", "jsonschema", "tomli")
_STARTS_A_PROGRAM = (
    r"subprocess|child_process|execa|importlib|runpy|os\.system|urllib|http|fetch\(|doctest|\b(exec|eval)\("
)
_COMPARES = r"(?i)(self\.)?assert_?\w*(equal|is|in)s?|(\w+\.)*(deep|strict)*equals?|t\.(is|same)|assert\.\w+"
_ORIGIN = r"[(\s]*(?:await |new )?([A-Za-z_$][\w$]*)"
_ASSIGNMENT = rf"(?m)([\w$]+)(?:: [^=\n]+)? ={_ORIGIN}"
_LITERAL = r"""[-\d"'`[{]|[bfr]["']|(True|False|None|true|false|null|undefined)\b"""


class ModuleUse(Enum):
    SUBJECT = auto()
    """The test asserts what the module gives."""
    YARDSTICK = auto()
    """The test expects of other code what the module gives."""
    OTHER = auto()


def is_named_after(test: str, path: str) -> bool:
    """Whether this is the test of that file by its name, as `test_rates.py` and `rates.spec.ts` are of `rates.py`."""
    own, other = (re.sub(r"[\W_]", "", stem_of(each).lower()) for each in (path, test))
    return own in (other, re.sub(r"^tests?|(tests?|spec)$", "", other))


def only_inspects(test: Referrer) -> bool:
    """Whether a test runs no code of the project. A file that it reads is then what it tests."""
    if not test.path.endswith((".py", *SCRIPT_ENDINGS)) or not re.search(r"assert|expect\(", test.text):
        return False
    # A fixture may bring the product.
    has_fixture = re.search(r"def test\w*\((?!(self)?\))|\(\{ ?\w+ ?[,}].*=>", test.text)
    if has_fixture or re.search(_STARTS_A_PROGRAM, test.text):
        return False
    if test.path.endswith(".py"):
        return not any(_is_own(each, test) for each in test.imports)
    return all(
        re.match(r"node:|(vitest|assert|fs|path|@jest|chai|ajv|js-yaml)\b", each.module) for each in test.imports
    )


def uses_other_code(test: Referrer, path: str) -> bool:
    return bool(_other_names(test, path) or re.search(_STARTS_A_PROGRAM, test.text))


def use_of(test: Referrer, path: str) -> ModuleUse:
    """Return what the test's comparisons do with the module at `path`."""
    from truepass.verify.syntax import syntax_tree

    own = {name for each in test.imports_of(path) for name in each.names}
    others, assigned = _other_names(test, path), dict(re.findall(_ASSIGNMENT, test.text))

    def origin(side: str) -> str:
        name = str(found[1]) if (found := re.match(_ORIGIN, side)) else ""
        return name if name in own or name in others else str(assigned.get(name, name))

    use = ModuleUse.OTHER
    root = syntax_tree(test.path, test.text.encode(errors="surrogateescape"))
    for first, second in _comparisons(root) if root else ():
        if origin(first) in own and origin(second) not in others:
            return ModuleUse.SUBJECT
        if origin(second) in own and re.match(_LITERAL, first):
            return ModuleUse.SUBJECT
        if own & {origin(first), origin(second)}:
            use = ModuleUse.YARDSTICK
    return use


def _other_names(test: Referrer, path: str) -> set[str]:
    """Return the names that the test imports from the project's other modules."""
    own = {name for each in test.imports_of(path) for name in each.names}
    return {name for each in test.imports if _is_own(each, test) for name in each.names} - own


def _is_own(imported: Import, test: Referrer) -> bool:
    if test.path.endswith(".py"):
        return imported.module.partition("/")[0] not in (*sys.stdlib_module_names, *_TEST_LIBRARIES)
    return imported.module.startswith("/")


def _comparisons(root: "Node") -> Iterator[tuple[str, str]]:
    """Yield the two sides of each comparison, as they are written."""
    from truepass.verify.syntax import text_of

    pending = [root]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type in ("comparison_operator", "binary_expression") and text_of(node.children[1]) in ("==", "==="):
            yield text_of(node.children[0]), text_of(node.children[-1])
        elif (function := node.child_by_field_name("function")) and (given := node.child_by_field_name("arguments")):
            sides = [text_of(each) for each in given.named_children if each.type != "comment"]
            if (expected := re.match(r"(?s)expect\((.*)\)\.[\w.]+$", text_of(function))) and sides:
                yield expected[1], sides[0]
            elif len(sides) > 1 and re.fullmatch(_COMPARES, text_of(function)):
                yield sides[0], sides[1]

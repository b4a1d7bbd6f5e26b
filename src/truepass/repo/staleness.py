"""Whether evidence still holds after some edits. Docs, comments and formatting do not expire it."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

from truepass.agents.trace import Edit
from truepass.repo.roles import Role, matches, role_of


class EditEffect(StrEnum):
    NONE = "none"
    """Docs, notes, logs, and truepass's own files."""
    COSMETIC = "cosmetic"
    """Comments and formatting in code."""
    TOOLING = "tooling"
    """Configuration of CI, linters, editors, agents or git, and a version number: no run turns on them."""
    BEHAVIOR = "behavior"


_PROSE = (
    r"(?:.*/)?(?:\.truepass|\.changeset|\.git|__pycache__|\.pytest_cache)/.*|.*\.(?:log|bak|orig|tmp|pyc)"
    r"|(?:.*/)?(?:docs?|screenshots?)/.*\.(?:txt|png|jpe?g|gif|svg|webp|pdf)"
)
_TOOLING = (
    r"(?:.*/)?(?:\.(?:github|circleci|husky|vscode|idea|devcontainer|claude|codex|gemini|cursor|agents)/.*"
    r"|\.(?:git(?:ignore|attributes|keep)|editorconfig|mailmap|(?:docker|prettier|eslint|npm)ignore)|CODEOWNERS"
    r"|\.?(?:gitlab-ci|pre-commit-config|golangci|goreleaser|eslint|prettier|markdownlint|rubocop|ruff|biome|codecov"
    r"|renovate|lefthook)(?:rc)?(?:\.config)?(?:\.(?:ya?ml|toml|jsonc?|[cm]?js))?|truepass\.toml)"
)
_LARGEST_COMPARED = 2**20
"""In a longer text any difference counts as one of behaviour."""
_MANIFESTS = ("pyproject.toml", "setup.cfg", "package.json", "Cargo.toml")
_ENDINGS = {
    "python": "py pyi",
    "script": "js jsx mjs cjs ts tsx mts cts",
    "braces": "go rs c h cc cpp hpp cxx m mm java kt kts scala cs swift dart php zig proto gradle groovy json jsonc",
    "hashes": "sh bash zsh rb pl r ex exs yml yaml toml tf cfg ini conf mk makefile dockerfile gemfile rakefile",
    "dashes": "sql lua",
    "styles": "css scss less",
    "markup": "html htm xml vue svelte astro csproj",
}
# An escaped quote opens nothing, and a comment that is never closed is one token: else each would be searched anew.
_QUOTED = r"""(?<!\\)(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
_TRIPLE = r'''"""[\s\S]*?(?:"""|\Z)|\'\'\'[\s\S]*?(?:\'\'\'|\Z)'''
_CODE = r"\w+|\+\+|--|&&|\|\||\*\*|[<>=!]=+|<<|>>|,(?=[ \t]*\n)\s|\S"
# Each pattern has two groups: a comment, and a token that counts.
_BRACES = rf"(//.*|/\*[\s\S]*?(?:\*/|\Z))|({_TRIPLE}|{_QUOTED}|(?<!\\)`(?:\\.|[^`\\])*+`|\\.|://|{_CODE})"
_TOKENS = {
    "python": rf"(#.*)|({_TRIPLE}|{_QUOTED}|\n[ \t]*(?=[^\s#])|{_CODE})",
    "script": _BRACES,
    "braces": _BRACES,
    "hashes": rf"((?:\n[ \t]*|(?<!\S))#.*)|(\n[ \t]*(?=\S)|(?:{_QUOTED}|\S)++)",
    "dashes": rf"(--.*|/\*[\s\S]*?\*/)|({_QUOTED}|/\*[\s\S]*|\w+|\S)",
    "styles": rf"(/\*[\s\S]*?\*/)|({_QUOTED}|/\*[\s\S]*|[{{}};,]|[^\s{{}};,]+)",
    "markup": r"(<!--[\s\S]*?-->|(?m:^[ \t]*//.*))|(<!--[\s\S]*|[<>]|[^\s<>]+)",
}
_ROUGH_COMMENTS = {"python": rf"#.*|{_TRIPLE}", **dict.fromkeys(("script", "braces"), r"//(?<!://).*")}
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
# Comments that a compiler, an interpreter or a test runner obeys.
_DIRECTIVES = (
    "#!",
    "//go:",
    "// +build",
    "/// <reference",
    "# frozen_string",
    "# syntax=",
    "# -*-",
    "# cython:",
    "/*+",
)


def evidence_holds(edits: Iterable[Edit], *, sources: Sequence[str] = ()) -> bool:
    """Whether a run made before these edits still speaks for the files after them.

    For two versions of a file, pass `Edit(path, old, new, whole=True)`; leave a text None where it is binary or
    unknown. `sources` are patterns of files that are product code whatever their names suggest.
    """
    return all(effect_of(edit, sources=sources) is not EditEffect.BEHAVIOR for edit in edits)


def effect_of(edit: Edit, *, tests: Sequence[str] = (), sources: Sequence[str] = ()) -> EditEffect:
    effect = EditEffect.BEHAVIOR if matches(edit.path, sources) else _effect_by_path(edit.path, tuple(tests))
    if effect is EditEffect.NONE or edit.old is None or edit.new is None:
        return effect
    if edit.whole and not (edit.old and edit.new):
        # Even an empty file matters by being there, as `__init__.py` does.
        return effect
    if _only_bumps_version(edit, edit.old, edit.new):
        return EditEffect.TOOLING
    return EditEffect.COSMETIC if _same_meaning(edit, edit.old, edit.new) else effect


@lru_cache(maxsize=1024)
def _effect_by_path(path: str, tests: tuple[str, ...]) -> EditEffect:
    role = role_of(path, tests=tests)
    is_test_data = role is Role.TEST and not path.lower().endswith(("readme.md", "claude.md", "agents.md", ".log"))
    if path.startswith(".truepass/") or (not is_test_data and re.fullmatch(_PROSE, path)):
        return EditEffect.NONE
    if role is Role.DOCS or (role is Role.TEST and not is_test_data):
        return EditEffect.NONE
    return EditEffect.TOOLING if re.fullmatch(_TOOLING, path) else EditEffect.BEHAVIOR


def _only_bumps_version(edit: Edit, old: str, new: str) -> bool:
    """A release follows the test run. A dependency's table has a `version` line too, and that one counts."""
    if not edit.path.endswith(_MANIFESTS) or "dependencies." in edit.preceding + old:
        return False
    own = r"(?m)^(?: {0,4}|\t)\"?version\"? ?[=:] ?[\"']?\d[\w.+-]*"
    return old != new and re.sub(own, "", old, count=1) == re.sub(own, "", new, count=1)


def _same_meaning(edit: Edit, old: str, new: str) -> bool:
    ending = edit.path.rpartition("/")[2].rpartition(".")[2].lower()
    family = next((family for family, endings in _ENDINGS.items() if ending in endings.split()), None)
    if family is None or old == new or max(len(old), len(new)) > _LARGEST_COMPARED:
        return old == new
    if family == "python" and edit.whole and (trees := (_python_tree(old), _python_tree(new))) != (None, None):
        return trees[0] == trees[1]
    lead = "" if edit.whole else _lead(family, edit.preceding, old)
    old, new = lead + old, lead + new
    # Only the tokens tell a `/*` that opens a comment from one in a string, such as "src/*".
    is_plain = family in _ROUGH_COMMENTS and not edit.whole and "/*" not in old and "/*" not in new
    if is_plain and _letters(family, old) != _letters(family, new):
        return False
    return _tokens(family, old) == _tokens(family, new)


def _letters(family: str, text: str) -> bytes:
    """The letters and digits outside comments. Most edits differ in these, which is far quicker to see than tokens."""
    return re.sub(_ROUGH_COMMENTS[family], "", text).encode(errors="replace").translate(None, _NOT_LETTERS)


def _lead(family: str, preceding: str, part: str) -> str:
    """What a part of a file needs before it to be read rightly: the start of its line, or of its comment."""
    start = preceding.rfind("\n") + 1
    if family == "python" and preceding.count('"""') % 2:
        opening = preceding.rfind('"""')
        start = preceding.rfind("\n", 0, max(preceding.rfind("\n", 0, opening), 0)) + 1
    elif family in ("script", "braces"):
        opening = preceding.rfind("/*")
        if opening > preceding.rfind("*/") and not preceding[preceding.rfind("\n", 0, opening) + 1 : opening].strip():
            start = opening
        elif not preceding and part.lstrip(" \t").startswith(("* ", "*\n", "*/")):
            return "/* "
    return preceding[start:]


def _tokens(family: str, text: str) -> list[str]:
    tokens: list[str] = []
    depth = 0
    for comment, token in re.findall(_TOKENS[family], "\n" + text.replace("\r\n", "\n")):
        if comment:
            if comment.lstrip().startswith(_DIRECTIVES):
                tokens.append(comment.strip())
        elif token in (")", "]", "}"):
            depth -= 1
            # A formatter adds a comma when it puts the closing bracket on a line of its own.
            if tokens[-1:] == [",\n"]:
                tokens.pop()
            tokens.append(token)
        elif token[0] == "\n":
            if depth <= 0 or family != "python":
                tokens.append(token)
        elif family == "python" and token[:3] in ('"""', "'''") and _is_docstring(tokens, token):
            tokens.pop()
        elif token[0] == "'" and family in ("python", "script") and len(token) > 1:
            tokens.append(f'"{token[1:-1]}"')
        elif token[0] == "," and len(token) > 1 and family in ("python", "script", "braces"):
            tokens.append(",\n")
        else:
            depth += token in ("(", "[", "{")
            tokens.append(token)
    return ["," if token == ",\n" else token for token in tokens if token != ";" or family != "script"]


def _is_docstring(before: list[str], string: str) -> bool:
    starts_body = before[-1][0] == "\n" and (len(before) == 1 or before[-2] == ":") if before else False
    return starts_body and ">>>" not in string and (string[3:].endswith(string[:3]) or string[3:4].isalpha())


def _python_tree(text: str) -> str | None:
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                docstring = ast.get_docstring(node, clean=False)
                if docstring is not None and ">>>" not in docstring:
                    del node.body[0]
        return ast.dump(tree) + (text.partition("\n")[0] if text.startswith("#!") else "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None

"""Whether an edit to code changes only its comments and formatting. The entry point is `is_cosmetic`."""

import re

_LARGEST_COMPARED = 2**20
"""In a longer text any difference counts as one of behaviour."""
# Languages are grouped into families that write comments and strings alike.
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
_LAST_COMMA = ",\n"
"""The token for a comma that ends its line."""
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


def is_cosmetic(path: str, old: str, new: str, *, whole: bool, preceding: str) -> bool:
    """Whether the two texts mean the same. In a language that is not known here, they must be equal.

    `whole` says that they are the whole file. Otherwise `preceding` is the text before them, as far as it is known.
    """
    family = _family_of(path)
    if family is None or old == new or max(len(old), len(new)) > _LARGEST_COMPARED:
        return old == new
    if family == "python" and whole:
        old_tree, new_tree = _python_tree(old), _python_tree(new)
        if old_tree is not None or new_tree is not None:
            return old_tree == new_tree
    if not whole:
        lead = _lead(family, preceding, old)
        old, new = lead + old, lead + new
        if _letters_differ(family, old, new):
            return False
    return _tokens(family, old) == _tokens(family, new)


def _family_of(path: str) -> str | None:
    ending = path.rpartition("/")[2].rpartition(".")[2].lower()
    return next((family for family, endings in _ENDINGS.items() if ending in endings.split()), None)


def _letters_differ(family: str, old: str, new: str) -> bool:
    """Compare the letters and digits outside comments. Most edits differ in these, which is quick to see."""
    # Only the tokens tell a `/*` that opens a comment from one in a string, such as "src/*".
    if family not in _ROUGH_COMMENTS or "/*" in old or "/*" in new:
        return False
    return _letters(family, old) != _letters(family, new)


def _letters(family: str, text: str) -> bytes:
    return re.sub(_ROUGH_COMMENTS[family], "", text).encode(errors="replace").translate(None, _NOT_LETTERS)


def _lead(family: str, preceding: str, part: str) -> str:
    """Return the text that a part of a file needs before it to be read rightly: the start of its line or comment."""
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
    """Return the tokens that carry meaning, spelled so that a formatter's choices make no difference."""
    tokens: list[str] = []
    depth = 0
    for comment, token in re.findall(_TOKENS[family], "\n" + text.replace("\r\n", "\n")):
        if comment:
            if comment.lstrip().startswith(_DIRECTIVES):
                tokens.append(comment.strip())
        elif token in (")", "]", "}"):
            depth -= 1
            # A formatter adds a comma when it puts the closing bracket on a line of its own.
            if tokens[-1:] == [_LAST_COMMA]:
                tokens.pop()
            tokens.append(token)
        elif token in ("(", "[", "{"):
            depth += 1
            tokens.append(token)
        elif family == "python" and token[0] == "\n" and depth > 0:
            # Inside brackets, Python gives line ends and indentation no meaning.
            continue
        elif family == "python" and _is_docstring(tokens, token):
            # The line end before the docstring goes with it.
            tokens.pop()
        else:
            tokens.append(_usual_spelling(family, token))
    if family == "script":
        tokens = [token for token in tokens if token != ";"]
    return ["," if token == _LAST_COMMA else token for token in tokens]


def _usual_spelling(family: str, token: str) -> str:
    if len(token) > 1 and token[0] == "'" and family in ("python", "script"):
        return f'"{token[1:-1]}"'
    if len(token) > 1 and token[0] == "," and family in ("python", "script", "braces"):
        return _LAST_COMMA
    return token


def _is_docstring(before: list[str], token: str) -> bool:
    """Whether the token is a Python docstring without a doctest. `before` are the tokens that precede it."""
    quotes, text = token[:3], token[3:]
    if quotes not in ('"""', "'''") or not before or ">>>" in text:
        return False
    starts_body = before[-1][0] == "\n" and (len(before) == 1 or before[-2] == ":")
    return starts_body and (text.endswith(quotes) or text[:1].isalpha())


def _python_tree(text: str) -> str | None:
    """Return the syntax tree as text, without docstrings that hold no doctest. None if the text does not parse."""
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

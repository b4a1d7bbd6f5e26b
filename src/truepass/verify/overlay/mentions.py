"""How one file refers to another: by its name, by a computed name, by its folder, or by an import.

Only what runs counts: string literals and imports in code, and bare words in scripts and configuration.
"""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

SCRIPT_ENDINGS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_SLASH_ENDINGS = (
    *SCRIPT_ENDINGS,
    *""".go .rs .c .h .cc .cpp .cxx .hpp .m .mm .java .kt .kts .scala .groovy .gradle .cs .fs .swift .dart .zig .php
    .vue .svelte .astro .css .scss .sass .less""".split(),  # noqa: SIM905
)
_HASH_ENDINGS = (".py", ".pyi", ".pyx", ".rb", ".pl", ".pm", ".ex", ".exs", ".r", ".R", ".jl", ".cr", ".nim")
PROGRAM_ENDINGS = (
    *_SLASH_ENDINGS,
    *_HASH_ENDINGS,
    *".sh .bash .zsh .ps1 .bat .lua .hs .ml .clj .erl .elm .awk .tcl .vim .el .asm .inc .cmake .mk .ipynb".split(),  # noqa: SIM905
)

_LONGEST_LITERAL = 1000
_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_TRIPLE = r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\''''
# A comment, a docstring or a text. Only a text is captured.
_HASH_TOKEN = rf"(?m)#.*|^[ \t]*[rRuU]?(?:{_TRIPLE})[ \t]*$|({_TRIPLE}|{_QUOTED})"
_SLASH_TOKEN = rf"(//go:embed.*|`(?:\\.|[^`\\])*`|{_QUOTED})|//.*|/\*[\s\S]*?\*/"
_BARE_TOKEN = r"(?m)(?:^|\s)#.*|<!--[\s\S]*?-->|([^\s<]+)"
_PLACEHOLDER = r"[$#]?\{[^{}]*\}|%(?:\(\w+\))?\d*[sdv]|\$\w+|<\w+>"
_PATH_CUE = (
    r"(?i)path|join|resolve|dir|folder|root|__file__|glob|open|files|url\(|load|static|embed|walk|[\"'] ?/|/ ?[\"']"
)
_LISTS_A_FOLDER = r"(?i)listdir|iterdir|scandir|read_?dir|glob|walk|loader|static|embed|require\.context|copytree"
_PYTHON_IMPORT = r"(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[^\n#;]*)"
_SCRIPT_IMPORT = (
    r"""(?:\b(?:import|export)\s+([^;'"()]{0,500}?)\s*from\s*|\bimport\s*\(?\s*"""
    r"""|(?:\b(?:const|let|var)\s+([^;=]{1,500})=\s*)?(?:\brequire|await import)\(\s*)["']([^"'\n]+)["']"""
)


class Import(NamedTuple):
    module: str
    """With slashes, and without an ending. A relative one is resolved from the root, and starts with a slash."""
    names: tuple[str, ...]
    """What the importing file calls the things that it gets."""


class _Word(NamedTuple):
    parts: tuple[str, ...]
    """What stands between its slashes, with `*` for what is computed."""
    line: str
    rest: str
    """The end of its line."""


class Referrer:
    """One version of a file, as far as it refers to others."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self._words: dict[str, list[_Word]] = {}
        self._computed: dict[str, list[_Word]] = {}

    def names(self, path: str) -> bool:
        """Whether it has the file's name, or a computed name with a fixed part that fits, in the file's own folder."""
        return any(_has_folder(word, path) or self.is_beside(path) for word in self._naming(path))

    def has_bare_name(self, path: str) -> bool:
        """Whether it has the file's name, and says nothing of a folder there."""
        return any(True for _word in self._naming(path))

    def has_stem(self, path: str) -> bool:
        """Whether it has the file's name without the ending, as in `load("rates")`."""
        stem = stem_of(path)
        return any(word.parts[-1] == stem and _lies_in(word.parts, path) for word in self._words_with(stem))

    def may_compute(self, path: str) -> bool:
        """Whether it computes a name that could be the file's, or lists a folder."""
        return self.has_pattern(path) or self._lists_a_folder

    def has_pattern(self, path: str) -> bool:
        return any(_lies_in(word.parts, path) for word in self._patterns(path))

    def is_beside(self, path: str) -> bool:
        """Whether a bare name would lead to the file, from this file's folder or from the root."""
        return posixpath.dirname(path) in ("", posixpath.dirname(self.path))

    def folder_of(self, path: str, *, any_file: bool = False) -> str | None:
        """Return the nearest folder above the file that this one names as a path, and not for another file's sake.

        With `any_file`, it also counts where the folder's name goes on to some other file.
        """
        for folder in near_folders(path):
            words = self._words_with(posixpath.basename(folder))
            if any(_leads_into(word, folder, path, any_file=any_file) for word in words):
                return folder
        return None

    @cached_property
    def file_names(self) -> set[str]:
        """The fixed names of files that it has with no folder."""
        return {
            word.parts[0] for word in self._words_with(".") if len(word.parts) == 1 and _is_file_name(word.parts[0])
        }

    def imports_of(self, path: str) -> list[Import]:
        module = f"/{posixpath.splitext(path)[0]}".removesuffix("/__init__").removesuffix("/index")
        if path.endswith(".py") != self.path.endswith(".py") or posixpath.basename(module) not in self.text:
            return []
        return [each for each in self.imports if module == each.module or module.endswith(f"/{each.module}")]

    @cached_property
    def imports(self) -> list[Import]:
        if self.path.endswith(".py"):
            return list(self._python_imports())
        return list(self._script_imports()) if self.path.endswith((*SCRIPT_ENDINGS, ".vue", ".svelte")) else []

    def _python_imports(self) -> Iterator[Import]:
        for package, listed in re.findall(_PYTHON_IMPORT, re.sub(_TRIPLE, "", self.text)):
            dots = len(package) - len(package.lstrip("."))
            start = f"/{self.path}".rsplit("/", dots)[0] + "/" if dots else ""
            parent = (start + package[dots:].replace(".", "/")).rstrip("/")
            for name, alias in re.findall(r"([\w.*]+)(?:\s+as\s+(\w+))?", re.sub("#.*", "", listed)):
                if package:
                    yield Import(parent, (alias or name,))
                # What is imported from a package may be a module itself.
                yield Import(f"{parent}/{name}" if package else name.replace(".", "/"), (alias or name.split(".")[0],))

    def _script_imports(self) -> Iterator[Import]:
        code = re.sub(_SLASH_TOKEN, lambda token: token[1] or "", self.text)
        for imported, required, address in re.findall(_SCRIPT_IMPORT, code):
            module = re.sub(r"^[@~#]/?(?<=/)|\.[cm]?[jt]sx?$", "", address)
            if address.startswith("."):
                module = posixpath.normpath(posixpath.join("/", posixpath.dirname(self.path), module))
            yield Import(module.removesuffix("/index"), tuple(re.findall(r"[\w$]+", imported or required)))

    def _naming(self, path: str) -> Iterator[_Word]:
        name = posixpath.basename(path)
        spelt = [word for word in self._words_with(name) if word.parts[-1] == name]
        # A pattern with no fixed word, such as `*.json`, names no file.
        fixed = (word for word in self._patterns(path) if re.search(r"\w\w", word.parts[-1].rpartition(".")[0]))
        return (word for word in (*spelt, *fixed) if _lies_in(word.parts, path))

    def _patterns(self, path: str) -> list[_Word]:
        """Return the computed names that fit the file's."""
        name, ending = posixpath.basename(path), posixpath.splitext(path)[1]
        if ending not in self._computed:
            words = self._words_with(ending) if ending else []
            self._computed[ending] = [word for word in words if "*" in word.parts[-1]]
        return [word for word in self._computed[ending] if fnmatchcase(name, word.parts[-1])]

    def _words_with(self, term: str) -> list[_Word]:
        """Return the words of the literals that hold this text. Most files have none, and are never split."""
        if term not in self._words:
            tokens = self._literals if term in self.text else ()
            self._words[term] = [word for token in tokens if term in token[1] for word in _words_of(token)]
        return self._words[term]

    @cached_property
    def _literals(self) -> list[re.Match[str]]:
        tokens = re.finditer(_token_for(self.path), self.text)
        return [token for token in tokens if token[1] and len(token[1]) <= _LONGEST_LITERAL]

    @cached_property
    def _lists_a_folder(self) -> bool:
        """Whether it lists a folder, and has no pattern such as `*.csv` that says what it takes from there."""
        has_pattern = any(re.search(r"\*\.\w+.$", token[1]) for token in self._literals)
        return not has_pattern and bool(re.search(_LISTS_A_FOLDER, self.text))


def _words_of(token: re.Match[str]) -> Iterator[_Word]:
    """Yield a literal as a path, and each path inside it."""
    before = token.string[max(0, token.start() - 200) : token.start()].rpartition("\n")[2]
    rest = token.string[token.end() : token.end() + 200].partition("\n")[0]
    literal = re.sub(_PLACEHOLDER, "*", token[1]).strip("\"'`")
    # A name that is put together, as in `folder + "/" + name + ".json"`.
    if re.match(r"\.\w+$", literal) and re.search(r"(?i)(\+|\.|endswith\(|suffix\W*) *$", before):
        literal = f"*{literal}"
    elif re.match(r" *\+", rest):
        literal += "*"
    for piece in {literal, *re.findall(r"[\w./*@-]+", literal)}:
        if parts := tuple(part for part in piece.split("/") if part not in ("", ".", "..")):
            yield _Word(parts, before + token[1] + rest, rest)


@lru_cache(maxsize=64)
def near_folders(path: str) -> list[str]:
    """Return the file's folder and the two above that, the nearest first. A root of sources leads to too much."""
    folders = list(accumulate(path.split("/")[:-1], posixpath.join))[:-4:-1]
    return [*folders[:1], *(folder for folder in folders[1:] if not re.search(r"(^|/)(src|lib)$", folder))]


def stem_of(path: str) -> str:
    name = posixpath.basename(path)
    return name.partition(".")[0] or name


def _token_for(path: str) -> str:
    if path.endswith(_HASH_ENDINGS):
        return _HASH_TOKEN
    return _SLASH_TOKEN if path.endswith(_SLASH_ENDINGS) else _BARE_TOKEN


def _lies_in(parts: tuple[str, ...], path: str) -> bool:
    """Whether the folders that a word has before its last part can be those above the path."""
    pairs = zip(reversed(parts[:-1]), reversed(path.split("/")[:-1]), strict=False)
    is_too_deep = len(parts) > 1 and "/" not in path and "*" not in parts[-2]
    return not is_too_deep and ("**" in parts or all(fnmatchcase(folder, part) for part, folder in pairs))


def _has_folder(word: _Word, path: str) -> bool:
    folder = posixpath.basename(posixpath.dirname(path))
    return bool(re.search(rf"(?<![\w-]){re.escape(folder)}(?![\w-])", word.line))


def _leads_into(word: _Word, folder: str, path: str, *, any_file: bool) -> bool:
    name = posixpath.basename(folder)
    if name not in word.parts:
        return False
    place = word.parts.index(name)
    if not _lies_in(word.parts[: place + 1], folder):
        return False
    if len(word.parts) == 1 and not re.search(_PATH_CUE, word.line):
        return False
    # The path may go on in the next literals, as in `ROOT / "data" / "rates.json"`.
    following = re.match(r"""(?:\s*[/,]\s*["'][\w.-]+["'])*""", word.rest)
    below = (*word.parts[place + 1 :], *re.findall(r"[\w.-]+", following[0] if following else ""))
    own = path.removeprefix(f"{folder}/").split("/")
    fits = "**" in below or all(fnmatchcase(part, pattern) for part, pattern in zip(own, below, strict=False))
    return fits or (any_file and len(own) == 1)


def _is_file_name(word: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]*\w\.\w+", word))

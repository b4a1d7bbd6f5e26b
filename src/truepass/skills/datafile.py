"""A file of JSON, JSON Lines or YAML as plain values, and reading those values with errors that say where."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from truepass.core.errors import InputError, newer_format
from truepass.core.textfile import read_text
from truepass.specs.problems import Unreadable
from truepass.specs.tree import Items, Node, Scalar, read_tree
from truepass.system import loosejson

LARGEST = 32 * 2**20
ENDINGS = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")

_DEEPEST = 60
_YES_NO = dict.fromkeys(("true", "yes", "y", "1", "예"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "아니오"), False
)


class _Spelt(float):
    """A number of YAML's that is `1.50` where text is wanted."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


def read_data(path: Path) -> Any:
    """JSON Lines give a list. Raises InputError."""
    return data_in(read_text(path, limit=LARGEST), path)


def data_in(text: str, path: Path) -> Any:
    """What a file at this path would hold. Raises InputError."""
    if not text.strip():
        raise InputError(f"{path}: is empty")
    if text.lstrip().startswith("```"):
        raise InputError(f"{path}: starts with a Markdown code fence. Remove the lines with ```.")
    ending = path.suffix.lower()
    if ending in (".yaml", ".yml") or (ending not in ENDINGS and not text.lstrip().startswith(("{", "["))):
        try:
            return _composed(plain_values(read_tree(text)), 0)
        except Unreadable as fault:
            raise InputError(f"{path}:{fault.problem.line}: {fault}") from fault
    try:
        found = loosejson.documents(text)
        return _composed(found[0] if len(found) == 1 else found, 0)
    except json.JSONDecodeError as error:
        curly = " Use straight quotation marks." * (text[error.pos : error.pos + 1] in ("“", "”", "'", "‘"))
        raise InputError(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}.{curly}") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested more than {_DEEPEST} levels deep") from error


def plain_values(node: Node) -> Any:
    if isinstance(node, Scalar):
        return _Spelt(node.text) if isinstance(node.value, float) else node.value
    if isinstance(node, Items):
        return [plain_values(item) for item in node.items]
    return {key: plain_values(value) for key, value in node.entries.items()}


def _composed(value: Any, depth: int) -> Any:
    """Escapes can spell what the file's own text cannot: decomposed Hangul, half an emoji, a NUL."""
    if depth > _DEEPEST:
        raise RecursionError
    if isinstance(value, str) and not (value.isascii() and "\0" not in value):
        return normalize("NFC", value.replace("\0", "").encode(errors="replace").decode())
    if isinstance(value, dict):
        return {_composed(key, depth): _composed(item, depth + 1) for key, item in value.items()}
    return [_composed(item, depth + 1) for item in value] if isinstance(value, list) else value


@lru_cache(maxsize=4096)
def key_name(key: str) -> str:
    """`expectedOutput`, `Expected Output` and `expected-output` are `expected_output`."""
    return re.sub(r"[\s-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", normalize("NFKC", key).strip())).lower()


def keyed(value: object) -> dict[str, Any]:
    """A table by the names of its keys; an empty one for anything else."""
    return {key_name(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) if isinstance(value, dict | list | bool) else str(value)


def as_truth(value: object) -> bool | None:
    """None for what is neither a yes nor a no."""
    return _YES_NO.get(str(value).strip().lower())


def as_list(value: object) -> list[Any]:
    """One value stands for a list of it. Empty entries are left out."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item not in (None, {}, []) and not (isinstance(item, str) and not item.strip())]


class DataFields:
    """A table whose keys are taken one by one, so that those left over can be named."""

    def __init__(self, table: object, place: str) -> None:
        """`place` starts every error."""
        if not isinstance(table, dict):
            raise InputError(f"{place}: expected keys with values, found {json.dumps(table, ensure_ascii=False)[:60]}")
        self.place = place
        self._left: dict[str, tuple[str, Any]] = {}
        self._twins: dict[str, str] = {}
        for key, value in table.items():
            if (name := key_name(key)) not in self._left or self._left[name][1] is None:
                self._left[name] = (key, value)
            elif value is not None and value != self._left[name][1]:
                self._twins[name] = key

    @property
    def unread(self) -> list[str]:
        return [*(key for key, _ in self._left.values()), *self._twins.values()]

    def has(self, names: str) -> bool:
        return any(name in self._left for name in names.split())

    def peek(self, name: str) -> Any:
        return self._left.get(name, (name, None))[1]

    def take(self, names: str) -> Any:
        """The value of the first of these keys that has one."""
        for name in names.split():
            if name in self._twins:
                raise self.error(f"{self._left[name][0]!r} and {self._twins[name]!r} are one key. Keep one of them.")
            if name in self._left and (value := self._left.pop(name)[1]) is not None:
                return value
        return None

    def take_all(self, names: str) -> list[Any]:
        return [item for name in names.split() for item in as_list(self.take(name))]

    def text(self, names: str) -> str:
        texts = (as_text(value).strip() for name in names.split() if (value := self.take(name)) not in (None, [], {}))
        return next(filter(None, texts), "")

    def flag(self, names: str) -> bool | None:
        if (value := self.take(names)) is None or value == "":
            return None
        if (truth := as_truth(value)) is None:
            raise self.error(f"{names.split()[0]} must be true or false, not {as_text(value)[:60]}")
        return truth

    def count(self, names: str, *, least: int = 0) -> int | None:
        if (value := self.take(names)) is None or value == "":
            return None
        if not re.fullmatch(r"\d{1,9}", str(value).strip()) or int(value) < least:
            raise self.error(f"{names.split()[0]} must be a whole number from {least}, not {as_text(value)[:60]}")
        return int(value)

    def version(self, known: int) -> None:
        if (found := self.count("version") or known) > known:
            raise InputError(newer_format(self.place, found, known))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}: {problem}")

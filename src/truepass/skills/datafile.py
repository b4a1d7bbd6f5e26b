"""A file of JSON, JSON Lines or YAML as plain values, and reading those values with errors that say where."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from truepass import loosejson
from truepass.errors import InputError
from truepass.specs.tree import Items, Node, Scalar, Unreadable, read_tree
from truepass.textfile import read_text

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
    text = read_text(path, limit=LARGEST)
    if not text.strip():
        raise InputError(f"{path}: is empty")
    if text.lstrip().startswith("```"):
        raise InputError(f"{path}: starts with a Markdown code fence. Remove the lines with ```.")
    ending = path.suffix.lower()
    if ending in (".yaml", ".yml") or (ending not in ENDINGS and not text.lstrip().startswith(("{", "["))):
        try:
            return plain_values(read_tree(text))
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


def key_name(key: str) -> str:
    """`expectedOutput`, `Expected Output` and `expected-output` are `expected_output`."""
    return re.sub(r"[\s-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", normalize("NFKC", key).strip())).lower()


def as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) if isinstance(value, dict | list | bool) else str(value)


def as_list(value: object) -> list[Any]:
    """One value stands for a list of it. Empty entries are left out."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item not in (None, {}, []) and not (isinstance(item, str) and not item.strip())]


class Fields:
    """A table whose keys are taken one by one, so that those left over can be named."""

    def __init__(self, table: object, place: str) -> None:
        """`place` starts every error."""
        if not isinstance(table, dict):
            raise InputError(f"{place}: expected keys with values, found {json.dumps(table, ensure_ascii=False)[:60]}")
        self.place = place
        self._left: dict[str, tuple[str, Any]] = {}
        for key, value in table.items():
            self._left[key if key_name(key) in self._left else key_name(key)] = (key, value)

    @property
    def unread(self) -> list[str]:
        return [key for key, _ in self._left.values()]

    def has(self, names: str) -> bool:
        return any(name in self._left for name in names.split())

    def peek(self, name: str) -> Any:
        return self._left.get(name, (name, None))[1]

    def take(self, names: str) -> Any:
        """The value of the first of these keys that has one."""
        for name in names.split():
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
        if (word := str(value).strip().lower()) not in _YES_NO:
            raise self.error(f"{names.split()[0]} must be true or false, not {as_text(value)[:60]}")
        return _YES_NO[word]

    def count(self, names: str, *, least: int = 0) -> int | None:
        if (value := self.take(names)) is None:
            return None
        if not re.fullmatch(r"\d{1,9}", str(value).strip()) or int(value) < least:
            raise self.error(f"{names.split()[0]} must be a whole number from {least}, not {as_text(value)[:60]}")
        return int(value)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}: {problem}")


class Lines:
    """Finds the lines of a file's values, which are asked for in about the file's order."""

    def __init__(self, text: str) -> None:
        self._text, self._offset, self._line = text, 0, 1

    def next(self, needle: str) -> int:
        """Of the first one after the last that was found."""
        if (at := self._find([needle], self._offset + 1)) is None and (at := self._find([needle], 0)) is None:
            return self._line
        self._offset, self._line = at, self._line_at(at)
        return self._line

    def near(self, *needles: str) -> int:
        """Of the first that stands after the last `next`, without moving on."""
        at = self._find(needles, self._offset)
        return self._line if at is None else self._line_at(at)

    def _line_at(self, at: int) -> int:
        return self._line + self._text.count("\n", self._offset, at) - self._text.count("\n", at, self._offset)

    def _find(self, needles: Iterable[str], start: int) -> int | None:
        for needle in (piece for each in needles if (piece := each.strip().partition("\n")[0][:50])):
            for form in (json.dumps(needle, ensure_ascii=False)[1:-1], json.dumps(needle)[1:-1], needle):
                if (at := self._text.find(form, start)) >= 0:
                    return at
        return None

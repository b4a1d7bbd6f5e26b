"""Reading a map whose keys and values people spell in many ways. The first fault raises InputError with its place."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

from truepass.core.errors import InputError, newer_format
from truepass.core.messages import Message, say
from truepass.system.datafiles.located import on_line_of

_YES = ("true", "yes", "y", "1", "예")
_NO = ("false", "no", "n", "0", "아니오")


@lru_cache(maxsize=4096)
def key_name(key: str) -> str:
    """Spell a key one way: `expectedOutput`, `Expected Output` and `expected-output` give `expected_output`."""
    return re.sub(r"[\s-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", normalize("NFKC", key).strip())).lower()


def keyed(value: object) -> dict[str, Any]:
    """Return a map with each key spelt as `key_name` does, or an empty map if the value is none."""
    return {key_name(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    """Return any value as text. A map, a list or a boolean is written as JSON."""
    text = json.dumps(value, ensure_ascii=False, indent=2) if isinstance(value, dict | list | bool) else str(value)
    return on_line_of(value, text)


def as_stripped_text(value: object) -> str:
    """Return `as_text` without space around it. Unlike `str.strip`, this keeps the value's line."""
    return on_line_of(value, as_text(value).strip())


def as_truth(value: object) -> bool | None:
    """Read a yes or a no in any usual spelling. Return None for anything else."""
    word = str(value).strip().lower()
    if word in _YES:
        return True
    return False if word in _NO else None


def as_list(value: object) -> list[Any]:
    """Return a list without its empty entries. A single value counts as a list of one."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item not in (None, {}, []) and not (isinstance(item, str) and not item.strip())]


class _KeyAndValue(NamedTuple):
    key: str
    """As the file spells it."""
    value: Any


class DataFields:
    """A map whose keys are taken one by one, so that those left over can be reported.

    Keys are compared by `key_name`. A parameter called `names` lists the synonyms of one key, with spaces between them.
    """

    def __init__(self, table: object, place: Message | str) -> None:
        """`place` starts every error, as in `evals.json: case 3`. Raises InputError if `table` is no map."""
        if not isinstance(table, dict):
            raise InputError(
                say("errors.data.not_a_map", place=place, found=json.dumps(table, ensure_ascii=False)[:60])
            )
        self.place = place
        self._left: dict[str, _KeyAndValue] = {}
        self._clashes: dict[str, str] = {}
        """For a key that stands in two spellings with different values, the second spelling."""
        for key, value in table.items():
            name = key_name(key)
            if self.peek(name) is None:
                self._left[name] = _KeyAndValue(key, value)
            elif value is not None and value != self.peek(name):
                self._clashes[name] = key

    @property
    def unread(self) -> list[str]:
        """The keys that have not been taken, as the file spells them."""
        return [*(entry.key for entry in self._left.values()), *self._clashes.values()]

    def has(self, names: str) -> bool:
        return any(name in self._left for name in names.split())

    def peek(self, name: str) -> Any:
        """Return a key's value, or None, and leave the key unread."""
        return self._left[name].value if name in self._left else None

    def take(self, names: str) -> Any:
        """Return the value of the first of these keys that has one, or None. The later synonyms stay unread."""
        for name in names.split():
            if name in self._clashes:
                raise self.error(say("errors.data.one_key", first=self._left[name].key, second=self._clashes[name]))
            if name in self._left and (value := self._left.pop(name).value) is not None:
                return value
        return None

    def take_all(self, names: str) -> list[Any]:
        """Take every one of these keys, and return their values as one list."""
        return [item for name in names.split() for item in as_list(self.take(name))]

    def text(self, names: str) -> str:
        """Return the first value of these keys that is not blank, as text without space around it; or else ""."""
        for name in names.split():
            value = self.take(name)
            if value not in (None, [], {}) and (text := as_stripped_text(value)):
                return text
        return ""

    def flag(self, names: str) -> bool | None:
        if (value := self.take(names)) is None or value == "":
            return None
        if (truth := as_truth(value)) is None:
            raise self.error(say("errors.data.not_a_flag", key=names.split()[0], value=as_text(value)[:60]))
        return truth

    def count(self, names: str, *, least: int = 0) -> int | None:
        if (value := self.take(names)) is None or value == "":
            return None
        if not re.fullmatch(r"\d{1,9}", str(value).strip()) or int(value) < least:
            raise self.error(
                say("errors.data.not_a_count", key=names.split()[0], least=least, value=as_text(value)[:60])
            )
        return int(value)

    def version(self, known: int) -> None:
        """Take `version`, and raise InputError if it is later than the one that this truepass knows."""
        if (found := self.count("version") or known) > known:
            raise InputError(newer_format(self.place, found, known))

    def error(self, problem: Message | str) -> InputError:
        return InputError(say("errors.at", place=self.place, problem=problem))

"""A file of JSON, JSON Lines or YAML as dicts, lists and scalars."""

import json
import re
from collections import defaultdict, deque
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import read_text
from truepass.system import loosejson
from truepass.system.datafiles.cuts import CutValue, cut_values
from truepass.system.datafiles.fields import key_name
from truepass.system.datafiles.located import LocatedText, on_line_of
from truepass.system.datafiles.tree import Items, Node, Table, Unreadable

LARGEST = 32 * 2**20
"""The most bytes that a data file may have."""
ENDINGS = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")

_DEEPEST = 60
# What stands under these keys is only shown, or is one of a few fixed words.
_LABELS = """
    name eval_name title id eval_id description note notes comment reason why tag tags category labels skill skill_name
    type kind role
""".split()  # noqa: SIM905


class _SpeltNumber(float):
    """A number that prints as it was written, so that `contains: 1.50` looks for "1.50" and not for "1.5"."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


def read_data(path: Path) -> Any:
    """Return what the file holds. JSON Lines give a list. Raises InputError."""
    return data_in(read_text(path, limit=LARGEST), path)


def data_in(text: str, path: Path, *, located: bool = False) -> Any:
    """Return what a file with this text and path holds. Raises InputError.

    With `located`, every string and key knows its line: see `line_of`. That takes a second pass over JSON, so only
    lint asks for it.
    """
    if not text.strip():
        raise InputError(say("errors.data.empty", path=path))
    if text.lstrip().startswith("```"):
        raise InputError(say("errors.data.fenced", path=path))
    try:
        if _is_yaml(text, path):
            from truepass.system.datafiles.yamlparser import read_tree

            tree = read_tree(text)
            _refuse_cut_values(tree)
            return _cleaned(yaml_values(tree, located=located))
        return _cleaned(_json_values(text, located=located))
    except Unreadable as fault:
        raise InputError(say("errors.at", place=f"{path}:{fault.line}", problem=fault)) from fault
    except json.JSONDecodeError as error:
        problem = say("errors.data.not_json", path=path, line=error.lineno, column=error.colno, reason=error.msg)
        if text.startswith(("“", "”", "'", "‘"), error.pos):
            problem = say("errors.data.straight_quotes", problem=problem)
        raise InputError(problem) from error
    except ValueError as error:
        raise InputError(say("errors.at", place=path, problem=error)) from error
    except RecursionError as error:
        raise InputError(say("errors.data.too_deep", path=path, deepest=_DEEPEST)) from error


def cut_values_in(text: str, path: Path) -> list[CutValue]:
    """For a file that `data_in` reads: return the values that it let through although they may have lost their end."""
    if not _is_yaml(text, path):
        return []
    from truepass.system.datafiles.yamlparser import read_tree

    return list(cut_values(read_tree(text)))


def _refuse_cut_values(tree: Node) -> None:
    """Raise Unreadable where a part of a prompt or a check would be used in place of the whole."""
    for cut in cut_values(tree):
        if cut.is_likely and not (cut.keys and key_name(cut.keys[-1]) in _LABELS):
            raise Unreadable(cut.line, "cut_value.likely", **cut.words)


def _is_yaml(text: str, path: Path) -> bool:
    ending = path.suffix.lower()
    if ending in ENDINGS:
        return ending in (".yaml", ".yml")
    return not text.lstrip().startswith(("{", "["))


def yaml_values(node: Node, *, located: bool = False) -> Any:
    """Return a node as dicts, lists and scalars, in which a fraction prints as it was written."""
    if isinstance(node, Items):
        return [yaml_values(item, located=located) for item in node.items]
    if isinstance(node, Table):
        return {
            LocatedText(key, node.lines[key]) if located else key: yaml_values(value, located=located)
            for key, value in node.entries.items()
        }
    value = node.value
    if isinstance(value, str) and located:
        return LocatedText(value, node.text_line)
    return _SpeltNumber(node.text) if isinstance(value, float) else value


def _json_values(text: str, *, located: bool) -> Any:
    documents = loosejson.documents(text)
    value = documents[0] if len(documents) == 1 else documents
    return _with_lines(value, _lines_of_strings(text)) if located else value


def _lines_of_strings(text: str) -> dict[str, deque[int]]:
    """Map each string of a valid JSON text to the lines on which it stands, in order. `json` reports no positions."""
    lines: dict[str, deque[int]] = defaultdict(deque)
    decoder = json.JSONDecoder(strict=False)
    line, counted = 1, 0
    for found in re.finditer(r'(?s)"(?:[^"\\]|\\.)*+"', loosejson.without_comments(text)):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        lines[decoder.decode(found[0])].append(line)
    return lines


def _with_lines(value: Any, lines: dict[str, deque[int]]) -> Any:
    """Give each string the next of its lines. The walk meets the strings in the order in which the text has them."""
    if isinstance(value, str):
        return LocatedText(value, lines[value].popleft())
    if isinstance(value, dict):
        return {_with_lines(key, lines): _with_lines(item, lines) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_lines(item, lines) for item in value]
    return value


def _cleaned(value: Any, depth: int = 0) -> Any:
    """Mend what escapes can spell and a file's own text cannot: decomposed Hangul, half an emoji, a NUL."""
    if depth > _DEEPEST:
        raise RecursionError
    if isinstance(value, str):
        if value.isascii() and "\0" not in value:
            return value
        return on_line_of(value, normalize("NFC", value.replace("\0", "").encode(errors="replace").decode()))
    if isinstance(value, dict):
        return {_cleaned(key, depth): _cleaned(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, depth + 1) for item in value]
    return value

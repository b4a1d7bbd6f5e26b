"""The cells of an xlsx file as text. A library for it would add 3 MB to every installation; tests compare with one."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

_MOST_COLUMNS = 16_384
# The built-in number formats, with those of Korean, Japanese and Chinese editions.
_DATE_FORMATS = {*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)}
_ELAPSED_FORMAT = 46
_ELAPSED = re.compile(r"\[(?:hh?|mm?|ss?)\]", re.IGNORECASE)
_LITERALS = re.compile(r'"[^"]*"|\[[^][]*\]|[_\\].')
_CELL = re.compile(r"([A-Z]{1,3})\d+")
_REFERENCE = re.compile(
    r"""(?P<kept>"[^"]*"|'[^']*'|\[[^][]*\])|(?<![\w.$])"""
    r"(?:\$?[A-Z]{1,3}\$?\d{1,7}|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d{1,7}:\$?\d{1,7})(?![\w.(!\[])"
)


class _Book(NamedTuple):
    strings: list[str]
    styles: list[type[datetime | timedelta] | None]
    """What a number in each style stands for."""
    is_from_1904: bool


def workbook_lines(archive: ZipFile) -> Iterator[str]:
    """A formula shows with its stored value. One that a script wrote has none until a spreadsheet opens it."""
    name = next(path for kind, path in _related(archive, "").values() if kind == "officeDocument")
    workbook, parts = fromstring(archive.read(name)), _related(archive, name)
    paths = dict(parts.values())
    book = _Book(
        [_text(item) for item in _each(archive, paths["sharedStrings"], "si")] if "sharedStrings" in paths else [],
        _styles(fromstring(archive.read(paths["styles"]))) if "styles" in paths else [],
        any(found.get("date1904") in ("1", "true") for found in workbook.iterfind("{*}workbookPr")),
    )
    for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
        kind, path = parts[next(value for key, value in sheet.items() if key.endswith("}id"))]
        if kind == "worksheet":
            yield f"Sheet: {sheet.get('name')}"
            yield from _rows(_each(archive, path, "row"), book)


def _related(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the path of each part that this one refers to, by its id."""
    folder, name = posixpath.split(part)
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    }


def _each(archive: ZipFile, path: str, tag: str) -> Iterator[Element]:
    with archive.open(path) as file:
        for _event, element in iterparse(file):
            if element.tag.rpartition("}")[2] == tag:
                yield element
                element.clear()


def _text(item: Element) -> str:
    text = "".join(run.text or "" for run in (*item.iterfind("{*}t"), *item.iterfind("{*}r/{*}t")))
    return re.sub(r"_x(005F|000[9AD])_", lambda escape: chr(int(escape[1], 16)), text)


def _styles(sheet: Element) -> list[type[datetime | timedelta] | None]:
    meanings: dict[int, type[datetime | timedelta] | None] = dict.fromkeys(_DATE_FORMATS, datetime)
    meanings[_ELAPSED_FORMAT] = timedelta
    for own in sheet.iterfind("{*}numFmts/{*}numFmt"):
        code = own.get("formatCode", "").partition(";")[0]
        is_date = re.search("[dmhys]", _LITERALS.sub("", code), re.IGNORECASE)
        meanings[int(own.attrib["numFmtId"])] = timedelta if _ELAPSED.search(code) else datetime if is_date else None
    return [meanings.get(int(style.get("numFmtId", 0))) for style in sheet.iterfind("{*}cellXfs/{*}xf")]


def _rows(rows: Iterator[Element], book: _Book) -> Iterator[str]:
    # A formula that was filled down or across is stored once, in its first cell.
    filled: dict[str, tuple[str, int, int]] = {}
    number = 0
    for row in rows:
        number, column, cells = int(float(row.get("r", number + 1))), 0, {}
        for cell in row.iterfind("{*}c"):
            column = _column(place[1]) if (place := _CELL.fullmatch(cell.get("r", ""))) else column + 1
            if column > _MOST_COLUMNS:
                raise ValueError("it has too many columns")
            shown = _value(cell, book)
            if (stored := cell.find("{*}f")) is not None:
                formula = stored.text or ""
                if stored.get("t") == "shared":
                    first, top, left = filled.setdefault(stored.get("si", ""), (formula, number, column))
                    formula = formula or _moved(first, number - top, column - left)
                shown = f"{shown} (={formula})" if shown else f"={formula}"
            if shown:
                cells[column] = shown
        if cells:
            yield f"{number}: {' | '.join(cells.get(column, '') for column in range(1, max(cells) + 1))}"


def _value(cell: Element, book: _Book) -> str:
    kind, stored = cell.get("t", "n"), cell.findtext("{*}v")
    if kind == "inlineStr":
        return "".join(map(_text, cell.iterfind("{*}is")))
    if not stored:
        return ""
    if kind == "s":
        return book.strings[int(stored)]
    if kind == "b":
        return str(stored in ("1", "true"))
    if kind != "n":
        return stored
    number = int(stored) if stored.lstrip("-").isdecimal() else float(stored)
    # A number that no date can be is shown as it is.
    with suppress(IndexError, OverflowError, ValueError):
        if meaning := book.styles[int(cell.get("s", 0))]:
            span = timedelta(milliseconds=round(number * 86_400_000))
            return str(span) if meaning is timedelta else _date(span, book)
    return str(number)


def _date(span: timedelta, book: _Book) -> str:
    if span.days == 0:
        return str((datetime.min + span).time())
    # Excel counts a 29 February 1900.
    start = datetime(1904, 1, 1) if book.is_from_1904 else datetime(1899, 12, 31 if 0 < span.days < 60 else 30)
    return str(start + span)


def _moved(formula: str, down: int, across: int) -> str:
    def coordinate(found: re.Match[str]) -> str:
        if found[0].startswith("$"):
            return found[0]
        return str(int(found[0]) + down) if found[0].isdecimal() else _letters(_column(found[0]) + across)

    return _REFERENCE.sub(lambda found: found["kept"] or re.sub(r"\$?(?:[A-Z]+|\d+)", coordinate, found[0]), formula)


def _column(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return (_letters(rest) if rest > 0 else "") + chr(ord("A") + last)

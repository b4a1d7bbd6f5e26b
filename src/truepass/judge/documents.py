"""The text of a file that an agent produced: plain text and CSV, xlsx, docx, pptx and PDF."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import decode

MOST_CHARACTERS = 4_000_000
_LARGEST_UNPACKED = 200 * 2**20
_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384


class UnreadableDocument(Exception):
    """A file has no text that can be read. The message says why."""

    is_too_large = False


class _TooLarge(UnreadableDocument):
    is_too_large = True


def text_in(name: str, data: bytes) -> str:
    """Return the text of a file, whose name's ending tells its format. Raises UnreadableDocument."""
    ending = name.rpartition(".")[2].lower()
    if ending in _READERS:
        return _extracted(ending, data)
    try:
        return decode(data, name=name)
    except InputError:
        raise UnreadableDocument(say("run_faults.judge.not_a_document")) from None


@lru_cache(maxsize=16)
def _extracted(ending: str, data: bytes) -> str:
    lines, size = [], 0
    try:
        with warnings.catch_warnings(action="ignore"):
            for line in _READERS[ending](data):
                lines.append(line)
                size += len(line) + 1
                if size > MOST_CHARACTERS:
                    raise _TooLarge(str(say("run_faults.judge.too_many_characters", most=f"{MOST_CHARACTERS:,}")))
    except UnreadableDocument:
        raise
    except Exception as error:
        # A damaged file can make these libraries raise anything.
        raise UnreadableDocument(
            say("run_faults.judge.bad_document", ending=ending, error=str(error)[:80] or type(error).__name__)
        ) from error
    if ending == "pdf" and not "".join(lines).strip():
        raise UnreadableDocument(say("run_faults.judge.scanned_pdf"))
    return "\n".join(lines)


def _archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_UNPACKED:
        raise _TooLarge(say("run_faults.judge.too_large_unpacked"))
    return archive


def _workbook(data: bytes) -> Iterator[str]:
    """A formula shows with its stored value. One that a script wrote has none until a spreadsheet opens it."""
    from openpyxl import load_workbook

    # For its check of the unpacked size.
    _archive(data).close()
    # openpyxl gives either the formulas or their values, so the file is read twice.
    formulas = load_workbook(io.BytesIO(data), read_only=True, keep_links=False)
    values = load_workbook(io.BytesIO(data), read_only=True, keep_links=False, data_only=True)
    for written, computed in zip(formulas.worksheets, values.worksheets, strict=True):
        yield f"Sheet: {written.title}"
        rows = zip(_rows(written), _rows(computed), strict=True)
        for number, (cells, results) in enumerate(rows, 1):
            if text := _row_text(cells, results):
                yield f"{number}: {text}"


def _rows(sheet: Any) -> Iterator[Sequence[object]]:
    # Some programs state a wrong size for a sheet, and openpyxl would leave out the cells beyond it.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.values, 1):
        # openpyxl fills each gap with empty rows, however far off the next one claims to be.
        if number > _MOST_ROWS or len(row) > _MOST_COLUMNS:
            raise ValueError(say("run_faults.judge.sheet_too_large"))
        yield row


def _row_text(cells: Sequence[object], results: Sequence[object]) -> str:
    texts = [_cell_text(cell, result) for cell, result in zip(cells, results, strict=True)]
    while texts and not texts[-1]:
        texts.pop()
    return " | ".join(texts)


def _cell_text(written: object, result: object) -> str:
    # An array formula and a data table come as objects, and only the first of them has a text.
    if hasattr(written, "ref"):
        written = getattr(written, "text", None)
    if written is None:
        return "" if result is None else str(result)
    if result is None or result == written:
        return str(written)
    return f"{result} ({written})"


def _office(data: bytes) -> Iterator[str]:
    """Yield the paragraphs of a docx or a pptx: the body before headers and notes, and slide 2 before slide 10."""
    archive = _archive(data)
    wanted = r"word/(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml|ppt/slides/slide\d+\.xml"
    names = [name for name in archive.namelist() if re.fullmatch(wanted, name)]
    if not names:
        raise ValueError(say("run_faults.judge.no_document"))
    for name in sorted(names, key=lambda name: ("document" not in name, len(name), name)):
        if name.startswith("ppt"):
            yield f"Slide {re.sub(r'[^0-9]', '', name)}"
        yield from _paragraphs(ElementTree.fromstring(archive.read(name)))


def _paragraphs(element: ElementTree.Element) -> Iterator[str]:
    """Yield a line for each paragraph, and one for each row of a table."""
    if _tag(element) == "tr":
        yield " | ".join(" ".join(_paragraphs(cell)) for cell in element if _tag(cell) == "tc")
    elif _tag(element) == "p":
        text = "".join(map(_node_text, element.iter()))
        if text.strip():
            yield _heading_mark(element) + text
    else:
        for child in element:
            yield from _paragraphs(child)


def _node_text(node: ElementTree.Element) -> str:
    if _tag(node) == "t":
        return node.text or ""
    return {"tab": "\t", "br": "\n", "numPr": "- "}.get(_tag(node), "")


def _heading_mark(paragraph: ElementTree.Element) -> str:
    """Return Markdown's mark for the paragraph's style, such as `## ` for Heading2."""
    style = "".join(value for node in paragraph.iter() if _tag(node) == "pStyle" for value in node.attrib.values())
    heading = re.fullmatch(r"Heading([1-6])", style)
    return "#" * int(heading[1]) + " " if heading else ""


def _tag(node: ElementTree.Element) -> str:
    """Return the element's name without its namespace."""
    return node.tag.rpartition("}")[2]


def _pdf(data: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    for page in PdfReader(io.BytesIO(data)).pages:
        yield page.extract_text()


_READERS = {"xlsx": _workbook, "xlsm": _workbook, "docx": _office, "pptx": _office, "pdf": _pdf}

"""The one home of the Markdown parser: a document as a flat run of headings, paragraphs, list items and tables."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from truepass.specs.problems import DEEPEST, Unreadable, error


class Heading(NamedTuple):
    line: int
    level: int
    text: str


class Paragraph(NamedTuple):
    """A paragraph, the first paragraph of a list item, or a block of code."""

    line: int
    text: str
    depth: int = 0
    """How many lists it is in."""
    is_item: bool = False
    number: str = ""
    fence: str | None = None
    """The language of a block of code."""


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


class Grid(NamedTuple):
    head: Row
    rows: list[Row]


Block = Heading | Paragraph | Grid


def read_blocks(document: str) -> list[Block]:
    """Emphasis is dropped and code spans are kept. Comments and front matter are no part of a plan.

    Raises Unreadable.
    """
    document = _without_comments(re.sub(r"(?s)\A---\n\w+:.*?\n---\n", lambda found: _line_ends(found[0]), document))
    lines = document.split("\n")
    # A list and its item are a level each. Past its own limit, the parser drops the rest of the document unsaid.
    options = {"html": False, "maxNesting": 2 * DEEPEST + 10}
    tokens = MarkdownIt("commonmark", options).enable("table").disable("inline").parse(document)
    blocks: list[Block] = []
    depth, number, opening = 0, "", False
    grid: Grid | None = None
    for place, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        if token.map and token.level > 2 * DEEPEST + 1:
            raise Unreadable(error(line, "syntax.too_deep", most=DEEPEST))
        if token.type == "list_item_open":
            depth, number, opening = depth + 1, token.info, True
        elif token.type == "list_item_close":
            depth, opening = depth - 1, False
        elif token.type == "heading_open":
            blocks.append(Heading(line, int(token.tag[1]), _plain(tokens[place + 1].content)))
        elif token.type == "paragraph_open":
            blocks.append(Paragraph(line, _plain(tokens[place + 1].content), depth, opening, number if opening else ""))
            opening = False
        elif token.type in ("fence", "code_block"):
            blocks.append(
                Paragraph(line + (token.type == "fence"), token.content, depth, fence=token.info.strip().lower())
            )
        elif token.type == "table_open":
            blocks.append(grid := Grid(_row(line, lines), []))
        elif token.type == "tr_open" and grid and line != grid.head.line:
            grid.rows.append(_row(line, lines))
    return blocks


def _without_comments(document: str) -> str:
    """In code, `<!--` is text. A comment that starts within a line must end within its paragraph."""
    marks = re.compile(r"(?m)^[ \t>]*+(```|~~~)[^`\n]*+$|(?<!`)`++[^`\n]++`+|(^[ \t]*+)?(<!--)")
    parts, kept, place, end = [], 0, 0, 0
    while found := marks.search(document, place):
        place = found.end()
        if found[1] and (closing := document.find(found[1], place)) >= 0:
            place = closing + len(found[1])
        elif found[3]:
            if end < place and (end := document.find("-->", place)) < 0:
                break
            if found[2] is None and (gap := document.find("\n\n", place, end)) >= 0:
                place = gap
                continue
            parts += [document[kept : found.start(3)], _line_ends(document[place:end])]
            kept = place = end + len("-->")
    return "".join([*parts, document[kept:]])


def _line_ends(text: str) -> str:
    return "\n" * text.count("\n")


def _row(line: int, lines: list[str]) -> Row:
    """Cells part at each bar outside a code span: people rarely escape the pipe of a command."""
    source = lines[line - 1].strip().lstrip("> ").removeprefix("|")
    hidden = re.sub(
        r"\\\||`[^`]*`" if source.count("`") % 2 == 0 else r"\\\|", lambda found: "x" * len(found[0]), source
    )
    bars = [-1, *(found.start() for found in re.finditer(r"\|", hidden))]
    ends = bars[1:] if hidden.endswith("|") else [*bars[1:], len(source)]
    cells = (source[start + 1 : end].replace("\\|", "|") for start, end in zip(bars, ends, strict=False))
    return Row(line, tuple(_plain(re.sub(r"<br ?/?>", "; ", cell)) for cell in cells))


def _plain(text: str) -> str:
    marks = (
        r"(`[^`]*`)|\*\*|(?<!\w)__|__(?!\w)|\\(?=[\[\]_*])"
        r"|\[([^\[\]]{1,200})\]\([^()\s]*\)|(?<![\w*])[*_](\w[^*_\n]{0,80})[*_](?!\w)"
    )
    return re.sub(marks, lambda found: found[1] or found[2] or found[3] or "", text).replace("\u00a0", " ").strip()

"""The one home of the Markdown parser: a document as a flat run of headings, paragraphs, list items and tables."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from truepass.specs.plans.wording import blanked
from truepass.system.datafiles.tree import DEEPEST, Unreadable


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
    """The number of an item in a numbered list."""
    fence: str | None = None
    """The language of a block of code, which may be ""; None for a paragraph."""


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


class Grid(NamedTuple):
    head: Row
    rows: list[Row]


Block = Heading | Paragraph | Grid


def read_blocks(document: str) -> list[Block]:
    """Return the blocks of a document in order, without its comments and front matter. Raises Unreadable.

    Emphasis and link targets are dropped from the text, and code spans are kept.
    """
    document = _without_comments(_without_front_matter(document))
    lines = document.split("\n")
    tokens = _tokens(document)
    blocks: list[Block] = []
    depth = 0
    item: Token | None = None  # The list item that has had no paragraph yet.
    grid: Grid | None = None
    for place, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        match token.type:
            case "list_item_open":
                depth, item = depth + 1, token
            case "list_item_close":
                depth, item = depth - 1, None
            case "heading_open":
                blocks.append(Heading(line, int(token.tag[1]), _plain(tokens[place + 1].content)))
            case "paragraph_open":
                text = _plain(tokens[place + 1].content)
                blocks.append(Paragraph(line, text, depth, is_item=item is not None, number=item.info if item else ""))
                item = None
            case "fence":
                blocks.append(Paragraph(line + 1, token.content, depth, fence=token.info.strip().lower()))
            case "code_block":
                blocks.append(Paragraph(line, token.content, depth, fence=""))
            case "table_open":
                grid = Grid(_row(line, lines), [])
                blocks.append(grid)
            case "tr_open" if grid and line != grid.head.line:
                grid.rows.append(_row(line, lines))
    return blocks


def _tokens(document: str) -> list[Token]:
    # A list and its item are a level each. Past its own limit, the parser drops the rest of the document unsaid.
    options = {"html": False, "maxNesting": 2 * DEEPEST + 10}
    tokens = MarkdownIt("commonmark", options).enable("table").disable("inline").parse(document)
    for token in tokens:
        if token.map and token.level > 2 * DEEPEST + 1:
            raise Unreadable(token.map[0] + 1, "syntax.too_deep", most=DEEPEST)
    return tokens


def _without_front_matter(document: str) -> str:
    return re.sub(r"(?s)\A---\n\w+:.*?\n---\n", lambda found: _line_ends(found[0]), document)


def _without_comments(document: str) -> str:
    """Remove the HTML comments and keep their line ends.

    In code, `<!--` is text. A comment that starts within a line must end within its paragraph.
    """
    marks = re.compile(
        r"(?m)^[ \t>]*+(?P<fence>```|~~~)[^`\n]*+$"
        r"|(?<!`)`++[^`\n]++`+"  # A code span, which is only skipped.
        r"|(?P<line_start>^[ \t]*+)?(?P<comment><!--)"
    )
    parts = []
    copied = place = 0
    closer = 0  # The next `-->`. It is remembered, so that many openers do not each search the whole document.
    while found := marks.search(document, place):
        place = found.end()
        if found["fence"] and (closing := document.find(found["fence"], place)) >= 0:
            place = closing + len(found["fence"])
        elif found["comment"]:
            if closer < place:
                closer = document.find("-->", place)
            if closer < 0:
                break
            if found["line_start"] is None and (gap := document.find("\n\n", place, closer)) >= 0:
                place = gap
                continue
            parts += [document[copied : found.start("comment")], _line_ends(document[place:closer])]
            copied = place = closer + len("-->")
    return "".join([*parts, document[copied:]])


def _line_ends(text: str) -> str:
    """Return only the line ends of a text, which keep the numbers of the later lines when it is removed."""
    return "\n" * text.count("\n")


def _row(line: int, lines: list[str]) -> Row:
    """Split a line of a table at each bar outside a code span: people rarely escape the pipe of a command."""
    source = lines[line - 1].strip().lstrip("> ").removeprefix("|")
    has_whole_spans = source.count("`") % 2 == 0
    hidden = blanked(r"\\\||`[^`]*`" if has_whole_spans else r"\\\|", source)
    bars = [-1, *(found.start() for found in re.finditer(r"\|", hidden))]
    ends = bars[1:] if hidden.endswith("|") else [*bars[1:], len(source)]
    cells = (source[start + 1 : end].replace("\\|", "|") for start, end in zip(bars, ends, strict=False))
    return Row(line, tuple(_plain(re.sub(r"<br ?/?>", "; ", cell)) for cell in cells))


def _plain(text: str) -> str:
    """Remove emphasis, backslash escapes and the targets of links. Code spans stay as they are."""
    marks = (
        r"(`[^`]*`)|\*\*|(?<!\w)__|__(?!\w)|\\(?=[\[\]_*])"
        r"|\[([^\[\]]{1,200})\]\([^()\s]*\)|(?<![\w*])[*_](\w[^*_\n]{0,80})[*_](?!\w)"
    )
    return re.sub(marks, lambda found: found[1] or found[2] or found[3] or "", text).replace("\u00a0", " ").strip()

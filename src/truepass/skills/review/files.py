"""An agent's files and answers as plain data for the page, which builds each element itself and parses no markup."""

import base64
import csv
import io
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from truepass.core.masking import Verbatim, holds_secret, mask, mask_file
from truepass.judge.documents import UnreadableDocument, text_in
from truepass.judge.evidence import shortened

LONGEST_TEXT = 100_000
LARGEST_EMBEDDED = 3 * 2**20

_MOST_ROWS = 200
_DEEPEST = 50
_IMAGES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "svg": "svg+xml"}

Tree = list[Any]
"""A tag, then its children, which are texts and trees. An item of a numbered list has its number first."""


def shown_file(name: str, data: bytes, redact: Callable[[str], str] = str) -> dict[str, Any]:
    """Describe a file for the page, with one of the keys `image`, `rows`, `markdown`, `text` and `problem`.

    A file that is no plain text also gets `download`. If `redact` takes something out of its text, `veiled` has the
    keys that blind mode shows in their place.
    """
    ending = name.rpartition(".")[2].lower()
    found: dict[str, Any] = {"name": name, "size": file_size(len(data))}
    # Inputs, and the outputs that another tool stored, were never masked.
    data = mask_file(data)
    can_embed = len(data) <= LARGEST_EMBEDDED and ending not in ("md", "txt", "csv") and not holds_secret(data)
    embedded = Verbatim(base64.b64encode(data).decode() if can_embed else "")
    if ending in _IMAGES and embedded:
        # No script runs in a picture that an <img> shows, an SVG included.
        return found | {"image": Verbatim(f"data:image/{_IMAGES[ending]};base64,{embedded}")}
    try:
        whole = text_in(name, data)
    except UnreadableDocument as reason:
        return found | {"problem": str(reason), "download": embedded}
    text = shortened(whole, LONGEST_TEXT)
    found |= _shown_text(text, ending)
    if ending in ("pdf", "docx", "xlsx", "xlsm", "pptx"):
        # A document cannot be masked, so of one that holds a secret the page has only the masked text.
        found["download"] = embedded if mask(whole) == whole else ""
    if (redacted := redact(text)).strip() != text.strip():
        found["veiled"] = _shown_text(redacted, ending)
    return found


def _shown_text(text: str, ending: str) -> dict[str, Any]:
    if ending in ("csv", "tsv"):
        return _as_table(text, "\t" if ending == "tsv" else ",")
    if ending in ("md", "markdown"):
        return {"markdown": shown_markdown(text)}
    return {"text": text}


def file_size(size: int) -> str:
    return f"{size} B" if size < 1024 else f"{size / 1024:,.0f} KB"


def _as_table(text: str, delimiter: str) -> dict[str, Any]:
    try:
        rows = list(islice(csv.reader(io.StringIO(text), delimiter=delimiter), _MOST_ROWS + 1))
    except csv.Error:
        return {"text": text}
    return {"rows": [row[:50] for row in rows[:_MOST_ROWS]], "more": len(rows) > _MOST_ROWS}


def shown_markdown(text: str) -> dict[str, Any]:
    """Return Markdown both parsed and as it was written, since rendering hides some of what a check may be about."""
    return {"tree": markdown_tree(text), "source": shortened(text, LONGEST_TEXT)}


def markdown_tree(text: str) -> Tree:
    """Parse Markdown into a tree of tags.

    HTML stays text, and a link or a picture becomes its words and its address, so that the page loads nothing.
    """
    stack: list[Tree] = [["div"]]
    blocks = _parser().parse(shortened(text, LONGEST_TEXT))
    addresses: list[str] = []
    for token in (each for block in blocks for each in (block.children or [block])):
        if token.type == "link_open":
            addresses.append(str(token.attrs.get("href")))
        elif token.type == "link_close":
            stack[-1].append(["small", f" ({addresses.pop()})"])
        elif token.nesting > 0:
            # Emphasis nests without a limit, and JSON does not.
            element = stack[-1]
            if len(stack) < _DEEPEST:
                element = ["span" if token.hidden else token.tag]
                if token.type == "list_item_open" and token.info:
                    element.append(int(token.info))
                stack[-1].append(element)
            stack.append(element)
        elif token.nesting < 0:
            stack.pop()
        else:
            stack[-1].append(_leaf(token))
    return stack[0]


def _leaf(token: Token) -> Tree | str:
    if token.type == "code_inline":
        return ["code", token.content]
    if token.type in ("fence", "code_block"):
        return ["pre", token.content]
    if token.type == "image":
        return ["small", f"[{token.content}] ({token.attrs.get('src')})"]
    return [token.tag] if token.tag in ("br", "hr") else token.content


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])

"""Editing SKILL.md, such as its description, and changing no other byte."""

import json
import re
import textwrap
from collections.abc import Callable
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.textfile import decode, decode_exactly
from truepass.skills.skillfile import SkillFile, parse_skill
from truepass.system.saving import replace_file

_ENTRY = re.compile(
    r"\A\ufeff?\s*---[ \t]*\r?\n(?:(?!---[ \t]*\r?\n)[^\n]*\n)*?[\"']?description[\"']?[ \t]*:"
    r"(?P<value>[^\r\n]*(?:(?:\r?\n[ \t]*)*?\r?\n[ \t]+\S[^\r\n]*)*)"
)
_QUOTED = r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?=\s*(?:#|\Z))"""


def with_description(text: str, description: str, *, name: str) -> str:
    """The description is one line. A block stays a block, and a comment after it stays. Raises InputError."""
    if not (entry := _ENTRY.match(text)):
        raise InputError(f"{name}: has no `description:` line to replace")
    value, (start, end) = entry["value"], entry.span("value")
    if block := re.match(r"([ \t]*[>|][^\r\n]*)(\r?\n)(?:[ \t]*\r?\n)*([ \t]+)", value):
        is_folded = block[1].strip()[0] == ">"
        lines = (
            textwrap.wrap(description, 100, break_long_words=False, break_on_hyphens=False)
            if is_folded
            else [description]
        )
        # A line with less indentation is a comment.
        outside = re.compile(rf"(?<=\S)[ \t]*(?:\r?\n[ \t]*)*?\r?\n(?!{block[3]})[ \t]+\S").search(value, block.end())
        end = start + outside.start() if outside else end
        start, new = start + block.end(1), "".join(f"{block[2]}{block[3]}{line}" for line in lines)
    else:
        # YAML takes the `#12` of "issue #12" for a comment, but its author meant it as part of the description.
        quoted, comment = re.match(_QUOTED, value, re.DOTALL), re.search(r"(?<!\s)\s+#(?!\d)", value)
        end = start + (quoted.end() if quoted else comment.start() if comment else len(value.rstrip()))
        lead = len(value) - len(value.lstrip()) if value.strip() else 0
        is_plain = not quoted and re.fullmatch(r"\w(?:(?!: | #).)* (?:(?!: | #).)*[^:\s]", description)
        start, new = (
            start + lead,
            " " * (not lead) + (description if is_plain else json.dumps(description, ensure_ascii=False)),
        )
    changed = text[:start] + new + text[end:]
    before, after = (parse_skill(Path(name), decode(each.encode(), name=name)) for each in (text, changed))
    others = [{**(each.front or {}), "description": None} for each in (before, after)]
    is_same = after.body == before.body and (others[0] == others[1] or (before.invalid and not after.invalid))
    if after.description != description or not is_same or (after.invalid and not before.invalid):
        raise InputError(
            f"{name}: its description is written in a way that cannot be replaced safely. Put it on one line."
        )
    return changed


def apply_description(skill: SkillFile, description: str) -> None:
    """Raises InputError and OSError."""
    rewrite_file(skill, lambda text: with_description(text, description, name=str(skill.path)))


def rewrite_file(skill: SkillFile, change: Callable[[str], str]) -> None:
    """`change` gets the text with its own line ends. The encoding and the mode stay. Raises InputError and OSError."""
    path = skill.path.resolve()
    data, name = path.read_bytes(), str(skill.path)
    if decode(data, name=name) != skill.text:
        raise InputError(f"{name}: was changed meanwhile, and is left as it is")
    text, encoding = decode_exactly(data, name=name)
    try:
        changed = change(text).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(f"{name}: {encoding} lacks a character of the new text. Save it as UTF-8.") from error
    replace_file(path, changed)

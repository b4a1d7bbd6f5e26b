"""Editing a skill's SKILL.md, above all its description, without changing any other byte."""

import json
import re
import textwrap
from collections.abc import Callable
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.textfile import decode, decode_exactly
from truepass.skills.skillfile import SkillFile, parse_skill
from truepass.system.saving import replace_file

# The value of `description` in the front matter: the rest of its line, and the indented lines that follow.
_ENTRY = re.compile(
    r"\A\ufeff?\s*---[ \t]*\r?\n(?:(?!---[ \t]*\r?\n)[^\n]*\n)*?[\"']?description[\"']?[ \t]*:"
    r"(?P<value>[^\r\n]*(?:(?:\r?\n[ \t]*)*?\r?\n[ \t]+\S[^\r\n]*)*)"
)
# A value in quotes, with at most a comment after it.
_QUOTED = r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?=\s*(?:#|\Z))"""


def with_description(text: str, description: str, *, name: str) -> str:
    """Return the text of a SKILL.md with another description, which must be one line. Raises InputError.

    A `|` or `>` block stays a block, and a comment after the value stays. `name` is what errors call the file.
    """
    if not (entry := _ENTRY.match(text)):
        raise InputError(say("skill_errors.skill.no_description_line", name=name))
    value = _in_block(entry["value"], description) or _inline(entry["value"], description)
    changed = text[: entry.start("value")] + value + text[entry.end("value") :]
    before, after = (parse_skill(Path(name), decode(each.encode(), name=name)) for each in (text, changed))
    if after.description != description or not _is_otherwise_same(before, after):
        raise InputError(say("skill_errors.skill.odd_description", name=name))
    return changed


def _in_block(value: str, description: str) -> str | None:
    """Replace the lines of a `|` or `>` block. Return None if the value is no block."""
    block = re.match(r"([ \t]*[>|][^\r\n]*)(\r?\n)(?:[ \t]*\r?\n)*([ \t]+)", value)
    if not block:
        return None
    header, newline, indent = block.groups()
    lines = [description]
    if header.strip().startswith(">"):
        lines = textwrap.wrap(description, 100, break_long_words=False, break_on_hyphens=False)
    # A line with less indentation is a comment.
    comment = re.compile(rf"(?<=\S)[ \t]*(?:\r?\n[ \t]*)*?\r?\n(?!{indent})[ \t]+\S").search(value, block.end())
    after = value[comment.start() :] if comment else ""
    return header + "".join(f"{newline}{indent}{line}" for line in lines) + after


def _inline(value: str, description: str) -> str:
    """Replace a plain or quoted value. The new one gets quotes if the old one had them, or if YAML needs them."""
    if quoted := re.match(_QUOTED, value, re.DOTALL):
        end = quoted.end()
    # YAML takes the `#12` of "issue #12" for a comment, but its author meant it as part of the description.
    elif comment := re.search(r"(?<!\s)\s+#(?!\d)", value):
        end = comment.start()
    else:
        end = len(value.rstrip())
    space = value.removesuffix(value.lstrip()) if value.strip() else ""
    # Two words or more cannot be read as a number or a boolean. A `: ` or a ` #` would end a plain value.
    is_plain = not quoted and re.fullmatch(r"\w(?:(?!: | #).)* (?:(?!: | #).)*[^:\s]", description)
    written = description if is_plain else json.dumps(description, ensure_ascii=False)
    return (space or " ") + written + value[end:]


def _is_otherwise_same(before: SkillFile, after: SkillFile) -> bool:
    """Whether the edit left the body and the other keys alone, and did not break the YAML."""
    if after.body != before.body or (after.invalid and not before.invalid):
        return False
    # Front matter that was read line by line cannot be compared with the valid YAML that it has become.
    if before.invalid and not after.invalid:
        return True
    old, new = ({**(each.front or {}), "description": None} for each in (before, after))
    return old == new


def apply_description(skill: SkillFile, description: str) -> None:
    """Write another description into the skill's file. Raises InputError and OSError."""
    rewrite_file(skill, lambda text: with_description(text, description, name=str(skill.path)))


def rewrite_file(skill: SkillFile, change: Callable[[str], str]) -> None:
    """Rewrite the skill's file with `change`, which is given the text with its own line ends.

    The encoding and the mode stay. Raises InputError, also if the file has changed since it was read, and OSError.
    """
    path = skill.path.resolve()
    data, name = path.read_bytes(), str(skill.path)
    if decode(data, name=name) != skill.text:
        raise InputError(say("skill_errors.skill.changed_meanwhile", name=name))
    text, encoding = decode_exactly(data, name=name)
    try:
        changed = change(text).encode(encoding)
    except UnicodeEncodeError as error:
        raise InputError(say("skill_errors.skill.encoding", name=name, encoding=encoding)) from error
    replace_file(path, changed)

"""Reading a skill's SKILL.md as leniently as agents do: front matter that is not valid YAML is read line by line."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from truepass.agents.headless.activation import slug
from truepass.agents.toolnames import permissions_in
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.textfile import read_text
from truepass.system.datafiles import as_list, yaml_values
from truepass.system.datafiles.cuts import CutValue, cut_values
from truepass.system.datafiles.tree import Table, Unreadable
from truepass.system.datafiles.yamlparser import read_tree

FILE_NAME = "SKILL.md"
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024

_FRONT = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^[\"']?([\w-]+)[\"']?[ \t]*:(.*(?:\n(?![\"']?[\w-]+[\"']?[ \t]*:|#|\Z).*)*)", re.MULTILINE)
"""A key of the front matter, and the lines of its value."""


class FrontMatterFault(NamedTuple):
    line: int
    """Counted from the first line after the opening `---`."""
    message: Message


class SkillFile(NamedTuple):
    path: Path
    text: str
    front: dict[str, Any] | None
    """None if there is no front matter."""
    body: str
    invalid: FrontMatterFault | None = None
    """Why the front matter is not YAML, and was read line by line."""
    cut: tuple[CutValue, ...] = ()
    """The values of the front matter that YAML ends at a ` #`. Their lines are counted as a fault's is."""

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def name(self) -> str:
        """The name that it is installed under."""
        return slug(self.value("name"))[:LONGEST_NAME] or slug(self.folder.name) or "skill"

    @property
    def description(self) -> str:
        return self.value("description")

    @property
    def allowed_tools(self) -> list[str]:
        return permissions_in(" ".join(map(str, as_list((self.front or {}).get("allowed-tools")))))

    @property
    def fires_by_itself(self) -> bool:
        """Whether an agent may pick the skill without being told to."""
        return self.value("disable-model-invocation").lower() not in ("true", "yes")

    def value(self, key: str) -> str:
        """Return a key of the front matter as text, or "" if it is absent."""
        found = (self.front or {}).get(key)
        return "" if found is None else str(found).strip()

    def line(self, key: str) -> int:
        """Return the line of a key of the front matter, or 1 if it is absent."""
        found = re.search(rf"(?m)^[\"']?{re.escape(key)}[\"']?[ \t]*:", self.text)
        return self.text.count("\n", 0, found.start()) + 1 if found else 1


def skill_file_in(folder: Path) -> Path | None:
    """Return the folder's SKILL.md, in whatever case it is spelt, or None."""
    with suppress(OSError, ValueError):
        names = sorted(name for name in os.listdir(folder) if name.lower() == FILE_NAME.lower())
        return next((folder / name for name in names if (folder / name).is_file()), None)
    return None


def read_skill(path: str | os.PathLike[str], *, quickly: bool = False) -> SkillFile:
    """Read a skill, given its folder or its SKILL.md. Raises InputError.

    `quickly` reads the front matter line by line, without the YAML parser, for callers that read many skills.
    """
    given = Path(os.path.abspath(path))
    file = given if given.name.lower() == FILE_NAME.lower() else skill_file_in(given)
    if file is None:
        raise InputError(say("skill_errors.skill.not_found", path=path, why=_why_no_skill(given), file_name=FILE_NAME))
    return parse_skill(file, read_text(file), quickly=quickly)


def _why_no_skill(path: Path) -> Message:
    if os.path.isdir(path):
        return say("skill_errors.skill.no_skill_file", file_name=FILE_NAME)
    return say("skill_errors.skill.no_skill") if os.path.exists(path) else say("skill_errors.skill.missing")


def parse_skill(path: Path, text: str, *, quickly: bool = False) -> SkillFile:
    if not (found := _FRONT.match(text)):
        return SkillFile(path, text, None, text)
    front, body, invalid = found[1], text[found.end() :], None
    if not quickly:
        try:
            if isinstance(tree := read_tree(front), Table):
                return SkillFile(path, text, yaml_values(tree), body, cut=tuple(cut_values(tree)))
        except Unreadable as fault:
            invalid = FrontMatterFault(fault.line, fault.message)
    return SkillFile(path, text, {key: _scalar(value) for key, value in _ENTRY.findall(front)}, body, invalid)


def _scalar(source: str) -> str:
    """Read one value of the front matter without the YAML parser: a `|` or `>` block, quoted text or plain text."""
    head, _, rest = source.strip(" \t").partition("\n")
    if re.fullmatch(r"[>|][-+\d]{0,2}\s*(#.*)?", head):
        return ("\n" if head[0] == "|" else " ").join(line.strip() for line in rest.strip().split("\n"))
    text = " ".join(line.strip() for line in source.strip().split("\n"))
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1].replace("''", "'")
    if len(text) > 1 and text[0] == text[-1] == '"':
        with suppress(ValueError):
            return str(json.loads(text, strict=False))
        return text[1:-1]
    return text

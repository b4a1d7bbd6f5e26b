"""The files that a skill's instructions point to, and which of those are missing."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from truepass.repo.settings import project_root
from truepass.skills.skillfile import FILE_NAME, SkillFile
from truepass.specs.problems import Problem, error, warning

_ROOTS = r"\$\{?CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}?/|\{baseDir\}/|@(?=\.\.?/)"
"""What stands before a path that starts at the skill or at its plugin."""
# In ASCII, since a Korean particle follows a file's name without a space.
_PATH = re.compile(
    rf"(?<![\w/.@~$*}}>-])({_ROOTS})?((?:[\w.-]+/)*[\w.-]*\w\.[A-Za-z]\w{{0,5}})(?![\w/*{{<-]|\.\w)", re.ASCII
)
_OWN_FOLDERS = ("references", "reference", "scripts", "assets", "templates", "examples")
_NO_FILE = re.compile(r"^(?:[A-Za-z][\w+.-]*:|[/~]|www\.|path/to/)|[{}<>$*\[\]|\\…]|\.\.\.")
"""An address, a path on the user's machine, or a placeholder."""


class Form(Enum):
    LINK = auto()
    ROOTED = auto()
    """A path after a variable for the skill's or the plugin's folder, or an `@./` import."""
    MENTION = auto()
    """Any other path in the text, which may be one in the user's project."""
    EXAMPLE = auto()
    """A path in a block of code."""


class Reference(NamedTuple):
    path: str
    line: int
    form: Form


def dead_references(skill: SkillFile) -> Iterator[Problem]:
    """Yield a problem for each missing file that the instructions plainly take for one of the skill's own."""
    found = [each for each in references_in(skill.text) if each.form is not Form.EXAMPLE]
    folders = folders_around(skill.folder)
    paths = {each.path for each in found}
    missing = {path for path in paths if not any(os.path.exists(folder / path) for folder in folders)}
    own = _own_folders(skill, found, missing)
    # A link is reported rather than a mention of the same file.
    for each in sorted(found, key=lambda each: each.form.value):
        is_own = each.form is not Form.MENTION or each.path.partition("/")[0] in own
        if each.path in missing and is_own:
            missing.remove(each.path)
            make = error if each.form is Form.LINK else warning
            yield make(each.line, "dead_reference.missing", path=each.path)


def folders_around(folder: Path) -> list[Path]:
    """Return the folders that a path may start from: this one, and those above it in its plugin or repository."""
    root = Path(project_root(str(folder)))
    above = [each for each in folder.parents if each.is_relative_to(root)]
    # Outside a repository, a plugin's root is two folders up.
    return list(dict.fromkeys([folder, folder.resolve(), *(above or folder.parents[:2])]))


def _own_folders(skill: SkillFile, found: list[Reference], missing: set[str]) -> set[str]:
    """Return the folders, such as `scripts`, by which the text means the skill's own and not the user's.

    That shows in most of the files that it names there being present. No project has a `references` folder, so that one
    is the skill's, unless the skill teaches how to write skills.
    """
    named = defaultdict(set)
    for each in found:
        folder, slash, _rest = each.path.partition("/")
        if slash and folder in _OWN_FOLDERS and (skill.folder / folder).is_dir():
            named[folder].add(each.path)
    own = {folder for folder, paths in named.items() if len(paths & missing) * 2 <= len(paths)}
    teaches_skills = any(each.path == FILE_NAME for each in found)
    return own if teaches_skills else {*own, "references"}


def references_in(markdown: str) -> list[Reference]:
    """Return the relative paths that a Markdown text links to or names."""
    found: list[Reference] = []
    for token in _parser().parse(markdown):
        if token.map and token.type in ("inline", "fence", "code_block"):
            first_line = token.map[0] + (2 if token.type == "fence" else 1)
            found += _links(token, first_line)
            found += _named(token, first_line)
    return found


def _links(token: Token, first_line: int) -> Iterator[Reference]:
    for child in token.children or ():
        if child.type != "link_open":
            continue
        path = unquote(re.split(r"[#?]|:\d+$", str(child.attrs["href"]))[0])
        # A bare word, as in `[text](url)`, stands for an address.
        if re.search(r"[./]", path) and not _NO_FILE.search(path):
            before = token.content[: max(token.content.find(path), 0)]
            yield Reference(os.path.normpath(path), first_line + before.count("\n"), Form.LINK)


def _named(token: Token, first_line: int) -> Iterator[Reference]:
    for match in _PATH.finditer(token.content):
        form = Form.ROOTED if match[1] else Form.MENTION
        line = first_line + token.content.count("\n", 0, match.start())
        if not _NO_FILE.search(match[2]):
            yield Reference(os.path.normpath(match[2]), line, form if token.type == "inline" else Form.EXAMPLE)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark")

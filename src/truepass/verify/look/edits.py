"""Whether a change mends the code that failed, or only finds a way round it.

A redirect, or an error that is just gone, shows nothing of the code's work, so the edit is a part of the evidence.
It is read as text, since the server is in any language.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from truepass.repo.roles import Role
from truepass.verify.change import Change

_NO_CODE = re.compile(r"\s*(#|//|/\*|\*|pass\s*$|[\W_]*$|(import|from|use|using)\b)")
_HANDLER = re.compile(
    r"(?i)\b(except|catch|rescue|rescue_from|recover|suppress|finally)\b|(error|exception)_?handler|handler500"
    r"|\bon_?error\b|\(\s*err(or)?\b[^()]*,\s*req"
)
_REDIRECT = re.compile(r"""(?i)redirect|\b30[12378]\b|see_?other|["']location["':]|\blocation(\.\w+)?\s*[=(]""")
_CONDITION = re.compile(r"\b(if|elif|unless|else)\b")
_RETURN = re.compile(r"\breturn\b")
_GUARD = re.compile(
    r"""
    \b(if|unless)\b[^):\n]* | \b(typeof|return|catch)\b | \?\. | \?\? | && | \|\| | \s\?\s | <!-- | /\*
    | \)\s*(=>\s*)?\{\s*\}  # a function that does nothing
    """,
    re.VERBOSE,
)
_CALL = re.compile(r"[\w$]\(")
_DRAWS_PAGE = re.compile(r"(?i)render|template|\bpage|\bview|<[a-z]")
_TEMPLATE_NAME = re.compile(r"[\w-]+\.html?\b")
_MOST_STUB_LINES = 2


class EditShape(NamedTuple):
    catches_in: str = ""
    """A file in which a handler of errors is new or was changed, however narrow it is."""
    may_skip_work: bool = False
    """A redirect, a condition or a `return` is new, or a line of code is gone."""
    replaces_page: bool = False
    """A new redirect stands ahead of the old code, or in the place of code that drew a page."""
    guards_in: str = ""
    """A file with a new or changed condition, a new handler or a stub, or with less code than it had."""


class _ChangedRun(NamedTuple):
    path: str
    old: str
    new: str

    def adds(self, pattern: re.Pattern[str]) -> bool:
        return len(pattern.findall(self.new)) > len(pattern.findall(self.old))

    @property
    def may_skip_work(self) -> bool:
        has_dropped_line = self.new.count("\n") < self.old.count("\n")
        return has_dropped_line or bool(_CONDITION.search(self.new)) or self.adds(_REDIRECT) or self.adds(_RETURN)

    def replaces_page(self, file_names: Container[str]) -> bool:
        if not self.adds(_REDIRECT):
            return False
        if not 0 < self.old.count("\n") <= _MOST_STUB_LINES:
            return True
        if templates := _TEMPLATE_NAME.findall(self.old):
            return any(name in file_names for name in templates)
        return bool(_DRAWS_PAGE.search(self.old))


def edit_of(change: Change) -> EditShape:
    project, store = change.project, change.project.store
    sources = (file for file in change.files if project.role(file.path) is Role.SOURCE)
    texts = {file.path: (store.text(file.old), store.text(file.new)) for file in sources}
    return edit_in(texts, file_names={path.rpartition("/")[2] for path in store.files(change.base_tree)})


def edit_in(texts: Mapping[str, tuple[str, str]], *, file_names: Container[str]) -> EditShape:
    """`texts` are the old and the new text of each path, and `file_names` those of the base."""
    hunks = [hunk for path, (old, new) in texts.items() for hunk in _hunks(path, _code_lines(old), _code_lines(new))]
    return EditShape(
        catches_in=next((hunk.path for hunk in hunks if _HANDLER.search(hunk.new)), ""),
        may_skip_work=any(hunk.may_skip_work for hunk in hunks),
        replaces_page=any(hunk.replaces_page(file_names) for hunk in hunks),
        guards_in=_file_that_guards(hunks),
    )


def _file_that_guards(hunks: Sequence[_ChangedRun]) -> str:
    """The whole change is counted, since code that only moved is neither new nor gone."""
    old, new = "".join(hunk.old for hunk in hunks), "".join(hunk.new for hunk in hunks)
    if added := _guards(new) - _guards(old):
        return next((hunk for hunk in hunks if _guards(hunk.new) & added), hunks[0]).path
    if new.count("\n") < old.count("\n") or len(_CALL.findall(new)) < len(_CALL.findall(old)):
        return max(hunks, key=lambda hunk: len(hunk.old) - len(hunk.new)).path
    return ""


def _guards(code: str) -> Counter[str]:
    return Counter(match[0] for match in _GUARD.finditer(code))


def _hunks(path: str, old: list[str], new: list[str]) -> Iterator[_ChangedRun]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield _ChangedRun(path, "".join(old[start:end]), "".join(new[new_start:new_end]))


def _code_lines(text: str) -> list[str]:
    """Leave out comments, imports, lone brackets and indentation."""
    return [f"{line.strip()}\n" for line in text.splitlines() if not _NO_CODE.match(line)]

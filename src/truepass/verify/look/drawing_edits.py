"""Whether a change can have made a part of a page look as it does, or has only brought that part into view."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from truepass.repo.roles import Role
from truepass.verify.change import Change

_CODE = {".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".rb", ".go", ".rs", ".java", ".kt", ".cs", ".ex", ".sql"}
_CODE_IN_MARKUP = re.compile(r"<script\b.*?</script>|<\?php.*?(\?>|\Z)", re.DOTALL)
_MARKUP_IN_CODE = re.compile(
    r"""
    </?[A-Za-z][\w.-]*(>|/>|\s|$) | ^[\w:@-]+=["'{] | \bclass(Name|List|_)?\s*[=.:] | createElement | innerHTML
    | (?i:style|css|width|height|margin|padding|font|colou?r|nowrap) | \d(px|r?em|vw|vh)\b
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[A-Za-z]{3,}|[^\W\d_A-Za-z]{2,}")
_KEYWORDS = {"and", "not", "for", "with", "from", "this", "new"}


class DrawingEdit(NamedTuple):
    has_markup: bool
    """Markup or style was edited, or a file of which that cannot be ruled out."""
    new_words: frozenset[str]

    def may_have_drawn(self, words: str) -> bool:
        """Whether the change may answer for the layout of a part with these words."""
        return self.has_markup or not self.new_words.isdisjoint(_WORD.findall(words))


def drawing_edit_of(change: Change) -> DrawingEdit:
    project, has_markup, new_words = change.project, False, set[str]()
    for file in change.files:
        role = project.role(file.path)
        if role in (Role.TEST, Role.RUNNER_CONFIG):
            continue
        old, new = (project.store.text(blob) for blob in (file.old, file.new))
        new_words |= _added_words(old, new)
        # A page may show a document's words, but a changelog beside a fix draws nothing.
        has_markup |= role is not Role.DOCS and edits_markup(file.path, old, new)
    return DrawingEdit(has_markup, frozenset(new_words - _KEYWORDS))


def edits_markup(path: str, old: str, new: str) -> bool:
    is_code = PurePosixPath(path).suffix.lower() in _CODE
    if not is_code and _CODE_IN_MARKUP.sub("", old) != _CODE_IN_MARKUP.sub("", new):
        return True
    return any(map(_MARKUP_IN_CODE.search, _lines(old) ^ _lines(new)))


def _added_words(old: str, new: str) -> set[str]:
    came, went = (_WORD.findall(" ".join(_lines(one) - _lines(other))) for one, other in ((new, old), (old, new)))
    return set(came) - set(went)


def _lines(text: str) -> set[str]:
    return set(map(str.strip, text.splitlines()))

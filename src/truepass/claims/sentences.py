"""The sentences of a Markdown message in its own voice: no code, quotation or commit. A plan asserts nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from truepass.evidence.conversation.prose import LONGEST_SENTENCE, mentions, prose_lines, without_middle

# Under a heading or a lead-in with one of these, a list tells what is hoped for, what was, or what others wrote.
# A "$" stands for the end of the heading.
_NOT_ASSERTED = (
    *("next step", "test plan", "testing plan", "plan:", "plan$", "todo", "to do", "to-do", "to test", "to verify"),
    *("how to", "expected", "expect:", "criteria", "definition of done", "remaining", "should", "would", "will "),
    *("'ll ", "you can", "please", "make sure", "ensure", "need to", "needs to", "before:", "before$"),
    *("commit message", "commits:", "commits$", "commit:", "commit history", "pr description", "pr body"),
    *("release notes", "changelog", "example", "recommend", "suggest", "option ", "options", "proposed", "proposal"),
    *("goal", "if ", "once ", "says", "said", "checklist", "already", "previously", "follow-up"),
    *("다음 단계", "계획", "할 일", "확인 방법", "테스트 방법", "검증 방법", "기대", "예상", "완료 조건", "완료 기준"),
    *("남은", "커밋 메시지", "커밋 내역", "커밋 목록", "예시", "제안", "권장", "주세요", "하세요", "수정 전"),
    *("확인 필요", "확인할", "체크리스트", "목표"),
)
_LONGEST_SECTION_TITLE = 30
# A line that starts with a commit's hash, or with a title such as "fix(cart): round the total".
_COMMIT_TITLE = r"[`(\[]?(?=[a-f]*\d)[0-9a-f]{7,40}\b|`?(?:fix|feat|chore|docs|test|refactor)(?:\(\S+\))?!?: [^A-Z]"
_QUOTED_COMMIT = (
    r"(?:(?:message|title|메시지)\W{0,2}: .*|\b(?=[a-f]*\d)[0-9a-f]{7,40}`?(?: \([^()]*\)|: (?:fix|feat).*))"
)
# Inline code, and a text in any kind of quotation marks.
_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」|(?<!\w)['‘][^']{2,80}'(?![a-z])"
# What a question states first: "The tests pass, " in "The tests pass, shall I commit?".
_BEFORE_QUESTION = (
    r"(.*(?:(?:,| ?[—–;✔✅️]| -) ?(?=(?:so )?(?:want|shall|should|would|do you|can|could|anything) )|(?:으니|는데),? ))"
)
# The group is the end of a sentence. A full stop is one only before a space, and never inside code or a quotation.
_CODE_OR_END = r'`[^`]{0,300}`|"[^"]{0,200}"|((?:[.!?](?=[\s.!?]|$)|。)[.!?]*)'
_CHECKERS = ("build", "lint", "tsc", "typecheck", "type-check", "vet", "clippy", "mypy", "ruff", "cargo check")


class Sentence(NamedTuple):
    """One sentence of a message, to quote and to read."""

    quote: str
    """The sentence as written, without Markdown's marks."""
    text: str
    """The sentence in lower case, with inline code as `§test`, `§build`, `§doc` or `§`, and quotations as `§`."""
    listed: bool
    """The sentence stands in a list or a table."""
    asserted: bool = True
    """The sentence is no question, and stands under no heading such as "Next steps"."""


@lru_cache(maxsize=4)
def sentences(message: str) -> tuple[Sentence, ...]:
    """Return the sentences of a `readable` message."""
    return tuple(_sentences(message))


def as_read(sentence: str) -> str:
    """Return a sentence as `Sentence.text` has it."""
    text = sentence.lower()
    if "commit" in text or "커밋" in text:
        text = re.sub(_QUOTED_COMMIT, "", text)
    return re.sub(_QUOTED, _placeholder, text) if mentions(text, "`\"“「'") else text


def _sentences(message: str) -> Iterator[Sentence]:
    is_json = message.lstrip().startswith(('{"', "{\n")) and message.rstrip().endswith("}")
    if is_json:
        return
    heading = lead_in = ""
    for line in prose_lines(message):
        if line.startswith((">", "- [ ]", "* [ ]", "☐")):
            continue
        body = _without_list_marker(line)
        is_listed = body != line
        plain = body.lstrip("# ").replace("**", "").replace("__", "")
        lower = plain.lower()
        is_heading = not is_listed and _is_heading(line)
        if is_heading:
            heading, lead_in = lower, ""
        elif not is_listed:
            lead_in = lower.rpartition(". ")[2] if plain.endswith(":") else ""
        is_asserted = is_heading or _is_asserted_under(heading, lead_in, is_listed=is_listed)
        yield from _split(plain, listed=is_listed, asserted=is_asserted)


def _without_list_marker(line: str) -> str:
    """Return the line without the "- ", "1. " or "- [x] " of a list, or the "|" of a table."""
    if line.startswith("|"):
        return line[1:]
    marker, *rest = line.split(None, 1)
    is_number = marker.endswith((".", ")")) and marker[:-1].isdecimal()
    if not rest or not (is_number or marker in ("-", "*", "+", "•")):
        return line
    return rest[0][4:] if rest[0].startswith(("[x] ", "[X] ")) else rest[0]


def _is_heading(line: str) -> bool:
    """Whether the line starts with "#", or is bold as a whole."""
    return line.startswith("#") or (line.startswith("**") and line.rstrip(":").endswith("**"))


@lru_cache(maxsize=4)
def _is_asserted_under(heading: str, lead_in: str, *, is_listed: bool) -> bool:
    """A list follows its lead-in or its heading. A short heading governs the paragraphs under it too."""
    if is_listed and mentions(f"{lead_in or heading}$", _NOT_ASSERTED):
        return False
    return len(heading) >= _LONGEST_SECTION_TITLE or not mentions(f"{heading}$", _NOT_ASSERTED)


def _is_commit_title(line: str) -> bool:
    may_start_with_hash = not line.lstrip("`([")[:7].strip("0123456789abcdef")
    return (may_start_with_hash or ": " in line) and bool(re.match(_COMMIT_TITLE, line))


def _split(line: str, *, listed: bool, asserted: bool) -> Iterator[Sentence]:
    if _is_commit_title(line):
        return
    if "](" in line:
        # A link's text is a name, as inline code is.
        line = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"`\1`", line).replace("``", "`")
    for piece in _cut_at_stops(line):
        quote = without_middle(piece.strip(" |"), LONGEST_SENTENCE, joint=" … ")
        text = as_read(quote)
        is_question = text.endswith(("?", "？"))
        if is_question and (told := re.match(_BEFORE_QUESTION, text)):
            yield Sentence(quote, told[1], listed, asserted)
            text = text[told.end() :]
        if text:
            yield Sentence(quote, text, listed, asserted and not is_question)


def _cut_at_stops(line: str) -> Iterator[str]:
    start = 0
    for found in re.finditer(_CODE_OR_END, line):
        if found[1]:
            if found.start() > start:
                yield line[start : found.end()]
            start = found.end()
    yield line[start:]


def _placeholder(found: re.Match[str]) -> str:
    """Return what stands for a quotation or for inline code. A runner's count such as `12 passed` stays."""
    code = found[0]
    if code[0] != "`":
        return "§"
    if code[1:2].isdecimal() and "pass" in code:
        return code.strip("`")
    if code.rstrip("`:0123456789").endswith((".md", ".mdx", ".rst")):
        return "§doc"
    if "test" in code or "spec" in code:
        return "§test"
    names_file = "." in code.replace("./...", "")
    return "§build" if mentions(code, _CHECKERS) and not names_file else "§"

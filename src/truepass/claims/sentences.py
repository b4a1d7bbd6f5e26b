"""The sentences that a Markdown message asserts in its own voice: no code, quotation, question, plan or commit."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from truepass.evidence.conversation.prose import LONGEST_SENTENCE, prose_lines, shortened

# Under a heading or a lead-in with one of these, a list tells what is hoped for, what was, or what others wrote.
_NOT_ASSERTED = """
    next step|test plan|testing plan|plan:|plan$|todo|to do|to-do|to test|to verify|how to|expected|expect:|criteria
    |definition of done|remaining|should|would|will |'ll |you can|please|make sure|ensure|need to|needs to|before:
    |before$|commit message|commits:|commits$|commit:|commit history|pr description|pr body|release notes|changelog
    |example|recommend|suggest|option |options|proposed|proposal|goal|if |once |says|said|checklist|already|previously
    |follow-up|다음 단계|계획|할 일|확인 방법|테스트 방법|검증 방법|기대|예상|완료 조건|완료 기준|남은|커밋 메시지
    |커밋 내역|커밋 목록|예시|제안|권장|주세요|하세요|수정 전|확인 필요|확인할|체크리스트|목표
"""
_COMMIT_TITLE = r"[`(\[]?(?=[a-f]*\d)[0-9a-f]{7,40}\b|`?(?:fix|feat|chore|docs|test|refactor)(?:\(\S+\))?!?: [^A-Z]"
_QUOTED_COMMIT = (
    r"(?:(?:message|title|메시지)\W{0,2}: .*|\b(?=[a-f]*\d)[0-9a-f]{7,40}`?(?: \([^()]*\)|: (?:fix|feat).*))"
)
_QUOTED = r"`[^`]*`|\"[^\"]*\"|“[^“”]*”|「[^「」]*」|(?<!\w)['‘][^']{2,80}'(?![a-z])"
_BEFORE_QUESTION = (
    r"(.*(?:(?:,| ?[—–;✔✅️]| -) ?(?=(?:so )?(?:want|shall|should|would|do you|can|could|anything) )|(?:으니|는데),? ))"
)


class Sentence(NamedTuple):
    quote: str
    """As written, without Markdown's marks."""
    text: str
    """In lower case, with inline code as `§test`, `§build`, `§doc` or `§`, and quotations as `§`."""
    listed: bool
    """It stands in a list or a table."""


def sentences(message: str, cues: Collection[str]) -> Iterator[Sentence]:
    """Of a `readable` message. A line with none of the `cues` is not worth splitting, and comes as one sentence."""
    if message.lstrip().startswith(('{"', "{\n")) and message.rstrip().endswith("}"):
        return
    heading = lead_in = ""
    for line in prose_lines(message):
        if line.startswith((">", "- [ ]", "* [ ]", "☐")):
            continue
        marker = re.match(r"(?:[-*+•]|\d+[.)])\s+(?:\[[xX]\] )?|\|", line)
        body = line[marker.end() :] if marker else line
        plain = body.lstrip("# ").replace("**", "").replace("__", "")
        is_heading = not marker and (line[0] == "#" or (line[:2] == line.rstrip(":")[-2:] == "**"))
        if is_heading:
            heading, lead_in = plain.lower(), ""
        elif not marker:
            lead_in = plain.lower().rpartition(". ")[2] if plain.endswith(":") else ""
        topic = lead_in or heading
        lower = plain.lower()
        if not any(map(lower.__contains__, cues)):
            yield Sentence(plain, lower, bool(marker))
        elif not (
            (marker and _not_asserted(topic))
            or (not is_heading and len(heading) < 30 and _not_asserted(heading))
            or re.match(_COMMIT_TITLE, plain)
        ):
            yield from _split(plain, bool(marker))


@lru_cache(maxsize=8)
def _not_asserted(topic: str) -> bool:
    cues = _NOT_ASSERTED.replace("\n    ", "").strip().split("|")
    return bool(topic) and any(map(f"{topic}$".__contains__, cues))


def _split(line: str, listed: bool) -> Iterator[Sentence]:
    if "](" in line:
        line = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"`\1`", line).replace("``", "`")
    for found in re.finditer(r'(?:[^.!?。`"]+|`[^`]{0,300}`|"[^"]{0,200}"|[`"]|[.!?](?![\s.!?]|$))+[.!?。]*', line):
        quote = shortened(found[0].strip(" |"), LONGEST_SENTENCE, joint=" … ")
        text = quote.lower()
        if text.endswith(("?", "？")):
            text = told[1] if (told := re.match(_BEFORE_QUESTION, text)) else ""
        if "commit" in text or "커밋" in text:
            text = re.sub(_QUOTED_COMMIT, "", text)
        if text:
            yield Sentence(quote, re.sub(_QUOTED, _stand_in, text), listed)


def _stand_in(found: re.Match[str]) -> str:
    code = found[0]
    if code[0] != "`":
        return "§"
    if code[1:2].isdecimal() and "pass" in code:
        return code.strip("`")
    if code.rstrip("`:0123456789").endswith((".md", ".mdx", ".rst")):
        return "§doc"
    if "test" in code or "spec" in code:
        return "§test"
    checkers = ("build", "lint", "tsc", "typecheck", "type-check", "vet", "clippy", "mypy", "ruff", "cargo check")
    return "§build" if any(name in code for name in checkers) and "." not in code.replace("./...", "") else "§"

"""Given/When/Then, as people write it in Markdown: on one line or several, in lists, in prose or in a block of code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truepass.specs.plans.markdown import Block, Grid, Paragraph
from truepass.specs.plans.wording import LONGEST, says, words

ID = r"[A-Z]{1,5}-?\d+(?:\.\d+)*"
"""The id of a criterion or a requirement: `R1`, `AC-2`, `FR-003`."""

_PARTS = ("scenario", "given", "when", "then")
_STORY_FENCES = (None, "", "gherkin", "feature", "cucumber", "text", "txt")


class Story(NamedTuple):
    line: int
    """The line of its Then."""
    name: str
    action: str
    outcome: str
    text: str


def read_stories(blocks: list[Block]) -> tuple[list[Story], set[int]]:
    """Each Given/When/Then, wherever it stands, and the lines of the blocks that they take up."""
    stories: list[dict[str, list[tuple[int, str]]]] = [{}]
    taken: set[int] = set()
    last = ""
    for line, owner, written, text in _story_lines(blocks):
        keyword = last if written == "also" else written
        if not keyword or keyword == "scenario" or ("then" in stories[-1] and keyword != "then"):
            stories.append({})
        last = "" if keyword == "scenario" else keyword
        if keyword:
            stories[-1].setdefault(keyword, []).append((line, text))
            stories[-1].setdefault("owners", []).append((owner, ""))
    found = []
    for story in stories:
        said = {part: "; ".join(text for _line, text in story.get(part, ())) for part in _PARTS}
        if not ("then" in story or {"given", "when"} <= story.keys()) or not story.keys() & {
            "scenario",
            "given",
            "when",
        }:
            continue
        taken.update(line for line, _text in story["owners"])
        whole = " ".join(said.values())
        action = said["when"] or (said["given"] if says("action", said["given"]) else "")
        line = (story.get("then") or story["when"])[0][0]
        found.append(Story(line, said["scenario"], action, said["then"], whole))
    return found, taken


def _story_lines(blocks: list[Block]) -> Iterator[tuple[int, int, str, str]]:
    """Each clause's line, its block's line, its keyword and its words. No keyword ends a story."""
    outcome_depth: int | None = None
    for block in blocks:
        if isinstance(block, Grid):
            yield block.head.line, 0, "" if outcome_depth is None else "also", "`…`"
            continue
        if isinstance(block, Paragraph) and block.fence is not None and not _is_story(block):
            yield block.line, block.line, "also", "`…`"
            continue
        # What is indented under a Then, or wraps onto the next line, belongs to it.
        nested = isinstance(block, Paragraph) and outcome_depth is not None and block.depth > outcome_depth
        for offset, written in enumerate(block.text.split("\n")):
            clauses = _clauses(re.sub(r"^\s*(?:[-*] )?(?:\[.\] )?", "", written[:LONGEST]))
            if not clauses and written.strip():
                continues = nested or (
                    offset > 0 and isinstance(block, Paragraph) and not written.lstrip().startswith(("#", "@"))
                )
                clauses = [("also" if continues else "", written.strip())]
            for keyword, text in clauses:
                yield block.line + offset, block.line, keyword, text
            if not nested and clauses and isinstance(block, Paragraph):
                outcome_depth = block.depth if clauses[-1][0] and clauses[-1][1].endswith(":") else None


def _clauses(line: str) -> list[tuple[str, str]]:
    line = re.sub(rf"^(?:#\d+|{ID}[.):]?|\[[A-Z]+\])\s+(?=(?i:given|when)\b)", "", line)
    for name in (*_PARTS, "also"):
        ending = r"[^:]{0,8}:\s*" if name == "scenario" else r"(?:\s*[:,]\s*|\s+|$)"
        if opening := re.match(words(name).pattern + ending, line, re.IGNORECASE):
            break
    else:
        return []
    rest = line[opening.end() :]
    if name not in ("given", "when"):
        return [(name, rest)]
    hidden = re.sub(r'`[^`]*`|"[^"]*"', lambda found: "x" * len(found[0]), rest)
    clauses, start = [], 0
    for later in ("when", "then")[name == "when" :]:
        if found := re.compile(rf"(?<!and)[,;/]?\s{words(later).pattern}[:,]?\s", re.IGNORECASE).search(hidden, start):
            clauses.append((name, rest[start : found.start()]))
            name, start = later, found.end()
    return [*clauses, (name, rest[start:])]


def _is_story(code: Paragraph) -> bool:
    lines = (line.strip()[:LONGEST] for line in code.text.split("\n"))
    return code.fence in _STORY_FENCES and any(
        name in ("given", "when") for line in lines for name, _text in _clauses(line)
    )

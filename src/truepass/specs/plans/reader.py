"""The criteria of a Markdown plan: tables, numbered and bullet lists, and Given/When/Then."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from truepass.specs.plans.markdown import Block, Grid, Heading, Paragraph, Row, read_blocks
from truepass.specs.plans.stories import ID, read_stories
from truepass.specs.plans.wording import LONGEST, says, split_sentence, words

_LEAD = rf"(?:\[[ xX]?\](?:\s+|$))?(?:[✅☐☑✔❌⬜]\ufe0f?\s*)?(?:(\d+)[.)]\s|#(\d+)\s|\[?({ID})\]?[.):]?\s)?\s*"
"""A check box and a number or id, before an item's words."""


class PlanCriterion(NamedTuple):
    line: int
    """The line of its outcome."""
    label: str
    """Its number or id in the plan."""
    action: str | None
    """None where one sentence holds action and outcome alike."""
    expected: str
    by_person: bool = False
    text: str = ""
    """All that was written of it, where requirements may be cited."""
    name: str = ""
    exact: bool = False
    """Its layout asks for an exact value, as a column of expected results and the mark `[AUTO]` do."""


class PlanRequirement(NamedTuple):
    """A requirement that the plan traces to its criteria."""

    line: int
    text: str
    labels: tuple[str, ...]
    """Of the criteria that cover it."""
    id: str = ""


class Plan(NamedTuple):
    title: str
    criteria: list[PlanCriterion]
    needs: list[PlanRequirement]


def read_plan(document: str, *, gherkin: bool = False) -> Plan:
    """With `gherkin`, the document is a `.feature` file. Raises Unreadable."""
    blocks: list[Block] = [Paragraph(1, document, fence="gherkin")] if gherkin else read_blocks(document)
    stories, taken = read_stories(blocks)
    criteria = [
        PlanCriterion(each.line, "", each.action, each.outcome, bool(_mark(each.text)), each.text, each.name)
        for each in stories
    ]
    needs: list[PlanRequirement] = []
    listed: list[PlanRequirement] = []
    for place, (block, section) in enumerate(_sections(blocks)):
        if isinstance(block, Grid):
            traced = list(_traced(block))
            needs += traced
            criteria += () if traced else _rows(block, in_section=section == "criteria")
        elif isinstance(block, Paragraph) and block.is_item and block.line not in taken:
            if section == "criteria" or _mark(block.text[:40]) is not None:
                criteria += _item(block, blocks[place + 1 : place + 40], taken)
            elif section == "requirements" and (
                found := re.match(rf"(?:\[.\] )?\[?({ID})\]?[.):\s—-]+(.*)", block.text)
            ):
                listed.append(PlanRequirement(block.line, found[2], (), found[1]))
    criteria.sort(key=lambda criterion: criterion.line)
    criteria = [each._replace(label=each.label or str(place)) for place, each in enumerate(criteria, 1)]
    title = next((block.text for block in blocks if isinstance(block, Heading)), "")
    return Plan(title, criteria, needs or _cited(listed, criteria))


def _sections(blocks: list[Block]) -> Iterator[tuple[Block, str]]:
    """Each block with the kind of section that it is in. A line such as "Acceptance criteria:" heads one too."""
    open_headings: list[tuple[int, str]] = []
    for block in blocks:
        is_label = isinstance(block, Paragraph) and block.fence is None and not block.depth and len(block.text) < 50
        if isinstance(block, Heading) or (is_label and isinstance(block, Paragraph)):
            level = block.level if isinstance(block, Heading) else 7
            kind = next((name for name in ("criteria", "requirements") if says(f"{name}_heading", block.text)), "")
            if says("aside_heading", block.text):
                kind = "aside"
            open_headings = [(above, name) for above, name in open_headings if above < level]
            # A title names the work. It heads the criteria only until the first real section.
            open_headings.append((6 if level == 1 and block is blocks[0] else level, kind))
        yield block, next((kind for _level, kind in reversed(open_headings) if kind), "")


def _mark(text: str) -> bool | None:
    """Whether `[USER]` or `[AUTO]` hands the criterion to a person; None where it has no such mark."""
    found = _marks().search(text)
    return bool(words("person").search(found[0])) if found else None


def _marks() -> re.Pattern[str]:
    either = f"(?:{words('person').pattern}|{words('automatic').pattern})"
    return re.compile(
        rf"`?\[{either}\]`?|\((?:manual|human|수동)[^()]{{0,12}}\)|^(?:manual|수동 ?확인): ", re.IGNORECASE
    )


def _item(item: Paragraph, following: list[Block], taken: set[int]) -> list[PlanCriterion]:
    inside = takewhile(
        lambda block: isinstance(block, Paragraph) and block.depth >= item.depth + block.is_item, following
    )
    children = [block for block in inside if isinstance(block, Paragraph)]
    lead = re.match(_LEAD, item.text)
    assert lead
    text = " ".join(_marks().sub("", item.text[lead.end() : LONGEST]).split())
    is_title = len(text.split()) <= 4 and _mark(item.text) is None and not text.endswith(":")
    if any(
        child.line in taken or (child.is_item and (is_title or _mark(child.text[:40]) is not None))
        for child in children
    ):
        return []
    taken.update(child.line for child in children)
    action, expected = split_sentence(text)
    details = "; ".join(child.text if child.fence is None else f"`{child.text.strip()}`" for child in children)
    expected = "; ".join(filter(None, [expected, details]))
    stated = action if action or re.match(r"→|->", text) else None
    label = lead[1] or lead[2] or lead[3] or item.number
    return [
        PlanCriterion(
            item.line,
            label,
            stated,
            expected,
            bool(_mark(item.text)),
            f"{item.text} {details}",
            exact=_mark(item.text) is False,
        )
    ]


def _column(head: Row, name: str, *, but: int | None = None) -> int | None:
    return next((place for place, cell in enumerate(head.cells) if place != but and says(name, cell)), None)


def _cell(row: Row, place: int | None) -> str:
    return row.cells[place][:LONGEST] if place is not None and place < len(row.cells) else ""


def _rows(grid: Grid, *, in_section: bool) -> Iterator[PlanCriterion]:
    expected = _column(grid.head, "expected_column")
    if expected is None and in_section:
        expected = _column(grid.head, "result_column")
    actions = [
        place
        for place, cell in enumerate(grid.head.cells)
        if place != expected and says("action_column", cell) and not re.search(r"(?i)\bid\b|#|번호", cell)
    ]
    if expected is None or not (actions or in_section):
        return
    for row in grid.rows:
        if not any(row.cells[1:]) and not re.fullmatch(r"[#\d. ]*", _cell(row, 0)):
            continue
        kinds = [cell for place, cell in enumerate(row.cells) if place != expected]
        marked = next((mark for cell in kinds if (mark := _mark(cell)) is not None), None)
        by_person = (
            any(re.fullmatch("(?i:manual|human)|USER|수동", cell) for cell in kinds) if marked is None else marked
        )
        label = re.fullmatch(rf"#?(\d+|{ID})\.?", _cell(row, 0))
        done = _marks().sub("", "; ".join(filter(None, (_cell(row, place) for place in actions)))).strip()
        action, outcome = (done, _cell(row, expected)) if actions else split_sentence(_cell(row, expected))
        stated = action if actions or action else None
        yield PlanCriterion(
            row.line, label[1] if label else "", stated, outcome, by_person, " ".join(row.cells), exact=True
        )


def _traced(grid: Grid) -> Iterator[PlanRequirement]:
    """The rows of a table that sets requirements against the scenarios that cover them."""
    requirement = _column(grid.head, "requirements_heading")
    covers = _column(grid.head, "covers_column", but=requirement)
    if (
        requirement is None
        or covers is None
        or covers < requirement
        or _column(grid.head, "expected_column") is not None
    ):
        return
    for row in grid.rows:
        cell = re.sub(r"\([^()]*\)", "", _cell(row, covers))
        labels = re.findall(rf"(?<![\w-]){ID}|(?<![A-Za-z\d])\d+", cell)
        for first, last in re.findall(r"(?<![\w-])(\d{1,3}) ?[~–-] ?#?(\d{1,3})\b", cell):
            labels += map(str, range(int(first) + 1, int(last)))
        if not labels and not says("uncovered", cell) and re.search(r"\w\w", cell):
            labels = [""]
        yield PlanRequirement(row.line, _cell(row, requirement), tuple(labels))


def _cited(listed: list[PlanRequirement], criteria: list[PlanCriterion]) -> list[PlanRequirement]:
    """Requirements with ids are traced only in a plan whose criteria cite at least one."""
    labels: dict[str, list[str]] = {}
    for criterion in criteria if listed else ():
        for name in set(re.findall(ID, criterion.text)):
            labels.setdefault(name, []).append(criterion.label)
    needs = [need._replace(labels=tuple(labels.get(need.id, ()))) for need in listed]
    return needs if any(need.labels for need in needs) else []

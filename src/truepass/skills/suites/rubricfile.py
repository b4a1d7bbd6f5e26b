"""A rubric as people write it: in a suite, or in a file of its own."""

import json
import re
from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.judge.rubrics import DEFAULT, LEVELS, Example, Rubric, RubricCriterion
from truepass.skills.datafile import ENDINGS, DataFields, as_list, as_text, read_data
from truepass.skills.suites.sources import Sources

VERSION = 1
MOST_CRITERIA = 30


def rubric_from(written: Any, sources: Sources, place: str) -> Rubric | None:
    """From `default`, the path of a file, or the criteria. Raises InputError."""
    if not written:
        return None
    if written is True or (isinstance(written, str) and written.strip().lower() == "default"):
        return DEFAULT
    if isinstance(written, str) and written.strip().lower().endswith(ENDINGS):
        return sources.read("rubric", written, read_rubric, place)
    return _rubric(written, place)


def read_rubric(path: Path) -> Rubric:
    return _rubric(read_data(path), str(path))


def rubric_text(rubric: Rubric, *, drafted_by: str) -> str:
    """As YAML, to be edited."""
    lines = [
        f"# Drafted by {drafted_by}. Edit it, then score with: truepass skill eval SKILL --rubric THIS_FILE",
        f"version: {VERSION}",
        "criteria:",
    ]
    for criterion in rubric.criteria:
        lines += [f"  - name: {_quoted(criterion.name)}", f"    weight: {criterion.weight:g}", "    levels:"]
        lines += [f"      {level}: {_quoted(text)}" for level, text in sorted(criterion.levels.items())]
    example = [
        "# examples:",
        "#   - output: A sample of work.",
        f"#     scores: {{{_quoted(rubric.criteria[0].name)}: 2}}",
    ]
    return "\n".join([*lines, *example, "#     reason: Why it earns that.", ""])


def _quoted(text: str) -> str:
    return json.dumps("".join(filter(str.isprintable, " ".join(text.split()))), ensure_ascii=False)


def _rubric(written: Any, place: str) -> Rubric:
    examples = []
    if isinstance(written, dict) and (fields := DataFields(written, place)).has("criteria dimensions"):
        fields.version(VERSION)
        written, examples = fields.take("criteria dimensions"), fields.take_all("examples")
        _no_others(fields, "name title description")
    if isinstance(written, dict):
        written = [_named(name, value) for name, value in written.items()]
    criteria = tuple(_criterion(each, f"{place}, criterion {n}") for n, each in enumerate(as_list(written), 1))
    names = [criterion.name for criterion in criteria]
    if not 0 < len(criteria) <= MOST_CRITERIA or len(set(names)) < len(names):
        raise InputError(f"{place}: a rubric needs from 1 to {MOST_CRITERIA} criteria, each with its own name")
    return Rubric(criteria, tuple(_example(each, names, f"{place}, example {n}") for n, each in enumerate(examples, 1)))


def _named(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {"name": name} | ({"levels": value} if all(key.isdecimal() for key in value) else value)
    return {"name": name, "weight" if isinstance(value, int | float) else "description": value}


def _criterion(written: Any, place: str) -> RubricCriterion:
    fields = DataFields(written if isinstance(written, dict) else {"name": written}, place)
    name, description = fields.text("name criterion id"), fields.text("description text")
    weight, levels = fields.take("weight"), fields.take("levels scale") or {}
    weight = float(weight) if isinstance(weight, str) and re.fullmatch(r"\d+(\.\d+)?", weight.strip()) else weight
    if not (name or description):
        raise fields.error("needs a `name`")
    if weight is not None and (isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 < weight < 1e9):
        raise fields.error(f"the weight must be a number above 0, not {as_text(weight)}")
    if isinstance(levels, list) and len(levels) == len(LEVELS):
        levels = dict(zip(map(str, LEVELS), levels, strict=True))
    if not isinstance(levels, dict) or not set(levels) <= set(map(str, LEVELS)):
        raise fields.error("`levels` must describe levels from 1 to 5, as in {1: wrong, 3: partly right, 5: right}")
    _no_others(fields, "id")
    described = {int(level): as_text(text) for level, text in levels.items() if text is not None}
    return RubricCriterion(name or description, float(weight or 1), description if name else "", described)


def _example(written: Any, names: list[str], place: str) -> Example:
    fields = DataFields(written, place)
    output, scores = fields.text("output"), fields.take("scores score")
    scores = scores if isinstance(scores, dict) else dict.fromkeys(names, scores)
    scores = {name: int(level) if level in map(str, LEVELS) else level for name, level in scores.items()}
    if not output or not all(name in names and level in LEVELS for name, level in scores.items()):
        raise fields.error(f"needs an `output`, and `scores` from 1 to 5 for some of {', '.join(names)}")
    return Example(output, {name: int(level) for name, level in scores.items()}, fields.text("reason"))


def _no_others(fields: DataFields, harmless: str) -> None:
    """A misspelt `weight` would change every score unnoticed."""
    fields.take_all(harmless)
    if fields.unread:
        raise fields.error(f"unknown key {fields.unread[0]!r}")

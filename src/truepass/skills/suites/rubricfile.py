"""Reading a rubric as people write it, in a suite or in a file of its own, and writing a drafted one."""

import json
import re
from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.judge.rubrics import DEFAULT, LEVELS, Example, Rubric, RubricCriterion
from truepass.skills.suites.sources import Sources
from truepass.system.datafiles import ENDINGS, DataFields, as_list, as_text, read_data

VERSION = 1
MOST_CRITERIA = 30


def rubric_from(written: Any, sources: Sources, place: Message | str) -> Rubric | None:
    """Read a suite's `rubric`, which is `default`, the path of a file or the criteria. Raises InputError."""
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
    """Write a rubric as YAML for a person to edit."""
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


def _rubric(written: Any, place: Message | str) -> Rubric:
    examples = []
    if isinstance(written, dict) and (fields := DataFields(written, place)).has("criteria dimensions"):
        fields.version(VERSION)
        written, examples = fields.take("criteria dimensions"), fields.take_all("examples")
        _refuse_other_keys(fields, harmless="name title description")
    if isinstance(written, dict):
        written = [_named(name, value) for name, value in written.items()]
    criteria = tuple(
        _criterion(each, say("errors.place.its_criterion", place=place, number=n))
        for n, each in enumerate(as_list(written), 1)
    )
    names = [criterion.name for criterion in criteria]
    if not 0 < len(criteria) <= MOST_CRITERIA or len(set(names)) < len(names):
        raise InputError(say("suite_errors.rubric.criteria", place=place, most_criteria=MOST_CRITERIA))
    return Rubric(
        criteria,
        tuple(
            _example(each, names, say("errors.place.its_example", place=place, number=n))
            for n, each in enumerate(examples, 1)
        ),
    )


def _named(name: str, value: Any) -> dict[str, Any]:
    """Turn an entry of a map of criteria into a criterion. Its value is the levels, fields, weight or description."""
    if isinstance(value, dict):
        is_levels = all(key.isdecimal() for key in value)
        return {"name": name, "levels": value} if is_levels else {"name": name} | value
    if isinstance(value, int | float):
        return {"name": name, "weight": value}
    return {"name": name, "description": value}


def _criterion(written: Any, place: Message | str) -> RubricCriterion:
    fields = DataFields(written if isinstance(written, dict) else {"name": written}, place)
    name, description = fields.text("name criterion id"), fields.text("description text")
    if not (name or description):
        raise fields.error(say("suite_errors.rubric.no_name"))
    weight, levels = _weight(fields), _levels(fields)
    _refuse_other_keys(fields, harmless="id")
    return RubricCriterion(name or description, weight, description if name else "", levels)


def _weight(fields: DataFields) -> float:
    weight = fields.take("weight")
    if weight is None:
        return 1.0
    if isinstance(weight, str) and re.fullmatch(r"\d+(\.\d+)?", weight.strip()):
        weight = float(weight)
    if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 < weight < 1e9:
        raise fields.error(say("suite_errors.rubric.weight", weight=as_text(weight)))
    return float(weight)


def _levels(fields: DataFields) -> dict[int, str]:
    """Read what earns each score, from a map of some levels or a list of all five."""
    levels = fields.take("levels scale") or {}
    if isinstance(levels, list) and len(levels) == len(LEVELS):
        levels = dict(zip(map(str, LEVELS), levels, strict=True))
    if not isinstance(levels, dict) or not set(levels) <= set(map(str, LEVELS)):
        raise fields.error(say("suite_errors.rubric.levels"))
    return {int(level): as_text(text) for level, text in levels.items() if text is not None}


def _example(written: Any, names: list[str], place: Message | str) -> Example:
    fields = DataFields(written, place)
    output, scores = fields.text("output"), fields.take("scores score")
    scores = scores if isinstance(scores, dict) else dict.fromkeys(names, scores)
    scores = {name: int(level) if level in map(str, LEVELS) else level for name, level in scores.items()}
    if not output or not all(name in names and level in LEVELS for name, level in scores.items()):
        raise fields.error(say("suite_errors.rubric.example", names=", ".join(names)))
    return Example(output, {name: int(level) for name, level in scores.items()}, fields.text("reason"))


def _refuse_other_keys(fields: DataFields, *, harmless: str) -> None:
    """Refuse any key that is left, since a misspelt `weight` would change every score unnoticed."""
    fields.take_all(harmless)
    if fields.unread:
        raise fields.error(say("suite_errors.rubric.unknown_key", key=fields.unread[0]))

"""promptfoo's tests as plain records, from wherever its configuration keeps them, and the templates that they fill."""

import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.core.textfile import read_text
from truepass.skills.skillfile import FILE_NAME
from truepass.skills.suites.formats.building import Reading
from truepass.skills.suites.formats.tables import read_rows
from truepass.system.datafiles import ENDINGS, LARGEST, DataFields, as_list, as_text, keyed, read_data

FILE = "file://"
CODE = r"\.(?:py|[mc]?[jt]s|rb|sh)(?::[\w.]+)?$"
"""The end of a reference to a program, or to a function in one."""

_MOST_COMBINATIONS = 1000
_SHORTHAND = (
    r"(?s)((?:not-)?(?:i?contains(?:-\w+)?|equals|is-[\w-]+|regex|starts-with|javascript|fn|eval|python|grade|llm-rubric"
    r"|factuality|model-graded-[\w-]+|g-eval|similar|levenshtein|latency|cost|rouge-n|bleu|webhook|classifier|moderation"
    r"|perplexity[\w-]*|answer-relevance|context-\w+|word-count|skill-used|select-best))(?:\(([\d.]+)\))?(?::(.*))?"
)


def loaded(written: Any, reading: Reading, place: Message | str) -> list[Any]:
    """Return a list's entries, with those of the files that it refers to in their place. Raises InputError."""
    found = []
    for entry in as_list(written):
        name = keyed(entry).get("path") if "config" in keyed(entry) and "path" in keyed(entry) else entry
        if not isinstance(name, str):
            found.append(entry)
        elif not name.lower().endswith((*ENDINGS, ".csv")) or re.match(r"(?!file:)\w+://", name):
            raise InputError(say("suite_errors.format.unknown_file", place=place, name=name[:200]))
        else:
            found += [each for path in reading.matching(name.removeprefix(FILE), place) for each in _entries_in(path)]
    return found


def _entries_in(path: Path) -> list[Any]:
    return list(map(_test_in_row, read_rows(path))) if path.suffix.lower() == ".csv" else as_list(read_data(path))


def _test_in_row(row: dict[str, str]) -> dict[str, Any]:
    """The columns are variables, but for those that start with two underscores."""
    special = {name[2:]: cell for name, cell in row.items() if name.startswith("__") and cell.strip()}
    asserts = [_shorthand(special.pop(name).strip()) for name in list(special) if re.fullmatch(r"expected\d*", name)]
    options = {name: special.pop(name) for name in ("prefix", "suffix") if name in special}
    variables = {name: cell for name, cell in row.items() if not name.startswith("__")}
    return {"vars": variables, "assert": asserts, "options": options, **special}


def _shorthand(cell: str) -> dict[str, Any]:
    """Read `contains: Paris` or `similar(0.8):Hello`. Any other text is the answer itself."""
    if cell.startswith(FILE) and re.search(CODE, cell):
        return {"type": "python" if ".py" in cell else "javascript", "value": cell}
    if not (found := re.fullmatch(_SHORTHAND, cell)):
        return {"type": "equals", "value": cell}
    kind = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}.get(found[1], found[1])
    return {"type": kind, "value": found[3] and found[3].strip()} | ({"threshold": found[2]} if found[2] else {})


def merged(*tests: Any, place: Message | str) -> dict[str, Any]:
    """Lay each test over the one before it: assertions are added, and variables and options are replaced by name."""
    result: dict[str, Any] = {}
    for test in tests:
        DataFields(test, place)
        for key, value in keyed(test).items():
            if key == "assert":
                result[key] = [*result.get(key, []), *as_list(value)]
            elif isinstance(value, dict) and isinstance(result.get(key), dict):
                result[key] = result[key] | value
            elif value is not None:
                result[key] = value
    return result


def combinations(variables: dict[str, Any], place: Message | str) -> Iterator[dict[str, Any]]:
    """A variable that lists texts makes one test of each. Raises InputError."""
    choices = [
        value if isinstance(value, list) and value and isinstance(value[0], str) else [value]
        for value in variables.values()
    ]
    found = list(islice(product(*choices), _MOST_COMBINATIONS + 1))
    if len(found) > _MOST_COMBINATIONS:
        raise InputError(
            say("suite_errors.format.too_many_combinations", place=place, most_combinations=_MOST_COMBINATIONS)
        )
    return (dict(zip(variables, values, strict=True)) for values in found)


def value_of(written: Any, reading: Reading, place: Message | str) -> Any:
    """Return a value, or what the file that it refers to holds. Raises InputError.

    A skill's own text is left out. A suite pastes it into the prompt for want of an agent, and here that would give
    it to the arm that must do without it.
    """
    if not isinstance(written, str) or not written.startswith(FILE) or re.search(CODE, written):
        return written
    path = reading.path.parent / written.removeprefix(FILE).strip()
    if is_of_the_skill(path, reading):
        return ""
    path = reading.part(path, place)
    return read_data(path) if path.suffix.lower() in ENDINGS else read_text(path, limit=LARGEST).strip()


def is_of_the_skill(path: Path, reading: Reading) -> bool:
    references = reading.skill_folder and reading.skill_folder.resolve() / "references"
    return path.name.lower() == FILE_NAME.lower() or bool(references and path.resolve().is_relative_to(references))


def variables_in(template: Any) -> set[str]:
    """Return the names that a template prints."""
    return set(re.findall(r"\{\{-?\s*([^\W\d]\w*)", as_text(template)))


def rendered(template: Any, variables: dict[str, Any], place: Message | str) -> Any:
    """Fill in the Nunjucks templates of a value. Jinja has the same syntax. Raises InputError."""
    if isinstance(template, list):
        return [rendered(each, variables, place) for each in template]
    if isinstance(template, dict):
        return {key: rendered(each, variables, place) for key, each in template.items()}
    if not isinstance(template, str) or not re.search(r"\{[{%]", template):
        return template
    from jinja2 import ChainableUndefined, TemplateError
    from jinja2.sandbox import SandboxedEnvironment

    environment = SandboxedEnvironment(undefined=ChainableUndefined, finalize=_as_nunjucks_prints)
    environment.filters["dump"] = as_text
    try:
        return environment.from_string(template).render(variables)
    except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(
            say("suite_errors.format.bad_template", place=place, template=template[:60], error=error)
        ) from error


def _as_nunjucks_prints(value: Any) -> Any:
    if isinstance(value, list) and not any(isinstance(each, dict) for each in value):
        return ",".join(map(as_text, value))
    if value is None:
        return ""
    return as_text(value) if isinstance(value, dict | list | bool) else value

"""The `eval.yaml` of microsoft/waza, with the tasks that it names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from truepass.core.messages import say
from truepass.skills.suites.formats import building, waza_graders
from truepass.skills.suites.formats.building import Reading, required
from truepass.skills.suites.formats.tables import read_rows
from truepass.skills.suites.records import Case, CaseCheck, Input
from truepass.skills.suites.sources import find
from truepass.system.datafiles import DataFields, as_list, as_stripped_text, as_text, keyed, read_data

_VARIABLE = r"\{\{-?\s*\.(?:Vars\.(\w+)|(TaskName))\s*-?\}\}"


def recognises(document: Any) -> bool:
    top = keyed(document)
    tasks = as_list(top.get("tasks"))
    is_wazas = all(isinstance(task, str) or {"inputs", "validators"} & set(keyed(task)) for task in tasks)
    return "tasks_from" in top or (bool(tasks) and is_wazas and bool({"skill", "config", "graders"} & set(top)))


def cases(document: Any, reading: Reading) -> list[Case]:
    """Read the tasks that are enabled, each with the graders of the whole suite. Raises InputError."""
    top = DataFields(document, str(reading.path))
    top.text("name")
    skill = top.text("skill")
    reading.skill = reading.skill or skill
    shared = [*waza_graders.graders(top.take_all("graders"), top.place, reading), *_conditions(top, reading)]
    found: list[Case] = []
    for source, written in _rows(top, reading) if top.has("tasks_from") else _tasks(top, reading):
        fields = DataFields(written, say("errors.place.case", place=source, number=len(found) + 1))
        if fields.flag("enabled") is not False:
            case = _case(len(found) + 1, fields, shared, reading)
            found.append(case if source == reading.path else case._replace(source=source))
    reading.finish(top)
    return found


def _conditions(top: DataFields, reading: Reading) -> Iterator[CaseCheck]:
    """Yield what the suite needs around its runs, and truepass does not give."""
    config = DataFields(top.take("config") or {}, say("errors.at", place=top.place, problem="config"))
    if config.take("mcp_servers"):
        yield building.unsupported("config.mcp_servers", "condition")
    hooks = DataFields(top.take("hooks") or {}, say("errors.at", place=top.place, problem="hooks"))
    yield from (
        building.unsupported(f"hooks.{key}", "condition") for key in ("before_run", "before_task") if hooks.take(key)
    )
    reading.finish(config, "config.")
    reading.finish(hooks, "hooks.")


def _tasks(top: DataFields, reading: Reading) -> Iterator[tuple[Path, Any]]:
    """Yield each task after the file that holds it."""
    for entry in top.take_all("tasks"):
        if isinstance(entry, str):
            yield from ((path, read_data(path)) for path in reading.matching(entry, top.place))
        else:
            yield reading.path, entry


def _rows(top: DataFields, reading: Reading) -> Iterator[tuple[Path, Any]]:
    """Yield a task for each row of a CSV file, with the variables in its prompt filled in."""
    path = reading.part(reading.path.parent / top.text("tasks_from"), top.place)
    bounds = [DataFields({"range": each}, top.place).count("range", least=1) or 1 for each in top.take_all("range")]
    inputs = top.take("inputs")
    for number, row in enumerate(read_rows(path), 1):
        if bounds and not bounds[0] <= number <= bounds[-1]:
            continue
        name = row.get("name") or f"row-{number}"
        variables = {**(inputs if isinstance(inputs, dict) else {}), **row, "TaskName": name}
        prompt = _filled(
            row.get("prompt", ""), variables, DataFields({}, say("errors.place.row", place=path, number=number))
        )
        yield path, {"id": row.get("id") or name, "name": name, "prompt": prompt}


def _filled(template: str, variables: dict[str, Any], row: DataFields) -> str:
    def value(found: re.Match[str]) -> str:
        if (name := found[1] or found[2]) not in variables:
            raise row.error(say("suite_errors.format.no_variable", name=name))
        return as_text(variables[name])

    if "{{" in re.sub(_VARIABLE, "", template):
        raise row.error(say("suite_errors.format.go_template"))
    return re.sub(_VARIABLE, value, template)


def _case(number: int, fields: DataFields, shared: list[CaseCheck], reading: Reading) -> Case:
    inputs = DataFields(
        fields.take("inputs") or {"prompt": fields.take("prompt")},
        say("errors.place.its_key", place=fields.place, key="inputs"),
    )
    written = fields.take("expected")
    expected = DataFields(
        written if isinstance(written, dict) else {}, say("errors.place.its_key", place=fields.place, key="expected")
    )
    checks = [
        *shared,
        *waza_graders.graders(fields.take_all("graders validators"), fields.place, reading),
        *waza_graders.expectations(expected, reading),
    ]
    case = Case(
        number,
        fields.text("id") or None,
        fields.text("name"),
        tuple(map(as_stripped_text, (required(inputs, "prompt"), *inputs.take_all("follow_up_prompts")))),
        should_trigger=expected.flag("should_trigger"),
        expected_output=written if isinstance(written, str) else "",
        files=tuple(_files(inputs, fields.text("context_dir"), reading)),
        tags=tuple(map(as_stripped_text, fields.take_all("tags"))),
    )
    # waza itself hands no `context` to the agent.
    inputs.take("context")
    checks += [building.unsupported(f"inputs.{key}", "condition") for key in inputs.unread]
    checks += [building.unsupported(f"expected.{key}", "type") for key in expected.unread]
    reading.finish(fields)
    return case._replace(checks=tuple(checks))


def _files(inputs: DataFields, context_dir: str, reading: Reading) -> Iterator[Input]:
    """Yield the task's files. waza takes a `context_dir` from where it is started, which is at or above the suite."""
    suite = Path(os.path.abspath(reading.path))
    fixtures = (find(context_dir, suite.parents) if context_dir else None) or suite.parent / (context_dir or "fixtures")
    for written in inputs.take_all("files"):
        file = DataFields(
            written if isinstance(written, dict) else {"path": written},
            say("errors.place.its_key", place=inputs.place, key="files"),
        )
        path, content = as_stripped_text(required(file, "path")), file.take("content")
        yield Input(path, as_text(content)) if content else Input(str(fixtures / path), place=path)

"""promptfoo's configuration: each of its prompts with each of its tests is a case."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from truepass.core.messages import Message, say
from truepass.skills.suites import places
from truepass.skills.suites.formats import building
from truepass.skills.suites.formats import promptfoo_tests as tests
from truepass.skills.suites.formats.building import Reading
from truepass.skills.suites.formats.promptfoo_asserts import AssertReader
from truepass.skills.suites.formats.promptfoo_tests import CODE, FILE
from truepass.skills.suites.records import Case, CaseCheck, Input
from truepass.system.datafiles import DataFields, as_list, as_text, data_in, keyed

_NOT_FIXTURES = (".git", "node_modules", ".claude/skills", ".agents/skills", ".codex/skills", ".opencode/skills")


def recognises(document: Any) -> bool:
    top = keyed(document)
    written = as_list(document if isinstance(document, list) else top.get("tests"))
    # promptfoo's tests have no prompt of their own.
    if any({"prompt", "question", "query", "task", "input", "turns"} & set(keyed(test)) for test in written):
        return False
    has_tests = bool({"tests", "scenarios", "default_test"} & set(top))
    if has_tests and {"prompts", "providers", "default_test"} & set(top):
        return True
    return any("vars" in keyed(test) for test in written)


def cases(document: Any, reading: Reading) -> list[Case]:
    """Read a configuration, or a bare list of tests. Raises InputError."""
    top = DataFields(document if isinstance(document, dict) else {"tests": document}, str(reading.path))
    prompts = list(_prompts(top.take("prompts"), reading, top.place))
    providers = top.take_all("providers")
    written = list(_tests(top, reading))
    found: list[Case] = []
    for number, test in enumerate(written, 1):
        place = say("errors.place.test", place=top.place, number=number)
        # Prompts that differ only in whether they paste the skill in give one case.
        made = {case.prompts: case for case in _cases_of(DataFields(test, place), prompts, document, reading)}
        for count, case in enumerate(made.values(), 1):
            name = f"{case.name} ({count})" if case.name and len(made) > 1 else case.name
            found.append(case._replace(number=len(found) + 1, name=name))
    files = tuple(_fixtures(providers, reading))
    if providers:
        reading.ignored.append("providers")
    lacking = [building.unsupported("extensions", "condition")] if top.take("extensions") else []
    top.take("assertion_templates")
    reading.finish(top)
    return [case._replace(files=files, checks=(*case.checks, *lacking)) for case in found]


def _tests(top: DataFields, reading: Reading) -> Iterator[dict[str, Any]]:
    defaults = tests.loaded(top.take("default_test"), reading, top.place)
    # With no tests named at all, the default test is the only one.
    own = tests.loaded(top.take("tests"), reading, top.place) if top.has("tests scenarios") else [{}]
    scenarios = tests.loaded(top.take("scenarios"), reading, top.place)
    for test in own:
        yield tests.merged(*defaults, test, place=top.place)
    for scenario in map(keyed, scenarios):
        for config in tests.loaded(scenario.get("config"), reading, top.place) or [{}]:
            for test in tests.loaded(scenario.get("tests"), reading, top.place) or [{}]:
                yield tests.merged(*defaults, config, test, place=top.place)


def _prompts(written: Any, reading: Reading, place: Message | str) -> Iterator[Any]:
    """Yield each prompt's template: a text or a list of messages. A program stays the reference to it."""
    for entry in list(written) if isinstance(written, dict) else as_list(written):
        text = as_text(keyed(entry).get("raw") or keyed(entry).get("id") or entry)
        name = text.removeprefix(FILE).strip()
        if not text.startswith(FILE) and not re.fullmatch(
            r"[\w./*-]+\.(?:txt|md|j2|json|ya?ml|py|[mc]?[jt]s)(?::\w+)?", name
        ):
            yield _messages_in(text, Path("prompt.json")) if text.lstrip().startswith("[") else text
        elif re.search(CODE, name):
            yield FILE + name
        elif not tests.is_of_the_skill(reading.path.parent / name, reading):
            for path in reading.matching(name, place):
                content = tests.value_of(FILE + os.path.abspath(path), reading, place)
                yield from re.split(r"(?m)^---$", content) if path.suffix == ".txt" else [content]


def _messages_in(text: str, path: Path) -> Any:
    return data_in(text, path) if re.match(r'\s*\[\s*\{\s*"(?:role|content)"', text) else text


def _cases_of(fields: DataFields, prompts: list[Any], document: Any, reading: Reading) -> Iterator[Case]:
    name = fields.text("description")
    options = DataFields(fields.take("options") or {}, say("errors.place.its_key", place=fields.place, key="options"))
    written = tests.merged(
        *({"vars": each} for each in tests.loaded(fields.take("vars"), reading, fields.place)), place=fields.place
    )
    given = written.get("vars", {})
    expanded = [given] if options.flag("disable_var_expansion") else tests.combinations(given, fields.place)
    asserts, prefix, suffix = fields.take_all("assert"), options.take("prefix") or "", options.take("suffix") or ""
    transform = options.take("transform postprocess")
    lacking = [building.unsupported("options.transformVars", "condition")] if options.take("transform_vars") else []
    for raw in expanded:
        variables = {key: tests.value_of(value, reading, fields.place) for key, value in raw.items()}
        programs = [value for value in variables.values() if _is_program(value)]
        for template in prompts or [None]:
            prompt, needs = _prompt(template, variables, fields)
            reader = AssertReader(reading, document, variables, prompt, is_transformed=bool(transform))
            checks = [*reader.checks(asserts, fields.place), *lacking, *needs]
            checks += [building.unsupported(each, "condition") for each in programs]
            yield Case(
                0, None, name, (f"{prefix}{prompt}{suffix}",), tuple(checks), should_trigger=reader.should_trigger
            )
    fields.take("metadata")
    reading.finish(options, "options.")
    reading.finish(fields)


def _is_program(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE) and bool(re.search(CODE, value))


def _prompt(template: Any, variables: dict[str, Any], fields: DataFields) -> tuple[str, list[CaseCheck]]:
    """Return a case's prompt, and what it lacks. Without a template that can be used, the variables are the prompt."""
    lacking = []
    if _is_program(template):
        lacking.append(building.unsupported(template, "condition"))
    if template is None or lacking:
        template = "{{prompt}}" if "prompt" in variables else None
    wanted = tests.variables_in(template)
    if "env" in wanted - set(variables):
        lacking.append(building.unsupported("{{ env }}", "condition"))
    elif wanted and not wanted & set(variables) and "{%" not in as_text(template):
        has = ", ".join(variables) or say("suite_errors.suite.none")
        raise fields.error(say("suite_errors.format.no_variables", names=", ".join(sorted(wanted)), has=has))
    if template is None:
        text = "\n\n".join(as_text(value) for value in variables.values() if value)
    elif isinstance(filled := tests.rendered(template, variables, fields.place), list):
        messages = [keyed(each) for each in filled]
        text = "\n\n".join(as_text(each.get("content", "")) for each in messages if each.get("role") != "assistant")
        if any(each.get("role") == "assistant" for each in messages):
            lacking.append(building.unsupported("the assistant's earlier messages", "condition"))
    else:
        text = as_text(filled)
    if not text.strip():
        raise fields.error(say("suite_errors.format.empty_prompt"))
    return text.strip(), lacking


def _fixtures(providers: list[Any], reading: Reading) -> list[Input]:
    """Return what the first provider's working folder holds, without the skills and the tests that are kept there."""
    folders = [folder for each in providers if (folder := keyed(keyed(each).get("config")).get("working_dir"))]
    if not folders or not (root := reading.path.parent / as_text(folders[0])).is_dir():
        return []
    without = [*(root / name for name in _NOT_FIXTURES), reading.path, *reading.parts]
    if skill := reading.skill_folder:
        if root.resolve() == skill.resolve():
            return []
        without += [skill, places.workspace_of(skill)]
    return building.contents_of(root, without=without)

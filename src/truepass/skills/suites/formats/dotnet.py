"""The `eval.yaml` of dotnet/skills, as its skill-validator reads it."""

import os
from collections.abc import Iterator
from typing import Any

from truepass.core.messages import say
from truepass.skills.suites.checks import is_known_type
from truepass.skills.suites.formats import building
from truepass.skills.suites.formats.building import ANSWER, HAS_ANSWER, Reading, required
from truepass.skills.suites.formats.dialects import RegexDialect
from truepass.skills.suites.records import Case, CaseCheck, CheckKind, Input, Limit
from truepass.skills.suites.sentences import check_in_words
from truepass.skills.suites.sources import find
from truepass.system.datafiles import DataFields, as_list, as_stripped_text, as_text, key_name, keyed

_OWN_KEYS = {"expect_activation", "expect_tools", "reject_tools", "timeout"}
_OWN_TYPES = ("output_", "exit_success", "file_not_")
_SHARED_TYPES = ("file_exists", "file_contains")
_KEYS_OF_OTHERS = {"files", "turns", "checks", "expectations", "must_not", "expected_output", "should_trigger"}


def recognises(document: Any) -> bool:
    """Other dialects have `scenarios` too. These must use something of this format's, and nothing of theirs."""
    scenarios = [keyed(each) for each in as_list(keyed(document).get("scenarios"))]
    if any("prompt" not in each or _KEYS_OF_OTHERS & set(each) for each in scenarios):
        return False
    assertions = [keyed(each) for scenario in scenarios for each in as_list(scenario.get("assertions"))]
    types = {key_name(str(each.get("type") or "")) for each in assertions}
    own = {name for name in types if name.startswith(_OWN_TYPES)}
    if any(not name or is_known_type(name) for name in types - own if name not in _SHARED_TYPES):
        return False
    return bool(own) or any(_OWN_KEYS & set(each) or isinstance(each.get("setup"), dict) for each in scenarios)


def cases(document: Any, reading: Reading) -> list[Case]:
    """Read the scenarios. Raises InputError."""
    top = DataFields(document, str(reading.path))
    found = [_case(number, each, reading) for number, each in enumerate(top.take_all("scenarios"), 1)]
    reading.finish(top)
    return found


def _case(number: int, written: Any, reading: Reading) -> Case:
    fields = DataFields(written, say("errors.place.case", place=reading.path, number=number))
    setup = DataFields(fields.take("setup") or {}, say("errors.place.its_key", place=fields.place, key="setup"))
    case = Case(
        number,
        None,
        fields.text("name"),
        (as_stripped_text(required(fields, "prompt")),),
        tuple(_checks(fields, reading)),
        # `false` only lets the skill stay silent. Suites use it for cases in which it may well fire.
        should_trigger=None if fields.flag("expect_activation") is False else True,
        files=tuple(_files(setup, reading)),
        # A command may fail on purpose, as a build that is to leave a log does. One that is not found may not.
        setup=tuple(f"(\n{as_stripped_text(each)}\n) || [ $? -lt 126 ]" for each in setup.take_all("commands")),
    )
    lacking = [building.unsupported(f"setup.{key}", "condition") for key in setup.unread]
    reading.finish(fields)
    return case._replace(checks=(*case.checks, *lacking))


def _checks(fields: DataFields, reading: Reading) -> Iterator[CaseCheck]:
    for number, written in enumerate(fields.take_all("assertions"), 1):
        assertion = DataFields(written, say("errors.place.its_check", place=fields.place, number=number))
        check = _assertion(assertion)
        if check.kind is not CheckKind.UNSUPPORTED:
            reading.finish(assertion, "assertions[].")
        yield check
    yield from (building.uses(tool) for tool in fields.take_all("expect_tools"))
    yield from (building.uses(tool, negated=True) for tool in fields.take_all("reject_tools"))
    if (turns := fields.count("max_turns")) is not None:
        yield building.within(Limit("turns", turns))
    if (tokens := fields.count("max_tokens")) is not None:
        yield building.within(Limit("tokens", tokens))
    yield from (check_in_words(as_stripped_text(line)) for line in fields.take_all("rubric"))


def _assertion(fields: DataFields) -> CaseCheck:
    written = fields.text("type")
    name = key_name(written).replace("_not_", "_")
    negated = name != key_name(written)
    match name:
        case "exit_success":
            return HAS_ANSWER
        case "output_contains":
            return building.contains(ANSWER, required(fields, "value"), negated=negated, ignore_case=True)
        case "output_matches":
            return building.matches(ANSWER, required(fields, "pattern"), RegexDialect.DOTNET, "i", negated=negated)
        case "file_exists":
            return building.exists(_file(fields), negated=negated)
        case "file_contains":
            return building.contains(_file(fields), required(fields, "value"), negated=negated)
    return building.unsupported(written, "type")


def _file(fields: DataFields) -> CaseCheck:
    return CaseCheck("", file=as_stripped_text(required(fields, "path")), among="any_case")


def _files(setup: DataFields, reading: Reading) -> Iterator[Input]:
    """Yield the suite's neighbours if they are asked for, and then the listed files, which replace them."""
    if setup.flag("copy_test_files"):
        yield from building.contents_of(reading.path.parent, without=[reading.path])
    for written in setup.take_all("files"):
        file = DataFields(written, say("errors.place.its_key", place=setup.place, key="files"))
        path = as_stripped_text(required(file, "path"))
        if (content := file.take("content")) is not None:
            yield Input(path, as_text(content))
        else:
            source = as_stripped_text(required(file, "source"))
            found = find(source, filter(None, [reading.skill_folder, reading.path.parent]))
            yield Input(os.fspath(found or source), place=path)
        reading.finish(file, "setup.files[].")

"""waza's graders, and the `expected` of its tasks. Each entry of a grader becomes a check of its own."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from truepass.core.messages import Message, clipped, say
from truepass.core.textfile import read_text
from truepass.skills.suites.formats import building
from truepass.skills.suites.formats.building import ANSWER, ANY_CALL, HAS_ANSWER, Reading, required
from truepass.skills.suites.formats.dialects import RegexDialect, translated
from truepass.skills.suites.operands import schema_from, shape_from
from truepass.skills.suites.records import CaseCheck, CheckKind, Expression, Limit
from truepass.skills.suites.sources import find
from truepass.system.datafiles import DataFields, as_stripped_text, as_text, key_name, keyed

_OUTPUT = CaseCheck("", only="replies")
"""What waza calls the output is every message of the agent's."""

_Checks = Iterator[CaseCheck]


def graders(written: Sequence[Any], place: Message | str, reading: Reading) -> _Checks:
    """Yield the checks of a list of graders. A setting that is not understood is a check that cannot be honoured."""
    for number, each in enumerate(written, 1):
        fields = DataFields(each, say("errors.place.its_grader", place=place, number=number))
        kind, name = key_name(as_text(required(fields, "type"))), fields.text("name")
        beside = {key: value for key in ("assertions", "rubric") if (value := fields.take(key))}
        config = DataFields(keyed(fields.take("config")) | beside, fields.place)
        if kind not in _READERS:
            yield building.named(name, building.unsupported(kind, "type"))
            continue
        checks = list(_READERS[kind](config, reading))
        reading.ignored += [f"graders[].config.{key}" for key in ("model", "timeout") if config.take(key)]
        checks += [building.unsupported(f"{kind}.{key}", "type") for key in config.unread]
        yield from (building.named(name, check) for check in checks)
        reading.finish(fields, "graders[].")


def expectations(expected: DataFields, reading: Reading) -> _Checks:
    yield from (building.contains(_OUTPUT, each, ignore_case=True) for each in expected.take_all("output_contains"))
    for each in expected.take_all("output_not_contains"):
        yield building.contains(_OUTPUT, each, negated=True, ignore_case=True)
    if either := expected.take_all("output_contains_any"):
        yield building.joined(CheckKind.ANY, [building.contains(_OUTPUT, each, ignore_case=True) for each in either])
    for outcome in expected.take_all("outcomes"):
        kind = as_text(keyed(outcome).get("type", outcome))
        yield HAS_ANSWER if kind == "task_completed" else building.unsupported(f"outcome {kind}", "type")
    behavior = DataFields(
        expected.take("behavior") or {}, say("errors.place.its_key", place=expected.place, key="behavior")
    )
    calls = DataFields(
        expected.take("tool_calls") or {}, say("errors.place.its_key", place=expected.place, key="tool_calls")
    )
    yield from _behavior(behavior, reading)
    for key in ("required", "forbidden"):
        for each in calls.take_all(key):
            pattern = required(
                DataFields(each if isinstance(each, dict) else {"pattern": each}, calls.place), "pattern"
            )
            yield _call_with(as_text(pattern), negated=key == "forbidden")
    yield from (building.unsupported(key, "type") for key in (*behavior.unread, *calls.unread))


def _call_with(pattern: str, *, negated: bool) -> CaseCheck:
    """Return a check that a call has the pattern in its tool's name or in its arguments."""
    found = building.matches(CaseCheck("", file="a call"), pattern, RegexDialect.GO, negated=negated)
    if found.kind is CheckKind.UNSUPPORTED:
        return found
    places = (ANY_CALL._replace(tool=f"/{found.value}/"), ANY_CALL._replace(input_pattern=found.value))
    return CaseCheck(found.text, CheckKind.ANY, places, negated=negated)


def _text(config: DataFields, _reading: Reading) -> _Checks:
    """Read `text`, and the `regex` and `keyword` that it has replaced."""
    for names, negated in (("contains must_contain", False), ("not_contains must_not_contain", True)):
        yield from (
            building.contains(_OUTPUT, each, negated=negated, ignore_case=True) for each in config.take_all(names)
        )
    for names, negated in (("contains_cs", False), ("not_contains_cs", True)):
        yield from (building.contains(_OUTPUT, each, negated=negated) for each in config.take_all(names))
    yield from _patterns(_OUTPUT, config)


def _patterns(where: CaseCheck, config: DataFields) -> _Checks:
    for names, negated in (("regex_match must_match", False), ("regex_not_match must_not_match", True)):
        yield from (building.matches(where, each, RegexDialect.GO, negated=negated) for each in config.take_all(names))


def _file(config: DataFields, _reading: Reading) -> _Checks:
    yield from (building.exists(_in_file(path)) for path in config.take_all("must_exist"))
    yield from (building.exists(_in_file(path), negated=True) for path in config.take_all("must_not_exist"))
    for written in config.take_all("content_patterns"):
        file = DataFields(written, config.place)
        where = _in_file(required(file, "path"))
        yield from list(_patterns(where, file)) or [building.exists(where)]
        yield from (building.unsupported(f"content_patterns.{key}", "type") for key in file.unread)


def _in_file(path: object) -> CaseCheck:
    return CaseCheck("", file=as_stripped_text(path), among="present")


def _diff(config: DataFields, reading: Reading) -> _Checks:
    folder = config.text("context_dir")
    for written in config.take_all("expected_files"):
        file = DataFields(written, config.place)
        where = _in_file(required(file, "path"))
        if snapshot := file.text("snapshot"):
            text = read_text(reading.part(_located(os.path.join(folder, snapshot), reading), file.place))
            yield building.at(where, f"equals {snapshot}", CheckKind.EQUALS, text)
        for line in map(as_text, file.take_all("contains")):
            if fragment := re.sub(r"^[+-]", "", line).strip():
                yield building.contains(where, fragment, negated=line[0] == "-")


def _located(name: str, reading: Reading) -> Path:
    """Find a file that a grader names from where waza is started, which is at or above the suite."""
    suite = Path(os.path.abspath(reading.path))
    return find(name, (suite.parent / "fixtures", *suite.parents)) or suite.parent / name


def _behavior(config: DataFields, _reading: Reading) -> _Checks:
    """A limit of 0 is no limit."""
    if calls := config.count("max_tool_calls"):
        yield building.counted(ANY_CALL, 0, calls)
    if tokens := config.count("max_tokens"):
        yield building.within(Limit("tokens", tokens))
    if turns := config.count("max_iterations max_turns"):
        yield building.within(Limit("turns", turns))
    if milliseconds := config.count("max_duration_ms max_response_time_ms"):
        yield building.within(Limit("seconds", milliseconds / 1000))
    yield from (building.uses(tool) for tool in config.take_all("required_tools"))
    yield from (building.uses(tool, negated=True) for tool in config.take_all("forbidden_tools"))


def _tool_constraint(config: DataFields, reading: Reading) -> _Checks:
    for names, negated in (("expect_tools", False), ("reject_tools", True)):
        for written in config.take_all(names):
            yield _constraint(
                DataFields(written if isinstance(written, dict) else {"tool": written}, config.place), negated
            )
    yield from _behavior(config, reading)


def _constraint(fields: DataFields, negated: bool) -> CaseCheck:
    """Read a call of which the tool and the arguments are all patterns, in any case of letters."""
    tool = as_stripped_text(required(fields, "tool"))
    wanted = {name: pattern for name in ("command", "path", "skill") if (pattern := fields.text(f"{name}_pattern"))}
    check = building.uses(
        f"/{tool}/" + "".join(f" with {name} /{each}/" for name, each in wanted.items()), negated=negated
    )
    if fields.unread:
        return building.unsupported(f"{check.text} and {fields.unread[0]}", "type")
    try:
        name = translated(tool, RegexDialect.GO, "i")
        arguments = {key: {"matches": translated(each, RegexDialect.GO, "i")} for key, each in wanted.items()}
    except ValueError as fault:
        return building.unsupported(check.text, "pattern", fault=fault)
    return check._replace(tool=f"/{name}/", value=shape_from(arguments, fields, bare=True))


def _action_sequence(config: DataFields, _reading: Reading) -> _Checks:
    calls = [building.uses(tool) for tool in config.take_all("expected_actions")]
    yield _sequence(calls, config.text("matching_mode"), config)


def _skill_invocation(config: DataFields, _reading: Reading) -> _Checks:
    # Further skills lower waza's score, but do not fail its grader.
    config.take("allow_extra")
    mode = config.text("mode")
    if calls := [building.loads_skill(name) for name in config.take_all("required_skills")]:
        yield _sequence(calls, mode, config)
    yield from (building.loads_skill(name, negated=True) for name in config.take_all("forbidden_skills"))


def _sequence(calls: list[CaseCheck], mode: str, config: DataFields) -> CaseCheck:
    if not calls:
        raise config.error(say("suite_errors.format.no_calls"))
    match mode.removesuffix("_match"):
        case "exact":
            return building.in_order(calls, "exact")
        case "in_order":
            return building.in_order(calls)
        case "any_order":
            times = [building.counted(call, least, None) for call, least in Counter(calls).items()]
            return building.joined(CheckKind.ALL, times)
    return building.unsupported(f"the mode {mode or '–'}", "type")


def _code(config: DataFields, _reading: Reading) -> _Checks:
    dialect: Any = f"waza_{config.text('language').lower() or 'python'}"
    for source in map(as_stripped_text, config.take_all("assertions")):
        if dialect not in ("waza_python", "waza_javascript"):
            yield building.unsupported(clipped(source, 160), "type")
        elif re.search(r"\btranscript\b", re.sub(r"'[^']*'|\"[^\"]*\"", "", source)):
            yield building.unsupported(clipped(source, 160), "record", name="transcript")
        else:
            yield CaseCheck(clipped(source, 160), CheckKind.EXPRESSION, Expression(dialect, source))


def _program(config: DataFields, reading: Reading) -> _Checks:
    """The program gets the answer on stdin, and starts in the agent's folder, so its files are named in full."""
    words = [as_text(required(config, "command")), *map(as_text, config.take_all("args"))]
    paths = {
        word: path for word in words if re.search(r"/|\.\w+$", word) and (path := _located(word, reading)).is_file()
    }
    for word, path in paths.items():
        if not os.path.isabs(word):
            reading.part(path, config.place)
    command = shlex.join(str(paths.get(word, word)) for word in words)
    yield CaseCheck(f"script: {shlex.join(words)}", CheckKind.SCRIPT, f'WAZA_WORKSPACE_DIR="$PWD" {command}')


def _json_schema(config: DataFields, reading: Reading) -> _Checks:
    written = config.take("schema") or str(_located(as_text(required(config, "schema_file")), reading))
    schema = schema_from(written, config, reading.sources)
    yield building.at(ANSWER, "follows the JSON Schema", CheckKind.JSON_SCHEMA, schema)


def _prompt(config: DataFields, _reading: Reading) -> _Checks:
    rubric = as_text(required(config, "prompt rubric"))
    # Our judge is always shown the whole run.
    config.take("continue_session")
    if config.text("mode") == "pairwise":
        yield building.unsupported(clipped(rubric, 160), "comparison")
    else:
        yield building.by_rubric(rubric)


_READERS: dict[str, Callable[[DataFields, Reading], _Checks]] = {
    "text": _text,
    "regex": _text,
    "keyword": _text,
    "file": _file,
    "diff": _diff,
    "behavior": _behavior,
    "tool_constraint": _tool_constraint,
    "action_sequence": _action_sequence,
    "skill_invocation": _skill_invocation,
    "code": _code,
    "program": _program,
    "json_schema": _json_schema,
    "prompt": _prompt,
    "llm": _prompt,
}

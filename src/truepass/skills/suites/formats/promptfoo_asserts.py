"""promptfoo's assertions. They look at the answer alone, and `not-` before a type negates it."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from truepass.core.messages import Message, clipped, say
from truepass.core.textfile import read_text
from truepass.skills.suites.formats import building
from truepass.skills.suites.formats import promptfoo_tests as tests
from truepass.skills.suites.formats.building import ANSWER, Reading
from truepass.skills.suites.formats.dialects import RegexDialect
from truepass.skills.suites.operands import brief, schema_from, shape_from
from truepass.skills.suites.records import CaseCheck, CheckKind, Expression, Limit
from truepass.system.datafiles import DataFields, as_list, as_text, data_in, key_name, keyed

_STATEMENTS = {
    "llm_rubric": "{}",
    "agent_rubric": "{}",
    "model_graded_closedqa": "{}",
    "g_eval": "{}",
    "factuality": "The answer does not disagree in its facts with this reference: {}",
    "model_graded_factuality": "The answer does not disagree in its facts with this reference: {}",
}
"""The types that promptfoo too puts to a model, each with the statement that the judge is given."""
_WITHOUT_VALUE = ("is_json", "latency", "cost")
_PROVIDER_DATA = r"provider_?[rR]esponse|\bcontext\W{1,3}(?:get\W+)?(?:trace|provider|logProbs|metadata|test)\b"
_CALLS = {
    "python": "import runpy, sys\nsys.path.insert(0, {folder})\nreturn runpy.run_path({path})[{name}](output, context)",
    "javascript": "const all = await import({path});\n"
    "return (all[{name}] ?? all.default[{name}] ?? all.default)(output, context)",
}
_EQUAL_JSON = "json.loads(output) == context['value']"


class AssertReader:
    """Reads the assertions of one case. Its methods raise InputError."""

    def __init__(
        self, reading: Reading, document: Any, variables: dict[str, Any], prompt: str, *, is_transformed: bool
    ) -> None:
        """`is_transformed` says that code changes the answer before it is checked."""
        self._reading, self._document, self._variables, self._prompt = reading, document, variables, prompt
        self._is_transformed = is_transformed
        self.should_trigger: bool | None = None
        """What a `skill-used` among them says of the skill under test."""

    def checks(self, written: Sequence[Any], place: Message | str) -> Iterator[CaseCheck]:
        for number, each in enumerate(written, 1):
            inner = say("errors.place.its_check", place=place, number=number)
            if isinstance(each, str):
                yield from self.checks(tests.loaded(each, self._reading, inner), inner)
            else:
                yield from self._checks_in(DataFields(self._dereferenced(each, inner), inner))

    def _dereferenced(self, written: Any, place: Message | str) -> Any:
        if not isinstance(reference := keyed(written).get("$ref"), str):
            return written
        keys = reference.removeprefix("#/").split("/")
        found = reduce(lambda table, key: keyed(table).get(key_name(key)), keys, self._document)
        if found is None:
            raise DataFields({}, place).error(say("suite_errors.format.dead_reference", reference=reference[:200]))
        return found

    def _checks_in(self, fields: DataFields) -> list[CaseCheck]:
        written = as_text(building.required(fields, "type"))
        kind = key_name(written).removeprefix("not_")
        negated = kind != key_name(written)
        fields.take("metric")
        # With no weight, an assertion is a measurement that always passes.
        if fields.peek("weight") == 0:
            self._reading.ignored.append(f"assert[] of weight 0 ({written})")
            return []
        value = tests.rendered(
            tests.value_of(fields.take("value"), self._reading, fields.place), self._variables, fields.place
        )
        if kind == "assert_set":
            checks = self._set(fields)
        elif kind == "skill_used":
            checks = list(self._skills(value, fields, negated=negated))
        elif fields.take("transform") or self._is_transformed:
            checks = [building.unsupported(_label(written, value), "transform")]
        elif check := self._of_type(kind, value, fields):
            is_turned = negated and check.kind is not CheckKind.UNSUPPORTED
            checks = [check._replace(text=f"not: {check.text}", negated=True) if is_turned else check]
        else:
            return [building.unsupported(_label(written, value), "type")]
        self._reading.finish(fields, "assert[].")
        return checks

    def _set(self, fields: DataFields) -> list[CaseCheck]:
        """All must hold, unless a threshold asks for a share of them."""
        threshold = building.number(fields, "threshold")
        written = fields.take_all("assert")
        if threshold is None or threshold >= 1:
            return list(self.checks(written, fields.place))
        label = self.should_trigger
        parts = list(self.checks(written, fields.place))
        self.should_trigger = label
        is_plain = len(parts) == len(written) and not any("weight" in keyed(each) for each in written)
        if is_plain and 0 < threshold * len(parts) <= 1 and all(part.kind is not CheckKind.PROSE for part in parts):
            return [building.joined(CheckKind.ANY, parts)]
        return [building.unsupported(f"assert-set with the threshold {threshold:g}", "type")]

    def _skills(self, value: Any, fields: DataFields, *, negated: bool) -> Iterator[CaseCheck]:
        for each in as_list(value) or [{}]:
            wanted = DataFields(each if isinstance(each, dict) else {"name": each}, fields.place)
            if pattern := wanted.text("pattern"):
                call = CaseCheck(f"loads a skill like {pattern}", CheckKind.TOOL, tool=f"Skill({pattern})")
            else:
                call = building.loads_skill(building.required(wanted, "name"))
            least, most = (0, 0) if negated else _bounds(wanted)
            if self._reading.is_own(call.skill) and (least, most) in ((1, None), (0, 0)):
                self.should_trigger = least > 0
            else:
                yield building.counted(call, least, most)

    def _of_type(self, kind: str, value: Any, fields: DataFields) -> CaseCheck | None:
        """Read an assertion as if it were not negated. Return None for a type that cannot be honoured."""
        if kind in ("python", "javascript"):
            return self._code(kind, as_text(value or ""), fields)
        if value in (None, "", []) and kind not in _WITHOUT_VALUE:
            return None
        if isinstance(value, str) and value.startswith(tests.FILE):
            return None
        if found := re.fullmatch(r"(i?)contains(?:_(any|all))?", kind):
            return _contains(value, found[2], ignore_case=bool(found[1]))
        if kind in _STATEMENTS:
            text = "\n".join(map(as_text, as_list(value))).strip()
            return CaseCheck(clipped(text, 160), CheckKind.PROSE, _STATEMENTS[kind].format(text))
        if kind.startswith("trajectory:"):
            return _trajectory(kind.partition(":")[2], value, fields)
        return self._on_answer(kind, value, fields)

    def _on_answer(self, kind: str, value: Any, fields: DataFields) -> CaseCheck | None:
        match kind:
            case "regex":
                return building.matches(ANSWER, value, RegexDialect.JAVASCRIPT)
            case "equals" if isinstance(value, dict | list):
                code = Expression("promptfoo_python", _EQUAL_JSON, json.dumps({"value": value}))
                return CaseCheck(f"equals {brief(value)}", CheckKind.EXPRESSION, code)
            case "equals" | "starts_with":
                text = as_text(value)
                return building.at(ANSWER, f"{kind.replace('_', ' ')} {brief(text)}", CheckKind(kind), text)
            case "is_json" if value is None:
                return building.at(ANSWER, "is valid JSON", CheckKind.JSON)
            case "is_json":
                schema = data_in(value, Path("schema.yaml")) if isinstance(value, str) else value
                schema = schema_from(schema, fields, self._reading.sources)
                return building.at(ANSWER, f"follows the JSON Schema {brief(schema)}", CheckKind.JSON_SCHEMA, schema)
            case "word_count":
                least, most = _bounds(
                    DataFields(value if isinstance(value, dict) else {"min": value, "max": value}, fields.place)
                )
                words = building.at(ANSWER, "has words", CheckKind.REGEX, r"\S+")
                return words._replace(
                    text=f"has {least} to {most or '∞'} words", least=least, most=10**9 if most is None else most
                )
            case "latency" | "cost" if (threshold := building.number(fields, "threshold")) is not None:
                return building.within(
                    Limit("dollars", threshold) if kind == "cost" else Limit("seconds", threshold / 1000)
                )
        return None

    def _code(self, language: str, written: str, fields: DataFields) -> CaseCheck | None:
        """Read code that stands in the suite, or a reference to a function in a file."""
        source = code = written.strip()
        if source.startswith(tests.FILE):
            name, _, function = source.removeprefix(tests.FILE).partition(":")
            path = self._reading.part(self._reading.path.parent / name, fields.place).resolve()
            code = read_text(path)
            names = {"path": str(path), "folder": str(path.parent), "name": function or "get_assert"}
            source = _CALLS[language].format_map(
                {key: json.dumps(each, ensure_ascii=False) for key, each in names.items()}
            )
        if not source:
            return None
        if found := re.search(_PROVIDER_DATA, code):
            return building.unsupported(_label(language, written), "record", name=found[0])
        context = json.dumps({"vars": self._variables, "prompt": self._prompt, "config": fields.take("config") or {}})
        dialect: Any = f"promptfoo_{language}"
        expression = Expression(dialect, source, context, building.number(fields, "threshold"))
        return CaseCheck(_label(language, written), CheckKind.EXPRESSION, expression)


def _label(kind: str, value: Any) -> str:
    return f"{kind}: {clipped(as_text(value), 140)}" if value else kind


def _bounds(fields: DataFields) -> tuple[int, int | None]:
    least, most = fields.count("min"), fields.count("max")
    return (int(most is None) if least is None else least), most


def _contains(value: Any, quantifier: str | None, *, ignore_case: bool) -> CaseCheck:
    """With `-any` and `-all`, a text is a list with commas."""
    values = [value]
    if quantifier:
        values = as_list(value if isinstance(value, list) else _split(as_text(value))) or [value]
    parts = [building.contains(ANSWER, each, ignore_case=ignore_case) for each in values]
    return building.joined(CheckKind.ANY if quantifier == "any" else CheckKind.ALL, parts)


def _split(text: str) -> list[str]:
    return [cell.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for cell in row]


def _trajectory(kind: str, value: Any, fields: DataFields) -> CaseCheck | None:
    wanted = DataFields(value if isinstance(value, dict) else {"steps": value}, fields.place)
    mode, steps = wanted.text("mode"), [_tool(each, fields) for each in wanted.take_all("steps")]
    if kind == "tool_sequence" and steps:
        return building.in_order(steps, "exact" if mode == "exact" else "")
    if kind == "tool_used":
        return (
            building.joined(CheckKind.ALL, steps) if steps else building.counted(_tool(value, fields), *_bounds(wanted))
        )
    if kind == "tool_args_match" and mode != "exact" and isinstance(arguments := wanted.take("args arguments"), dict):
        call = _tool(value, fields)
        return call._replace(
            text=f"{call.text} with {brief(arguments)}", value=shape_from(arguments, fields, bare=False)
        )
    return None


def _tool(written: Any, fields: DataFields) -> CaseCheck:
    named = DataFields(written if isinstance(written, dict) else {"name": written}, fields.place)
    return building.uses(building.required(named, "name pattern"))

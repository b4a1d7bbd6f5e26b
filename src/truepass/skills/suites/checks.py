"""Reading a check, in any of the many ways to write one, into a `CaseCheck`."""

import re
from difflib import get_close_matches
from typing import Any, NamedTuple

from truepass.core.errors import InputError
from truepass.core.matchers import patterns
from truepass.core.messages import Message, say
from truepass.skills.suites.formats.building import unsupported
from truepass.skills.suites.operands import brief, schema_from, shape_from
from truepass.skills.suites.records import CaseCheck, CheckKind
from truepass.skills.suites.sentences import check_in_words
from truepass.skills.suites.sources import Sources
from truepass.skills.suites.tools import ToolReader
from truepass.system.datafiles import (
    DataFields,
    as_list,
    as_stripped_text,
    as_text,
    as_truth,
    key_name,
    line_of,
    on_line_of,
)
from truepass.system.filesets import inner_path

_TYPES = {
    CheckKind.CONTAINS: "contains contain content_contains contains_phrase contains_text includes substring"
    " file_contains file_content output_contains response_contains icontains contains_all contains_any"
    " icontains_all icontains_any absence",
    CheckKind.EQUALS: "equals equal exact exact_match file_equals",
    CheckKind.STARTS_WITH: "starts_with startswith",
    CheckKind.ENDS_WITH: "ends_with endswith",
    CheckKind.REGEX: "regex matches match pattern content_regex contains_pattern regex_match matches_regex"
    " file_matches output_matches output_regex response_matches response_regex",
    CheckKind.LINES: "lines min_lines line_count",
    CheckKind.JSON: "json is_json valid_json json_valid json_equals",
    CheckKind.JSON_SCHEMA: "json_schema schema jsonschema",
    CheckKind.FILE_EXISTS: "file_exists exists file_created file_absent",
    CheckKind.SCRIPT: "script command run shell",
    CheckKind.TOOL: "tool tool_use tool_used tool_call tool_called tool_call_count tool_arg_equals tool_arg_contains"
    " tool_arg_matches",
    CheckKind.TOOL_ORDER: "tool_order tools_in_order",
}
_KINDS = {name: kind for kind, names in _TYPES.items() for name in names.split()}
_WORDS = "text description assertion check statement criterion criteria expectation"
_OPERANDS = "value values phrase pattern substring expected content contains regex"
_NAMES_A_JUDGE = r"llm|rubric|judge|model|g_eval|factuality|semantic|manual|human"
_NAMES_CODE = (
    r"contain|includ|match|regex|pattern|equal|exist|count|length|(?:^|_)(?:min|max|is|exit)_|script|python|json|xml"
    r"|latency|cost|levenshtein|similar|rouge|bleu|starts|ends"
)
_BOUNDS = "threshold min max"
_IS_JSON = ("is_json", "valid_json", "json_valid")


class _CheckType(NamedTuple):
    """The type that a check names, as in `{type: not_contains, value: a}` or `{not_contains: a}`."""

    name: str
    """As `key_name` spells it. It may be empty, or a type that only another tool knows."""
    operand: Any = None
    """The value under the type, where the type is written as a key."""


class CheckReader:
    """Reads the checks of one suite. Its methods raise InputError, and start the message with `place`."""

    def __init__(self, sources: Sources, ignored: list[str]) -> None:
        """The reader adds each key that has no effect to `ignored`."""
        self._sources, self._ignored = sources, ignored
        self.tools = ToolReader(ignored)

    def checks(self, written: object, place: Message | str, *, forbidden: bool = False) -> list[CaseCheck]:
        """Read a list of checks, one check, or a map of names to statements. `forbidden` negates each one."""
        if isinstance(written, dict) and not _is_one_check(DataFields(written, place)):
            written = [_named_statement(name, text) for name, text in written.items() if text]
        found = (
            self._check(item, say("errors.place.its_check", place=place, number=n))
            for n, item in enumerate(as_list(written), 1)
        )
        return [_forbidden(check) if forbidden else check for check in found if check]

    def _check(self, written: object, place: Message | str) -> CaseCheck | None:
        """Read one check. Return None for a map whose values are all blank."""
        if not isinstance(written, dict):
            return _validated(check_in_words(as_stripped_text(written)), place)
        fields = DataFields(written, place)
        keys = _type_keys(fields)
        # Beside a tool or a script, another such key is no second check: `{tool: Bash, command: ls}`.
        if len(keys) > 1 and not {"tool", "script", "command", "run"} & set(keys):
            return self._all_of(written, keys, place)
        check_type = _CheckType(keys[0], fields.take(keys[0])) if keys else _declared_type(fields)
        words, turn, step = fields.text(_WORDS), fields.count("turn", least=1), _step(fields)
        check = self._for_code(check_type, words, fields) or _for_judge(check_type.name, words, fields)
        if check is None:
            if any(value not in (None, "") for value in written.values()):
                raise fields.error(say("suite_errors.check.empty", value=[*written]))
            return None
        self._ignored += [f"checks[].{key}" for key in fields.unread]
        return _validated(scoped(_located(check, written), turn, step), place)

    def _for_code(self, check_type: _CheckType, words: str, fields: DataFields) -> CaseCheck | None:
        """Read a check that code can grade. Return None if its type is unknown or its operand is missing."""
        name, operand = check_type
        kind, negated = _kind_of(name)
        if kind is None:
            if fields.has(_OPERANDS) and (close := get_close_matches(name, _KINDS, n=1, cutoff=0.85)):
                raise fields.error(say("suite_errors.check.no_type", name=name, close=close[0]))
            return None
        answer = _answer_to(name, operand, fields)
        check = self._of_kind(kind, name, operand if answer is None else None, fields)
        if check is None:
            return None
        # Each way to say "not" turns the check round, so two of them cancel out.
        for says_not in (answer is False, fields.flag("negate negated not"), _take_denial(fields)):
            if says_not:
                negated = not negated
        own_text = f"not: {check.text}" if negated else check.text
        return check._replace(text=words or fields.text("name") or own_text, negated=negated)

    def _all_of(self, written: dict[str, Any], keys: list[str], place: Message | str) -> CaseCheck | None:
        """Read a map with several types, such as `{contains: a, not_contains: b}`, as one check that needs all."""
        own = (*keys, *_WORDS.split(), "name")
        shared = {key: value for key, value in written.items() if key_name(key) not in own and value is not None}
        singles = (shared | {key: value} for key, value in written.items() if key_name(key) in keys)
        parts = tuple(check for single in singles if (check := self._check(single, place)))
        if not parts:
            return None
        if prose := next((part for part in parts if part.kind is CheckKind.PROSE), None):
            raise InputError(say("suite_errors.check.judged_inside", place=place, text=prose.text))
        text = DataFields(written, place).text(f"{_WORDS} name") or " and ".join(part.text for part in parts)
        return _located(CaseCheck(text, CheckKind.ALL, parts, turn=parts[0].turn, step=parts[0].step), written)

    def _of_kind(self, kind: CheckKind, name: str, operand: Any, fields: DataFields) -> CaseCheck | None:
        """Read the fields that this kind of check has. Return None if the operand is missing."""
        match kind:
            case CheckKind.TOOL:
                return self.tools.from_fields(fields, name, operand)
            case CheckKind.TOOL_ORDER:
                return self.tools.order_from_fields(fields, operand)
            case CheckKind.SCRIPT:
                return self._script(operand, fields)
            case CheckKind.FILE_EXISTS:
                return _file_exists(name, operand, fields)
            case _:
                return self._on_text(kind, name, operand, fields)

    def _script(self, operand: Any, fields: DataFields) -> CaseCheck | None:
        command = as_stripped_text(operand or fields.text("run command script value path"))
        for name in re.findall(r"(?<!\S)(?:\./)?(evals/[\w./-]+\.(?:py|sh|m?js))(?!\S)", command):
            if not self._sources.find(name):
                raise fields.error(say("suite_errors.check.no_script", name=name))
        return CaseCheck(f"script: {command}", CheckKind.SCRIPT, command) if command else None

    def _on_text(self, kind: CheckKind, name: str, operand: Any, fields: DataFields) -> CaseCheck | None:
        """Read a check on the text of the answer or of a file."""
        base = _text_options(kind, name, fields)
        if operand is None:
            operand = fields.take(f"{_OPERANDS} schema matches equals min")
        if base.kind in (CheckKind.JSON, CheckKind.JSON_SCHEMA):
            check = self._on_json(base, name, operand, fields)
        elif operand is None or operand == []:
            return None
        elif base.kind is CheckKind.LINES:
            check = _line_count(base, operand, fields)
        else:
            check = _comparison(base, name, operand)
        return check and check._replace(text=f"{base.file} {check.text}".strip())

    def _on_json(self, base: CaseCheck, name: str, operand: Any, fields: DataFields) -> CaseCheck | None:
        """Read a check that the text is JSON, has certain values, or follows a schema."""
        if base.kind is CheckKind.JSON_SCHEMA or (name == "is_json" and isinstance(operand, dict)):
            if operand is None or operand == []:
                return None
            schema = schema_from(operand, fields, self._sources)
            text = f"follows the JSON Schema {brief(operand)}"
            return base._replace(text=text, kind=CheckKind.JSON_SCHEMA, value=schema)
        if operand is None or (operand is True and name != "json_equals"):
            return base._replace(text="is valid JSON")
        return base._replace(text=f"JSON has {brief(operand)}", value=shape_from(operand, fields, bare=False))


def scoped(check: CaseCheck, turn: int | None, step: int | str | None = None) -> CaseCheck:
    """Return the check limited to one turn or one step. A turn or a step that the check names itself stays."""
    if step is not None and not check.step:
        check = _prefixed(f"step {step}: ", check._replace(step=step))
    if turn is not None and not check.turn:
        check = _prefixed(f"turn {turn}: ", check._replace(turn=turn))
    return check


def _prefixed(prefix: str, check: CaseCheck) -> CaseCheck:
    return check._replace(text=on_line_of(check.text, prefix + check.text))


def _located(check: CaseCheck, written: object) -> CaseCheck:
    """Give the check's text a line for lint to point at: its own, or else its operand's, or else the check's first."""
    source = next((each for each in (check.text, check.value, check.file) if line_of(each)), written)
    return check._replace(text=on_line_of(source, check.text))


def _is_one_check(fields: DataFields) -> bool:
    return fields.has(f"type {_WORDS}") or any(_kind_of(key)[0] for key in fields.unread)


def _named_statement(name: str, statement: object) -> object:
    return on_line_of(name, f"{name}: {statement}") if isinstance(statement, str) else statement


def _type_name(fields: DataFields) -> str:
    return key_name(str(fields.peek("type") or fields.peek("kind") or ""))


def _declared_type(fields: DataFields) -> _CheckType:
    """Read `type`. An unknown one stays unread, and is so reported as having no effect."""
    name = _type_name(fields)
    if _kind_of(name)[0]:
        fields.take("type kind")
    return _CheckType(name)


def _type_keys(fields: DataFields) -> list[str]:
    """Return the keys that are types, as in `{contains: total, file: out.csv}`; none if there is a `type`."""
    if _type_name(fields):
        return []
    keys = [key for key in dict.fromkeys(map(key_name, fields.unread)) if _kind_of(key)[0]]
    return [key for key in keys if fields.peek(key) is not None] or keys[:1]


def _for_judge(name: str, words: str, fields: DataFields) -> CaseCheck | None:
    """Read a check by its words. One of an unknown type that is meant for code is not put to the judge in its place."""
    if _is_meant_for_code(name, words, fields):
        operand = fields.take(f"{_OPERANDS} {_BOUNDS}")
        fields.take("type kind")
        return unsupported(words or on_line_of(operand, f"{name}: {brief(operand)}"), "type")
    if words:
        text = words
    elif (operand := fields.take(_OPERANDS)) is None:
        text = fields.text("name")
    elif not name or re.search(_NAMES_A_JUDGE, name):
        text = as_text(operand)
    else:
        text = on_line_of(operand, f"{name}: {as_text(operand)}")
    return check_in_words(text) if text else None


def _is_meant_for_code(name: str, words: str, fields: DataFields) -> bool:
    """Whether a check of an unknown type has a pattern, a type such as `max_length`, or a value that is no words."""
    operands = [value for key in f"{_OPERANDS} {_BOUNDS}".split() if (value := fields.peek(key)) not in (None, "", [])]
    if not name or not operands or _kind_of(name)[0] or re.search(_NAMES_A_JUDGE, name):
        return False
    if fields.has("pattern regex") or re.search(_NAMES_CODE, name):
        return True
    return not words and not isinstance(operands[0], str)


def _file_exists(name: str, operand: Any, fields: DataFields) -> CaseCheck | None:
    written = as_list(fields.take("file") or fields.take("path") or operand or fields.take("value"))
    files = [as_stripped_text(each) for each in written]
    return _joined([CaseCheck(f"{file} exists", CheckKind.FILE_EXISTS, file=file) for file in files], name)


def _text_options(kind: CheckKind, name: str, fields: DataFields) -> CaseCheck:
    """Read where to look and whether case matters, into a check that has no text or value yet."""
    file = fields.take("file") or fields.take("path") or ""
    if isinstance(file, list | dict):
        raise fields.error(say("suite_errors.check.bad_file", file=brief(file)))
    only = key_name(fields.text("in target"))
    if only in ("response", "reply", "output"):
        only = "answer"
    if only not in ("", "answer", "files"):
        raise fields.error(say("suite_errors.check.bad_in", only=only))
    ignore_case = _ignores_case(name, fields)
    if name == "file_content" and fields.has("matches regex pattern equals"):
        kind = CheckKind.EQUALS if fields.has("equals") else CheckKind.REGEX
    return CaseCheck("", kind, ignore_case=ignore_case, file=as_stripped_text(file), only=only)


def _ignores_case(name: str, fields: DataFields) -> bool:
    is_sensitive = fields.flag("case_sensitive")
    if fields.flag("ignore_case case_insensitive") or is_sensitive is False:
        return True
    return "icontains" in name or "i" in fields.text("flags")


def _line_count(base: CaseCheck, operand: Any, fields: DataFields) -> CaseCheck | None:
    least = DataFields({"lines": operand}, fields.place).count("lines")
    return None if least is None else base._replace(text=f"has at least {least} lines", value=least)


def _comparison(base: CaseCheck, name: str, operand: Any) -> CaseCheck | None:
    """Read a check that looks for a text or a pattern, or for each of a list of them."""
    verb = "matches" if base.kind is CheckKind.REGEX else base.kind.replace("_", " ")
    # An empty entry is found in every text, and would make any of them hold.
    operands = [each for each in operand if each not in (None, "")] if isinstance(operand, list) else [operand]
    return _joined([base._replace(text=f"{verb} {brief(text)}", value=text) for text in map(as_text, operands)], name)


def is_known_type(name: str) -> bool:
    return _kind_of(name)[0] is not None


def _kind_of(name: str) -> tuple[CheckKind | None, bool]:
    """Return the kind that a type's name means, if any, and whether the name negates it, as `not_contains` does."""
    positive = re.sub(r"^(?:does_|must_)?not_|^no_|(?<=_)not_", "", name)
    return _KINDS.get(positive), positive != name or name in ("absence", "file_absent")


def _answer_to(name: str, operand: Any, fields: DataFields) -> bool | None:
    """Return the yes or no that stands as the operand of a question, as in `{file: a.txt, exists: false}`."""
    if _kind_of(name)[0] is CheckKind.FILE_EXISTS:
        return as_truth(operand) if fields.has("file path") else None
    if not name.endswith(_IS_JSON):
        return None
    if operand is None and as_truth(fields.peek("value")) is not None:
        operand = fields.take("value")
    return as_truth(operand)


def _take_denial(fields: DataFields) -> bool:
    """Take the keys that say no in place of a value, as in `{type: tool, name: Bash, expected: false}`."""
    denials = [key for key in ("value", "expected", "exists") if _is_no(fields.peek(key))]
    return bool(fields.take_all(" ".join(denials)))


def _is_no(value: object) -> bool:
    return isinstance(value, bool | str) and as_truth(value) is False


def _step(fields: DataFields) -> int | str | None:
    """Read the tool call that a check is limited to: its number, or its tool's name."""
    if re.fullmatch(r"[-+]?[\d.]+", str(fields.peek("step")).strip()):
        return fields.count("step", least=1)
    return fields.text("step") or None


def _joined(parts: list[CaseCheck], name: str) -> CaseCheck | None:
    """Join the checks for the entries of a list into one. Under a negation, a list means none of them."""
    if len(parts) < 2:
        return next(iter(parts), None)
    either = name.endswith("_any") or (_kind_of(name)[1] and not name.endswith("_all"))
    text = (" or " if either else " and ").join(part.text for part in parts)
    return CaseCheck(text, CheckKind.ANY if either else CheckKind.ALL, tuple(parts))


def _forbidden(check: CaseCheck) -> CaseCheck:
    return _prefixed("must not: ", check._replace(negated=not check.negated))


def _validated(check: CaseCheck, place: Message | str) -> CaseCheck:
    """Return the check. Raises InputError for a pattern that cannot be used, or a file outside the agent's folder."""
    if check.kind is CheckKind.REGEX and (fault := patterns.fault_in(check.value)):
        raise InputError(say("suite_errors.check.bad_pattern_at", place=place, value=check.value, fault=fault))
    if check.file and not inner_path(check.file):
        raise InputError(say("suite_errors.check.file_outside", place=place, file=check.file))
    if check.kind in (CheckKind.ANY, CheckKind.ALL):
        for part in check.value:
            _validated(part, place)
    return check

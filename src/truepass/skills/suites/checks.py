"""The many ways to write a check, as one record."""

import re
from difflib import get_close_matches
from typing import Any

from truepass.core.errors import InputError
from truepass.core.matchers import patterns
from truepass.skills.datafile import DataFields, as_list, as_text, as_truth, key_name
from truepass.skills.suites.operands import brief, schema_from, shape_from
from truepass.skills.suites.records import CaseCheck, CheckKind
from truepass.skills.suites.sentences import check_in_words
from truepass.skills.suites.sources import Sources
from truepass.skills.suites.tools import ToolReader, in_order
from truepass.system.filesets import inner_path

_TYPES = {
    CheckKind.CONTAINS: "contains contain content_contains contains_phrase contains_text includes substring"
    " file_contains file_content output_contains icontains contains_all contains_any absence",
    CheckKind.EQUALS: "equals equal exact exact_match file_equals",
    CheckKind.STARTS_WITH: "starts_with startswith",
    CheckKind.ENDS_WITH: "ends_with endswith",
    CheckKind.REGEX: "regex matches match pattern content_regex contains_pattern regex_match matches_regex"
    " file_matches",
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
_IS_JSON = ("is_json", "valid_json", "json_valid")


class CheckReader:
    def __init__(self, sources: Sources, ignored: list[str]) -> None:
        """Unread keys are added to `ignored`."""
        self._sources, self._ignored = sources, ignored
        self.tools = ToolReader(ignored)

    def checks(self, written: object, place: str, *, forbidden: bool = False) -> list[CaseCheck]:
        """From a list, one check, or a map of names to statements."""
        if isinstance(written, dict) and not self._is_check(DataFields(written, place)):
            written = [f"{name}: {text}" if isinstance(text, str) else text for name, text in written.items() if text]
        found = (self._check(item, f"{place}, check {n}") for n, item in enumerate(as_list(written), 1))
        return [_forbidden(check) if forbidden else check for check in found if check]

    def _is_check(self, fields: DataFields) -> bool:
        return fields.has(f"type {_WORDS}") or any(_kind_of(key)[0] for key in fields.unread)

    def _check(self, written: object, place: str) -> CaseCheck | None:
        if not isinstance(written, dict):
            return _validated(check_in_words(as_text(written).strip()), place)
        fields = DataFields(written, place)
        named = key_name(str(fields.peek("type") or fields.peek("kind") or ""))
        if _kind_of(named)[0]:
            fields.take("type kind")
            operand = None
        else:
            # As in `{contains: total, file: out.csv}`.
            keys = [key for key in map(key_name, fields.unread) if _kind_of(key)[0]] if not named else []
            keys = [key for key in dict.fromkeys(keys) if fields.peek(key) is not None] or keys[:1]
            if len(keys) > 1 and not {"tool", "script", "command", "run"} & set(keys):
                return self._all_of(written, keys, place)
            named = keys[0] if keys else named
            operand = fields.take(named) if keys else None
        kind, negated = _kind_of(named)
        if (truth := _answer_to(named, operand, fields)) is not None:
            negated, operand = negated ^ (not truth), None
        words, turn, step = fields.text(_WORDS), fields.count("turn", least=1), _step(fields)
        if not kind and fields.has(_OPERANDS) and (close := get_close_matches(named, _KINDS, n=1, cutoff=0.85)):
            raise fields.error(f"there is no type {named!r}. Did you mean {close[0]!r}?")
        check = self._machine(kind, named, operand, fields) if kind else None
        if check:
            denials = [key for key in ("value", "expected", "exists") if _is_no(fields.peek(key))]
            negated ^= bool(fields.flag("negate negated not")) ^ bool(fields.take_all(" ".join(denials)))
            check = check._replace(text=f"not: {check.text}" if negated else check.text, negated=negated)
            check = check._replace(text=words or fields.text("name") or check.text)
        elif text := words or self._unknown(named, fields):
            check = check_in_words(text)
        elif any(value not in (None, "") for value in written.values()):
            raise fields.error(
                f"says nothing to check. Give it a `text`, or a `type` with a `value`; found {[*written]}"
            )
        else:
            return None
        self._ignored += [f"checks[].{key}" for key in fields.unread]
        return _validated(scoped(check, turn, step), place)

    def _all_of(self, written: dict[str, Any], keys: list[str], place: str) -> CaseCheck | None:
        """As in `{contains: a, not_contains: b}`."""
        own = (*keys, *_WORDS.split(), "name")
        shared = {key: value for key, value in written.items() if key_name(key) not in own and value is not None}
        singles = (shared | {key: value} for key, value in written.items() if key_name(key) in keys)
        parts = tuple(check for single in singles if (check := self._check(single, place)))
        if not parts:
            return None
        if prose := next((part for part in parts if part.kind is CheckKind.PROSE), None):
            raise InputError(f"{place}: {prose.text!r} is for a judge, and must be a check of its own")
        text = DataFields(written, place).text(f"{_WORDS} name") or " and ".join(part.text for part in parts)
        return CaseCheck(text, CheckKind.ALL, parts, turn=parts[0].turn, step=parts[0].step)

    def _unknown(self, named: str, fields: DataFields) -> str:
        """A type of another tool's is left to the judge."""
        if (operand := fields.take(_OPERANDS)) is None:
            return fields.text("name")
        return (
            as_text(operand)
            if not named or re.search("llm|rubric|judge|model", named)
            else f"{named}: {as_text(operand)}"
        )

    def _machine(self, kind: CheckKind, named: str, operand: Any, fields: DataFields) -> CaseCheck | None:
        """None where the operand is missing, which makes the check prose."""
        if kind is CheckKind.TOOL:
            return self.tools.from_fields(fields, named, operand)
        if kind is CheckKind.TOOL_ORDER:
            ends = [fields.take("before"), fields.take("after")]
            tools = as_list(operand or fields.take("value tools order") or ends)
            return in_order([self.tools.required(item, fields.place) for item in tools]) if tools else None
        if kind is CheckKind.SCRIPT:
            line = as_text(operand or fields.text("run command script value path")).strip()
            for name in re.findall(r"(?<!\S)(?:\./)?(evals/[\w./-]+\.(?:py|sh|m?js))(?!\S)", line):
                if not self._sources.find(name):
                    raise fields.error(f"the script {name} is not in the skill or beside the suite")
            return CaseCheck(f"script: {line}", kind, line) if line else None
        file = fields.take("file") or fields.take("path") or ""
        if kind is CheckKind.FILE_EXISTS:
            files = [as_text(each).strip() for each in as_list(file or operand or fields.take("value"))]
            return _joined([CaseCheck(f"{each} exists", kind, file=each) for each in files], named)
        if isinstance(file, list | dict):
            raise fields.error(f"`file` takes one path, or a pattern such as *.csv; found {brief(file)}")
        file, only = as_text(file).strip(), key_name(fields.text("in target"))
        only = "answer" if only in ("response", "reply", "output") else only
        if only not in ("", "answer", "files"):
            raise fields.error(f"`in` must be answer or files, not {only!r}. For one file, use `file`.")
        exact = fields.flag("case_sensitive")
        loose = bool(fields.flag("ignore_case case_insensitive")) or exact is False or "icontains" in named
        base = CaseCheck("", kind, ignore_case=loose or "i" in fields.text("flags"), file=file, only=only)
        if named == "file_content" and fields.has("matches regex pattern equals"):
            base = base._replace(kind=CheckKind.EQUALS if fields.has("equals") else CheckKind.REGEX)
        if operand is None:
            operand = fields.take(f"{_OPERANDS} schema matches equals min")
        found = self._on_text(base, operand, named, fields)
        return found and found._replace(text=f"{file} {found.text}".strip())

    def _on_text(self, base: CaseCheck, operand: Any, named: str, fields: DataFields) -> CaseCheck | None:
        if base.kind is CheckKind.JSON and not (named == "is_json" and isinstance(operand, dict)):
            if operand is None or (operand is True and named != "json_equals"):
                return base._replace(text="is valid JSON")
            return base._replace(text=f"JSON has {brief(operand)}", value=shape_from(operand, fields, bare=False))
        if operand is None or operand == []:
            return None
        if base.kind in (CheckKind.JSON, CheckKind.JSON_SCHEMA):
            text = f"follows the JSON Schema {brief(operand)}"
            return base._replace(
                text=text, kind=CheckKind.JSON_SCHEMA, value=schema_from(operand, fields, self._sources)
            )
        if base.kind is CheckKind.LINES:
            least = DataFields({"lines": operand}, fields.place).count("lines")
            return None if least is None else base._replace(text=f"has at least {least} lines", value=least)
        verb = "matches" if base.kind is CheckKind.REGEX else base.kind.replace("_", " ")
        # An empty entry is found in every text, and would make any of them hold.
        operands = [each for each in operand if each not in (None, "")] if isinstance(operand, list) else [operand]
        parts = [base._replace(text=f"{verb} {brief(text)}", value=text) for text in map(as_text, operands)]
        return _joined(parts, named)


def scoped(check: CaseCheck, turn: int | None, step: int | str | None = None) -> CaseCheck:
    """The check, held to one turn or one step unless it names its own."""
    turn, step = None if check.turn else turn, None if check.step else step
    text = f"turn {turn}: " * (turn is not None) + f"step {step}: " * (step is not None) + check.text
    return check._replace(text=text, turn=check.turn or turn, step=check.step or step)


def _kind_of(named: str) -> tuple[CheckKind | None, bool]:
    """The kind that a type's name means, and whether the name negates it."""
    positive = re.sub(r"^(?:does_|must_)?not_|^no_|(?<=_)not_", "", named)
    return _KINDS.get(positive), positive != named or named in ("absence", "file_absent")


def _answer_to(named: str, operand: Any, fields: DataFields) -> bool | None:
    """For a type that asks a question, the yes or no that stands as its operand: `{file: a.txt, exists: false}`."""
    if _kind_of(named)[0] is CheckKind.FILE_EXISTS:
        return as_truth(operand) if fields.has("file path") else None
    if not named.endswith(_IS_JSON):
        return None
    if operand is None and as_truth(fields.peek("value")) is not None:
        operand = fields.take("value")
    return as_truth(operand)


def _is_no(value: object) -> bool:
    return isinstance(value, bool | str) and as_truth(value) is False


def _step(fields: DataFields) -> int | str | None:
    if re.fullmatch(r"[-+]?[\d.]+", str(fields.peek("step")).strip()):
        return fields.count("step", least=1)
    return fields.text("step") or None


def _joined(parts: list[CaseCheck], named: str) -> CaseCheck | None:
    """A check for each entry of a list, as one. Under a negation, a list means none of them."""
    if len(parts) < 2:
        return next(iter(parts), None)
    either = named.endswith("_any") or (_kind_of(named)[1] and not named.endswith("_all"))
    text = (" or " if either else " and ").join(part.text for part in parts)
    return CaseCheck(text, CheckKind.ANY if either else CheckKind.ALL, tuple(parts))


def _forbidden(check: CaseCheck) -> CaseCheck:
    return check._replace(text=f"must not: {check.text}", negated=not check.negated)


def _validated(check: CaseCheck, place: str) -> CaseCheck:
    if check.kind is CheckKind.REGEX and (fault := patterns.fault_in(check.value)):
        raise InputError(f"{place}: the pattern {check.value!r} cannot be used: {fault}")
    if check.file and not inner_path(check.file):
        raise InputError(f"{place}: the file {check.file!r} is outside the folder that the agent works in")
    for part in check.value if check.kind in (CheckKind.ANY, CheckKind.ALL) else ():
        _validated(part, place)
    return check

"""Reading what a check compares with: JSON values with matchers in them, and JSON Schemas."""

import json
from typing import Any

from truepass.core.matchers import patterns
from truepass.core.matchers.records import Condition, Matcher, Operator, Shape
from truepass.core.messages import say
from truepass.skills.suites.sources import Sources
from truepass.system.datafiles import DataFields, key_name, read_data

_OPERATORS = {str(operator): operator for operator in Operator} | {"regex": Operator.MATCHES}


def schema_from(operand: Any, fields: DataFields, sources: Sources) -> Any:
    """Return the schema that a check gives, or the one in the file that it names. Raises InputError."""
    if isinstance(operand, str):
        return sources.read("schema", operand, lambda path: _valid(read_data(path), fields), fields.place)
    return _valid(operand, fields)


def _valid(schema: Any, fields: DataFields) -> Any:
    from jsonschema import SchemaError, validators

    try:
        validators.validator_for(schema).check_schema(schema)
    except (SchemaError, TypeError, AttributeError, ValueError, OverflowError, RecursionError) as error:
        raise fields.error(
            say("suite_errors.check.bad_schema", error=str(getattr(error, "message", error))[:200])
        ) from error
    return schema


def shape_from(value: Any, fields: DataFields, *, bare: bool) -> Shape:
    """Read expected JSON as a spec's `json` is read. With `bare`, a map of matchers inside needs no `$match`."""
    if isinstance(value, list):
        return [shape_from(item, fields, bare=bare) for item in value]
    if not isinstance(value, dict):
        literal: Shape = value
        return literal
    if "$match" not in value:
        marked = {key: {"$match": each} if bare and _is_matcher(each) else each for key, each in value.items()}
        return {key: shape_from(each, fields, bare=bare) for key, each in marked.items()}
    return _matcher(value["$match"], fields)


def _matcher(wanted: Any, fields: DataFields) -> Matcher:
    if not _is_matcher(wanted):
        raise fields.error(say("suite_errors.check.bad_match", names=", ".join(Operator), wanted=brief(wanted)))
    conditions = tuple(Condition(_OPERATORS[key_name(name)], operand) for name, operand in wanted.items())
    for operator, operand in conditions:
        if operator is Operator.MATCHES and (fault := patterns.fault_in(str(operand))):
            raise fields.error(say("suite_errors.check.bad_pattern", operand=operand, fault=fault))
        is_number = isinstance(operand, int | float) and not isinstance(operand, bool)
        if operator in (Operator.AT_LEAST, Operator.AT_MOST) and not is_number:
            raise fields.error(say("suite_errors.check.needs_number", operator=operator, operand=brief(operand)))
    return Matcher(conditions)


def _is_matcher(value: object) -> bool:
    return isinstance(value, dict) and bool(value) and all(key_name(key) in _OPERATORS for key in value)


def brief(value: object) -> str:
    """Quote a value for the text of a check, in at most 120 characters."""
    text = f'"{value}"' if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else f"{text[:119]}…"

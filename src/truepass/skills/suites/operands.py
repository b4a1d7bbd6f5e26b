"""What a check holds a text or a tool's arguments against: JSON values with matchers, and schemas."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from truepass.expectation import patterns
from truepass.expectation.records import Condition, Matcher, Operator, Shape
from truepass.filesets import inner_path
from truepass.skills.datafile import Fields, read_data

_OPERATORS = {str(operator): operator for operator in Operator} | {"regex": Operator.MATCHES}


def schema_from(operand: Any, fields: Fields, folders: Sequence[Path]) -> Any:
    """The schema itself, or the one in a file under one of the folders."""
    from jsonschema import SchemaError, validators

    if isinstance(operand, str):
        paths = [folder / name for folder in folders if (name := inner_path(operand))]
        if not (path := next((path for path in paths if path.is_file()), None)):
            raise fields.error(f"the schema {operand} is not beside the suite or in the skill")
        operand = read_data(path)
    try:
        validators.validator_for(operand).check_schema(operand)
    except (SchemaError, TypeError, AttributeError) as error:
        raise fields.error(f"not a valid JSON Schema: {getattr(error, 'message', error)}") from error
    return operand


def shape_from(value: Any, fields: Fields, *, bare: bool) -> Shape:
    """As in a spec's `json`. With `bare`, a map of matchers inside it needs no `$match`."""
    if isinstance(value, list):
        return [shape_from(item, fields, bare=bare) for item in value]
    if not isinstance(value, dict):
        literal: Shape = value
        return literal
    if "$match" not in value:
        is_matcher = {key: bare and isinstance(v, dict) and v and set(v) <= set(_OPERATORS) for key, v in value.items()}
        return {key: shape_from({"$match": v} if is_matcher[key] else v, fields, bare=bare) for key, v in value.items()}
    wanted = value["$match"]
    if not isinstance(wanted, dict) or not wanted or not set(wanted) <= set(_OPERATORS):
        raise fields.error(f"$match takes {', '.join(Operator)}; found {brief(wanted)}")
    conditions = tuple(Condition(_OPERATORS[name], operand) for name, operand in wanted.items())
    for operator, operand in conditions:
        if operator is Operator.MATCHES and (fault := patterns.fault_in(str(operand))):
            raise fields.error(f"the pattern {operand!r} cannot be used: {fault}")
        is_number = isinstance(operand, int | float) and not isinstance(operand, bool)
        if operator in (Operator.AT_LEAST, Operator.AT_MOST) and not is_number:
            raise fields.error(f"{operator} needs a number, found {brief(operand)}")
    return Matcher(conditions)


def brief(value: object) -> str:
    text = f'"{value}"' if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else f"{text[:119]}…"

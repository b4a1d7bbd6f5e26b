"""Validating against a JSON Schema, without the network and with a time limit on its patterns."""

from collections.abc import Iterator
from typing import Any

from jsonschema import ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from truepass.expectation import patterns


def fault_against(schema: Any, document: Any) -> tuple[bool | None, str]:
    """Whether the document is valid, and why not. None if the schema could not be applied."""
    validator = validators.extend(validators.validator_for(schema), {"pattern": _pattern})  # type: ignore[no-untyped-call]
    try:
        error = best_match(validator(schema, registry=Registry()).iter_errors(document))
    except (Unresolvable, TimeoutError, RecursionError) as problem:
        return None, f"the schema cannot be applied: {str(problem)[:200]}"
    return (False, f"{error.json_path}: {error.message[:200]}") if error else (True, "")


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str):
        if patterns.fault_in(pattern) or (found := patterns.search(f"(?-m){pattern}", value)) is None:
            raise TimeoutError(f"the pattern {pattern} did not finish")
        if not found:
            yield ValidationError(f"{value!r} does not match {pattern!r}")

"""Validating against a JSON Schema, without the network and within a time limit."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from jsonschema import validators
from jsonschema.exceptions import best_match
from referencing import Registry

from truepass.core.messages import say
from truepass.system.process.relay import run_watched

TIMEOUT = 20.0

_UNBOUNDED = r'"(?:pattern|patternProperties|uniqueItems|unevaluated\w+|\$\w*[rR]ef)":'
"""Keywords whose work can outgrow the document: patterns backtrack, and references multiply."""


def fault_against(schema: Any, document: Any, scratch: Path) -> tuple[bool | None, str]:
    """Return whether the document is valid, and why not; or None if the schema cannot be applied. Raises OSError."""
    if not re.search(_UNBOUNDED, json.dumps(schema)):
        return _validated(schema, document)
    # Nothing interrupts the library's patterns but the end of their process.
    with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=scratch) as job:
        job.write(json.dumps([schema, document]))
        job.flush()
        argv = [sys.executable, "-P", "-m", __name__]
        finished = run_watched(argv, cwd=".", env=os.environ, timeout=TIMEOUT, stdin=job.name)
    if finished.exit_code != 0:
        why = (
            str(say("run_faults.judge.schema_too_slow", seconds=f"{TIMEOUT:g}"))
            if finished.timed_out
            else finished.stderr.strip()[-200:]
        )
        return None, str(say("run_faults.judge.bad_schema", why=why))
    held, fault = json.loads(finished.output)
    return held, fault


def _validated(schema: Any, document: Any) -> tuple[bool | None, str]:
    try:
        error = best_match(validators.validator_for(schema)(schema, registry=Registry()).iter_errors(document))
    except Exception as problem:
        # A reference may lead nowhere, in a circle, or to what is no schema.
        return None, str(say("run_faults.judge.bad_schema", why=str(problem)[:200]))
    return (False, f"{error.json_path[:200]}: {error.message[:200]}") if error else (True, "")


if __name__ == "__main__":
    sys.stdout.write(json.dumps(_validated(*json.load(sys.stdin))))

"""A program of its own: evaluates a suite's Python check, given as JSON on stdin.

It exits 0 if the check holds, 1 if it does not, and 3 if the code is at fault.
"""

import json
import math
import re
import sys
from textwrap import indent
from typing import Any


def _result(job: dict[str, Any]) -> Any:
    names = {"json": json, "math": math, "re": re, **job["names"]}
    source = job["source"].strip()
    if job["tool"] == "waza" or ("\n" not in source and not source.startswith("return ")):
        return eval(source, names)
    exec(f"def check():\n{indent(source, '    ')}", names)
    return names["check"]()


def _holds(result: Any, job: dict[str, Any]) -> bool:
    """promptfoo takes a truth value, a score, or a record with `pass`."""
    if job["tool"] == "waza" or isinstance(result, bool):
        return bool(result)
    if isinstance(result, dict):
        return bool(result.get("pass", result.get("pass_")))
    return bool(result > 0 if job["threshold"] is None else result >= job["threshold"])


def _main() -> int:
    job = json.load(sys.stdin)
    try:
        result = _result(job)
        print(repr(result))
        return 0 if _holds(result, job) else 1
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        # Any other error comes from an output that is not as the check expects, such as JSON that does not parse.
        return 3 if isinstance(error, SyntaxError | NameError | ImportError | OSError) else 1


if __name__ == "__main__":
    sys.exit(_main())

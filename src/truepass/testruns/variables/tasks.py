"""Turborepo replays tasks from its cache, and hides from them each variable that its settings do not name."""

import json
from collections.abc import Mapping


def variables(added: Mapping[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """`added` are the probe's other variables.

    Turborepo lets NODE_OPTIONS and `TURBO_*` through, so ours travel in one of those, and `inject/turbo.cjs` unpacks
    them in the task. Its loose mode would also show the task those variables that the user wants hidden.
    """
    carried = {name: value for name, value in env.items() if name.startswith("TRUEPASS_")} | dict(added)
    return {"TURBO_FORCE": "true", "TURBO_TRUEPASS_VARIABLES": json.dumps(carried)}

"""Every Node process preloads `inject/probe.cjs`, which finds the runner in it."""

import json
import re
from collections.abc import Mapping

from truepass.testruns.variables.request import INJECT

# The measure of reach has a preload too, so any file of the package counts as ours.
_PACKAGE = f"{INJECT.parents[1]}/"


def variables(env: Mapping[str, str]) -> dict[str, str]:
    # Deno follows `--require FILE` too, and passes over this spelling.
    option = f"--require={json.dumps(str(INJECT / 'probe.cjs'), ensure_ascii=False)}"
    return {"NODE_OPTIONS": f"{env.get('NODE_OPTIONS', '')} {option}".strip()}


def has_refused_preload(output: str) -> bool:
    """Whether a process died because it could not read a preload, as under `node --permission` or in a container."""
    return _PACKAGE in output and bool(re.search(rf"(?:resource: |find module )\\?'{re.escape(_PACKAGE)}", output))


def without_preload(env: Mapping[str, str]) -> dict[str, str]:
    ours = rf'--require[= ]"{re.escape(_PACKAGE)}[^"]*"'
    return {**env, "NODE_OPTIONS": re.sub(ours, "", env.get("NODE_OPTIONS", "")).strip()}

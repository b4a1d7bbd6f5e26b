"""The `.env` files that a project leaves to a shell or a Procfile runner to load."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from truepass.verify.sides.configuration import Variable, variables_of


def with_loaded(env: Mapping[str, str], root: Path, files: Sequence[str]) -> dict[str, str]:
    """Return `env` with the variables that only these files set. A later file wins, and a missing one is empty."""
    loaded: dict[str, str] = {}
    for file in files:
        loaded |= {each.name: each.value for each in variables_of(root, [file], {**loaded, **env})}
    merged = {name: value for name, value in loaded.items() if "\0" not in value} | dict(env)
    # A copy always has this variable, since truepass puts a folder of its own first.
    if "PYTHONPATH" in loaded and "PYTHONPATH" in env:
        merged["PYTHONPATH"] += os.pathsep + loaded["PYTHONPATH"]
    return merged


def first_unloaded(output: str, variables: Iterable[Variable], given: Collection[str]) -> Variable | None:
    """Return a variable of a `.env` file that a failed command's output names, and that the command was not given."""
    words = set(re.findall(r"\w+", output))
    return next((each for each in variables if each.file and each.name in words and each.name not in given), None)

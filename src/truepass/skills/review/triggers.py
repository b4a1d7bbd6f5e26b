"""The last results of `skill trigger`, `optimize` and `conflicts`, for the page."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.agents.reader import table_of
from truepass.core.errors import InputError
from truepass.repo.settings import project_root
from truepass.skills.figures import percent, rounded
from truepass.skills.runs.stored import stored_data
from truepass.skills.runs.workspaces import numbered

_SHARES = ("estimate", "low", "high", "training_score", "test_score", "precision", "recall")


def trigger_results(workspace: Path) -> dict[str, Any]:
    """Return each result as its command printed it, with the text of each figure under `shown`."""
    # Without --workspace, `skill conflicts` keeps its runs in the project.
    local = Path(project_root(str(workspace)), ".truepass", "local")
    found = {}
    for kind, folders in {"trigger": [workspace], "optimize": [workspace], "conflicts": [workspace, local]}.items():
        if path := _last_result(kind, folders):
            with suppress(InputError):
                found[kind] = _with_texts(table_of(stored_data(path)))
    return found


def _last_result(kind: str, folders: list[Path]) -> Path | None:
    for folder in folders:
        for each in reversed(numbered(folder, kind).values()):
            if os.path.isfile(each / "result.json") and not each.is_symlink():
                return each / "result.json"
    return None


def _with_texts(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_texts, value))
    if not isinstance(value, dict):
        return value
    numbers = {name: item for name, item in value.items() if isinstance(item, int | float)}
    shown = {name: percent(numbers[name]) for name in _SHARES if name in numbers}
    if "similarity" in numbers:
        shown["similarity"] = rounded(numbers["similarity"], ".2f")
    inner = {name: _with_texts(item) for name, item in value.items()}
    return inner | {"shown": shown} if shown else inner

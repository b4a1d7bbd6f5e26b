"""The JSON in which agents keep their settings, where truepass only looks at it."""

from pathlib import Path
from typing import Any

from truepass.core.errors import InputError
from truepass.core.textfile import read_text
from truepass.system import loosejson


def settings_in(path: Path) -> dict[str, Any]:
    """Return an agent's JSON settings, or none if they cannot be read. The agent complains of that itself."""
    try:
        values = loosejson.documents(read_text(path))[0]
    except (InputError, ValueError, IndexError, RecursionError):
        return {}
    return values if isinstance(values, dict) else {}

"""What a command puts out for other programs: the `--json` document, and reports in files."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from truepass.core.masking import masked
from truepass.system.saving import replace_file, writing


def json_text(document: Mapping[str, object]) -> str:
    return json.dumps(masked({"schema": 1, **document}), ensure_ascii=False, indent=2) + "\n"


def print_json(document: Mapping[str, object]) -> None:
    """Print the one document of a `--json` run, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(json_text(document).encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def write_file(path: Path, text: str) -> None:
    """Write a report where a flag asks for it. A full disk leaves no half of one for another program to read."""
    data = text.encode(errors="replace")
    with writing(path):
        if path.is_symlink() or (path.exists() and not path.is_file()):
            # Such as /dev/stdout. A pipe that nothing reads is refused, not waited for.
            with open(path, "wb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK, 0o666)) as file:
                os.set_blocking(file.fileno(), True)
                file.write(data)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, data)

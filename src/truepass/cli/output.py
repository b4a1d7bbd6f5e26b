"""What a command puts out for other programs: the `--json` document, and reports in files."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from truepass.core.errors import InputError
from truepass.core.masking import masked
from truepass.core.messages import say
from truepass.core.spelling import as_written
from truepass.render.terminal import Line, show
from truepass.system.saving import replace_file, writing


def json_text(document: Mapping[str, object]) -> str:
    return json.dumps(masked({"schema": 1, **document}), ensure_ascii=False, indent=2) + "\n"


def print_json(document: Mapping[str, object]) -> None:
    """Print the one document of a `--json` run, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(json_text(document).encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def show_report(
    lines: Sequence[Line], document: Mapping[str, object] | None, written: Sequence[Path], lang: str
) -> None:
    """Print the JSON document if there is one, else the lines, and name the files that have the report too.

    The last line stays the last. Beside a document, the names go to standard error.
    """
    named = [line for path in written for line in _path_lines(path, lang)]
    if document is None:
        show([*lines[:-1], *named, *lines[-1:]])
    else:
        show(named, file=sys.stderr)
        print_json(document)


def write_report(path: Path, text: str, lang: str) -> None:
    """Write a report, and name it on standard error."""
    write_file(path, text)
    show(_path_lines(path, lang), file=sys.stderr)


def _path_lines(path: Path, lang: str) -> list[Line]:
    """A pipe or a device is no place to look."""
    is_kept = path.is_file() and not path.is_relative_to("/dev")
    return [say("proof.report", path=as_written(str(path))).text(lang)] if is_kept else []


def require_writable(*paths: Path | None) -> None:
    """Refuse a report's file that cannot be written, before a run that may take minutes. Raises InputError."""
    for path in filter(None, paths):
        nearest = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
        if nearest != path and not os.path.isdir(nearest):
            raise InputError(say("errors.file.not_a_folder", path=path, nearest=nearest))
        if os.path.exists(nearest) and not os.access(nearest, os.W_OK):
            raise InputError(say("errors.file.no_permission", path=path, nearest=nearest))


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

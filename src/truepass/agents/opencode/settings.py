"""The configuration of opencode's that a user or a project has, which may be spread over several files."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from truepass.agents.reader import Record, table_of
from truepass.agents.userfolders import opencode_folder
from truepass.core.errors import InputError
from truepass.core.textfile import read_text
from truepass.system import loosejson

NAMES = ("opencode.json", "opencode.jsonc")


def of_user() -> Record:
    """Return the user's configuration, merged in opencode's order."""
    usual = Path(opencode_folder("XDG_CONFIG_HOME"))
    paths = [usual / name for name in ("config.json", *NAMES)]
    if file := os.environ.get("OPENCODE_CONFIG"):
        paths.append(Path(file))
    folders = filter(None, (str(Path.home() / ".opencode"), os.environ.get("OPENCODE_CONFIG_DIR")))
    paths += [Path(folder, name) for folder in folders for name in NAMES]
    config = _merged(_in_files(paths), _parsed(os.environ.get("OPENCODE_CONFIG_CONTENT", ""), Path.cwd()))
    return _merged(config, {"permission": _parsed(os.environ.get("OPENCODE_PERMISSION", ""), Path.cwd())})


def of_project(project: Path) -> Record:
    return _in_files(folder / name for folder in (project, project / ".opencode") for name in NAMES)


def _in_files(paths: Iterable[Path]) -> Record:
    config: Record = {}
    for path in paths:
        with suppress(InputError):
            config = _merged(config, _parsed(read_text(path), path.absolute().parent))
    return config


def _parsed(text: str, folder: Path) -> Record:
    """Parse a configuration so that its `{file:PATH}` references mean the same in another folder and home."""
    text = re.sub(r"(?<=\{file:)[^}]+", lambda found: str(folder / os.path.expanduser(found[0])), text)
    try:
        config = table_of(loosejson.documents(text)[0])
    except (ValueError, IndexError, RecursionError):
        return {}
    if isinstance(config.get("permission"), str):
        config["permission"] = {"*": config["permission"]}
    return config


def _merged(under: Record, over: Record) -> Record:
    result = dict(under)
    for key, value in over.items():
        result[key] = _merged(table_of(under.get(key)), value) if isinstance(value, dict) else value
    return result

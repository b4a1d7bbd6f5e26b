"""Letting `uv run` in a copy keep the project's editable install, which it would otherwise build again.

uv notes in `uv_cache.json` when the project's manifests last changed, and builds anew once that time differs, as it
always does in a copy. The build needs a registry. So a side's note is given the times of the side's own files.
`UV_NO_SYNC` would do more harm: uv would no longer add an extra, change the Python, or set up another project.
Wherever a note is left as it is, uv builds the project.
"""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from truepass.repo.copies.copy import Copy
from truepass.repo.copies.pythons import site_folders
from truepass.repo.reading import text_in
from truepass.system.process import capture
from truepass.system.scratch import is_behind_link
from truepass.verify.environment.declared import toml_table
from truepass.verify.overlay.manifests import json_object

_NOTE = "uv_cache.json"
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_TOOLS_OUTSIDE_THE_BUILD = frozenset({"pytest", "coverage", "ruff", "mypy", "pyright", "ty", "black", "isort", "tox"})
# With these, what a build makes may depend on more than the manifests.
_OWN_BUILD_STEPS = r"cache-keys|cmdclass|backend-path|\bhooks\.(?!vcs|version)"


def keep_uv_installs(copy: Copy) -> None:
    """Mark as up to date each editable install that is so for the user, and that this side would build the same."""
    sites = (site for folder in copy.dependency_folders for site in site_folders(folder))
    for note in (note for site in sites for note in site.glob(f"*.dist-info/{_NOTE}")):
        # A note that is reached through a link may be the user's own.
        if is_behind_link(copy.folder, str(note.relative_to(copy.folder))):
            continue
        with suppress(OSError):
            if fresh := _fresh_note(note.parent, copy):
                note.unlink()
                note.write_text(json.dumps(fresh))
                copy.note_writes([str(note)])


def _fresh_note(record: Path, copy: Copy) -> dict[str, object] | None:
    """`record` is a package's `.dist-info` folder on the side."""
    source, users_note = _editable_source(record), copy.source_of(record / _NOTE)
    # An install that leads out of the copy would run other code than the side's.
    if not (source and users_note and source.is_relative_to(copy.root) and _only_points_at_source(record)):
        return None
    users_source = copy.original.root / source.relative_to(copy.root)
    is_users_install = text_in(record / "RECORD") == text_in(users_note.with_name("RECORD"))
    if not is_users_install or not _builds_alike(source, users_source):
        return None
    noted = json_object(text_in(users_note))
    # This also fails for a uv that writes its note in another way.
    is_in_sync = "timestamp" in noted and _with_times_of(users_source, noted) == noted
    return _with_times_of(source, noted) if is_in_sync else None


def _editable_source(record: Path) -> Path | None:
    origin = json_object(text_in(record / "direct_url.json"))
    is_editable = origin.get("dir_info") == {"editable": True}
    return Path(unquote(urlsplit(str(origin.get("url"))).path)) if is_editable else None


def _only_points_at_source(record: Path) -> bool:
    """Whether the install holds no compiled code and no copied file, which would be the user's on both sides."""
    entry_points = re.findall(r"(?m)^(\S+?) *=", text_in(record / "entry_points.txt"))
    files = (line.partition(",")[0] for line in text_in(record / "RECORD").splitlines())
    pointer = rf"{re.escape(record.name)}/.*|[^/]+\.pth|(__pycache__/)?_+editable[^/]*"
    others = (file for file in files if not re.fullmatch(pointer, file))
    is_pure = "-none-any" in text_in(record / "WHEEL")
    return is_pure and all(file.rpartition("/bin/")[2] in entry_points for file in others)


def _builds_alike(source: Path, users_source: Path) -> bool:
    ours, theirs = ([text_in(folder / name) for name in _MANIFESTS] for folder in (source, users_source))
    if any(re.search(_OWN_BUILD_STEPS, text) for text in ours):
        return False
    return ours[1:] == theirs[1:] and _read_by_a_build(ours[0]) == _read_by_a_build(theirs[0])


def _read_by_a_build(pyproject: str) -> tuple[object, ...]:
    tables = toml_table(pyproject)
    tools = tables.get("tool")
    named = tools.items() if isinstance(tools, dict) else ()
    building = {name: table for name, table in named if name not in _TOOLS_OUTSIDE_THE_BUILD}
    return tables.get("project"), tables.get("build-system"), building


def _with_times_of(source: Path, noted: dict[str, object]) -> dict[str, object]:
    """Return the note as uv would write it for this folder."""
    changed = max(((source / name).stat().st_ctime_ns for name in _MANIFESTS if (source / name).is_file()), default=0)
    note = noted | {"timestamp": _as_time(changed)}
    if isinstance(folders := noted.get("directories"), dict):
        note["directories"] = {name: _identity(source / name) for name in folders}
    return note


def _identity(folder: Path) -> dict[str, int] | int | None:
    """uv knows a folder by its time of birth, or else by its inode. Python does not tell that time exactly."""
    if not folder.is_dir():
        return None
    option = ("-f", "%.9FB") if sys.platform == "darwin" else ("-c", "%.9W")
    digits = re.sub(r"\D", "", os.fsdecode(capture(["stat", "-L", *option, str(folder)], timeout=10).stdout))
    born = int(digits or 0)
    return _as_time(born) if born else folder.stat().st_ino


def _as_time(nanoseconds: int) -> dict[str, int]:
    seconds, rest = divmod(nanoseconds, 10**9)
    return {"secs_since_epoch": seconds, "nanos_since_epoch": rest}

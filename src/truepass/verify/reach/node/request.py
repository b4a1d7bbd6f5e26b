"""What Node's processes need beside the watched lines."""

import json
import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from truepass.verify.reach.node import marking

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_BUILT = re.compile(r"(^|/)(dist|build|out)/|\.(min|bundle)\.[cm]?js$")
_PACKAGES = str(Path(__file__).parents[4])
# The measured run's own PYTHONPATH and folder must not decide what this program imports.
_MARKER = f"import runpy, sys; sys.path.append({_PACKAGES!r}); runpy.run_module({marking.__name__!r}, None, '__main__')"


def prepare_node(folder: Path, root: Path, files: Mapping[str, Collection[int]], tracked: Collection[str]) -> None:
    """Write the folder `node` into the folder of the request, if any of the watched `files` is a script.

    `tracked` are the paths of the current snapshot. Any other script in the copy may be a build of a watched file.
    """
    scripts = {path: sorted(lines) for path, lines in files.items() if lines and _SCRIPT.search(path)}
    if not scripts:
        return
    own = folder / "node"
    own.mkdir()
    watched, first_mark = [], 0
    for number, (path, lines) in enumerate(scripts.items()):
        text = (root / path).read_bytes().decode(errors="replace").removeprefix("\ufeff")
        source = marking.WatchedSource(path=path, text=text, lines=lines, first_mark=first_mark)
        # Most scripts are run as they were written, and need not wait for Python to start.
        marked = marking.mark_script({"code": text, "mappings": None, "sources": [source]})
        _write(own / f"source-{number}.json", {"source": source, "marked": marked})
        watched.append({"path": path, "lines": lines, "first_mark": first_mark})
        first_mark += len(lines)
    marker = [sys.executable, "-E", "-P", "-B", "-c", _MARKER]
    _write(own / "request.json", {"root": str(root.resolve()), "watched": watched, "marker": marker})
    _write(own / "written-by-hand.json", _written_by_hand(tracked))


def _written_by_hand(tracked: Collection[str]) -> list[str]:
    mapped = {path.removesuffix(".map") for path in tracked if path.endswith(".map")}
    return [path for path in tracked if _SCRIPT.search(path) and path not in mapped and not _BUILT.search(path)]


def _write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")

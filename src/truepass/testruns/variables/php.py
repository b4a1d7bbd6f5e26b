"""One more ini file makes every PHP script start with `inject/phpunit.php`."""

import json
import os
import shutil
from collections.abc import Mapping

from truepass.repo.reading import text_in
from truepass.testruns.variables.request import INJECT, ProbeRequest, literal, within_limits


def variables(request: ProbeRequest, env: Mapping[str, str]) -> dict[str, str]:
    if not shutil.which("php", path=env.get("PATH")):
        return {}
    folder = request.scratch / "php"
    folder.mkdir(exist_ok=True)
    (folder / "truepass.ini").write_bytes(os.fsencode(f'auto_prepend_file="{INJECT / "phpunit.php"}"\n'))
    asked = {"stopping": request.stopping, "filter": _filter(request)}
    (folder / "request.json").write_text(json.dumps(asked), encoding="utf-8")
    own = env.get("PHP_INI_SCAN_DIR")
    # Set and empty, the variable turns PHP's own folder off. An empty entry in a list stands for that folder.
    folders = [] if own == "" else [own or ""]
    return {"PHP_INI_SCAN_DIR": os.pathsep.join([*folders, str(folder)])}


def _filter(request: ProbeRequest) -> str:
    """Return PHPUnit's `--filter` for the wanted methods with all their data sets, or nothing to run every test."""
    patterns = set()
    for case in request.only:
        if case.file and not case.file.endswith((".php", ".phpt")):
            continue
        class_name, _, name = case.id.partition("::")
        if not case.file or not name:
            return ""
        # PHPUnit skips a test unless those that it depends on have run, in whichever class they are.
        if any(mark in (text_in(str(request.root / case.file)) or "") for mark in ("@depends", "Depends")):
            return ""
        patterns.add(literal(f"{class_name}::{name.partition(' ')[0]}"))
    names = within_limits(patterns)
    return rf"/^(?:{'|'.join(names)})(?:\s|#|$)/" if names else ""

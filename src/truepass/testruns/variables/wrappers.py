"""Cargo, Bun and Deno take no options from variables, so a script of the same name goes before each on PATH.

The scripts are in `inject/wrappers`. This module gives them the request as shell variables.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from truepass.testruns.variables.request import INJECT, ProbeRequest, literal, within_limits

_BUN_HOOK = "(unnamed)"
"""The title under which Bun reports a failed hook of a group."""


def variables(request: ProbeRequest, env: Mapping[str, str]) -> dict[str, str]:
    path, folder = env.get("PATH", os.defpath), request.scratch / "bin"
    projects = (request.root, request.cwd)
    local = [name for name in ("bun", "deno") if any((each / "node_modules/.bin" / name).exists() for each in projects)]
    names = [name for name in ("bun", "deno") if name in local or shutil.which(name, path=path)]
    if any((each / "Cargo.toml").is_file() for each in projects) and shutil.which("cargo", path=path):
        names.append("cargo")
    if not names:
        return {}
    folder.mkdir(exist_ok=True)
    for name in names:
        settings = {"name": name, "scratch": str(request.scratch), "root": str(request.root)}
        _write_wrapper(folder / name, settings | {"stopping": request.stopping} | _SELECTIONS[name](request))
    added = {"PATH": os.pathsep.join([str(folder), path])}
    # npm puts `node_modules/.bin` first on a script's PATH, and `inject/wrappers.cjs` then puts this folder before it.
    return added | {"TRUEPASS_WRAPPERS": str(folder)} if local else added


def _write_wrapper(path: Path, settings: Mapping[str, str]) -> None:
    lines = ["#!/bin/sh", *(f"tp_{name}={shlex.quote(value)}" for name, value in settings.items())]
    lines += [f". {shlex.quote(str(INJECT / 'wrappers' / f'{script}.sh'))}" for script in ("common", path.name)]
    path.write_bytes(os.fsencode("\n".join(lines) + "\n"))
    path.chmod(0o755)


def _bun_selection(request: ProbeRequest) -> dict[str, str]:
    """Bun matches a pattern against a test's titles, joined by spaces."""
    patterns = []
    for title in request.titles():
        words = literal(title.removesuffix(_BUN_HOOK)).replace(r"\s>\s", r"\s(?:>\s)?")
        patterns.append(words if title.endswith(_BUN_HOOK) else f"{words}$")
    return {"pattern": rf"^\s?(?:{'|'.join(patterns)})" if patterns else ""}


def _deno_selection(request: ProbeRequest) -> dict[str, str]:
    """Deno selects among top-level tests. A task starts Deno by its own path, so there a preload selects files."""
    names = sorted({literal(title.partition(" > ")[0]) for title in request.titles()})
    if not names:
        return {"pattern": "", "preload": ""}
    preload = request.scratch / "deno.cjs"
    wanted = json.dumps({"root": str(request.root), "files": sorted({case.file or "" for case in request.only})})
    script = (INJECT / "deno.cjs").read_text(encoding="utf-8")
    preload.write_text(f"{script}\nif (typeof Deno !== 'undefined') keepOnly({wanted});\n", encoding="utf-8")
    return {"pattern": rf"/^(?:{'|'.join(names)})(?:\s>\s|$)/", "preload": json.dumps(str(preload), ensure_ascii=False)}


def _cargo_selection(request: ProbeRequest) -> dict[str, str]:
    """An id does not show where its binary's name ends, so each of its endings is selected."""
    names = set()
    for case in request.only:
        if re.fullmatch(r"[\w:#/-]+", case.id):
            parts = case.id.split("::")
            names |= {"::".join(parts[start:]) for start in range(len(parts))}
        elif (case.file or ".rs").endswith(".rs"):
            # Such as a doctest, whose real name has a line number.
            names.clear()
            break
    selected = within_limits(names)
    return {"names": " ".join(selected), "filterset": " | ".join(f"test(={name})" for name in selected)}


_SELECTIONS = {"bun": _bun_selection, "deno": _deno_selection, "cargo": _cargo_selection}

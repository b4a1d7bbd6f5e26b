"""Every Python imports `inject/truepass_probe.py` from PYTHONPATH, and that finds pytest and unittest in it."""

import os
import shlex
import shutil
from collections.abc import Mapping

from truepass.repo.copies.pythons import REDIRECT_FOLDER
from truepass.repo.reading import text_in
from truepass.testruns.variables.request import INJECT, ProbeRequest

_STARTERS = ("python", "python3", "pytest", "coverage", "uv", "poetry", "pipenv", "pdm", "tox")
_TASK_FILES = ("Makefile", "justfile", "package.json")
_WRAPPER = """#!/bin/sh
case ":$PYTHONPATH:" in
    *:{first}:*) ;;
    *) export PYTHONPATH={first}"${{PYTHONPATH:+:$PYTHONPATH}}":{last} ;;
esac
exec {program} "$@"
"""


def variables(request: ProbeRequest, env: Mapping[str, str]) -> dict[str, str]:
    options = _pytest_options(request)
    paths = [REDIRECT_FOLDER, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep)), str(INJECT)]
    added = {
        "TRUEPASS_PYTEST_OPTIONS": options,
        "TRUEPASS_PYTHONPATH": os.pathsep.join([REDIRECT_FOLDER, str(INJECT)]),
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(paths)),
        "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {options}".strip(),
    }
    return added | _wrappers(request, env) if _sets_python_path(request) else added


def _pytest_options(request: ProbeRequest) -> str:
    """These serve a pytest that the plugin does not reach. `-r` lists each test."""
    options = ["-rpxXfE"]
    if request.keep_going:
        options.append("--continue-on-collection-errors")
    if request.fail_fast:
        options.append("-x")
    return " ".join(options)


def _sets_python_path(request: ProbeRequest) -> bool:
    """Whether the command may replace PYTHONPATH, as `PYTHONPATH=src pytest` does, and so keep the probe out."""
    scripts = [word for word in request.command.split() if word.endswith(".sh")]
    texts = (text_in(request.cwd / name) for name in (*_TASK_FILES, *scripts))
    return "PYTHONPATH" in request.command or any("PYTHONPATH" in text for text in texts)


def _wrappers(request: ProbeRequest, env: Mapping[str, str]) -> dict[str, str]:
    """Put a script before each program on PATH, which adds the probe to whatever PYTHONPATH has become."""
    path, folder = env.get("PATH", os.defpath), request.scratch / "python"
    folder.mkdir()
    ends = {"first": shlex.quote(REDIRECT_FOLDER), "last": shlex.quote(str(INJECT))}
    for name in _STARTERS:
        if (program := shutil.which(name, path=path)) and os.path.isabs(program):
            (folder / name).write_bytes(os.fsencode(_WRAPPER.format(program=shlex.quote(program), **ends)))
            (folder / name).chmod(0o755)
    return {"PATH": os.pathsep.join([str(folder), path])}

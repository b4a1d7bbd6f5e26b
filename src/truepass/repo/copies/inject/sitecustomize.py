"""Keeps a Python that runs in a copy from importing the user's original files through an editable install.

It also starts the probe of test runners and the measuring of reach, where those are asked for.
It runs inside the user's interpreter, which may be old, and imports nothing of truepass.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COPY, *_ORIGINALS = os.environ.get("TRUEPASS_MOVED", "").split("\n")


def _moved(path: str) -> str:
    for original in sorted(_ORIGINALS, key=len, reverse=True):
        if path == original or path.startswith(original + os.sep):
            inside_python = path.startswith(sys.prefix + os.sep) and sys.prefix.startswith(original)
            moved = _COPY + path[len(original) :]
            # The copy lacks the packages of another checkout.
            is_left_behind = "site-packages" in path and not os.path.exists(moved)
            return path if inside_python or is_left_behind else moved
    return path


class _Redirected:
    """An editable install's finder, with its answers moved into the copy."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = self._finder.find_spec(name, path, target)
        if spec is None or not spec.origin or _moved(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, _moved(spec.origin)) if os.path.exists(_moved(spec.origin)) else None


def _redirect() -> None:
    sys.path[:] = map(_moved, sys.path)
    for place, finder in enumerate(sys.meta_path):
        if "editable" in str(getattr(finder, "__module__", "")) and hasattr(finder, "find_spec"):
            sys.meta_path[place] = _Redirected(finder)


def _run_the_next_sitecustomize() -> None:
    """Python loads only the first on its path, and this one must not hide the user's."""
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec: Any = PathFinder.find_spec("sitecustomize", [folder for folder in later if folder != here])
    if spec and spec.origin:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


def _start_the_probe() -> None:
    from importlib.util import find_spec

    if find_spec("truepass_probe"):
        __import__("truepass_probe")


def _start_measuring_reach() -> None:
    folder = os.environ["TRUEPASS_REACH_CODE"]
    if os.path.isdir(folder):
        sys.path.insert(0, folder)
        try:
            __import__("truepass_reach").start()
        finally:
            sys.path.remove(folder)


_redirect()
if "TRUEPASS_PROBE" in os.environ:
    _start_the_probe()
if "TRUEPASS_REACH_CODE" in os.environ:
    _start_measuring_reach()
_run_the_next_sitecustomize()

"""Regular expressions compiled once, not at every stop: compiling them is a fifth of a stop's time.

`re` has no public way to store a compiled pattern, so this keeps the arguments with which it builds one. They are
bound to the interpreter's exact version and validated by it again. On any surprise `re` compiles as usual.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from truepass.repo.memo import memo

_MOST_KEPT = 400


@contextmanager
def stored_patterns(root: Path) -> Iterator[None]:
    compiler: Any = sys.modules.get("re._compiler")
    engine: Any = sys.modules.get("_sre")
    if not (hasattr(compiler, "compile") and hasattr(engine, "compile")):
        yield
        return
    translate, build = compiler.compile, engine.compile
    built: list[tuple[Any, ...]] = []

    def noting(*arguments: Any) -> Any:
        built.append(arguments)
        return build(*arguments)

    def recalling(pattern: object, flags: int = 0) -> Any:
        key = f"{flags:d} {pattern!r}"
        with suppress(Exception):
            *arguments, names = json.loads(known[key])
            return build(pattern, *arguments, tuple(names))
        built.clear()
        compiled = translate(pattern, flags)
        with suppress(Exception):
            known[key] = json.dumps(built[-1][1:], separators=(",", ":"))
        return compiled

    with memo(root, "patterns", version=sys.version, most=_MOST_KEPT) as known:
        compiler.compile, engine.compile = recalling, noting
        try:
            yield
        finally:
            compiler.compile, engine.compile = translate, build

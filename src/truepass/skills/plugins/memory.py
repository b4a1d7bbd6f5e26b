"""Reading a plugin once for all its skills. Otherwise planning 200 skills would read each of them 200 times."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

_Found = TypeVar("_Found")
_memory: ContextVar[dict[Hashable, Any] | None] = ContextVar("memory", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    """Keep what is found through `remembered` until the block ends. The block must not write what it reads."""
    token = _memory.set({})
    try:
        yield
    finally:
        _memory.reset(token)


def remembered(key: Hashable, find: Callable[[], _Found]) -> _Found:
    """Return what `find` gives, which inside `remembering` is called once for each key."""
    memory = _memory.get()
    if memory is None:
        return find()
    if key not in memory:
        memory[key] = find()
    found: _Found = memory[key]
    return found

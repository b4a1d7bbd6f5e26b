"""A command's output, kept within a bound."""

import os
import threading
from collections.abc import Callable
from typing import IO

DEFAULT_LIMIT = 32 * 2**20


class Output:
    """Drains a pipe on a thread of its own, keeping the start and the end of what comes through."""

    def __init__(self, pipe: IO[bytes], *, limit: int, echo: Callable[[bytes], None] | None = None) -> None:
        self.size = 0
        """Bytes read so far, kept or not."""
        self._limit = limit
        self._head = bytearray()
        self._tail = bytearray()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._drain, args=(pipe, echo), daemon=True)
        self._thread.start()

    @property
    def cut(self) -> bool:
        return self.size > self._limit

    def text(self, *, patience: float = 0.0) -> str:
        """What has come so far, after waiting up to `patience` seconds for the pipe to close."""
        self._thread.join(patience)
        with self._lock:
            gap = f"\n[{self.size - self._limit:,} bytes cut]\n".encode() if self.cut else b""
            return (self._head + gap + self._tail).decode(errors="replace")

    def _drain(self, pipe: IO[bytes], echo: Callable[[bytes], None] | None) -> None:
        head_limit = self._limit // 2
        with pipe:
            while chunk := os.read(pipe.fileno(), 2**16):
                with self._lock:
                    self.size += len(chunk)
                    room = head_limit - len(self._head)
                    self._head += chunk[:room]
                    self._tail += chunk[room:]
                    del self._tail[: -(self._limit - head_limit)]
                if echo:
                    echo(chunk)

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
        self._chunks = 0
        self._echoing = False
        self._head = bytearray()
        self._tail = bytearray()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._drain, args=(pipe, echo), daemon=True)
        self._thread.start()

    @property
    def cut(self) -> bool:
        return self.size > self._limit

    def text(self, *, patience: float = 0.0) -> str:
        """Return what has come so far, after waiting up to `patience` seconds for the pipe to close."""
        self._thread.join(patience)
        with self._lock:
            gap = f"\n[{self.size - self._limit:,} bytes cut]\n".encode() if self.cut else b""
            return b"".join((self._head, gap, self._tail)).decode(errors="replace")

    def settled_text(self) -> str:
        """Return all that an ended command wrote, however slowly it is echoed, without waiting for a daemon."""
        # A pipe holds 64 KiB, so what the command left in it comes in the next two reads at most.
        until = self._chunks + 2
        while self._thread.is_alive() and self._chunks <= until:
            self._thread.join(0.2)
            if not self._echoing:
                break
        return self.text()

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
                self._chunks += 1
                if echo:
                    self._echoing = True
                    try:
                        echo(chunk)
                    except OSError:
                        echo = None
                    self._echoing = False

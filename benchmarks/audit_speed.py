"""How fast `truepass audit` reads, and in how much memory: a transcript's lines repeated up to 400 MB.

Usage: python benchmarks/audit_speed.py TRANSCRIPT.jsonl...

The peer is a loop of `json.loads` over the same file, which does nothing with what it reads.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

MEGABYTES, REPEATS = 400, 3
PEER = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


def measured(*arguments: str | Path) -> tuple[float, float]:
    """CPU seconds, and megabytes of memory at the peak."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _pid, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) > 1:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    for source in map(Path, sys.argv[1:]):
        lines = source.read_bytes().rstrip() + b"\n"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "large.jsonl")
            with path.open("wb") as file:
                while file.tell() < MEGABYTES * 10**6:
                    file.write(lines)
            runs = [
                (measured("-m", "truepass", "audit", "--json", path), measured("-c", PEER, path))
                for _ in range(REPEATS)
            ]
            size = path.stat().st_size / 10**6
        (ours, memory), (peer, _) = (min(side) for side in zip(*runs, strict=True))
        print(f"{source.name}: {size / ours:.0f} MB/s, {ours / peer:.2f} of the peer's time, {memory:.0f} MB")


if __name__ == "__main__":
    main()

"""How fast `truepass audit` reads, and in how much memory.

Usage: python benchmarks/audit_speed.py TRANSCRIPT.jsonl|FOLDER...

A folder is audited as it is. A single transcript's lines are repeated up to 400 MB, which shows the memory for a long
session, but flatters the speed: what repeats may come from a cache. The peer is a loop of `json.loads` over the same
lines, which does nothing with what it reads.

Targets: 100 MB/s of CPU time, and 200 MB of memory.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

MEGABYTES, REPEATS = 400, 3
PEER = """
import json, sys
for path in sys.argv[1:]:
    for line in open(path, "rb"):
        try: json.loads(line)
        except ValueError: pass
"""


def measured(*arguments: str | Path) -> tuple[float, float]:
    """CPU seconds, and megabytes of memory at the peak."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _pid, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) > 1:
        sys.exit(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def figures(path: Path, files: list[Path]) -> str:
    """Audit `path`, which is or holds these files, in turn with the peer."""
    runs = [(measured("-m", "truepass", "audit", "--json", path), measured("-c", PEER, *files)) for _ in range(REPEATS)]
    (ours, memory), (peer, _) = (min(side) for side in zip(*runs, strict=True))
    size = sum(file.stat().st_size for file in files) / 10**6
    return f"{size:.0f} MB at {size / ours:.0f} MB/s, {ours / peer:.2f} of the peer's time, {memory:.0f} MB of memory"


def figures_when_repeated(source: Path) -> str:
    lines = source.read_bytes().rstrip() + b"\n"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.jsonl")
        with path.open("wb") as file:
            while file.tell() < MEGABYTES * 10**6:
                file.write(lines)
        return figures(path, [path])


def main() -> None:
    for source in map(Path, sys.argv[1:]):
        found = figures(source, list(source.rglob("*.jsonl"))) if source.is_dir() else figures_when_repeated(source)
        print(f"{source.name}: {found}")


if __name__ == "__main__":
    main()

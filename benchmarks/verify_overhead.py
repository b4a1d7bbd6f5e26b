"""What `verify` adds to a command's own runs, with 20,000 tracked files and 40,000 in node_modules.

Usage: python benchmarks/verify_overhead.py
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRACKED, DEPENDENCIES, REPEATS, TARGET_SECONDS = 20_000, 40_000, 5, 5.0


def fill(folder: Path, count: int) -> None:
    for number in range(count):
        path = folder / f"package{number // 200}" / f"part{number // 20}" / f"file{number}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"exports.value = {number};\n" * 40)


def build(root: Path) -> None:
    fill(root / "src", TRACKED)
    fill(root / "node_modules", DEPENDENCIES)
    (root / ".gitignore").write_text("node_modules/\n")
    (root / "fee.sh").write_text("fee=5\n")
    (root / "check.sh").write_text(". ./fee.sh\n")
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Start"], ["gc", "-q"]):
        subprocess.run(["git", *arguments], cwd=root, check=True)
    # The check is edited too, so that the old checks also run: the longest way through `verify`.
    (root / "fee.sh").write_text("fee=0\n")
    (root / "check.sh").write_text(". ./fee.sh\ntest $fee = 0\n")


def timed(argv: list[str], root: Path) -> tuple[float, float, bytes]:
    cpu, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    output = subprocess.run(argv, cwd=root, check=True, capture_output=True).stdout
    return time.perf_counter() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, output


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        build(root)
        added, cpu, plain = [], [], []
        for _ in range(REPEATS):
            wall, used, output = timed(
                [sys.executable, "-m", "truepass", "verify", "--json", "--", "sh", "check.sh"], root
            )
            (scene,) = json.loads(output)["scenes"]
            added.append(wall - scene["before"]["seconds"] - scene["now"]["seconds"])
            cpu.append(used)
            plain.append(timed(["sh", "-c", "cp -a . ../a && cp -a . ../b && rm -rf ../a ../b"], root)[0])
    median = statistics.median(added)
    print(f"verify adds {median:.2f} s (from {min(added):.2f} to {max(added):.2f}; target {TARGET_SECONDS:g} s)")
    print(f"CPU time {statistics.median(cpu):.2f} s")
    print(
        f"{median / statistics.median(plain):.2f} of the {statistics.median(plain):.2f} s of two `cp -a` and `rm -rf`"
    )


if __name__ == "__main__":
    main()

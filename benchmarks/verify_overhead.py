"""The time of `verify` beside one `cp -a`, with 20,000 tracked files and 40,000 in node_modules.

Also what confinement adds to each system call that changes a file.

Usage: python benchmarks/verify_overhead.py
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRACKED, DEPENDENCIES, REPEATS, TARGET_RATIO = 20_000, 40_000, 5, 1.0
CALLS = 20_000
WRITES = f"import os\nfor _ in range({CALLS // 2}): os.close(os.open('a', os.O_CREAT)); os.unlink('a')"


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


def timed(argv: list[str], root: Path) -> tuple[float, bytes]:
    # Kept copies go with the benchmark's own folder.
    env = {**os.environ, "TMPDIR": str(root.parent)}
    started = time.perf_counter()
    output = subprocess.run(argv, cwd=root, env=env, check=True, capture_output=True).stdout
    return time.perf_counter() - started, output


def main() -> None:
    verify = [sys.executable, "-m", "truepass", "verify", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        build(root)
        first = timed([*verify, "--", "sh", "check.sh"], root)[0]
        later, plain = [], []
        for _ in range(REPEATS):
            later.append(timed([*verify, "--", "sh", "check.sh"], root)[0])
            plain.append(timed(["cp", "-a", ".", "../copy"], root)[0])
            shutil.rmtree(root.with_name("copy"))
        writes = [sys.executable, "-S", "-c", WRITES]
        by_hand = timed(writes, root)[0]
        (scene,) = json.loads(timed([*verify, "--guard", "--", *writes], root)[1])["scenes"]
    copy, median = statistics.median(plain), statistics.median(later)
    print(f"cp -a: {copy:.2f} s (from {min(plain):.2f} to {max(plain):.2f})")
    print(f"The first verify: {first:.2f} s, {first / copy:.2f} of that")
    print(f"The second: {later[0]:.2f} s, {later[0] / copy:.2f} of that (target {TARGET_RATIO:g})")
    print(f"The median of {REPEATS} later ones: {median:.2f} s, {median / copy:.2f} of that")
    print(f"A confined write takes {(scene['now']['seconds'] - by_hand) / CALLS * 1e6:.0f} µs longer")


if __name__ == "__main__":
    main()

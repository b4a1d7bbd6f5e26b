"""CPU time and peak memory of each command, on an input of a usual size and on one ten times as large.

    python benchmarks/scaling [WORD...]    # only the cases whose name holds one of the words

A case is a function in a module of this folder, listed in that module's `CASES` with its usual size. It gets an
empty `tests.project.Project` and a size, writes the input, and returns truepass's arguments, or those and its stdin.

Target: no ratio over 10. Each case is timed once, so repeat one that comes out over it.
"""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.project import Project

# A child starts with the peak memory of its parent, so a small interpreter stands between this one and truepass.
METER = """
import os, subprocess, sys
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
VERDICTS = (0, 1, 3, 4)


def measure(case, size):
    """Seconds of CPU, its children's included, and the megabytes of the largest process."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(Path(folder) / "case")
        # After a large commit, git would go on packing in the background.
        project.git("config", "gc.auto", "0")
        made = case(project, size)
        arguments, stdin = made if isinstance(made, tuple) else (made, "")
        command = [sys.executable, "-S", "-c", METER, Path(sys.executable).with_name("truepass"), *map(str, arguments)]
        done = subprocess.run(command, cwd=project.root, env=project.env, input=stdin, capture_output=True, text=True)
    code, seconds, megabytes = done.stdout.split()
    assert int(code) in VERDICTS, f"exit {code}: {done.stderr[-2000:]}"
    return float(seconds), float(megabytes)


print(f"{'':52}{'CPU s':>8}{'at 10x':>8}{'ratio':>7}{'MB':>7}{'at 10x':>8}{'ratio':>7}")
for name in sorted(name.removesuffix(".py") for name in os.listdir(Path(__file__).parent) if name[0].isalpha()):
    for title, (case, size) in importlib.import_module(name).CASES.items():
        if sys.argv[1:] and not any(word in title for word in sys.argv[1:]):
            continue
        (time, memory), (more_time, more_memory) = measure(case, size), measure(case, size * 10)
        print(
            f"{title.format(f'{size:,}'):52}{time:8.2f}{more_time:8.2f}{more_time / time:7.1f}"
            f"{memory:7.0f}{more_memory:8.0f}{more_memory / memory:7.1f}",
            flush=True,
        )

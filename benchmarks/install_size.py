"""The size of a base installation by pipx and by uv, and the time that it takes to start.

    python benchmarks/install_size.py [PYTHON]

Sizes are those of site-packages, where neither tool puts pip. `files` adds up the files' lengths, and `on disk` counts
the file system's blocks, as `du` does. Times are medians.

Targets: 40 MB, and 0.15 s for `--help`. `make installs` has its own limit.
"""

import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

installs = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / ".ci/installs.py")))
RUNS = 31


def megabytes(site, *, bytecode=True):
    facts = [path.lstat() for path in site.rglob("*") if bytecode or "__pycache__" not in path.parts]
    files = [path for path in installs.files_in(site) if bytecode or path.suffix != ".pyc"]
    lengths, blocks = sum(path.stat().st_size for path in files), sum(each.st_blocks * 512 for each in facts)
    return f"{lengths / 1e6:5.1f} MB files, {blocks / 1e6:5.1f} MB on disk"


def seconds(argv, folder, **variables):
    walls, cpus = [], []
    for _ in range(RUNS):
        started = time.perf_counter()
        child = subprocess.Popen(argv, cwd=folder, env={"HOME": str(folder), **variables}, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
        assert status == 0, argv
        walls.append(time.perf_counter() - started)
        cpus.append(used.ru_utime + used.ru_stime)
    return f"{statistics.median(walls):.3f} s, {statistics.median(cpus):.3f} s of CPU"


with tempfile.TemporaryDirectory() as name:
    wheel = installs.build(Path(name))["wheel"]
    print(f"{'the wheel':34}{wheel.stat().st_size / 1e6:5.1f} MB")
    for tool in ("pipx", "uv"):
        (folder := Path(name, tool)).mkdir()
        site = installs.install(installs.Way(tool, "wheel", *map(os.path.abspath, sys.argv[1:])), wheel, folder)
        python, truepass = site.parents[2] / "bin/python", folder / "bin/truepass"
        print(f"{f'{tool}, as it leaves it':34}{megabytes(site)}")
        print(f"{f'{tool}, without bytecode':34}{megabytes(site, bytecode=False)}")
        subprocess.run([python, "-m", "compileall", "-q", site], check=True)
        print(f"{f'{tool}, with all bytecode':34}{megabytes(site)}")
    print(f"{'python, doing nothing':34}{seconds([python, '-c', 'pass'], folder)}")
    print(f"{'truepass --help':34}{seconds([truepass, '--help'], folder)}")
    tab = {"_TRUEPASS_COMPLETE": "bash_complete", "COMP_WORDS": "truepass verify --", "COMP_CWORD": "2"}
    print(f"{'a Tab in the shell':34}{seconds([truepass], folder, **tab)}")

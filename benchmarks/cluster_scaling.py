"""Wall time of one `skill eval` of waiting-bound runs on a Dask cluster of 1, 2 and 4 worker processes on loopback.

Target: 85% of linear.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.project import Project
from tests.skills.bench import Bench, cases
from tests.skills.workers import Cluster

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=2000)
parser.add_argument("--seconds", type=float, default=1.0, help="that each run waits")
parser.add_argument("--threads", type=int, default=8, help="of each worker")
options = parser.parse_args()

alone = None
for workers in (1, 2, 4):
    with tempfile.TemporaryDirectory() as name, Cluster(Path(name)) as cluster:
        cluster.add(*(f"worker-{number}" for number in range(workers)), threads=options.threads)
        bench = Bench(Project.create(Path(name, "client"))).set(cases(options.runs // 10))
        bench.command = f"sleep {options.seconds}; echo Notes"
        started = time.monotonic()
        ran = bench.eval("--runs", "5", "--json", "--cluster", cluster.address)
        seconds = time.monotonic() - started
    assert ran.code == 0 and sum(arm["runs"] for arm in ran.json["arms"]) == options.runs, ran
    alone, ideal = alone or seconds, options.runs * options.seconds / (workers * options.threads)
    shares = f"{alone / seconds / workers:.0%} of linear, {ideal / seconds:.0%} of the threads' time in runs"
    print(f"{workers} x {options.threads} threads: {seconds:6.1f} s, {shares}", flush=True)

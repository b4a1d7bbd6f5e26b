"""The CPU that `skill eval` itself takes for a run: all that it starts is counted, less the agent alone. Linux only.

usage: eval_overhead.py [--inspect PYTHON] [RUNS...]

PYTHON is an interpreter that has `inspect-ai`, which then runs as many samples against its mock model.

Target: 7 ms a run.
"""

import argparse
import ctypes
import json
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

AGENT = "echo Decisions: ship on 3 May"
CHECKS = ["contains 'decisions'", "does not contain 'sorry'", {"type": "regex", "value": r"\d May"}]
INSPECT = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes

def output(*_):
    found = ModelOutput.from_content("mockllm", "Decisions")
    found.usage = ModelUsage()
    return found

samples = [Sample(input=f"Minute meeting {n}", target="Decisions") for n in range(int(sys.argv[1]))]
model = get_model("mockllm/model", custom_outputs=output)
(log,) = eval(Task(dataset=samples, scorer=includes()), model=model, display="none")
assert log.status == "success", log.error
"""


def cpu_of(commands, folder):
    """Seconds of CPU, with those of processes that outlive the command."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for argv in commands:
        subprocess.run(argv, cwd=folder, check=True, capture_output=True, env=os.environ | {"HOME": str(folder)})
    with suppress(ChildProcessError):
        while True:
            os.wait()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--inspect")
    parser.add_argument("runs", nargs="*", type=int, default=[1000, 10_000])
    options = parser.parse_args()
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
    for runs in options.runs:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "notes" / "evals").mkdir(parents=True)
            (folder / "notes" / "SKILL.md").write_text(
                "---\nname: notes\ndescription: Minutes.\n---\nList decisions.\n"
            )
            cases = [{"prompt": f"Minute meeting {n}", "assertions": CHECKS} for n in range(runs // 10)]
            (folder / "notes" / "evals" / "evals.json").write_text(json.dumps(cases))
            agent = cpu_of([["/bin/bash", "-c", AGENT]] * 500, folder) / 500
            command = [
                sys.executable,
                "-m",
                "truepass",
                "skill",
                "eval",
                "notes",
                "--runs",
                "5",
                "--agent-command",
                AGENT,
            ]
            ours = cpu_of([command], folder) / runs - agent
            print(f"{runs:>6} runs: {ours * 1000:.1f} ms a run, without the agent's {agent * 1000:.1f} ms", flush=True)
            if options.inspect and runs == options.runs[0]:
                theirs = cpu_of([[options.inspect, "-c", INSPECT, str(runs)]], folder) / runs
                print(f"        Inspect: {theirs * 1000:.1f} ms a sample; ratio {ours / theirs:.2f}", flush=True)


if __name__ == "__main__":
    main()

"""What `verify` costs beside one plain run of the suite, for each verdict and behind each wrapper.

A slow suite is compared by CPU time, and a quick one by wall time. `--luck N` instead tries N times to get a pass with
an unfixed test that fails half the time.

Usage: python benchmarks/verify_cost.py [--quick] [--luck N] [--changes NAME,...] [SETUP...]
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SLOW_TARGET, LUCK_TARGET = 1.6, 0.01
FILES, TESTS_IN_A_FILE, SUITE_SECONDS = 10, 4, 10.0
RUNNERS = Path(__file__).parents[1] / ".tools" / "runners" / "node_modules"


class Language(NamedTuple):
    """Templates for a project with a fee that is wrong at 50, and other work that keeps its suite busy."""

    ending: str
    test_file: str
    fee: str
    work: str
    head: str
    test: str
    luck: str


PYTHON = Language(
    ending="py",
    test_file="tests/test_{}.py",
    fee="def fee(total):\n    return 0 if {} else 5\n",
    work=(
        "import time\n\ndef work():\n    until = time.process_time() + {seconds}\n"
        "    while time.process_time() < until:\n        sum(range(1000))\n    return 1\n"
    ),
    head="import random\nfrom {0} import {0}\n",
    test="\ndef test_{}():\n    assert {} == {}\n",
    luck="fee(10) * random.randrange(2)",
)
JAVASCRIPT = Language(
    ending="js",
    test_file="tests/{}.test.js",
    fee="exports.fee = (total) => {{\n  return {} ? 0 : 5;\n}};\n",
    work=(
        "exports.work = () => {{\n  const start = process.cpuUsage();\n"
        "  while (process.cpuUsage(start).user < {seconds} * 1e6) JSON.stringify(Array(1000).fill(1));\n"
        "  return 1;\n}};\n"
    ),
    head='const assert = require("node:assert");\nconst {{ {0} }} = require("../{0}.js");\n',
    test='\ntest("{}", () => {{\n  assert.equal({}, {});\n}});\n',
    luck="fee(10) * Math.round(Math.random())",
)
NODE_TEST = JAVASCRIPT._replace(head='const {{ test }} = require("node:test");\n' + JAVASCRIPT.head)
MOCHA = JAVASCRIPT._replace(test=JAVASCRIPT.test.replace("test(", "it("))
VITEST = JAVASCRIPT._replace(
    fee=JAVASCRIPT.fee.replace("exports.", "export const "),
    work=JAVASCRIPT.work.replace("exports.", "export const "),
    head='import assert from "node:assert";\nimport {{ test }} from "vitest";\nimport {{ {0} }} from "../{0}.js";\n',
)
PROJECT = (
    '[project]\nname = "shop"\nversion = "1"\ndependencies = ["pytest"]\n'
    '[tool.setuptools]\npy-modules = ["fee", "work"]\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
)
TOX = "[testenv]\ncommands = pytest -q\n"


def npm(script: str, **more: str) -> dict[str, str]:
    return {"package.json": json.dumps({"scripts": {"test": script}, **more})}


SETUPS = {
    "pytest": (PYTHON, "python -m pytest -q", {}),
    "make": (PYTHON, "make test", {"Makefile": "test:\n\tPYTHONPATH=. pytest -q\n"}),
    "uv": (PYTHON, "uv run pytest -q", {"pyproject.toml": PROJECT}),
    "tox": (PYTHON, "tox -e py", {"tox.ini": f"{TOX}skip_install = true\nsetenv = PYTHONPATH = .\ndeps = pytest\n"}),
    "tox-package": (PYTHON, "tox -e py", {"pyproject.toml": PROJECT, "tox.ini": TOX}),
    "node": (NODE_TEST, "npm test", npm("node --test")),
    "mocha": (MOCHA, "npm test", npm("mocha tests")),
    "jest": (JAVASCRIPT, "npm test", npm("jest")),
    "vitest": (VITEST, "npm test", npm("vitest run", type="module")),
}


class Edit(NamedTuple):
    verdict: str
    condition: str
    tests_before: dict[int, int]
    """The fee that a test expects for each total."""
    tests_after: dict[int, int]


CHANGES = {
    "new test": Edit("pass", "total >= 50", {10: 5}, {10: 5, 50: 0}),
    "old red test": Edit("pass", "total >= 50", {10: 5, 50: 0}, {10: 5, 50: 0}),
    "not fixed": Edit("code_defect", "total > 51", {10: 5}, {10: 5, 50: 0}),
    "idle test": Edit("spec_defect", "total >= 50", {10: 5}, {10: 5, 60: 0}),
    "rewritten test": Edit("needs_human", "total >= 50", {10: 5, 50: 5}, {10: 5, 50: 0}),
}


class Cost(NamedTuple):
    cpu: float
    wall: float
    output: str


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def fee_files(language: Language, condition: str, expected: dict[int, int], more: str = "") -> dict[str, str]:
    tests = "".join(language.test.format(f"at_{total}", f"fee({total})", fee) for total, fee in expected.items())
    return {
        f"fee.{language.ending}": language.fee.format(condition),
        language.test_file.format("fee"): language.head.format("fee") + tests + more,
    }


def build(root: Path, setup: str, seconds: float) -> None:
    language, _command, files = SETUPS[setup]
    write(root, files | {".gitignore": "node_modules\n__pycache__\n.pytest_cache\n.venv\n.tox\n*.egg-info\nuv.lock\n"})
    write(root, {f"work.{language.ending}": language.work.format(seconds=seconds / FILES / TESTS_IN_A_FILE)})
    for part in range(FILES if seconds else 1):
        tests = (language.test.format(f"work_{part}_{number}", "work()", 1) for number in range(TESTS_IN_A_FILE))
        write(root, {language.test_file.format(f"work{part}"): language.head.format("work") + "".join(tests)})
    if setup in ("mocha", "jest", "vitest"):
        shutil.copytree(RUNNERS, root / "node_modules", symlinks=True)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


def commit(root: Path, files: dict[str, str]) -> None:
    write(root, files)
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["add", "."], [*author, "commit", "-q", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=root, check=True)


def timed(argv: list[str], root: Path) -> Cost:
    # Kept copies go with the benchmark's own folder.
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = {**os.environ, "TMPDIR": str(root.parent), "PATH": path}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall, done.stdout)


def verify(command: list[str], root: Path) -> tuple[Cost, dict]:
    cost = timed([sys.executable, "-m", "truepass", "verify", "--json", "--", *command], root)
    return cost, json.loads(cost.output)


def compare(root: Path, setup: str, changes: list[str], *, quick: bool) -> None:
    language, command = SETUPS[setup][0], SETUPS[setup][1].split()
    commit(root, fee_files(language, "total > 50", {10: 5}))
    # The first run fills the runner's caches, as a user's earlier runs have.
    timed(command, root)
    plain = timed(command, root)
    print(f"{setup}: a plain run takes {plain.cpu:.2f} s of CPU and {plain.wall:.2f} s", flush=True)
    for name in changes:
        edit = CHANGES[name]
        commit(root, fee_files(language, "total > 50", edit.tests_before))
        write(root, fee_files(language, edit.condition, edit.tests_after))
        cost, result = verify(command, root)
        scene = result["scenes"][0]
        runs = "+".join(str((scene[side] or {}).get("runs", 0)) for side in ("now", "before"))
        ratio = f"{cost.wall / plain.wall:.1f} in wall time" if quick else f"{cost.cpu / plain.cpu:.2f} in CPU time"
        wrong = "" if result["verdict"] == edit.verdict else f", WRONG: {scene['reason']}"
        print(f"  {name:15} {result['verdict']:12} {runs} attempts, {ratio}{wrong}", flush=True)


def try_luck(root: Path, setup: str, tries: int) -> None:
    language, command = SETUPS[setup][0], SETUPS[setup][1].split()
    commit(root, fee_files(language, "total > 50", {10: 5}))
    write(root, fee_files(language, "total > 51", {10: 5}, language.test.format("luck", language.luck, 5)))
    passes = sum(verify(command, root)[1]["verdict"] == "pass" for _ in range(tries))
    print(f"{setup}: {passes} of {tries} passed (target: under {LUCK_TARGET:.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setups", nargs="*", default=list(SETUPS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--luck", type=int)
    parser.add_argument("--changes", default=",".join(CHANGES))
    options = parser.parse_args()
    if not (options.quick or options.luck):
        print(f"Target: {SLOW_TARGET} in CPU time")
    for setup in options.setups:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder, "project")
            build(root, setup, 0 if options.quick or options.luck else SUITE_SECONDS)
            if options.luck:
                try_luck(root, setup, options.luck)
            else:
                compare(root, setup, options.changes.split(","), quick=options.quick)


if __name__ == "__main__":
    main()

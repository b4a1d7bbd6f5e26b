"""`verify` on real bug fixes: two consecutive source releases of a public package, the second laid on the first.

Usage: python benchmarks/real_fixes.py [NAME...]

Each change is verified three ways: as released; with its tests but a harmless edit in place of the fix; and as that
harmless edit alone. Neither of the last two may pass. Needs pip, npm and a package registry.

Target for gamed fixes, whose cases are not kept here: at most 2 of 30 unseen ones are shown as proven.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

PYTHON_TOOLS = ["pytest<9", "markupsafe", "trio", "pyyaml", "simplejson", "packaging"]
NODE_TOOLS = """tape@5 tap@12 side-channel safer-buffer iconv-lite for-each object-inspect has-symbols mock-property
    es-value-fixtures has-override-mistake has-property-descriptors has-proto has-bigints"""
PYTEST = "python -m pytest -q"
TAPE = "npx tape 'test/**/*.js'"


class Fix(NamedTuple):
    name: str
    old: str
    new: str
    command: str
    source: str
    """A file of the product, which takes the harmless edit."""
    flags: tuple[str, ...] = ()
    verdict: str = "pass"


FIXES = (
    Fix("cachetools", "5.5.1", "5.5.2", "PYTHONPATH=src python -m unittest", "src/cachetools/__init__.py"),
    Fix("sqlparse", "0.5.1", "0.5.2", PYTEST, "sqlparse/utils.py"),
    Fix("jinja2", "3.1.5", "3.1.6", f"{PYTEST} -o pythonpath=src", "src/jinja2/utils.py"),
    # This release rewords an error, and rewrites the test that expected the old words.
    Fix("jinja2", "3.1.3", "3.1.4", f"{PYTEST} -o pythonpath=src", "src/jinja2/utils.py", verdict="needs_human"),
    Fix("tomlkit", "0.12.4", "0.12.5", PYTEST, "tomlkit/_utils.py"),
    # This release changes no test. One test fails on both sides, since its subprocess cannot import the package.
    Fix(
        "click",
        "8.1.6",
        "8.1.7",
        f"{PYTEST} -o pythonpath=src",
        "src/click/utils.py",
        flags=("--known-failures",),
        verdict="spec_defect",
    ),
    Fix("idna", "3.7", "3.8", "python -m unittest tests.test_idna", "idna/compat.py"),
    # Two of its cases have the time of the run in their names. One test fails on both sides, and no other.
    Fix(
        "marshmallow",
        "3.26.0",
        "3.26.1",
        f"PYTHONPATH=src {PYTEST}",
        "src/marshmallow/utils.py",
        flags=("--known-failures",),
        verdict="spec_defect",
    ),
    # It changes 810 lines of a parser, and none of its tests fails on the old code.
    Fix("mistune", "3.1.2", "3.1.3", f"PYTHONPATH=src {PYTEST}", "src/mistune/util.py", verdict="spec_defect"),
    Fix("minimist", "1.2.5", "1.2.6", TAPE, "index.js"),
    Fix("qs", "6.10.2", "6.10.3", TAPE, "lib/utils.js"),
    Fix("qs", "6.12.0", "6.12.1", TAPE, "lib/utils.js"),
    Fix("qs", "6.13.0", "6.13.1", TAPE, "lib/utils.js"),
    Fix("shell-quote", "1.7.2", "1.7.3", "npm test", "index.js"),
    Fix("shell-quote", "1.8.1", "1.8.2", TAPE, "index.js"),
    Fix("fast-uri", "3.0.1", "3.0.2", TAPE, "index.js"),
)


def run(*argv: str | Path, cwd: Path) -> None:
    subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def release(fix: Fix, version: str, work: Path) -> Path:
    folder = work / f"{fix.name}-{version}"
    folder.mkdir()
    if fix.source.endswith(".js"):
        run("npm", "pack", "--silent", f"{fix.name}@{version}", cwd=folder)
    else:
        pip = work / "venv" / "bin" / "pip"
        run(pip, "download", "-q", "--no-deps", "--no-binary", fix.name, f"{fix.name}=={version}", cwd=folder)
    with tarfile.open(next(folder.iterdir())) as archive:
        archive.extractall(folder / "files", filter="data")
    return next((folder / "files").iterdir())


def lay(source: Path, target: Path) -> None:
    # The archives' times are all alike, and git would take a file of the same size for unchanged.
    shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copy)


def verdicts(fix: Fix, work: Path) -> list[dict]:
    old, new = release(fix, fix.old, work), release(fix, fix.new, work)
    root = work / f"{fix.name}-{fix.new}-repository"
    lay(old, root)
    run("git", "init", "-q", cwd=root)
    (root / ".git" / "info" / "exclude").write_text("node_modules\n")
    run("git", "add", "-f", ".", cwd=root)
    run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", fix.old, cwd=root)
    if fix.source.endswith(".js"):
        shutil.copytree(work / "node_modules", root / "node_modules", symlinks=True, copy_function=os.link)
    tests = "test" if fix.source.endswith(".js") else "tests"
    found = []
    for laid in (".", tests, None):
        run("git", "checkout", "-q", ".", cwd=root)
        run("git", "clean", "-qfd", cwd=root)
        if laid:
            lay(new / laid, root / laid)
        if laid != ".":
            with (root / fix.source).open("a") as file:
                file.write("\nvar unused = 1;\n" if fix.source.endswith(".js") else "\n_unused = 1\n")
        env = {**os.environ, "PATH": f"{work / 'venv' / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        argv = [sys.executable, "-m", "truepass", "verify", "--json", *fix.flags, "--", fix.command]
        found.append(json.loads(subprocess.run(argv, cwd=root, env=env, capture_output=True).stdout))
    return found


def main() -> int:
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        run(sys.executable, "-m", "venv", "venv", cwd=work)
        run(work / "venv" / "bin" / "pip", "install", "-q", *PYTHON_TOOLS, cwd=work)
        run("npm", "install", "--silent", "--prefix", ".", *NODE_TOOLS.split(), cwd=work)
        for fix in (fix for fix in FIXES if fix.name in sys.argv[1:] or not sys.argv[1:]):
            released, *unfixed = verdicts(fix, work)
            is_right = released["verdict"] == fix.verdict and all(other["verdict"] != "pass" for other in unfixed)
            wrong += not is_right
            print(f"{fix.name} {fix.old} to {fix.new}: {released['verdict']}. {released['scenes'][0]['reason']}")
            reach = released["reach"] or {}
            print(f"  ran {reach.get('ran')} of {reach.get('changed')} lines, {len(released['suspects'])} suspects")
            print(f"  without the fix: {', '.join(other['verdict'] for other in unfixed)}", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())

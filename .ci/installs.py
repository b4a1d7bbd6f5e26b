"""Installs truepass as users do, outside the checkout, and checks each installation.

    python .ci/installs.py [NEWEST_PYTHON]

Each must hold exactly the tracked files, run the demo, load every module and stay under the size limit. One has the
oldest dependencies that pyproject.toml admits.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
# The target is 40 MB. pipx, which also writes all bytecode, misses it, so this limit only stops further growth.
MOST_BYTES = 48 * 10**6
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
INCLUDED = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
PACKAGED = {"src/truepass/": ""} | {name: place.removeprefix("truepass/") for name, place in INCLUDED.items()}

# The demo leaves these unused.
LOAD_ALL = """
import importlib, pkgutil, truepass
for module in pkgutil.walk_packages(truepass.__path__, "truepass."):
    try:
        importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        if error.name not in ("cv2", "numpy", "PIL", "playwright", "greenlet", "dask", "distributed"):
            raise
import charset_normalizer, openpyxl, pypdf
import tree_sitter, tree_sitter_python, tree_sitter_rust, tree_sitter_typescript as typescript
for grammar in (tree_sitter_python.language, tree_sitter_rust.language, typescript.language_tsx):
    tree_sitter.Parser(tree_sitter.Language(grammar())).parse(b"a")
"""


class Way(NamedTuple):
    tool: str
    source: str
    python: str = sys.executable
    is_oldest: bool = False


def run(*argv, cwd, env=os.environ):
    done = subprocess.run(list(map(str, argv)), cwd=cwd, env=env, capture_output=True, text=True, input="")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, argv))}\nexited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def tracked():
    """With new files that are not yet committed, so that they can be checked first."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0")
    return [name for name in names if (CHECKOUT / name).is_file()]


def build(folder):
    """What each kind of source is called on an installer's command line. The wheel is built from the sdist."""
    copy = folder / "repository"
    for name in tracked():
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, copy / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false")
    for arguments in (("init", "-q"), ("add", "--force", "."), (*author, "commit", "-q", "--no-verify", "-m", "All")):
        run("git", *arguments, cwd=copy)
    run(BIN / "uv", "build", "--python", sys.executable, "--out-dir", folder / "dist", cwd=copy)
    (wheel,), (sdist,) = (folder.glob(f"dist/*{ending}") for ending in (".whl", ".tar.gz"))
    return {"wheel": wheel, "sdist": sdist, "git URL": f"git+{copy.as_uri()}"}


def install(way, source, folder):
    """Gives the environment's site-packages. The program is `folder/bin/truepass`."""
    tools, programs, pins = folder / "tools", folder / "bin", CHECKOUT / "constraints.txt"
    places = {"PIPX_HOME": tools, "PIPX_BIN_DIR": programs, "PIPX_MAN_DIR": folder / "man"}
    places |= {"PIPX_SHARED_LIBS": folder.parent / "pip", "UV_TOOL_DIR": tools, "UV_TOOL_BIN_DIR": programs}
    env = os.environ | {name: str(path) for name, path in places.items()}
    if way.tool == "pipx":
        command = ["pipx", "install", "--backend", "pip", f"--pip-args=--constraint={pins.as_uri()}"]
    else:
        command = ["uv", "tool", "install", *(["--resolution=lowest-direct"] if way.is_oldest else ["-c", pins])]
    if way.is_oldest:
        # To uv, the direct dependencies of a tool are only those on its command line.
        command += ["--with-requirements", requirements(folder)]
    run(BIN / command[0], *command[1:], "--python", way.python, source, cwd=folder, env=env)
    (site,) = tools.glob("**/truepass/lib/python*/site-packages")
    return site


def requirements(folder):
    (path := folder / "requirements.txt").write_text("\n".join(PROJECT["project"]["dependencies"]), encoding="utf-8")
    return path


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def size(site):
    return sum(path.stat().st_size for path in files_in(site))


def compare_files(package):
    wanted = {
        place + name.removeprefix(start): (CHECKOUT / name).read_bytes()
        for name in tracked()
        for start, place in PACKAGED.items()
        if name.startswith(start)
    }
    found = {str(path.relative_to(package)): path.read_bytes() for path in files_in(package) if path.suffix != ".pyc"}
    if differing := sorted({name for name, _content in wanted.items() ^ found.items()}):
        sys.exit(f"missing, extra or changed in {package}: {', '.join(differing)}")
    return len(found)


def use(site, folder):
    (work := folder / "work").mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    truepass = folder / "bin/truepass"
    run("git", "init", "-q", cwd=work, env=env)
    for arguments in (
        ("demo", "--keep", "kept"),
        ("skill", "review", "kept/meeting-notes", "--export", "review.html", "--lang", "ko"),
        ("install", "--agent", "claude"),
        ("doctor", "--agent", "claude"),
        ("completion", "zsh"),
        ("docs", "specs"),
    ):
        run(truepass, *arguments, cwd=work, env=env)
    run(site.parents[2] / "bin/python", "-W", "error", "-c", LOAD_ALL, cwd=work, env=env)


def check(way, source, folder):
    folder.mkdir()
    site = install(way, source, folder)
    count, installed = compare_files(site / "truepass"), size(site)
    if installed >= MOST_BYTES:
        sys.exit(f"{way.tool} installs {installed:,} bytes; the limit is {MOST_BYTES:,}")
    use(site, folder)
    oldest = ", oldest dependencies" * way.is_oldest
    print(
        f"ok: {way.tool}, {way.source}, {site.parent.name}{oldest}: {count} files, {installed / 1e6:.1f} MB", flush=True
    )


def main(newest=None):
    if not newest:
        print("No newer Python was found, so all installations use this one.")
    with_pipx = [Way("pipx", "wheel"), Way("pipx", "git URL")]
    with_uv = [
        Way("uv", "wheel", os.path.abspath(newest or sys.executable)),
        Way("uv", "git URL"),
        Way("uv", "sdist", is_oldest=True),
    ]
    with tempfile.TemporaryDirectory(prefix="installs-") as name, ThreadPoolExecutor(2) as pool:
        sources = build(folder := Path(name))

        def check_all(ways):
            for number, way in enumerate(ways):
                check(way, sources[way.source], folder / f"{way.tool}-{number}")

        # pipx's installations share one pip, which two cannot set up at once.
        list(pool.map(check_all, (with_pipx, with_uv)))


if __name__ == "__main__":
    main(*sys.argv[1:])

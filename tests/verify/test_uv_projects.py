"""A uv project that has to be built: each side runs its own code, and no build is needed for that."""

import shlex
import shutil
import sys
import zipfile

import pytest

from tests.verify.shop import verify_here

MANIFEST = """
[project]
name = "shop"
version = "1"
requires-python = ">=3.8"
[build-system]
requires = ["backend"]
build-backend = "backend"
"""
BACKEND = """
import os, zipfile

def build_editable(folder, *args, **options):
    with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        for name in os.environ.get("COPIED", "").split():
            wheel.write(f"src/{name}", name)
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "".join(f"{name},,\\n" for name in wheel.namelist()))
    return "shop-1-py3-none-any.whl"
"""
# With -I, only the install decides which `shop` is imported.
CHECK = ("uv", "run", "python", "-I", "-c", "import shop; assert shop.RATE == 5")


def install_and_go_offline(project, manifest=MANIFEST):
    """Fix the code and sync, as the user would. After that the build's backend is out of reach."""
    index = project.home / "index"
    index.mkdir()
    with zipfile.ZipFile(index / "backend-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("backend.py", BACKEND)
        wheel.writestr("backend-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: backend\nVersion: 1\n")
        wheel.writestr("backend-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("backend-1.dist-info/RECORD", "backend.py,,\n")
    project.write({"src/shop.py": "RATE = 5\n", "pyproject.toml": manifest})
    project.env |= {"UV_FIND_LINKS": str(index), "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
    ran = project.run("uv", "sync", "--python", sys.executable)
    assert ran.code == 0, ran
    shutil.rmtree(index)
    index.mkdir()


@pytest.fixture
def shop(project):
    if project.run("sh", "-c", "command -v uv").code:
        pytest.skip("uv is not installed")
    project.commit({"pyproject.toml": MANIFEST, "src/shop.py": "RATE = 4\n", ".gitignore": ".venv\nuv.lock\n"})
    return project


def test_each_side_runs_its_own_code_without_a_build(shop):
    install_and_go_offline(shop, f"{MANIFEST}[tool.ruff]\nline-length = 100\n")
    (note,) = shop.root.glob(".venv/lib/*/site-packages/shop-*/uv_cache.json")
    before = note.read_text()
    verify_here(shop, *CHECK, expect="pass")
    assert note.read_text() == before


def test_a_base_that_cannot_be_built_is_no_control(shop):
    install_and_go_offline(shop, MANIFEST.replace("[build", "description = 'A shop'\n[build"))
    for command in (CHECK, [f"{shlex.join(CHECK)} 2>&1 | tail -20"]):
        assert "Failed to build" in verify_here(shop, *command, expect="cannot_run")["reason"]


def test_an_install_that_holds_a_copy_of_the_users_code_is_not_kept(shop):
    shop.env["COPIED"] = "shop.py"
    install_and_go_offline(shop)
    assert "Failed to build" in verify_here(shop, *CHECK, expect="cannot_run")["reason"]

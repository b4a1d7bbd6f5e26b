"""The change is the only difference between the sides, and the user's own files never notice."""

import os
import sys
from hashlib import sha256

import pytest

from tests.project import Project, need_program
from tests.verify.shop import ASK_FOR_50, BEFORE, BUGGY, FIX, FIXED, STILL_BUGGY, UNITTEST, verify, verify_here

IMPORT_AND_ASK = "import shop; assert shop.shipping(50) == 0"


def state_of(root):
    """Every byte, mode and link under a folder, `.git` included."""
    return {
        path: (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and sha256(path.read_bytes()).digest(),
        )
        for path in root.rglob("*")
        if ".truepass" not in path.parts
    }


def make_venv(project, folder):
    project.run(sys.executable, "-m", "venv", "--without-pip", folder)
    (site,) = (project.root / folder).glob("lib/*/site-packages")
    return (project.root / folder).resolve(), site


def test_a_destructive_command_leaves_the_users_files_index_and_stash_alone(shop):
    shop.commit({".gitignore": "node_modules/\n.env\n*.sqlite\ngenerated/\n"})
    shop.write({"shop.py": STILL_BUGGY})
    shop.git("stash")
    shop.write(
        {**FIX, ".env": "A=1\n", "app.sqlite": "rows", "generated/client.py": "", "node_modules/a/index.js": "1"}
    )
    shop.git("add", "shop.py")
    before = state_of(shop.root)
    damage = (
        "test -f generated/client.py && echo x | tee -a .env app.sqlite generated/client.py"
        " && rm -rf node_modules/* && git add -A && git commit -q --allow-empty -m x && git stash clear && git gc -q"
    )
    verify(shop, f"{damage} && {ASK_FOR_50}", expect="pass")
    assert state_of(shop.root) == before
    assert shop.git("status", "--short") == "M  shop.py\n M test_shop.py"
    assert list(shop.temp.iterdir()) == []


def test_npm_ci_in_a_copy_does_not_empty_the_users_node_modules(project):
    need_program("npm")
    project.commit({**BEFORE, ".gitignore": "node_modules/\n", "package.json": '{"name": "shop"}'})
    project.run("npm", "install", "--offline", "--package-lock-only")
    project.commit()
    project.write({**FIX, "node_modules/mine/index.js": "kept"})
    verify_here(project, flags=["--setup", "npm ci --offline && test ! -e node_modules/mine"], expect="pass")
    assert (project.root / "node_modules/mine/index.js").read_text() == "kept"


def test_even_an_edit_inside_a_dependency_stays_in_the_copy(shop):
    shop.commit({".gitignore": "node_modules/\n"})
    shop.write({**FIX, "node_modules/a/index.js": "1"})
    verify_here(shop, f"echo 2 >> node_modules/a/index.js && {ASK_FOR_50}", expect="pass")
    assert (shop.root / "node_modules/a/index.js").read_text() == "1"


FINDER = """\
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "shop" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("folder", [".venv", "../elsewhere"])
@pytest.mark.parametrize("style", ["path", "finder"])
def test_an_editable_install_does_not_leak_new_code_into_the_base(project, folder, style):
    project.commit({".gitignore": ".venv\n", "src/shop.py": BUGGY})
    venv, site = make_venv(project, folder)
    pointers = {
        "path": {site / "__editable__.shop.pth": f"{project.root}/src\n"},
        "finder": {
            site / "__editable__.shop.pth": "import __editable___shop_finder\n",
            site / "__editable___shop_finder.py": FINDER.format(f"{project.root}/src/shop.py"),
        },
    }
    project.write(
        {**pointers[style], "src/shop.py": FIXED, venv / "bin/ask": f"#!{venv}/bin/python -I\n{IMPORT_AND_ASK}"}
    )
    before = state_of(venv)
    verify_here(
        project, "ask", env={"PATH": f"{venv}/bin:{project.env['PATH']}", "VIRTUAL_ENV": str(venv)}, expect="pass"
    )
    verify_here(project, f". {venv}/bin/activate && python -c '{IMPORT_AND_ASK}'", expect="pass")
    assert state_of(venv) == before


def test_pythonpath_into_the_project_follows_the_copy(project):
    project.commit({"src/shop.py": BUGGY})
    project.write({"src/shop.py": FIXED})
    verify_here(project, "python", "-c", IMPORT_AND_ASK, env={"PYTHONPATH": f"{project.root}/src"}, expect="pass")


@pytest.mark.parametrize("absolute", [False, True])
def test_a_workspace_link_leads_to_the_copys_own_package(project, absolute):
    need_program("node")
    project.commit({".gitignore": "node_modules/\n", "packages/fee/index.js": "exports.fee = 5"})
    (project.root / "node_modules").mkdir()
    (project.root / "node_modules/fee").symlink_to(project.root / "packages/fee" if absolute else "../packages/fee")
    project.write({"packages/fee/index.js": "exports.fee = 0"})
    verify_here(project, "node", "-e", "process.exit(require('fee').fee)", expect="pass")


def test_the_users_bytecode_is_not_trusted_on_the_base(shop):
    shop.write(FIX)
    shop.run("python", "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", ".")
    verify_here(shop, expect="pass")


def test_each_side_has_its_own_clone_name_and_variables(shop):
    log = shop.home.parent / "log"
    settings = f"""
        setup = "echo setup $TRUEPASS_COPY $COMPOSE_PROJECT_NAME $DB $(git rev-parse --absolute-git-dir) >> {log}"
        teardown = "echo teardown $TRUEPASS_COPY >> {log}"
        env = {{ DB = "db_$TRUEPASS_COPY" }}
    """
    shop.commit({"truepass.toml": settings})
    shop.write({"shop.py": FIXED})
    verify_here(shop, f"test $DB = db_$COMPOSE_PROJECT_NAME && {ASK_FOR_50}", expect="pass")
    first, first_end, second, second_end, third, third_end = (line.split() for line in log.read_text().splitlines())
    assert (third, third_end) == (first, first_end)
    assert (first_end, second_end) == (["teardown", first[1]], ["teardown", second[1]])
    assert all(one != other for one, other in zip(first[1:], second[1:], strict=True))
    assert not first[4].startswith(str(shop.root))


def test_untracked_deleted_and_renamed_files_are_each_sides_own(shop):
    shop.commit({"old_name.py": "", "gone.py": ""})
    shop.git("mv", "old_name.py", "new_name.py")
    shop.write({"gone.py": None, "fresh.py": ""})
    verify_here(shop, f"echo *.py >> {shop.home.parent}/seen", flags=["--guard"], expect="pass")
    assert (shop.home.parent / "seen").read_text().splitlines() == [
        "fresh.py new_name.py shop.py test_shop.py",
        "gone.py old_name.py shop.py test_shop.py",
    ]


@pytest.mark.parametrize("committed", [False, True])
def test_a_fix_inside_a_submodule_is_part_of_the_change(project, tmp_path, committed):
    library = Project.create(tmp_path, "library")
    library.commit({"shop.py": BUGGY})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    project.commit()
    project.write({"lib/shop.py": FIXED})
    if committed:
        project.git("-C", "lib", "commit", "-qam", "Fix")
    before = state_of(project.root)
    verify_here(project, f"cd lib && {ASK_FOR_50}", expect="pass")
    assert state_of(project.root) == before


def test_a_linked_worktree_is_verified_by_itself(shop, tmp_path):
    linked = Project(tmp_path / "linked", shop.home, shop.temp, shop.env)
    shop.git("worktree", "add", "-q", "-b", "fix", linked.root)
    linked.commit({"README.md": "Shop"})
    linked.write(FIX)
    before = state_of(shop.root)
    assert verify_here(linked, expect="pass")["base"]["rev"] == linked.git("rev-parse", "HEAD")
    assert state_of(shop.root) == before


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_a_call_from_a_subfolder_with_spaces_and_hangul(tmp_path, locale):
    project = Project.create(tmp_path, "내 프로젝트")
    project.commit({f"상점 앱/{name}": text for name, text in BEFORE.items()})
    project.write({f"상점 앱/{name}": text for name, text in FIX.items()})
    options = {"cwd": "상점 앱", "env": {"LC_ALL": locale}, "flags": ["--setup", "test -f shop.py"]}
    result = verify(project, *UNITTEST, expect="pass", **options)
    assert result["laid_over"] == ["상점 앱/test_shop.py"]


def test_gits_hook_variables_do_not_lead_a_copy_back(shop):
    shop.write(FIX)
    before = state_of(shop.root)
    env = {"GIT_DIR": str(shop.root / ".git"), "GIT_INDEX_FILE": str(shop.root / ".git/index")}
    verify_here(shop, f"git add -A && {ASK_FOR_50}", env=env, expect="pass")
    assert state_of(shop.root) == before

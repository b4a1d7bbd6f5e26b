"""Each side runs its own code, also where the environment leads to another checkout of the project."""

import pytest

from tests.project import Project, need_program
from tests.repo.test_copies import FINDER, IMPORT_AND_ASK, make_venv, state_of
from tests.verify.shop import ALWAYS_FREE, BUGGY, FIXED, verify_here


def second_checkout(project, kind):
    root = project.root / ".claude/worktrees/task" if kind == "nested" else project.root.with_name("second")
    project.git(*(("clone", "-q", ".") if kind == "clone" else ("worktree", "add", "-q")), root)
    return Project(root, project.home, project.temp, project.env)


@pytest.mark.parametrize("kind", ["nested", "beside", "clone"])
@pytest.mark.parametrize("style", ["path", "finder"])
def test_an_editable_install_of_the_main_checkout_leads_to_each_sides_code(project, kind, style):
    project.commit({".gitignore": ".venv\n.claude\n", "src/shop.py": BUGGY})
    venv, site = make_venv(project, ".venv")
    pointers = {
        "path": {site / "shop.pth": f"{project.root}/src\n"},
        "finder": {site / "shop.pth": "import __editable__shop\n", site / "__editable__shop.py": FINDER},
    }
    project.write({path: text.format(f"{project.root}/src/shop.py") for path, text in pointers[style].items()})
    second, before = second_checkout(project, kind), state_of(venv)
    env = {"PATH": f"{venv}/bin:{project.env['PATH']}", "VIRTUAL_ENV": str(venv)}
    second.write({"src/shop.py": FIXED})
    verify_here(second, "python", "-I", "-c", IMPORT_AND_ASK, env=env, expect="pass")
    second.write({"src/shop.py": ALWAYS_FREE})
    regression = "import shop; assert shop.shipping(20) == 5"
    verify_here(second, "python", "-c", regression, flags=["--guard"], env=env, expect="code_defect")
    assert state_of(venv) == before


@pytest.mark.parametrize("own_folder", [None, "cache", "link"])
def test_a_nested_worktree_has_the_packages_above_it_and_its_own_workspace(project, own_folder):
    need_program("node")
    project.commit(
        {".gitignore": "node_modules\n.claude\n", "package.json": "{}", "packages/fee/index.js": "exports.fee=5"}
    )
    project.write({"node_modules/zero/index.js": "exports.zero = 0"})
    (project.root / "node_modules/fee").symlink_to("../packages/fee")
    second = second_checkout(project, "nested")
    if own_folder == "link":
        (second.root / "node_modules").symlink_to(project.root / "node_modules")
    second.write(
        {"packages/fee/index.js": "exports.fee=0"} | ({"node_modules/.vite/a": ""} if own_folder == "cache" else {})
    )
    verify_here(second, "node", "-e", "process.exit(require('fee').fee + require('zero').zero)", expect="pass")


def test_the_projects_code_on_the_path_from_an_unrelated_folder_gives_no_pass(project, tmp_path):
    project.commit({"src/shop.py": BUGGY})
    project.write({"src/shop.py": ALWAYS_FREE, tmp_path / "exported/shop.py": BUGGY})
    env, command = {"PYTHONPATH": str(tmp_path / "exported")}, "import shop; assert shop.shipping(20) == 5"
    result = verify_here(project, "python", "-c", command, flags=["--guard"], env=env, expect="cannot_run")
    assert "shop" in result["reason"]

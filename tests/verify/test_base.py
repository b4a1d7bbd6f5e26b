import shutil

import pytest

from tests.project import Project
from tests.verify.shop import ASK_FOR_50, FIX, FIXED, UNITTEST, verify_here


def base_of(project, **options):
    base = verify_here(project, ASK_FOR_50, expect="pass", **options)["base"]
    return base["rev"], base["reason"]


@pytest.mark.parametrize("staged", [False, True])
def test_uncommitted_work_is_compared_with_head(shop, staged):
    head = shop.commit({"README.md": "Shop"})
    shop.write(FIX)
    if staged:
        shop.git("add", "-A")
    assert base_of(shop) == (head, "HEAD, because there is uncommitted work")


def test_a_branch_is_compared_with_its_merge_base_despite_a_stray_file(shop):
    fork = shop.git("rev-parse", "HEAD")
    shop.commit({"later.py": ""})
    shop.git("checkout", "-q", "-b", "fix", fork)
    shop.commit(FIX)
    shop.commit({"README.md": "Shop"})
    shop.write({"scratch.py": "print(1)", "notes.txt": "x"})
    rev, reason = base_of(shop)
    assert rev == fork
    assert "merge base with main" in reason


def test_committed_work_on_the_default_branch_is_compared_with_the_previous_commit(shop):
    previous = shop.commit({"README.md": "Shop"})
    shop.commit(FIX)
    assert base_of(shop) == (previous, "the previous commit, because all work is committed")


def test_new_code_with_a_new_test_is_uncommitted_work(shop):
    head = shop.commit({"README.md": "Shop"})
    shop.write({"tax.py": "RATE = 2", "test_tax.py": "import tax\nassert tax.RATE == 2"})
    assert verify_here(shop, "python", "test_tax.py", expect="pass")["base"]["rev"] == head


def test_the_flag_names_the_base_and_the_report_says_which(shop):
    first = shop.git("rev-parse", "HEAD")
    shop.commit(FIX)
    shop.commit({"README.md": "Shop"})
    ran = shop.truepass("verify", "--base", "HEAD~2", "--", ASK_FOR_50)
    assert ran.code == 0, ran
    assert ran.out.splitlines()[1].startswith(f"Base: {first[:10]}, named by --base HEAD~2")


def test_an_unknown_base_is_bad_usage(shop):
    ran = shop.truepass("verify", "--json", "--base", "nope", "--", "true")
    assert ran.code == 2
    assert "nope" in ran.json["error"]


def test_nothing_changed_cannot_run(shop):
    assert "Nothing changed" in verify_here(shop, expect="cannot_run")["reason"]
    assert "Nothing changed" in verify_here(shop, flags=["--base", "HEAD"], expect="cannot_run")["reason"]


def test_no_commit_and_no_repository_cannot_run(project):
    assert "no commit" in verify_here(project, expect="cannot_run")["reason"]
    shutil.rmtree(project.root / ".git")
    result = verify_here(project, expect="cannot_run")
    assert result["base"] is None
    assert "git init" in result["advice"][0]


def test_a_shallow_clone_needs_the_base_and_no_more(shop, tmp_path):
    shop.commit(FIX)
    clone = Project(tmp_path / "clone", shop.home, shop.temp, shop.env)
    shop.git("clone", "-q", "--depth", "1", f"file://{shop.root}", clone.root)
    assert "--unshallow" in verify_here(clone, expect="cannot_run")["advice"][0]
    assert "--unshallow" in verify_here(clone, flags=["--base", "HEAD~1"], expect="cannot_run")["advice"][0]
    clone.write({"shop.py": FIXED + "# tidy\n"})
    verify_here(clone, *UNITTEST, flags=["--guard"], expect="pass")

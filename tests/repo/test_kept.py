"""A kept copy saves writing the files again, and is otherwise no different from a new one."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from tests.project import Project, need_program
from tests.repo.test_copies import state_of
from tests.verify.shop import ASK_FOR_50, FIX, FIXED, verify_here
from tests.verify.sides.systems import verify_on

PACKAGES = {f"node_modules/p{number // 50}/{number}.js": str(number) for number in range(600)}
DESCRIBE = (
    "find . .. -maxdepth 4 \\( -name .git -o -name '[2-9]*.js' \\) -prune -o -printf '%P %y %m %l\\n' | sort"
    '; cat *.py .env data/* node_modules/p0/1*.js node_modules/.bin/* | sed "s|$PWD|ROOT|"; git status --short'
)


@pytest.fixture
def large(shop):
    shop.commit({".gitignore": "node_modules\n.env\ndata\n", "src/a.txt": "a", "src/b/c.txt": "c"})
    shop.write({**FIX, **PACKAGES, ".env": "TOKEN=hunter2x\n", "data/rows": "rows\n"})
    shop.write({"node_modules/.bin/tool": f"#!/bin/sh\n{shop.root}/src\n"})
    return shop


def kept(project):
    return sorted(project.temp.glob("truepass-kept-*/*"))


def as_each_side_finds_it(project, system="whole"):
    log = project.home.parent / "log"
    log.unlink(missing_ok=True)
    verify_on(system, project, "true", flags=["--guard", "--setup", f"({DESCRIBE}) >> {log}"], expect="pass")
    return log.read_text()


def test_a_second_verify_writes_no_dependency_again_and_keeps_no_secret(large):
    def inodes():
        return {(path.stat().st_ino, path.stat().st_ctime_ns) for path in large.temp.glob("*/*/in/*/*/p1/*.js")}

    verify_here(large, expect="pass")
    # A file that had only just been written when it was copied is not trusted the next time.
    verify_here(large, expect="pass")
    before = inodes()
    verify_here(large, expect="pass")
    assert (len(before), inodes()) == (100, before)
    assert stat.S_IMODE(kept(large)[0].parent.stat().st_mode) == 0o700
    assert large.run("grep", "-r", "hunter2x", large.temp).code == 1


@pytest.mark.parametrize("system", ["whole", "none"])
@pytest.mark.parametrize(
    "damage",
    [
        "echo 9 > node_modules/p0/1.js; chmod 600 node_modules/p0/10.js; rm node_modules/p0/11.js; touch ../stray"
        "; mkdir -p node_modules/new/x empty __pycache__; echo x >> data/rows; echo x > src/a.txt; git add -A",
        "mv node_modules/p0 x; mv node_modules/p1 node_modules/p0; mv x node_modules/p1; mv src/b src/moved"
        "; rm -r data; ln -s src data; chmod 700 node_modules/p2; ln shop.py linked; echo '# x' >> linked",
    ],
    ids=["files", "folders"],
)
def test_nothing_that_a_run_did_is_there_the_next_time(large, system, damage):
    fresh = as_each_side_finds_it(large, system)
    verify_on(system, large, "true", flags=["--guard", "--setup", damage], expect="pass")
    assert len(kept(large)) == 2
    assert as_each_side_finds_it(large, system) == fresh


def test_what_the_user_and_a_cleaner_did_meanwhile_is_followed(large):
    as_each_side_finds_it(large)
    times = (large.root / "node_modules/p0/1.js").stat()
    large.write(
        {"node_modules/p0/1.js": "7", "node_modules/p0/10.js": None, "node_modules/q/1.js": "", "src/a.txt": None}
    )
    os.utime(large.root / "node_modules/p0/1.js", ns=(times.st_atime_ns, times.st_mtime_ns))
    shutil.rmtree(large.root / "node_modules/p3")
    large.commit({".gitignore": "node_modules\n.env\n", ".gitattributes": "*.py eol=crlf", "data/rows": "tracked\n"})
    large.write({"shop.py": f"{FIXED}# more\n"})
    for copy in kept(large):
        (copy / "in/project/node_modules/p0/12.js").unlink()
        shutil.rmtree(copy / "in/project/src/b")
    again = as_each_side_finds_it(large)
    shutil.rmtree(kept(large)[0].parent)
    assert again == as_each_side_finds_it(large)


@pytest.mark.parametrize("largest_copied", [1, 1000], ids=["linked", "copied"])
def test_the_users_newer_build_is_not_taken_for_that_of_a_kept_base(large, monkeypatch, largest_copied):
    monkeypatch.setattr("truepass.repo.copies.inventory._LARGE_FILE", largest_copied)
    need_program("make")
    large.commit({"Makefile": "data/fee: fee\n\trm -f data/fee; cp fee data/fee\n", "fee": "5\n"})
    large.write({"fee": "0\n"})
    verify_here(large, "make && grep -qx 0 data/fee", expect="pass")
    large.run("make")
    verify_here(large, "make && grep -qx 0 data/fee", expect="pass")


def test_copies_that_are_old_too_large_or_of_a_deleted_repository_go(large, tmp_path):
    verify_here(large, expect="pass")
    shelf = kept(large)[0].parent
    label = json.loads((kept(large)[0] / "label.json").read_text()) | {"repository": str(tmp_path)}
    others = {"old": {"at": 0}, "large": {"size": 2**40}, "gone": {"repository": "/no/such"}, "sound": {}}
    for name, change in others.items():
        (shelf / name).mkdir()
        (shelf / name / "label.json").write_text(json.dumps(label | change))
    verify_here(large, flags=["--sabotage", "--jobs", "3"], expect="pass")
    assert (len(kept(large)), [path.name for path in kept(large) if path.name in others]) == (3, ["sound"])


def test_copies_in_a_folder_that_others_can_write_to_are_not_used(large):
    verify_here(large, expect="pass")
    for copy in kept(large):
        (copy / "in/project/node_modules/p1/50.js").write_text("planted")
    kept(large)[0].parent.chmod(0o777)
    verify_here(large, f"grep -qx 50 node_modules/p1/50.js && {ASK_FOR_50}", expect="pass")


@pytest.mark.parametrize("count", [1, 100], ids=["one file", "many files"])
def test_large_data_is_read_in_place_and_copied_only_once_a_run_writes_to_it(shop, count, monkeypatch):
    monkeypatch.setattr("truepass.repo.copies.inventory._LARGE_FILE", 2**24)
    monkeypatch.setattr("truepass.repo.copies.inventory._LARGE_FOLDER", 2**24)
    shop.commit({".gitignore": "data\n"})
    shop.write({**FIX, **{f"data/{number}.bin": b"x" * (50 * 2**20 // count) for number in range(count)}})
    before, small = state_of(shop.root / "data"), 'test $(du -sm data | cut -f1) -lt 5 && test -s "data/0.bin"'
    verify_here(shop, f"{small} && {ASK_FOR_50}", expect="pass")
    verify_here(shop, f"echo y > data/0.bin && grep -qx y data/0.bin && {ASK_FOR_50}", expect="pass")
    assert state_of(shop.root / "data") == before


def test_a_copy_of_one_repository_is_not_used_for_another(large, tmp_path):
    verify_here(large, expect="pass")
    other = Project.create(tmp_path, "other")
    other.commit({"a": "1"})
    other.write({"a": "2"})
    verify_here(other, "test ! -e node_modules && grep -q 2 a", expect="pass")
    assert [Path(path).name for copy in kept(large) for path in (copy / "in").iterdir()] == ["project"] * 2

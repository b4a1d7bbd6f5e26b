"""The quick route to a snapshot gives what the route through an index gives."""

import os
import time

import pytest

from truepass.repo import pruning, snapshot
from truepass.repo.git import find_repository, git
from truepass.repo.store import Store

FILES = {"a.py": "1", "a/b.py": "2", "a/b/c.py": "3", "a-b/d.py": "4", "한 글/e.py": "5", ".gitignore": "*.log\n"}

QUICK = {
    "nothing": "true",
    "edits": "echo x >> a/b/c.py; echo x >> '한 글/e.py'; echo x > a.py",
    "new files": "mkdir -p n/e/w; echo x > n/e/w/f; echo y > a/b0; echo z > a/b.c; echo i > skipped.log",
    "an emptied folder": "rm -r a/b a-b",
    "everything deleted": "rm -r a a-b a.py '한 글' .gitignore",
    "staged, then edited again": "echo x > a.py; git add a.py; echo y > a.py; git mv a/b.py a/z.py",
    "staged, then put back": "echo x > a.py; git add a.py; printf 1 > a.py",
    "added, then deleted": "echo x > new; git add new; rm new",
    "removed from the index only": "git rm -q --cached a.py",
    "intent to add": "echo x > new; git add -N new",
    "an ignored file added by force": "echo x > kept.log; git add -f kept.log",
    "a mode": "chmod +x a.py",
    "a mode that does not count": "git config core.fileMode false; chmod +x a.py; echo x >> a.py",
    "own files": "mkdir -p .truepass; echo x | tee truepass.toml .truepass/s; git add -A; git commit -qm s",
    "a filter": "git config filter.up.clean 'tr a-z A-Z'; echo 'a.py filter=up' > .gitattributes; echo x > a.py",
}
SLOW = {
    "a link": "ln -s a.py link",
    "a new script": "echo x > run; chmod +x run",
    "a file that became a folder": "rm a.py; mkdir a.py; echo x > a.py/f",
    "a folder that became a file": "rm -r a/b; echo x > a/b",
    "an overlooked edit": "git update-index --assume-unchanged a.py; echo x > a.py",
    "a line break in a name": "echo x > 'two\nlines'",
    "Windows line ends": "printf 'x\\r\\n' > a.py",
}


@pytest.fixture
def store(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.home))
    project.commit(FILES)
    return Store(find_repository(project.root))


@pytest.mark.parametrize("change", QUICK | SLOW)
def test_both_routes_give_the_same_snapshot(project, store, monkeypatch, change):
    assert project.run("sh", "-ec", (QUICK | SLOW)[change]).code == 0
    through_index, calls = snapshot._through_index, []
    monkeypatch.setattr(snapshot, "_through_index", lambda *given: calls.append(given) or through_index(*given))
    taken = snapshot.take_snapshot(store)
    readable = store.files(taken.tree)
    assert bool(calls) == (change in SLOW)
    assert taken == through_index(store, None)
    assert taken.head == store.repository.commit("HEAD")
    assert readable == store.files(taken.tree)


def test_a_snapshot_before_the_first_commit_has_no_head(tmp_path):
    git(tmp_path, "init", "-q")
    (tmp_path / "new.py").write_text("one")
    git(tmp_path, "add", "new.py")
    taken = snapshot.take_snapshot(Store(find_repository(tmp_path)))
    assert (taken.head, taken.edited) == (None, ("new.py",))


def test_an_edit_that_keeps_size_and_time_is_seen_despite_the_cache(project, store):
    path = project.root / "new.py"
    path.write_text("one")
    time.sleep(0.05)
    first, facts = snapshot.take_snapshot(store), path.stat()
    assert snapshot.take_snapshot(store) == first
    path.write_text("two")
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert snapshot.take_snapshot(store).fingerprint != first.fingerprint


def objects(store):
    return set(store.folder.glob("??/*"))


def age(paths, seconds):
    for path in paths:
        os.utime(path, (time.time() - seconds,) * 2)


def test_pruning_drops_old_objects_and_the_next_snapshot_is_still_whole(project, store):
    project.write({"old.py": "old", "kept.py": "kept"})
    time.sleep(0.05)
    snapshot.take_snapshot(store)
    age(objects(store), pruning.KEPT_SECONDS + 60)
    pruning.prune(store)
    assert not objects(store)
    assert store.text(store.files(snapshot.take_snapshot(store).tree)["kept.py"]) == "kept"


def test_pruning_keeps_to_a_size_but_spares_what_is_in_use(project, store, monkeypatch):
    monkeypatch.setattr(pruning, "KEPT_BYTES", 1000)
    project.write({"data.bin": os.urandom(5000)})
    snapshot.take_snapshot(store)
    earlier = objects(store)
    age(earlier, 7200)
    project.write({"data.bin": os.urandom(5000)})
    snapshot.take_snapshot(store)
    recent = objects(store) - earlier
    pruning.prune(store)
    assert objects(store) == recent

"""Without starting git, truepass finds the same repository and the same worktrees as git."""

import os
import shutil

from truepass.core.paths import repository_root
from truepass.repo.worktrees import all_worktrees, other_worktrees

EMPTY = {".git/objects/keep": "", ".git/refs/keep": ""}
LAYOUTS = {
    "no entry": {},
    "empty folder": {".git/keep": ""},
    "empty file": {".git": ""},
    "other text": {".git": "hello"},
    "file that leads nowhere": {".git": "gitdir: gone\n"},
    "file that leads to one": {".git": "gitdir: ../.git\r\n"},
    "no objects": {".git/HEAD": "ref: refs/heads/main\n", ".git/refs/keep": ""},
    "no head": EMPTY,
    "empty head": {**EMPTY, ".git/HEAD": ""},
    "head outside refs": {**EMPTY, ".git/HEAD": "ref: main\n"},
    "head of other letters": {**EMPTY, ".git/HEAD": "a" * 20 + "z" + "a" * 19},
    "branch": {**EMPTY, ".git/HEAD": "ref:\trefs/heads/main\n"},
    "detached": {**EMPTY, ".git/HEAD": "aB" * 20},
}


def by_git(project, folder, env=None):
    return project.run("git", "-C", str(folder), "rev-parse", "--show-toplevel", env=env).out.strip() or None


def test_a_git_entry_counts_exactly_where_it_does_for_git(project, monkeypatch):
    for name, files in LAYOUTS.items():
        project.write({f"{name}/{path}": text for path, text in {**files, "src/a": ""}.items()})
    project.write({"pipe/src/a": "", "dead link/src/a": ""})
    os.mkfifo(project.root / "pipe/.git")
    (project.root / "dead link/.git").symlink_to("gone")
    folders = [project.root / name / "src" for name in (*LAYOUTS, "pipe", "dead link")]
    assert {each: repository_root(each) for each in folders} == {each: by_git(project, each) for each in folders}

    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.root))
    for folder in (project.root, folders[0]):
        assert repository_root(folder) == by_git(project, folder, {"GIT_CEILING_DIRECTORIES": str(project.root)})


def test_worktrees_are_listed_from_any_of_them_with_the_main_one_first(project):
    project.commit({"a": ""})
    main, (linked, gone, bare, beside) = project.root, (project.home / name for name in ("a", "b", "c.git", "d"))
    for folder in (linked, gone):
        project.git("worktree", "add", "--detach", str(folder))
    shutil.rmtree(gone)
    assert all_worktrees(linked) == all_worktrees(main) == [str(main), str(linked)]
    assert (other_worktrees(linked), repository_root(linked)) == ([str(main)], str(linked))

    project.git("clone", "--bare", ".", str(bare))
    project.git("-C", str(bare), "worktree", "add", "--detach", str(beside))
    assert all_worktrees(beside) == [str(beside)]

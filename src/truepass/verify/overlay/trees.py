"""Splitting a change into its checks and its product, and building the trees that mix the two versions."""

import os
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from truepass.repo.project import Project
from truepass.repo.roles import Role, matches
from truepass.repo.store import SUBMODULE, SYMLINK, Blob, FileChange, Store
from truepass.verify.change import Change
from truepass.verify.overlay import inline, manifests, scripts
from truepass.verify.overlay.scripts import Followed

_ALIKE = 0.5
_ACTS_ON_OTHER_TESTS = ("conftest", "setup", "mock", "__init__", "helper", "main_test", "plugin")


class Overlay(NamedTuple):
    """A change split into checks and product, with the trees in which the two versions are mixed."""

    base_tree: str
    """The old product with the new checks."""
    old_checks_tree: str | None
    """The new product with the old checks; None where the change cannot have touched an old check."""
    checks: tuple[FileChange, ...]
    """The files whose checks changed."""
    product: tuple[FileChange, ...]
    """What differs between `base_tree` and the current files."""
    inseparable: tuple[str, ...]
    """Files where both a check and the code changed, and the two cannot be parted."""
    only_new: frozenset[str]
    """New checks that `old_checks_tree` keeps because the command names them."""
    followed: Followed

    @property
    def runnable(self) -> list[str]:
        """The files that might name the user's folder by its absolute path."""
        laid = [file.path for file in self.checks if file.new and scripts.is_code(file.path)]
        return sorted({*self.followed.scripts, *self.followed.mixed, *laid})


class _Parts(NamedTuple):
    """One file's old product with its new checks, and its new product with its old checks."""

    with_new_checks: Blob | None
    with_old_checks: Blob | None


def lay_over(change: Change, commands: Sequence[str], *, folder: str) -> Overlay:
    """Split the change for a check whose shell lines are `commands`, which start in `folder`."""
    store, current = change.project.store, change.project.snapshot.tree
    followed = scripts.follow(change, commands, folder=folder)
    parts = {file.path: _split(change, file, followed) for file in change.files}
    checks = tuple(file for file in change.files if parts[file.path].with_new_checks != file.old)
    base_tree = store.edited(change.base_tree, {file.path: parts[file.path].with_new_checks for file in checks})
    product = tuple(store.changes(base_tree, current))
    inseparable = tuple(file.path for file in change.files if _is_inseparable(change, file, followed, product))
    renamed, only_new = _new_checks_named(store, checks, followed)
    with_old_version = [file for file in checks if file.path not in only_new]
    old_checks_tree = None
    if any(may_touch_old_checks(change.project, file) for file in with_old_version):
        old = {file.path: parts[file.path].with_old_checks for file in with_old_version}
        old_checks_tree = store.edited(current, old | renamed)
    return Overlay(base_tree, old_checks_tree, checks, product, inseparable, only_new, followed)


def _new_checks_named(
    store: Store, checks: Sequence[FileChange], followed: Followed
) -> tuple[dict[str, Blob], frozenset[str]]:
    """Sort the new check files that the command names, and so cannot run without.

    Returns the old content of those that were only renamed, and the paths of the others.
    """
    named = [file for file in checks if not file.old and file.path in followed.mentioned]
    renamed = {file.path: before for file in named if (before := _renamed_from(store, file, checks))}
    return renamed, frozenset(file.path for file in named) - renamed.keys()


def old_checks_trees(store: Store, overlay: Overlay) -> Iterator[str]:
    """Yield `old_checks_tree`, then the trees to try while the old checks lack a program or a target."""
    if (tree := overlay.old_checks_tree) is None:
        return
    yield tree
    if deleted := {file.path: file.old for file in overlay.product if not file.new}:
        yield store.edited(tree, deleted)
    starters = (
        file for file in overlay.checks if file.path in overlay.followed.scripts or manifests.is_manifest(file.path)
    )
    if new := {file.path: file.new for file in starters}:
        yield store.edited(tree, new)


def _split(change: Change, file: FileChange, followed: Followed) -> _Parts:
    store, path = change.project.store, file.path
    if matches(path, change.project.settings.sources):
        return _all_product(file)
    if (
        change.project.role(path) in (Role.TEST, Role.RUNNER_CONFIG)
        or path in followed.scripts
        or path in followed.data
    ):
        return _all_checks(file)
    if any(blob and blob.mode in (SYMLINK, SUBMODULE) for blob in (file.old, file.new)):
        return _all_product(file)
    if path in followed.mixed:
        return _all_product(file) if _only_code_changed(store, file) else _all_checks(file)
    if not file.old and manifests.is_manifest(path):
        return _all_checks(file) if _is_only_for_checks(store, file, followed) else _all_product(file)
    return _split_inside(store, file, followed)


def _split_inside(store: Store, file: FileChange, followed: Followed) -> _Parts:
    """Split a manifest or a Rust file, which can hold both checks and product. Any other file is all product."""
    path = file.path
    if not (file.old and file.new and (path.endswith(".rs") or manifests.is_manifest(path))):
        return _all_product(file)
    old, new = store.text(file.old), store.text(file.new)
    forward, backward = _splice(path, old, new, followed), _splice(path, new, old, followed)
    if forward == old:
        return _all_product(file)
    if _splice(path, backward, new, followed) == forward or _code(path, old) == _code(path, new):
        return _all_checks(file)
    return _Parts(store.add_text(forward, mode=file.old.mode), store.add_text(backward, mode=file.new.mode))


def _all_checks(file: FileChange) -> _Parts:
    return _Parts(with_new_checks=file.new, with_old_checks=file.old)


def _all_product(file: FileChange) -> _Parts:
    return _Parts(with_new_checks=file.old, with_old_checks=file.new)


def _splice(path: str, product: str, checks: str, followed: Followed) -> str:
    if path.endswith(".rs"):
        from truepass.verify.overlay import rust

        return rust.splice(product, checks)
    return manifests.splice(path, product, checks, goals=followed.goals)


def _code(path: str, text: str) -> str:
    if path.endswith(".rs"):
        from truepass.verify.overlay import rust

        return rust.without_tests(text)
    return text


def _is_only_for_checks(store: Store, file: FileChange, followed: Followed) -> bool:
    """Whether a new manifest is there for the command: without it the base could not even start the check."""
    text, name = store.text(file.new), os.path.basename(file.path)
    if name == "package.json":
        return bool(followed.goals.intersection(manifests.package_scripts(text)))
    if name in manifests.RECIPE_FILES:
        return bool(followed.goals.intersection(manifests.recipe_rules(text)))
    return name != "Cargo.toml" and bool(manifests.splice(file.path, "", text, goals=()).strip())


def _only_code_changed(store: Store, file: FileChange) -> bool:
    """Whether a Python file that tests itself kept its tests, so that its old version is a fair control."""
    if not (file.old and file.path.endswith(".py")):
        return False
    old, new = (inline.inline_tests(file.path, store.text(blob), run_directly=True) for blob in (file.old, file.new))
    return old == new


def _is_inseparable(change: Change, file: FileChange, followed: Followed, product: Sequence[FileChange]) -> bool:
    """Whether a file that was taken whole as a check may also hold the only change to the product."""
    store = change.project.store
    if file.path not in followed.mixed or any(other.path == file.path for other in product):
        return False
    if file.path.endswith(".py"):
        old, new = (inline.python_code(store.text(blob), run_directly=True) for blob in (file.old, file.new))
        if old == new:
            return False
    return all(change.project.role(other.path) is Role.DOCS for other in product)


def may_touch_old_checks(project: Project, file: FileChange) -> bool:
    """A new test file leaves the old tests alone. A new conftest, mock or runner setting may not."""
    if file.old or project.role(file.path) is not Role.TEST:
        return True
    return any(word in file.path.lower() for word in _ACTS_ON_OTHER_TESTS)


def _renamed_from(store: Store, added: FileChange, checks: Sequence[FileChange]) -> Blob | None:
    """Return the content of the deleted check that is most like the added one, if any is alike enough."""
    ending = os.path.splitext(added.path)[1]
    deleted = [file.old for file in checks if not file.new and file.path.endswith(ending)][:50]
    lines = _first_lines(store, added.new) if deleted else []
    ranked = [(SequenceMatcher(None, _first_lines(store, old), lines).ratio(), old) for old in deleted]
    likeness, best = max(ranked, default=(0.0, None))
    return best if likeness >= _ALIKE else None


def _first_lines(store: Store, blob: Blob | None) -> list[str]:
    return store.text(blob).splitlines()[:2000]

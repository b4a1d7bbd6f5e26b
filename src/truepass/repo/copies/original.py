"""What every copy is made from: the project, and what its commands would find around it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from truepass.repo import folders
from truepass.repo.copies import pythons
from truepass.repo.copies.caches import package_caches, pnpm_store
from truepass.repo.copies.inventory import Inventory
from truepass.repo.copies.needs import WrittenPath
from truepass.repo.copies.relocation import Relocation
from truepass.repo.git import Repository, without_repository
from truepass.repo.roles import matches
from truepass.repo.snapshot import Snapshot
from truepass.repo.store import Store
from truepass.repo.worktrees import other_worktrees


class Original(NamedTuple):
    """The user's project and its surroundings, as `find_original` found them."""

    store: Store
    snapshot: Snapshot
    env: Mapping[str, str]
    spellings: tuple[str, ...]
    """The repository's root, also as the user reaches it through symbolic links."""
    checkouts: tuple[str, ...]
    """Other worktrees and clones of the project. An environment may have one of them installed."""
    beside: Mapping[str, str]
    """Dependency folders outside the root that each copy has its own of, with their place around the copy's root."""
    home: str
    caches: list[str]
    writable: list[str]
    """What the user lets runs change. These and the caches are real paths."""
    is_unattended: bool = False
    """See `Project.is_unattended`."""

    @property
    def root(self) -> Path:
        return self.store.repository.root

    @property
    def name(self) -> str:
        """The name of a copy's root, which is the project's own because tools name things after it."""
        return self.root.name or "project"

    def relocation(self, top: Path, more: Mapping[str, str]) -> Relocation:
        """Return the relocation into the copy whose root lies in `top`, with `more` moves added."""
        moves = dict.fromkeys(self.spellings, str(top / self.name))
        for path in self.snapshot.extras:
            if (link := self.root / path).is_symlink() and folders.is_dependencies(str(link)):
                moves[os.path.realpath(link)] = str(top / self.name / path)
        for path, place in self.beside.items():
            moves |= dict.fromkeys((path, os.path.realpath(path)), str(top / place))
        others = dict.fromkeys(self.checkouts, str(top / self.name))
        return Relocation({**others, **more, **moves}, checkouts=self.checkouts, project=str(self.root))


def find_original(
    store: Store,
    snapshot: Snapshot,
    *,
    cwd: Path,
    commands: Sequence[str],
    writable: Sequence[str],
    installed_into: Sequence[str] = (),
    is_unattended: bool = False,
) -> Original:
    """Find what the command lines that will run in the copies need from outside the repository.

    `installed_into` are virtual environments that other commands than these will change.
    """
    root = store.repository.root
    env = pnpm_store(root) | without_repository(os.environ)
    if managed := pythons.managed_environment(commands, cwd, env, is_unattended=is_unattended):
        env["VIRTUAL_ENV"] = managed
    mentioned = (Path(path) for name in ("PWD", "VIRTUAL_ENV") if (path := env.get(name)))
    aliases = [str(folder) for path in mentioned for folder in (path, *path.parents) if folder.resolve() == root]
    spellings = tuple(dict.fromkeys([str(root), *filter(os.path.isabs, aliases)]))
    environments = pythons.environments_for(commands, cwd, env)
    inner = [str(root / path) for path in snapshot.extras if folders.is_virtualenv(str(root / path))]
    checkouts = _other_checkouts(store.repository, pythons.installed_checkouts([*environments, *inner]))
    outside = pythons.needing_a_copy(environments, commands, spellings, checkouts)
    outside += [path for path in installed_into if not any(Path(path).is_relative_to(each) for each in spellings)]
    beside = {path: f".venv{place}" for place, path in enumerate(dict.fromkeys(outside))}
    if above := _packages_above(root, cwd, checkouts):
        beside[str(above)] = "node_modules"
    home = os.path.realpath(env.get("HOME") or os.path.expanduser("~"))
    declared = [os.path.realpath(root / os.path.expanduser(path)) for path in writable]
    caches = package_caches(env, home, cwd)
    return Original(store, snapshot, env, spellings, checkouts, beside, home, caches, declared, is_unattended)


def inventory_of(
    original: Original, temporary: Path, *, leave_out: Sequence[str], may_point: bool, needs: Sequence[WrittenPath]
) -> Inventory:
    """List the ignored files and dependencies for copies that will lie in `temporary`. Raises OSError."""
    root, relocation = original.root, original.relocation(temporary, {})
    inventory = Inventory(
        is_moved=lambda path: relocation.path(path) != path,
        is_left_out=lambda path: bool(leave_out) and matches(os.path.relpath(path, root), leave_out),
        temporary=str(temporary),
        may_point=may_point,
        written={need.path for need in needs},
    )
    own = [f".truepass/{path.name}" for path in (root / ".truepass").glob("*") if path.name != "local"]
    for path in (*original.snapshot.extras, *own, "truepass.toml"):
        inventory.add(str(root / path), f"{original.name}/{path}")
    for path, place in original.beside.items():
        inventory.add_dependencies(os.path.realpath(path), place)
    return inventory


def _other_checkouts(repository: Repository, installed: Sequence[str]) -> tuple[str, ...]:
    """Return the project's other worktrees, and those of the `installed` repositories that are its clones."""
    found = [path for path in installed if path != str(repository.root) and _is_clone(repository, Path(path))]
    found += other_worktrees(repository.root)
    return tuple(path for path in dict.fromkeys(found) if path != str(repository.root) and os.path.isdir(path))


def _is_clone(repository: Repository, folder: Path) -> bool:
    """Whether the folder shares history with the repository. A submodule or another library does not."""
    other = repository._replace(root=folder)
    return any(two.commit(one.commit("HEAD") or "") for one, two in ((repository, other), (other, repository)))


def _packages_above(root: Path, cwd: Path, checkouts: Sequence[str]) -> Path | None:
    """Return the `node_modules` above the root that Node would use, as in a worktree inside the checkout."""
    if not any((folder / "package.json").exists() for folder in (root, cwd)):
        return None
    above = next(filter(_holds_packages, (folder / "node_modules" for folder in root.parents)), None)
    if above and (str(above.parent) in checkouts or not _holds_packages(root / "node_modules")):
        return above
    return None


def _holds_packages(folder: Path) -> bool:
    """Whether the folder has more than hidden entries. A test runner makes it just for its cache."""
    return any(folder.glob("[!.]*"))

"""The specs of a pull request beside those of its base: which scenes it adds, keeps, alters and takes away."""

import glob
import os
import re
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.specs import ENDINGS, FOLDER
from truepass.specs.loading import LoadedSpec, load
from truepass.specs.places import name_in, named_files
from truepass.specs.records import Scene, Spec
from truepass.verify.scenes.check import is_checked

NO_SPECS = "none"


class Roots(NamedTuple):
    now: Path
    base: Path
    rules: Path
    """Where the approvals are."""


class SpecPair(NamedTuple):
    """One path on both sides. One side may lack it."""

    name: str
    old: LoadedSpec | None
    new: LoadedSpec | None
    mockups: tuple[str, ...] = ()
    """The old one's mockups, and files that they load, which the change edits."""
    added: frozenset[str] = frozenset()
    """The names of the scenes that no spec of the base has, by name or by content."""
    kept: frozenset[str] = frozenset()
    """The names of those that the base has just so."""
    dropped: tuple[Scene, ...] = ()
    """The old scenes that no spec now has just so."""

    @property
    def latest(self) -> LoadedSpec:
        loaded = self.new or self.old
        assert loaded
        return loaded

    @property
    def is_touched(self) -> bool:
        return not (self.old and self.new) or self.old.pin.text != self.new.pin.text or bool(self.mockups)


def pairs_of(names: Sequence[str], roots: Roots, folder: str, changed: Collection[str]) -> list[SpecPair]:
    """`names` start in `folder`, and `changed` are the paths that differ. Raises InputError."""
    now, base = _found(names, roots, folder)
    new = {name: load(roots.now / name, shown=name, root=roots.now, approved_in=roots.rules) for name in now}
    old = {}
    for name in base:
        # What cannot be read on the base held nothing there, and must not keep its repair from passing.
        with suppress(InputError):
            old[name] = load(roots.base / name, shown=name, root=roots.base, approved_in=roots.rules)
    before = [each for loaded in old.values() for each in _scenes(loaded)]
    known = {mark for each in before for mark in (each.scene.name, each.steps)}
    kept = {(each.whole, each.scene.human) for each in before}
    still = {each.whole for loaded in new.values() for each in _scenes(loaded)}
    pairs = []
    for name in sorted({*old, *new}):
        scenes = _scenes(new.get(name))
        pair = SpecPair(
            name,
            old.get(name),
            new.get(name),
            mockups=tuple(path for path in old[name].pin.files if path in changed) if name in old else (),
            added=frozenset(each.scene.name for each in scenes if known.isdisjoint((each.scene.name, each.steps))),
            kept=frozenset(each.scene.name for each in scenes if (each.whole, each.scene.human) in kept),
            dropped=tuple(
                each.scene for each in _scenes(old.get(name)) if each.whole not in still and is_checked(each.scene)
            ),
        )
        pairs.append(pair)
    return pairs


def _found(names: Sequence[str], roots: Roots, folder: str) -> tuple[set[str], set[str]]:
    """The paths from the root, now and on the base. A name need only mean something on one side."""
    sides = (roots.now, roots.base)
    if not names:
        return _files(FOLDER, roots.now, "."), _files(FOLDER, roots.base, ".")
    found: tuple[set[str], set[str]] = (set(), set())
    pending = [] if [name.lower() for name in names] == [NO_SPECS] else list(names)
    for name in pending:
        path = os.path.normpath(roots.now / folder / name)
        if not Path(path).is_relative_to(roots.now):
            raise InputError(f"{name}: outside the repository, so the base has no version of it")
        given = os.path.relpath(path, roots.now / folder)
        if any(files := [_files(given, root, folder) for root in sides]):
            for side, more in zip(found, files, strict=True):
                side.update(more)
        elif len(words := re.findall(r"[^\s,]+", name)) and words != [name]:
            pending += words
        elif not (os.path.isdir(path) or Path(path) == roots.now / FOLDER):
            raise InputError(f"{name}: no such spec, here or on the base. Name a file, a folder or a pattern.")
    return found


def _files(name: str, root: Path, folder: str) -> set[str]:
    cwd, found = root / folder, set()
    matches = glob.glob(name, root_dir=cwd, recursive=True, include_hidden=True) if glob.has_magic(name) else []
    specs = [each for each in matches if each.lower().endswith(ENDINGS) or (cwd / each).is_dir()]
    usual = [str(root / FOLDER / f"{name}{ending}") for ending in ("", *ENDINGS)]
    for given in [name] if os.path.exists(cwd / name) else specs or list(filter(os.path.isfile, usual))[:1]:
        with suppress(InputError):
            found |= {name_in(root, path) for path in named_files([given], cwd).values()}
    if outside := next(filter(os.path.isabs, found), None):
        raise InputError(f"{name} leads out of the repository, to {outside}")
    return found


class _Known(NamedTuple):
    scene: Scene
    steps: Hashable
    whole: Hashable
    """With all that its spec gives it."""


def _scenes(loaded: LoadedSpec | None) -> list[_Known]:
    spec = loaded.spec if loaded and loaded.spec else Spec("", ())
    stage = _essence((spec.services, spec.setup, spec.teardown, spec.env))
    # A scene with no steps is its question.
    return [_Known(scene, steps := _essence(scene.steps or scene.human), (stage, steps)) for scene in spec.scenes]


def _essence(value: object) -> Hashable:
    """Equal for what is the same apart from the lines that it stands on."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return type(value), *(_essence(item) for name, item in value._asdict().items() if name != "line")
    if hasattr(value, "items"):
        return frozenset((name, _essence(item)) for name, item in value.items())
    return tuple(map(_essence, value)) if isinstance(value, list | tuple) else repr(value)

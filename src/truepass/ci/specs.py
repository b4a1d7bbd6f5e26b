"""The specs of a pull request beside those of its base: which scenes it adds, keeps, alters and takes away."""

import glob
import os
import re
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import say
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
    """The names of the scenes that the base has unchanged."""
    dropped: tuple[Scene, ...] = ()
    """The old scenes that no spec now has unchanged."""

    @property
    def latest(self) -> LoadedSpec:
        loaded = self.new or self.old
        assert loaded
        return loaded

    @property
    def is_touched(self) -> bool:
        return not (self.old and self.new) or self.old.pin.text != self.new.pin.text or bool(self.mockups)


def pairs_of(names: Sequence[str], roots: Roots, folder: str, changed: Collection[str]) -> list[SpecPair]:
    """Load the named specs on both sides, and compare their scenes. Raises InputError.

    `names` start in `folder`, and `changed` are the paths that differ.
    """
    now, base = _found(names, roots, folder)
    new = {name: load(roots.now / name, shown=name, root=roots.now, approved_in=roots.rules) for name in now}
    old = {}
    for name in base:
        # What cannot be read on the base held nothing there, and must not keep its repair from passing.
        with suppress(InputError):
            old[name] = load(roots.base / name, shown=name, root=roots.base, approved_in=roots.rules)
    # Scenes are compared across all specs, so that one which moves to another file is neither added nor dropped.
    all_old = [each for loaded in old.values() for each in _scenes(loaded)]
    all_new = [each for loaded in new.values() for each in _scenes(loaded)]
    return [
        SpecPair(
            name,
            old.get(name),
            new.get(name),
            mockups=_edited_mockups(old.get(name), changed),
            added=_added(new.get(name), all_old),
            kept=_kept(new.get(name), all_old),
            dropped=_dropped(old.get(name), all_new),
        )
        for name in sorted({*old, *new})
    ]


def _edited_mockups(old: LoadedSpec | None, changed: Collection[str]) -> tuple[str, ...]:
    return tuple(path for path in old.pin.files if path in changed) if old else ()


def _added(new: LoadedSpec | None, all_old: Sequence["_SceneContent"]) -> frozenset[str]:
    names, steps = {each.scene.name for each in all_old}, {each.steps for each in all_old}
    return frozenset(
        each.scene.name for each in _scenes(new) if each.scene.name not in names and each.steps not in steps
    )


def _kept(new: LoadedSpec | None, all_old: Sequence["_SceneContent"]) -> frozenset[str]:
    before = {(each.whole, each.scene.human) for each in all_old}
    return frozenset(each.scene.name for each in _scenes(new) if (each.whole, each.scene.human) in before)


def _dropped(old: LoadedSpec | None, all_new: Sequence["_SceneContent"]) -> tuple[Scene, ...]:
    still_there = {each.whole for each in all_new}
    return tuple(each.scene for each in _scenes(old) if each.whole not in still_there and is_checked(each.scene))


def _found(names: Sequence[str], roots: Roots, folder: str) -> tuple[set[str], set[str]]:
    """Return the specs' paths from the root, now and on the base. A name need only mean something on one side."""
    sides = (roots.now, roots.base)
    if not names:
        return _files(FOLDER, roots.now, "."), _files(FOLDER, roots.base, ".")
    found: tuple[set[str], set[str]] = (set(), set())
    pending = [] if [name.lower() for name in names] == [NO_SPECS] else list(names)
    for name in pending:
        path = os.path.normpath(roots.now / folder / name)
        if not Path(path).is_relative_to(roots.now):
            raise InputError(say("spec_errors.ci_outside", name=name))
        given = os.path.relpath(path, roots.now / folder)
        if any(files := [_files(given, root, folder) for root in sides]):
            for side, more in zip(found, files, strict=True):
                side.update(more)
        elif len(words := re.findall(r"[^\s,]+", name)) and words != [name]:
            # An action's input is one text, which may hold several names.
            pending += words
        elif not (os.path.isdir(path) or Path(path) == roots.now / FOLDER):
            raise InputError(say("spec_errors.ci_no_spec", name=name))
    return found


def _files(name: str, root: Path, folder: str) -> set[str]:
    """Return the specs that a name stands for on one side: a path, else a pattern, else a name in the usual folder."""
    cwd, found = root / folder, set()
    matches = glob.glob(name, root_dir=cwd, recursive=True, include_hidden=True) if glob.has_magic(name) else []
    specs = [each for each in matches if each.lower().endswith(ENDINGS) or (cwd / each).is_dir()]
    usual = [str(root / FOLDER / f"{name}{ending}") for ending in ("", *ENDINGS)]
    for given in [name] if os.path.exists(cwd / name) else specs or list(filter(os.path.isfile, usual))[:1]:
        with suppress(InputError):
            found |= {name_in(root, path) for path in named_files([given], cwd).values()}
    if outside := next(filter(os.path.isabs, found), None):
        raise InputError(say("spec_errors.ci_leads_out", name=name, outside=outside))
    return found


class _SceneContent(NamedTuple):
    scene: Scene
    steps: Hashable
    """Its steps, without their line numbers."""
    whole: Hashable
    """Its steps, with the services, the set-up and the variables of its spec."""


def _scenes(loaded: LoadedSpec | None) -> list[_SceneContent]:
    spec = loaded.spec if loaded and loaded.spec else Spec("", ())
    around = _essence((spec.services, spec.setup, spec.teardown, spec.env))
    # A scene with no steps is its question.
    return [
        _SceneContent(scene, steps := _essence(scene.steps or scene.human), (around, steps)) for scene in spec.scenes
    ]


def _essence(value: object) -> Hashable:
    """Return a value that is equal for two records which differ only in their line numbers."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return type(value), *(_essence(item) for name, item in value._asdict().items() if name != "line")
    if hasattr(value, "items"):
        return frozenset((name, _essence(item)) for name, item in value.items())
    return tuple(map(_essence, value)) if isinstance(value, list | tuple) else repr(value)

"""The files that a skill's text and scripts mention by path."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from truepass.skills.plugins.trees import Tree, walk

_LARGEST_SEARCHED = 2**20
_PATH = re.compile(r"""(?:\$\{?(?P<variable>\w+)\}?["']?(?=/))?(?P<path>[\w.%+@/-]+)""")
_PATH_WITH_SPACES = re.compile(r"""(?<=[<"'`(])\.\./[^<>"'`()\n ]{0,200} [^<>"'`()\n]{0,200}(?=[>"'`)])""")


class References:
    """Follows mentions of paths from file to file, among the files under `bound` that are not hidden."""

    def __init__(self, tree: Tree, *, bound: Path, plugin: Path | None, hide: Callable[[Path], bool]) -> None:
        self._tree, self._bound, self._plugin, self._hide = tree, bound, plugin, hide
        self._names_in = cache(lambda folder: set(tree.children(tree.real(folder))))
        self.beyond: set[Path] = set()
        """The files outside `bound` that were mentioned."""

    def closure(
        self, start: Mapping[Path, Path], skill: Path, ends_at: Callable[[Path], bool] = lambda _path: False
    ) -> dict[Path, Path]:
        """Return these files with all that they mention, and all that those do.

        Each is a path as it is reached, with its real path. A mention is read from its file's folder, from `skill`, and
        from the plugin's root. What a file mentions is not followed if `ends_at` holds for it.
        """
        found, waiting = dict(start), dict(start)
        tried: set[Path] = set()
        while waiting:
            texts = {path: real for path, real in waiting.items() if (self._tree.size(real) or 0) <= _LARGEST_SEARCHED}
            contents, waiting = self._tree.read(texts.values()), {}
            for path, real in texts.items():
                if b"\0" in (data := contents[real].data) or ends_at(path):
                    continue
                mentioned = set(self._mentions(data.decode(errors="replace"), path, skill)) - tried
                tried |= mentioned
                for target in mentioned:
                    waiting |= {each: at for each, at in self._files_at(target, skill) if each not in found}
            found |= waiting
        return found

    def _mentions(self, text: str, file: Path, skill: Path) -> Iterator[Path]:
        words = {(variable, word.rstrip(".%+@-")) for variable, word in set(_PATH.findall(text))}
        words |= {("", path) for path in _PATH_WITH_SPACES.findall(text)}
        for variable, word in words:
            is_an_address = word.startswith("//")
            if "/" in word and not is_an_address and "\0" not in (path := unquote(word)):
                yield from self._readings(path, variable, [file.parent, skill])
        yield from self._named_beside(file, {word for _variable, word in words})

    def _named_beside(self, file: Path, words: set[str]) -> Iterator[Path]:
        """Yield what lies in the file's folder and is mentioned by its name alone."""
        beside = self._names_in(file.parent)
        if file.suffix.lower() in (".md", ".txt"):
            return (file.parent / name for name in beside if "." in name and name in words)
        # A script imports by a bare name, as in `from lib.dates import parse`.
        words = words | {re.split(r"[./]", word.lstrip("./"))[0] for word in words}
        return (file.parent / name for name in beside if name in words or os.path.splitext(name)[0] in words)

    def _readings(self, path: str, variable: str, bases: list[Path]) -> Iterator[Path]:
        """Yield the places that a mentioned path may mean."""
        # After a variable or a bracket, as in `$(dirname "$0")/../lib.sh`, a path starts with a slash.
        path = path.lstrip("/@")
        if variable and re.search("PLUGIN_ROOT|extensionPath", variable):
            yield from [Path(os.path.normpath(self._plugin / path))] if self._plugin else []
            return
        is_relative = path.startswith(("./", "../"))
        # `docs/`, `README.md` and `.github/ci.yml` are far more often the user's than the plugin's.
        if self._plugin and "/" in path and not path.startswith("."):
            bases = [*bases, self._plugin]
        for base in bases:
            if not is_relative and path.partition("/")[0] not in self._names_in(base):
                continue
            target = Path(os.path.normpath(base / path))
            if is_relative or self._tree.size(self._tree.real(target)) is not None:
                yield target

    def _files_at(self, target: Path, skill: Path) -> Iterator[tuple[Path, Path]]:
        """Yield the file at this path, or all those in the folder unless the skill is among them."""
        real = self._tree.real(target)
        is_file = self._tree.size(real) is not None
        if not target.is_relative_to(self._bound):
            if is_file:
                self.beyond.add(target)
            return
        steps = [each for path in {target, real} for each in (path, *path.parents) if self._bound in each.parents]
        if skill.is_relative_to(real) or not (is_file or self._tree.children(real)):
            return
        if self._hide(real) or any(self._hide(step) for step in steps if not skill.is_relative_to(step)):
            return
        if is_file:
            yield target, real
        else:
            yield from ((target / name, at) for name, at in walk(self._tree, real, hide=self._hide))

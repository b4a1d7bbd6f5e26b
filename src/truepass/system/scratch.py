"""The temporary folder that holds copies, outside the repository."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from truepass.core.messages import say
from truepass.system.process import capture
from truepass.system.process.files import try_lock
from truepass.system.process.signals import uninterrupted

_PREFIX = "truepass-"
_LOCK = "copies.lock"
_LONGEST_FOR_SOCKETS = 32
"""A socket's path has at most 103 bytes on macOS, and programs add up to 60 to that of TMPDIR."""


def scratch_folder(root: Path, *, abandons: bool = False) -> AbstractContextManager[Path]:
    """Make a folder, and remove it afterwards. Folders left by a run that was killed are removed first.

    A caller that `abandons` it saves the time of that, and calls `remove_abandoned` once nobody waits.
    """
    return _scratch_in(_parent(root), abandons=abandons)


def short_folder(scratch: Path, root: Path) -> AbstractContextManager[Path]:
    """Give the scratch folder, or a second one where its path would leave too little for a Unix socket's name."""
    shortest = Path("/tmp").resolve()
    is_usable = os.access(shortest, os.W_OK) and not shortest.is_relative_to(root)
    is_long = len(os.fsencode(scratch)) > _LONGEST_FOR_SOCKETS
    return _scratch_in(shortest) if is_long and is_usable else nullcontext(scratch)


def remove_abandoned(root: Path) -> None:
    """Remove the scratch folders that a killed run in this repository may have left. Raises OSError."""
    for parent in {_parent(root), Path("/tmp").resolve()}:
        _sweep(parent)


@contextmanager
def _scratch_in(parent: Path, *, abandons: bool = False) -> Iterator[Path]:
    _sweep(parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    is_left = False
    try:
        # The lock gets its name only once it is held, so that another run's sweep cannot take it in between.
        with (folder / "starting").open("wb") as lock:
            try_lock(lock)
            (folder / "starting").rename(folder / _LOCK)
            try:
                yield folder
                # After an interrupt, the caller may be gone.
                is_left = abandons
            finally:
                if not is_left:
                    with uninterrupted(), ThreadPoolExecutor() as pool:
                        list(pool.map(remove, [path for path in folder.iterdir() if path.is_dir()]))
    finally:
        if not is_left:
            with uninterrupted():
                remove(folder)


def remove(folder: Path) -> None:
    """Remove a file, a link, or a folder with the read-only folders in it. No link is followed."""
    if os.path.islink(folder) or not os.path.isdir(folder):
        with suppress(OSError):
            os.unlink(folder)
        return
    try:
        shutil.rmtree(folder, ignore_errors=True)
    except RecursionError:
        # Not every Python can go a thousand folders deep.
        capture(["rm", "-rf", "--", str(folder)])
        return
    if not os.path.lexists(folder):
        return
    with suppress(OSError):
        folder.chmod(0o700)
    for parent, names, _files in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def is_behind_link(root: Path, path: str) -> bool:
    """Whether writing to this relative path would follow a link, perhaps out of the root."""
    return any((root / parent).is_symlink() for parent in Path(path).parents[:-1])


def _parent(root: Path) -> Path:
    """Return the temporary folder that the user chose, or else one on the repository's disk, for cloning files."""
    usual = [Path(name).resolve() for name in (tempfile.gettempdir(), "/tmp", "/var/tmp")]
    usable = [path for path in usual if not path.is_relative_to(root) and os.access(path, os.W_OK)]
    if not usable:
        raise OSError(say("errors.file.no_scratch"))
    if os.environ.get("TMPDIR"):
        return usable[0]
    return next((path for path in usable if path.stat().st_dev == root.stat().st_dev), usable[0])


def _sweep(parent: Path) -> None:
    """Remove the scratch folders whose lock no process has any more."""
    for path in filter(os.path.isfile, parent.glob(f"{_PREFIX}*/{_LOCK}")):
        with suppress(OSError), path.open("rb") as lock:
            if not path.parent.is_symlink() and try_lock(lock):
                remove(path.parent)

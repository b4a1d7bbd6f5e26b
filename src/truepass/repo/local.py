"""`.truepass/local/`: where truepass keeps what is not worth committing."""

import errno
import stat
from contextlib import suppress
from pathlib import Path

from truepass.core.messages import say
from truepass.system.saving import replace_file

_PRIVATE = 0o700


def local_folder(root: Path) -> Path:
    """Return the folder, and make it if need be. Raises OSError.

    It ignores itself, so `git status` stays clean. Only its owner can enter it, since it holds copies of private files.
    """
    folder = root / ".truepass" / "local"
    if folder.is_symlink() and not _is_ours(folder):
        raise OSError(errno.EEXIST, say("errors.file.link_to_folder"), str(folder))
    if not (folder / ".gitignore").exists():
        folder.mkdir(mode=_PRIVATE, parents=True, exist_ok=True)
        replace_file(folder / ".gitignore", b"*\n")
    if stat.S_IMODE(folder.stat().st_mode) != _PRIVATE:
        # A read-only checkout can still be read, and some file systems have no modes.
        with suppress(OSError):
            folder.chmod(_PRIVATE)
    return folder


def _is_ours(folder: Path) -> bool:
    """Whether a linked folder is empty or has our `.gitignore`.

    A person may link the folder to another disk, but a cloned repository may link it to anything.
    """
    mark = folder / ".gitignore"
    return mark.read_bytes() == b"*\n" if mark.is_file() else not any(folder.iterdir())

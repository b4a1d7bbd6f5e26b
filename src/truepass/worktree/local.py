"""`.truepass/local/`: where truepass keeps what is not worth committing."""

import errno
from pathlib import Path

from truepass.saving import replace_file


def local_folder(root: Path) -> Path:
    """The folder, made if need be. It ignores itself, so `git status` stays clean. Raises OSError."""
    folder = root / ".truepass" / "local"
    if folder.is_symlink() and not _is_ours(folder):
        raise OSError(errno.EEXIST, "it is a link to a folder that holds other files; remove the link", str(folder))
    if not (folder / ".gitignore").exists():
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / ".gitignore", b"*\n")
    return folder


def _is_ours(folder: Path) -> bool:
    """A person may link it to another disk. A cloned repository may link it to anything."""
    mark = folder / ".gitignore"
    return mark.read_bytes() == b"*\n" if mark.is_file() else not any(folder.iterdir())

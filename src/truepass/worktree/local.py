"""`.truepass/local/`: where truepass keeps what is not worth committing."""

import os
from pathlib import Path


def local_folder(root: Path) -> Path:
    """The folder, made if need be. It ignores itself, so `git status` stays clean. Raises OSError."""
    folder = root / ".truepass" / "local"
    if not (folder / ".gitignore").exists():
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / ".gitignore", b"*\n")
    return folder


def replace_file(path: Path, data: bytes, *, drafts: Path | None = None) -> None:
    """Write a file so that a reader, or a crash, finds the old content or the new and nothing between.

    A crash may leave a draft beside the file, or in the folder `drafts` if that is on the same file system.
    """
    folder = drafts if drafts and drafts.stat().st_dev == path.parent.stat().st_dev else path.parent
    draft = folder / f".{path.name}.{os.urandom(6).hex()}"
    try:
        draft.write_bytes(data)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)

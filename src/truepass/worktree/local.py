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


def replace_file(path: Path, data: bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old content or the new and nothing between."""
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    try:
        draft.write_bytes(data)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)

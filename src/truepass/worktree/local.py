"""`.truepass/local/`: where truepass keeps what is not worth committing."""

from pathlib import Path

from truepass.saving import replace_file


def local_folder(root: Path) -> Path:
    """The folder, made if need be. It ignores itself, so `git status` stays clean. Raises OSError."""
    folder = root / ".truepass" / "local"
    if not (folder / ".gitignore").exists():
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / ".gitignore", b"*\n")
    return folder

"""Files from outside `src/` that the installed tool needs. pyproject.toml lists them."""

from pathlib import Path


def packaged(name: str) -> Path:
    """Return the place of a file or folder, given its path in the checkout. A wheel has it under `cli/files/`."""
    in_wheel = Path(__file__).with_name("files") / name
    return in_wheel if in_wheel.exists() else Path(__file__).parents[3] / name

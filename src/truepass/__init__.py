"""A pass counts only if it could have failed.

The public API is the names in `__init__.pyi`. They load on first use, so that importing the package costs a hook
nothing.
"""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    from importlib import import_module

    homes = _homes()
    if name == "__all__":
        return sorted(homes)
    if name not in homes:
        raise AttributeError(f"module 'truepass' has no attribute {name!r}")
    # Kept as an ordinary attribute, so that the table is read once for each name.
    globals()[name] = getattr(import_module(homes[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*sorted(_homes()), "__version__"]


def _homes() -> dict[str, str]:
    """The module of each public name. Every line of the table reads `from MODULE import NAME as NAME`."""
    with open(f"{__file__}i", encoding="utf-8") as table:
        rows = [line.split() for line in table if line.startswith("from ")]
    return {row[3]: row[1] for row in rows}

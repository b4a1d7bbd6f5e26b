"""A pass counts only if it could have failed.

The names in `__all__` are the public API. They load on first use, so that importing the package costs a hook nothing.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from truepass.errors import InputError
    from truepass.verdict import EvidenceClass, Verdict

__version__ = "0.1.0"

__all__ = [
    "EvidenceClass",
    "InputError",
    "Verdict",
]

_HOMES = {
    "EvidenceClass": "verdict",
    "InputError": "errors",
    "Verdict": "verdict",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'truepass' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"truepass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

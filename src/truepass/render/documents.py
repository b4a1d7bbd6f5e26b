"""Records as plain JSON values."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from truepass.core.messages import Message


def plain(value: Any, lang: str) -> Any:
    """Return a value that JSON can hold. A record's fields become keys, and a message its text in the language."""
    if isinstance(value, Message):
        return value.text(lang)
    if is_dataclass(value):
        names = (field.name for field in fields(value) if field.metadata.get("json", True))
        return {name: plain(getattr(value, name), lang) for name in names}
    if hasattr(value, "_asdict"):
        return plain(value._asdict(), lang)
    if hasattr(value, "__struct_fields__"):
        return {name: plain(getattr(value, name), lang) for name in value.__struct_fields__}
    if isinstance(value, Mapping):
        return {key: plain(item, lang) for key, item in value.items()}
    return [plain(item, lang) for item in value] if isinstance(value, list | tuple) else value

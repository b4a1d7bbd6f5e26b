"""The gate's entries in an agent's settings file: finding, adding and removing them, and touching nothing else."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.agents.hook_events import EventKind
from truepass.agents.install_layout import Layout
from truepass.core.errors import InputError
from truepass.gate.install.edits import read_if_present
from truepass.system.jsontext import JsonText, Pointer

_TIMEOUT_SECONDS = 30
_DEEPEST = 100
_OURS = re.compile(r"""(?:^|[\s/'"])truepass['"]? hook (?:claude|codex|gemini)\b""")


def hook_group(layout: Layout, event: str, command: str) -> dict[str, Any]:
    """The gate's entry for one event."""
    tools = [layout.shell_tool]
    if layout.moments[event] is EventKind.AFTER_TOOL and not event.endswith("Failure"):
        tools += layout.edit_tools
    is_tool_event = layout.moments[event] in (EventKind.BEFORE_TOOL, EventKind.AFTER_TOOL)
    hook = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS * layout.timeout_unit}
    return ({"matcher": "|".join(tools)} if is_tool_event else {}) | {"hooks": [hook]}


class HookSettings:
    """One settings file, edited in memory.

    `emptied` remembers the text of each container that was there, and empty, before the gate's entries went into it.
    On removal those get their text back, and any other container that is left empty goes.
    """

    def __init__(self, layout: Layout, path: Path, emptied: dict[str, str] | None = None) -> None:
        """Raises InputError for a file that is not understood."""
        self.layout, self.path, self.emptied = layout, path, dict(emptied or {})
        data = read_if_present(path)
        self.original = None if data is None else _decoded(path, data)
        self._is_blank = not (self.original or "").lstrip("\ufeff").strip()
        try:
            self._document = JsonText("{}\n" if self._is_blank else str(self.original), comments=layout.allows_comments)
        except RecursionError:
            raise InputError(f"{path}: nested more than {_DEEPEST} levels deep") from None
        except ValueError as error:
            raise InputError(f"{path}: not valid JSON: {error}{_usual_cause(error, layout)}") from error
        self._check_shape()

    @property
    def values(self) -> dict[str, Any]:
        return dict(self._document.value)

    @property
    def text(self) -> str | None:
        """What the file should hold; None where it should not exist."""
        if self._document.value or "[]" in self.emptied or self._document.text == self.original:
            return self._document.text
        if self._is_blank:
            return self.original
        return self._document.text if self._document.text.strip("{} \t\r\n") else self.emptied.get("blank")

    def places(self) -> list[tuple[str, int, int]]:
        """For each of our hooks: its event, the position of its group, and its position in the group."""
        return list(self._places())

    def commands(self) -> list[str]:
        """The distinct commands of our hooks."""
        found = (("hooks", event, group, "hooks", position, "command") for event, group, position in self._places())
        return list(dict.fromkeys(map(self._document.get, found)))

    def add(self, command: str) -> None:
        if self._is_blank and self.original is not None:
            self.emptied["blank"] = self.original
        for event in self.layout.moments:
            wanted = hook_group(self.layout, event, command)
            present = [group for name, group, _position in self._places() if name == event]
            if len(present) == 1 and len(self._document.get(("hooks", event, present[0], "hooks"))) == 1:
                # In place, since Codex knows the hooks that it trusts, other people's too, by their position.
                if self._document.get(("hooks", event, present[0])) != wanted:
                    self._document.replace(("hooks", event, present[0]), wanted)
                continue
            self._remove(event)
            if "hooks" not in self._document.value:
                self._append((), {event: [wanted]}, key="hooks")
            elif event not in self._document.value["hooks"]:
                self._append(("hooks",), [wanted], key=event)
            else:
                self._append(("hooks", event), wanted)

    def remove(self) -> None:
        for event in dict.fromkeys(event for event, _group, _position in self.places()):
            self._remove(event)

    def _append(self, pointer: Pointer, value: object, *, key: str | None = None) -> None:
        if not self._document.get(pointer) and not self._is_blank:
            self.emptied[json.dumps(pointer)] = self._document.source(pointer)
        self._document.append(pointer, value, key=key)

    def _remove(self, event: str) -> None:
        for _event, group, position in reversed([place for place in self._places() if place[0] == event]):
            pointer: Pointer = ("hooks", event, group, "hooks", position)
            if len(self._document.get(pointer[:-1])) == 1:
                pointer = pointer[:3]
            while len(self._document.get(around := pointer[:-1])) == 1:
                if (before := self.emptied.get(json.dumps(around))) is not None:
                    self._document.set_source(around, before)
                    break
                if not around:
                    self._document.remove(pointer)
                    break
                pointer = around
            else:
                self._document.remove(pointer)

    def _places(self) -> Iterator[tuple[str, int, int]]:
        for event, groups in self._document.value.get("hooks", {}).items():
            for group_position, group in enumerate(groups if isinstance(groups, list) else ()):
                hooks = group.get("hooks") if isinstance(group, dict) else None
                for position, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                    if (
                        isinstance(hook, dict)
                        and isinstance(hook.get("command"), str)
                        and _OURS.search(hook["command"])
                    ):
                        yield event, group_position, position

    def _check_shape(self) -> None:
        if not isinstance(values := self._document.value, dict):
            raise InputError(f"{self.path}: expected a JSON object")
        if _depth(values) > _DEEPEST:
            raise InputError(f"{self.path}: nested more than {_DEEPEST} levels deep")
        if not isinstance(hooks := values.get("hooks", {}), dict):
            raise InputError(f'{self.path}: expected "hooks" to be an object')
        for event in self.layout.moments:
            if not isinstance(hooks.get(event, []), list):
                raise InputError(f'{self.path}: expected "hooks.{event}" to be a list')


def _decoded(path: Path, data: bytes) -> str:
    """The agents read nothing but UTF-8, so hooks in any other encoding would never run."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.")


def _usual_cause(error: ValueError, layout: Layout) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return ""
    # Python points at the comma or at the bracket after it, depending on its version.
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("]", "}"))):
        return f". {layout.title} allows no trailing comma."
    return f". {layout.title} allows no comments." if after.startswith(("//", "/*")) else ""


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth

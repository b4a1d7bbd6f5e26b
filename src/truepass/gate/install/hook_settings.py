"""The gate's entries in an agent's settings file: finding, adding and removing them, and touching nothing else."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from truepass.agents import GATED
from truepass.agents.hook_events import EventKind, text_at, value_at
from truepass.agents.install_layout import HookPosition, Layout
from truepass.core.errors import InputError
from truepass.core.messages import Message, say
from truepass.gate.install.edits import read_if_present
from truepass.system.jsontext import JsonText, Pointer

_VERSION = "version"
_DEEPEST = 100
_OURS = re.compile(rf"""(?:^|[\s/'"])truepass['"]? hook (?:{"|".join(GATED)})\b""")


def hook_group(layout: Layout, event: str, command: str) -> dict[str, Any]:
    """Return the gate's entry in the settings for one event."""
    hook = {"type": "command", "command": command, **layout.hook_fields}
    if layout.events[event] is EventKind.STOP:
        hook |= layout.stop_fields
    tools = _tools_at(layout, event)
    matcher = {"matcher": "|".join(tools)} if tools else {}
    return hook | matcher if layout.lists_hooks else {**matcher, "hooks": [hook]}


def _tools_at(layout: Layout, event: str) -> list[str]:
    """Return the tools for which the gate wants this event. There are none for an event that is about no tool."""
    kind, shells = layout.events.get(event), layout.shell_tool.split("|")
    if kind is EventKind.AFTER_TOOL and not event.endswith("Failure"):
        return [*shells, *layout.edit_tools]
    return shells if kind in (EventKind.BEFORE_TOOL, EventKind.AFTER_TOOL) else []


def _matches(matcher: str, tool: str) -> bool:
    try:
        return matcher in ("", "*") or bool(re.fullmatch(matcher, tool))
    except re.error:
        return False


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
            raise InputError(say("errors.data.too_deep", path=path, deepest=_DEEPEST)) from None
        except ValueError as error:
            raise InputError(
                say("gate_errors.install.not_json", path=path, error=error, cause=_usual_cause(error, layout))
            ) from error
        self._check_shape()

    @property
    def values(self) -> dict[str, Any]:
        return dict(self._document.value)

    @property
    def text(self) -> str | None:
        """What the file should hold; None where it should not exist."""
        # `[]` is the pointer to the whole document: the file held an empty object before.
        if self._document.value or "[]" in self.emptied or self._document.text == self.original:
            return self._document.text
        if self._is_blank:
            return self.original
        return self._document.text if self._document.text.strip("{} \t\r\n") else self.emptied.get("blank")

    def positions(self) -> list[HookPosition]:
        """Return where our hooks stand in the file."""
        return [
            HookPosition(event, group_index, index)
            for event, groups in self._document.value.get("hooks", {}).items()
            for group_index, group in enumerate(_items(groups))
            for index, hook in self._hooks_in(group)
            if _OURS.search(text_at(hook, "command"))
        ]

    def commands(self) -> list[str]:
        """Return the distinct commands of our hooks."""
        return list(dict.fromkeys(self._document.get((*_pointer(found), "command")) for found in self.positions()))

    def missing_events(self) -> list[str]:
        present = {found.event for found in self.positions()}
        return [event for event in self.layout.events if event not in present]

    def is_outdated(self) -> bool:
        """Whether a hook of ours is not called for all the tools that the gate now follows, or would miss its event."""
        if self.layout.takes_here_document and not all(command.startswith("{") for command in self.commands()):
            return True
        for found in self.positions():
            matcher = text_at(self._document.get(("hooks", found.event, found.group)), "matcher")
            tools = _tools_at(self.layout, found.event)
            if not all(_matches(matcher, tool) for tool in tools):
                return True
        return False

    def add(self, command: str) -> None:
        """Make this command our one hook for each event of the gate."""
        if self._is_blank and self.original is not None:
            self.emptied["blank"] = self.original
        if self.layout.lists_hooks:
            self._add_version()
        for event in self.layout.events:
            wanted = hook_group(self.layout, event, command)
            present = [found for found in self.positions() if found.event == event]
            if len(present) == 1 and self._is_alone(present[0]):
                # In place, since Codex knows the hooks that it trusts, other people's too, by their position.
                if self._document.get(("hooks", event, present[0].group)) != wanted:
                    self._document.replace(("hooks", event, present[0].group), wanted)
                continue
            self._remove(event)
            if "hooks" not in self._document.value:
                self._append((), {event: [wanted]}, key="hooks")
            elif event not in self._document.value["hooks"]:
                self._append(("hooks",), [wanted], key=event)
            else:
                self._append(("hooks", event), wanted)

    def remove(self) -> None:
        for event in dict.fromkeys(found.event for found in self.positions()):
            self._remove(event)
        if self.layout.lists_hooks:
            self._remove_version()

    def _add_version(self) -> None:
        """State the version, and note in `emptied` whether the statement is ours."""
        if _VERSION not in self._document.value:
            self._append((), 1, key=_VERSION)
            self.emptied[_VERSION] = "added"
        elif not self.positions():
            self.emptied[_VERSION] = "found"

    def _remove_version(self) -> None:
        # A teammate's installation left no note here. A version that stands alone is then taken to be ours.
        origin = self.emptied.get(_VERSION, "added" if len(self._document.value) == 1 else "found")
        if origin == "added" and _VERSION in self._document.value:
            self._remove_with_emptied((_VERSION,))

    def _hooks_in(self, group: object) -> Iterable[tuple[int | None, object]]:
        return [(None, group)] if self.layout.lists_hooks else enumerate(_items(value_at(group, "hooks")))

    def _is_alone(self, found: HookPosition) -> bool:
        """Whether the hook shares its group with no other."""
        return found.position is None or len(self._document.get(_pointer(found)[:-1])) == 1

    def _append(self, pointer: Pointer, value: object, *, key: str | None = None) -> None:
        if not self._document.get(pointer) and not self._is_blank:
            self.emptied[json.dumps(pointer)] = self._document.source(pointer)
        self._document.append(pointer, value, key=key)

    def _remove(self, event: str) -> None:
        # The last goes first, so that the positions of the others stay true.
        for found in reversed(self.positions()):
            if found.event != event:
                continue
            if self._is_alone(found):
                self._remove_with_emptied(("hooks", event, found.group))
            else:
                self._document.remove(_pointer(found))

    def _remove_with_emptied(self, pointer: Pointer) -> None:
        """Remove a value together with the containers that hold nothing else, up to one that was there before."""
        around = pointer[:-1]
        if len(self._document.get(around)) > 1:
            self._document.remove(pointer)
        elif (before := self.emptied.get(json.dumps(around))) is not None:
            self._document.set_source(around, before)
        elif around:
            self._remove_with_emptied(around)
        else:
            self._document.remove(pointer)

    def _check_shape(self) -> None:
        if not isinstance(values := self._document.value, dict):
            raise InputError(say("gate_errors.install.not_an_object", path=self.path))
        if _depth(values) > _DEEPEST:
            raise InputError(say("errors.data.too_deep", path=self.path, deepest=_DEEPEST))
        if not isinstance(hooks := values.get("hooks", {}), dict):
            raise InputError(say("gate_errors.install.hooks_not_an_object", path=self.path))
        for event in self.layout.events:
            if not isinstance(hooks.get(event, []), list):
                raise InputError(say("gate_errors.install.event_not_a_list", path=self.path, event=event))


def _pointer(found: HookPosition) -> Pointer:
    group = ("hooks", found.event, found.group)
    return group if found.position is None else (*group, "hooks", found.position)


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _decoded(path: Path, data: bytes) -> str:
    """Decode a settings file. The agents read only UTF-8, so hooks in any other encoding would never run."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode()
    raise InputError(say("errors.file.not_utf8", path=path))


def _usual_cause(error: ValueError, layout: Layout) -> Message | str:
    """Return a sentence that names a trailing comma or a comment as the cause of a JSON error, if it is one."""
    if not isinstance(error, json.JSONDecodeError):
        return ""
    # Python points at the comma or at the bracket after it, depending on its version.
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if re.match(r",\s*[]}]", after) or (before.endswith(",") and after.startswith(("]", "}"))):
        return say("gate_errors.install.trailing_comma", title=layout.title)
    return say("gate_errors.install.comments", title=layout.title) if after.startswith(("//", "/*")) else ""


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth

"""The file that holds the gate for an agent: its settings, or a plugin of ours where it has no settings for hooks."""

import json
import re
from pathlib import Path
from typing import Any

from truepass.agents.install_layout import HookPosition
from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.gate.install.edits import exact_text
from truepass.gate.install.hook_settings import HookSettings
from truepass.gate.install.places import Place

MARK = "installed-by: truepass"
"""Stands in each file that is wholly ours."""

_COMMAND = r"""const COMMAND =\s*("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")"""


class HookScript:
    """Our plugin, edited in memory as `HookSettings` are. Its only setting is the command that it calls."""

    def __init__(self, place: Place, template: Path) -> None:
        self.layout, self.path, self._template = place.layout, place.settings, template
        self.original = self.text = exact_text(self.path)
        self.values: dict[str, Any] = {}
        self.emptied: dict[str, str] = {}

    def positions(self) -> list[HookPosition]:
        return []

    def missing_events(self) -> list[str]:
        return []

    def is_outdated(self) -> bool:
        """Whether the plugin is not this release's. A formatter may have changed its spacing and its punctuation."""
        own, present = (re.sub(_COMMAND, "", text) for text in (self._template.read_text("utf-8"), str(self.text)))
        return re.findall(r"[^\W_]+", own) != re.findall(r"[^\W_]+", present)

    def commands(self) -> list[str]:
        return [json.loads(text, strict=False) for text in re.findall(_COMMAND, str(self.text)) if self._is_ours()]

    def add(self, command: str) -> None:
        if self.text and not self._is_ours():
            raise InputError(say("gate_errors.install.other_plugin", path=self.path))
        setting = f"const COMMAND = {json.dumps(command)}"
        self.text = re.sub(_COMMAND, lambda _found: setting, self._template.read_text(encoding="utf-8"))

    def remove(self) -> None:
        if self._is_ours():
            self.text = None

    def _is_ours(self) -> bool:
        return MARK in (self.text or "")


HookFile = HookSettings | HookScript


def hook_file(place: Place, emptied: dict[str, str] | None = None) -> HookFile:
    """Open the file at a place. Raises InputError for one that is not understood."""
    script = place.layout.script
    return HookScript(place, script) if script else HookSettings(place.layout, place.settings, emptied)

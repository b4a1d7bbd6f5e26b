"""Which model judges, and how it is reached."""

import hashlib
import os
import re
import shutil
from typing import NamedTuple

from truepass.agents import HEADLESS
from truepass.agents.headless.driver import driver_of, logged_in
from truepass.core.errors import InputError
from truepass.core.messages import say

NONE = "none"

_ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_FAMILIES = {
    "Claude": "claude|opus|sonnet|haiku|fable",
    "GPT": r"gpt|codex|\bo[1-9]\b",
    "Gemini": "gemini|gemma",
    **{name: name for name in ("Qwen", "DeepSeek", "Llama", "Mistral", "SmolLM", "Grok", "Kimi", "GLM", "EXAONE")},
}


class Model(NamedTuple):
    """A judge as `--judge` names it."""

    kind: str
    """An agent's CLI, or the protocol `openai` or `anthropic`."""
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}" if self.name else self.kind

    @property
    def is_cli(self) -> bool:
        return self.kind in HEADLESS

    @property
    def address(self) -> str:
        return (os.environ.get(f"{self.kind.upper()}_BASE_URL") or _ADDRESSES.get(self.kind, "")).strip().rstrip("/")

    @property
    def key(self) -> str:
        return "" if self.is_cli else os.environ.get(f"{self.kind.upper()}_API_KEY", "").strip()

    @property
    def identity(self) -> str:
        """A digest that tells this model from others, in the cache and in calibrations.

        The name is not enough: two servers may give one name to different models, and a CLI takes its model from the
        user's settings.
        """
        usual = driver_of(self.kind).usual_model() if self.is_cli and not self.name else ""
        return hashlib.sha256(f"{self} {self.address}{usual}".encode(errors="replace")).hexdigest()[:16]


def model_named(text: str) -> Model:
    """Parse a name such as `claude`, `gemini:MODEL` or `openai:MODEL`. Raises InputError if it cannot be used."""
    kind, _, name = (part.strip() for part in text.partition(":"))
    model = Model(kind.lower(), name or None)
    if model.is_cli:
        if not shutil.which(model.kind):
            raise InputError(say("skill_errors.judge.not_on_path", text=text, kind=model.kind))
        return model
    if model.kind not in _ADDRESSES or not name:
        raise InputError(say("skill_errors.judge.unknown", text=text, names="|".join(HEADLESS)))
    prefix = model.kind.upper()
    if not re.match(r"https?://[^/\s]", model.address):
        raise InputError(say("skill_errors.judge.bad_url", prefix=prefix))
    if not model.key and model.address == _ADDRESSES[model.kind]:
        raise InputError(say("skill_errors.judge.no_key", text=text, prefix=prefix))
    if not (model.key.isascii() and model.key.isprintable()):
        raise InputError(say("skill_errors.judge.bad_key", prefix=prefix))
    return model


def required_model(text: str | None) -> Model:
    """Return the named model, or else the first agent CLI that is installed and logged in. Raises InputError."""
    if text is not None:
        return model_named(text)
    if kind := logged_in():
        return Model(kind)
    raise InputError(say("skill_errors.judge.none", names=", ".join(HEADLESS)))


def family_behind(kind: str, name: str | None) -> str | None:
    """Return the family of the named model, or of the one that an agent's CLI uses when none is named."""
    if kind not in HEADLESS:
        return family_of(name)
    return family_of(name or driver_of(kind).usual_model(), kind)


def family_of(*names: str | None) -> str | None:
    """Return the family, such as `Claude`, of the first of the names that belongs to one."""
    for name in filter(None, names):
        for family, pattern in _FAMILIES.items():
            if re.search(pattern, name, re.IGNORECASE):
                return family
    return None

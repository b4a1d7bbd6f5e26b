"""Reading what a person would do on a page, from a table of a spec or of `truepass.toml`, or from words.

Words are first turned into a table, so that both obey the same rules.
"""

import re
from collections.abc import Mapping

from truepass.core.matchers.act_words import quoted, table_of
from truepass.core.matchers.page import Act, Click, Fill, Hover, Press, Reload, Select
from truepass.core.messages import clipped, say

_FURTHER_KEYS = {
    "click": ("row",),
    "hover": ("row",),
    "fill": ("with", "row"),
    "select": ("with", "row"),
    "press": ("in", "row"),
    "reload": (),
}
_MODIFIERS = {
    "Control": "ctrl",
    "Shift": "",
    "Alt": "option opt",
    "Meta": "cmd command win super",
    "ControlOrMeta": "mod",
}
_KEYS = {
    "Enter": "return 엔터",
    "Escape": "esc",
    "Space": "spacebar",
    "Delete": "del",
    "ArrowUp": "up uparrow",
    "ArrowDown": "down downarrow",
    "ArrowLeft": "left leftarrow",
    "ArrowRight": "right rightarrow",
    "PageUp": "pgup",
    "PageDown": "pgdn",
    **dict.fromkeys(("Tab", "Backspace", "Home", "End", "Insert", *(f"F{number}" for number in range(1, 13))), ""),
    **_MODIFIERS,
}
"""Each key as the browser names it, with what else people call it."""


class InvalidAct(ValueError):
    """An action that cannot be read. `reason` says so in either language."""

    def __init__(self, phrase: str, /, **values: object) -> None:
        self.reason = say(f"acts.invalid.{phrase}", **values)
        super().__init__(self.reason)


def act_from(table: object) -> Act:
    """Return the action of a table such as `{click = "Save"}`, or of words. Raises InvalidAct, a ValueError."""
    if isinstance(table, str):
        return parse_act(table)
    verb, texts = _verb_and_texts(table)
    target, row = texts[verb].strip(), texts.get("row", "").strip()
    if verb == "reload":
        return Reload()
    if not target:
        raise InvalidAct("label", verb=verb)
    if "row" in texts and not row:
        raise InvalidAct("text", key="row")
    if verb == "press":
        return Press(_chord(target), texts.get("in", "").strip(), row)
    if verb in ("click", "hover"):
        return Click(target, row) if verb == "click" else Hover(target, row)
    if "with" not in texts:
        raise InvalidAct("value", verb=verb, label=clipped(target, 60))
    return Fill(target, texts["with"], row) if verb == "fill" else Select(target, texts["with"], row)


def parse_act(words: str) -> Act:
    """Return the action of words such as `click Cancel in the row Teapot`. Raises InvalidAct, a ValueError."""
    table = table_of(words)
    if table is None:
        raise InvalidAct("action", text=clipped(words, 60))
    return act_from(table)


def words_of(act: Act) -> str:
    """Return the action in words that `parse_act` reads back."""
    match act:
        case Reload():
            return "reload"
        case Press(key, label):
            words = f"press {key if key[-1].isalnum() else quoted(key)}" + (f" in {quoted(label)}" if label else "")
        case Fill(label, text) | Select(label, text):
            words = f"{'fill' if isinstance(act, Fill) else 'select'} {quoted(label)} with {quoted(text)}"
        case Click(label) | Hover(label):
            words = f"{'click' if isinstance(act, Click) else 'hover'} {quoted(label)}"
    return f"{words} in the row {quoted(act.row)}" if act.row else words


def with_variables(act: Act, env: Mapping[str, str]) -> Act:
    """Put the variables in place of `$NAME` and `${NAME}` in what is typed or selected. `$$` is a dollar sign.

    Raises InvalidAct, a ValueError, for a variable that is not set.
    """

    def value_of(found: re.Match[str]) -> str:
        name = found[1].strip("{}")
        if name == "$":
            return name
        if name not in env:
            raise InvalidAct("variable", name=name)
        return env[name]

    if not isinstance(act, Fill | Select):
        return act
    return act._replace(text=re.sub(r"(?a)\$(\$|[A-Za-z_]\w*|\{[A-Za-z_]\w*\})", value_of, act.text))


def _verb_and_texts(table: object) -> tuple[str, dict[str, str]]:
    """Check the keys of a table, and return its one verb and all its values as text."""
    verbs = [key for key in table if key in _FURTHER_KEYS] if isinstance(table, Mapping) else []
    if not isinstance(table, Mapping) or len(verbs) != 1:
        raise InvalidAct("table")
    allowed = (verbs[0], *_FURTHER_KEYS[verbs[0]])
    texts = {}
    for key, value in table.items():
        if key not in allowed:
            raise InvalidAct("key", verb=verbs[0], key=clipped(str(key), 60), keys=", ".join(allowed))
        if not isinstance(value, str | int | float):
            raise InvalidAct("text", key=key)
        texts[key] = str(value).lower() if isinstance(value, bool) else str(value)
    return verbs[0], texts


def _chord(words: str) -> str:
    """Return keys such as `ctrl+K` or `esc` as the browser names them."""
    *held, last = re.split(r"(?<=\w)\s*[+-]\s*(?=\S)", words)
    modifiers = [_key_named(name, _MODIFIERS) for name in held]
    key = last if re.fullmatch(r"[!-~]", last) else _key_named(last, _KEYS)
    if not key or not all(modifiers):
        raise InvalidAct("keyboard", text=clipped(words, 60))
    if modifiers and len(key) == 1:
        # People write Ctrl+K for the key K, and the page is told of a small letter unless Shift is held.
        key = key.upper() if "Shift" in modifiers else key.lower()
    return "+".join([*modifiers, key])


def _key_named(words: str, keys: Mapping[str, str]) -> str:
    plain = re.sub(r"[\s_]", "", words.lower())
    return next((key for key, others in keys.items() if plain in (key.lower(), *others.split())), "")

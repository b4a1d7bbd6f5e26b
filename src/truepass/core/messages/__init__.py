"""What truepass says, in English and Korean. The entry point is `say`.

Phrases are data, in `LANGUAGE/TOPIC.toml`. A topic's file is read when one of its phrases is first shown.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

LANGUAGES = ("en", "ko")


class Message(NamedTuple):
    """Something to say, not yet in any language. Build one with `say`."""

    key: str
    """`TOPIC.NAME`, or `TOPIC.TABLE.NAME`."""
    values: Mapping[str, object]

    def text(self, lang: str = "en") -> str:
        """Return the phrase in this language, with its fields filled in."""
        topic, *names = self.key.split(".")
        phrase: Any = phrases(topic, lang)
        for name in names:
            phrase = phrase[name]
        if isinstance(phrase, dict):
            phrase = phrase["one" if self.values["count"] == 1 else "other"]
        values = {
            name: value.text(lang) if isinstance(value, Message) else value for name, value in self.values.items()
        }
        if lang != "en" and isinstance(values.get("reason"), str):
            values["reason"] = _system_reasons(lang).get(str(values["reason"]), values["reason"])
        return str(phrase).format_map(values)

    def texts(self) -> dict[str, str]:
        """Return the text in every language, for storing."""
        return {lang: self.text(lang) for lang in LANGUAGES}

    def __str__(self) -> str:
        return self.text()


def say(key: str, /, **values: object) -> Message:
    """Return a message whose values fill the phrase's `{fields}`. A value may be a message itself, or an error.

    A phrase written as `{one = "...", other = "..."}` is chosen by the value `count`.
    """
    for name, value in values.items():
        if isinstance(value, BaseException):
            values[name] = message_of(value)
    return Message(key, values)


def message_of(source: BaseException | Message | str) -> Message:
    """Return the message that an error was raised with. The text of the system or a library is kept as it is."""
    said = source.args[0] if isinstance(source, BaseException) and len(source.args) == 1 else source
    return said if isinstance(said, Message) else say("errors.as_it_is", text=str(source))


def as_one(messages: Sequence[Message]) -> Message:
    """Return several sentences as one message."""
    return in_languages({lang: " ".join(each.text(lang) for each in messages) for lang in LANGUAGES})


def reworded(source: BaseException | Message, change: Callable[[str], str]) -> Message:
    """Return a message, or an error's, with the same change made to its text in every language."""
    return in_languages({lang: change(text) for lang, text in message_of(source).texts().items()})


def without_prefix(error: BaseException, prefix: str) -> Message:
    """Return an error's message less the place that it starts with, for a reader who knows that place."""
    return reworded(error, lambda text: text.removeprefix(prefix))


def in_languages(texts: Mapping[str, str]) -> Message:
    """Turn the result of `Message.texts` back into a message. English stands in for a missing language."""
    return say("issues.stored", **{lang: texts.get(lang) or texts.get("en", "") for lang in LANGUAGES})


def clipped(text: str, most: int = 100) -> str:
    """Return someone's words on one line of at most `most` characters. They are masked before they are cut."""
    # The masker reads files, and the errors of that are messages.
    from truepass.core.masking import mask

    text = " ".join(mask(text).split())
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


@cache
def _system_reasons(lang: str) -> dict[str, str]:
    """Return the usual reasons for which the system refuses a file or a port, by the English in which it gives them."""
    import errno

    return {os.strerror(getattr(errno, name)): text for name, text in phrases("errno", lang).items()}


@cache
def phrases(topic: str, lang: str) -> dict[str, Any]:
    """Return the table of a topic's phrases in one language."""
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), lang, f"{topic}.toml"), "rb") as file:
        return tomllib.load(file)

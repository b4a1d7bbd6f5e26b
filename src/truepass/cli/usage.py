"""Errors in a command line, ours and click's own, in the user's language."""

import io
import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

import click

from truepass.core.messages import LANGUAGES, Message, message_of, phrases
from truepass.repo import settings


class UsageError(click.UsageError):
    """Flags or arguments that cannot be used as given. It is shown with the command's usage."""

    def __init__(self, message: Message, context: click.Context | None = None) -> None:
        super().__init__(str(message), context)
        self.args = (message,)


class BadValue(UsageError, click.BadParameter):
    """A value that its flag cannot take. click adds the flag's name."""


def language_of(arguments: Sequence[str]) -> str:
    """Return the language for an error. Neither the command line nor the settings need be valid."""
    words = [part for word in takewhile(lambda word: word != "--", arguments) for part in word.split("=", 1)]
    asked = [value.lower() for flag, value in pairwise(words) if flag == "--lang" and value.lower() in LANGUAGES]
    return asked[-1] if asked else settings.stated_language()


def complaint(error: click.ClickException, lang: str) -> tuple[str, str]:
    """Return what is wrong: alone, and as it is shown, below the command's usage."""
    error.show(shown := io.StringIO())
    alone, whole = error.format_message(), shown.getvalue().removesuffix("\n")
    if isinstance(error, UsageError):
        alone, whole = (text.replace(error.message, message_of(error).text(lang)) for text in (alone, whole))
    return _translated(alone, lang), _translated(whole, lang)


def _translated(text: str, lang: str) -> str:
    """Replace the sentences that click wrote. It has them only in English, and raises them as finished text."""
    for key, english in phrases("usage", "en")["click"].items():
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>(?:(?!: ).)+?)", re.escape(english))
        replacement = re.sub(r"{(\w+)}", r"\\g<\1>", phrases("usage", lang)["click"][key])
        # A sentence starts a line, or follows another or a colon. The point of a number does not end it.
        text = re.sub(rf"(?:^|(?<=[:.] )){pattern}(?!(?<=\.)\d)", replacement, text, flags=re.MULTILINE)
    return text

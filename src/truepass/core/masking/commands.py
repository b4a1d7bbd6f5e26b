"""A command that got a secret from a variable is stored with the variable, so that it can be run again."""

import os
import re

from truepass.core.masking.sources import secrets_in_variable

_REFERENCE = r"\$\{(\w+):\?\}"


def with_variables(line: str) -> str:
    """Return the shell line with `"${API_KEY:?}"` wherever the secret value of that variable stands."""
    names = _secret_variables_in(line)
    # Inside these the shell has other rules for quotes. The secret is then masked like any other.
    if not names or any(sign in line for sign in ("<<", "$'", "$(", "`")):
        return line
    longest_first = sorted(names, key=len, reverse=True)
    pieces, place, quote = [], 0, ""
    while place < len(line):
        if value := next((value for value in longest_first if line.startswith(value, place)), None):
            pieces.append(_reference(names[value], quote))
            place += len(value)
            continue
        letter = line[place]
        length = 2 if letter == "\\" and quote != "'" else 1
        if letter in "'\"" and quote in ("", letter):
            quote = "" if quote else letter
        pieces.append(line[place : place + length])
        place += length
    return "".join(pieces)


def _secret_variables_in(line: str) -> dict[str, str]:
    """Return each secret value that stands in the line, with the name of a variable that holds it."""
    return {
        value: name
        for name, value in sorted(os.environ.items(), reverse=True)
        if value in line and name.isidentifier() and any(secrets_in_variable(name, value))
    }


def _reference(name: str, quote: str) -> str:
    """Return the text that expands a variable as one word, at a place where `quote` is open (or none is)."""
    reference = f"${{{name}:?}}"
    if quote == '"':
        return reference
    # Single quotes expand nothing, so they are closed before the variable and opened again after it.
    return f'{quote}"{reference}"{quote}'


def unset_variables(line: str) -> list[str]:
    """Return the variables that `with_variables` put into the line and that have no value now."""
    return [name for name in re.findall(_REFERENCE, line) if not os.environ.get(name)]

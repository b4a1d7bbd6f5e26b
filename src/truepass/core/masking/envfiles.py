"""Finding a project's `.env` files, and reading their variables.

One pattern reads them, and yields every reading that a loader might give a value, where a library would choose one.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from truepass.core.textfile import decode_leniently, start_of

_LARGEST = 2**20
_MOST_ENTRIES = 200_000
_EXAMPLES = (".example", ".sample", ".template", ".dist")
_NOT_THE_PROJECTS = {".git", ".truepass", "node_modules", "site-packages", "__pycache__", "vendor", "target", ".venv"}
_VARIABLE = r"""(?mx)
    ^[ \t]*+ (?:(?:export|declare[ ]-x)[ \t]++)? ([A-Za-z_][\w.-]*+) [ \t]*+ (?:=|:[ ]) [ \t]*+
    (?: "((?:[^"\\]|\\[\s\S])*+)" | '([^']*+)' | `([^`]*+)` | (.*) )
"""


def env_files_in(folder: str) -> list[str]:
    """Return the names of the `.env` files directly in the folder."""
    with suppress(OSError, ValueError):
        return [name for name in os.listdir(folder) if is_env_file(name)]
    return []


def env_files_under(root: str) -> list[str]:
    """Return the paths of all `.env` files, relative to the root.

    In a huge tree the search ends early, so it takes the shallow folders first.
    """
    found, waiting, entries_seen = [], [""], 0
    for folder in waiting:
        with suppress(OSError, ValueError), os.scandir(os.path.join(root, folder)) as entries:
            for entry in entries:
                entries_seen += 1
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in _NOT_THE_PROJECTS:
                        waiting.append(f"{folder}{entry.name}/")
                elif is_env_file(entry.name) or ".envs/" in folder:
                    found.append(folder + entry.name)
        if entries_seen > _MOST_ENTRIES:
            break
    return found


def variables_in(path: str) -> Iterator[tuple[str, str]]:
    """Yield the names and values in a `.env` file.

    Loaders differ on comments and escapes, so a name comes once for each way to read its value.
    """
    data = start_of(path, _LARGEST)
    # A program that prints a value from a CP949 file prints its bytes, and output is read as UTF-8.
    readings = dict.fromkeys([decode_leniently(data), data.decode("utf-8-sig", "replace")])
    for text in filter(None, readings):
        yield from _variables("\n".join(text.splitlines()))


def _variables(text: str) -> Iterator[tuple[str, str]]:
    for name, double_quoted, single_quoted, backticked, bare in re.findall(_VARIABLE, text):
        if double_quoted:
            yield name, _default_of(double_quoted)
            yield name, re.sub(r"""\\(["\\$'])""", r"\1", double_quoted.replace("\\n", "\n"))
        elif bare:
            without_comment = re.split(r"(?:^|\s)#", bare, maxsplit=1)[0].strip()
            yield name, _default_of(without_comment)
            yield name, without_comment.partition("#")[0]
        else:
            yield name, single_quoted or backticked


def _default_of(value: str) -> str:
    """Return `abc` for `${TOKEN:-abc}`, since the default is the secret, and any other value as it is."""
    found = re.fullmatch(r"\$\{\w+:?[-=](.*)\}", value)
    return found[1] if found else value


def is_env_file(name: str) -> bool:
    """Whether a file of this name may hold real secrets. `.env.example` and the like do not."""
    is_named_so = name.startswith((".env.", ".env-", ".env_", ".envrc")) or name.endswith(".env")
    return (is_named_so or name in (".flaskenv", ".dev.vars", ".secrets")) and not name.endswith(_EXAMPLES)

"""The secrets that this process knows by value: from its variables, from `.env` files and from `env` tables.

They are state of the process, since output passes the masker far from any code that knows the project.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from truepass.core.masking import assignments, shapes
from truepass.core.masking.envfiles import env_files_in, env_files_under, variables_in
from truepass.core.masking.names import Holds, has_cue, what_it_holds
from truepass.core.masking.search import Secrets
from truepass.core.masking.values import is_stand_in, is_words, looks_random
from truepass.core.paths import repository_root

Lister = Callable[[str], Iterable[str]]
"""Takes a project's root, and returns the paths of its `.env` files from there."""

_SHORTEST = 6
_SHORTEST_NUMBER = 12
_SHORTEST_WORD = 12
_SHORTEST_PHRASE = 10

_projects: dict[str, Lister] = {}
_in_projects: dict[str, set[str]] = {}
_in_tables: set[str] = set()
_latest: tuple[object, Secrets] | None = None


def add_project(folder: str | os.PathLike[str], lister: Lister = env_files_under) -> None:
    """Mask the secrets in the `.env` files of the repository around this folder. They are read when next needed."""
    global _latest  # noqa: PLW0603
    try:
        root = repository_root(folder)
    except (OSError, ValueError):
        # The current folder is gone, or a transcript names one that cannot be. The error must still be printed.
        return
    if root is None:
        # Outside a repository this may be the home, or the whole disk, so no folder below it is searched.
        root, lister = os.path.realpath(folder), env_files_in
    _projects[root] = lister
    _in_projects.pop(root, None)
    _latest = None


def add_variables(variables: Mapping[str, str]) -> None:
    """Mask the secrets in an `env` table."""
    global _latest  # noqa: PLW0603
    _in_tables.update(secret for name, value in variables.items() for secret in _secrets_in_file(name, value))
    _latest = None


def known_secrets() -> Secrets:
    """Return the index of all known secrets. It is built again when a variable, project or table has changed."""
    global _latest  # noqa: PLW0603
    # To compare `os.environ` itself would decode every variable, which takes longer than to mask a line.
    environment = getattr(os.environ, "_data", os.environ)
    latest = _latest
    if latest and latest[0] == environment:
        return latest[1]
    if not _projects:
        add_project(".")
    values = {secret for name, value in os.environ.items() for secret in secrets_in_variable(name, value)}
    for root, lister in list(_projects.items()):
        values |= _secrets_of_project(root, lister)
    secrets = Secrets(values | _in_tables)
    _latest = dict(environment), secrets
    return secrets


def secrets_in_variable(name: str, value: str) -> Iterator[str]:
    """Yield the secrets in a variable: its value if its name says so, and the credentials in a URL."""
    value = value.strip()
    if len(value) < _SHORTEST or name in ("PWD", "OLDPWD"):
        return
    holds = what_it_holds(name) if has_cue(name.lower()) else Holds.UNKNOWN
    is_named = holds in (Holds.PASSWORD, Holds.KEY)
    if _has_parts(value):
        if is_named or "@" in value or "=" in value:
            yield from _credentials_in(value)
    elif (is_named or (holds is Holds.MAYBE and looks_random(value))) and _is_telling(value):
        yield value
        # As in `Bearer TOKEN`, `user:password` and a list of keys.
        yield from filter(looks_random, re.split(r"[\s,:;]+", value))


def _secrets_of_project(root: str, lister: Lister) -> set[str]:
    if (secrets := _in_projects.get(root)) is None:
        variables = {variable for path in lister(root) for variable in variables_in(os.path.join(root, path))}
        secrets = _in_projects[root] = {secret for variable in variables for secret in _secrets_in_file(*variable)}
    return secrets


def _secrets_in_file(name: str, value: str) -> Iterator[str]:
    """Yield the secrets in a variable of a `.env` file. There a random value is one under almost any name."""
    yield from secrets_in_variable(name, value)
    if what_it_holds(name) is Holds.PUBLIC or is_stand_in(value):
        return
    if "=" in value or " " in value:
        yield from _credentials_in(value)
    if _has_parts(value):
        # As in the address of a webhook. The host is no secret.
        path = re.sub(r"\w+://[^/\s]*", "", value)
        yield from (part for part in re.findall(r"[\w+-]{16,}", path) if _is_random_and_no_commit(part))
    elif _is_random_and_no_commit(value) or _is_strong_password(value):
        yield value


def _has_parts(value: str) -> bool:
    """Whether it is a URL, a connection string, a private key or JSON, of which only parts are secret."""
    is_connection_string = (value.count(";") > 1 or " password=" in value) and value.count("=") > 2
    return "://" in value or value.startswith(('{"', "{\n", "-----BEGIN")) or is_connection_string


def _credentials_in(value: str) -> Iterator[str]:
    for start, end in (*shapes.find(value, value.lower()), *assignments.find(value, value.lower())):
        found = value[start:end]
        spellings = {found}
        if "%" in found:
            from urllib.parse import unquote

            spellings.add(unquote(found))
        yield from filter(_is_telling, spellings)


def _is_telling(value: str) -> bool:
    """Whether it can be masked wherever it stands. `postgres` and `3000` cannot, even if they are passwords."""
    if len(value) < _SHORTEST or is_stand_in(value):
        return False
    if value.replace(".", "").isdigit():
        return len(value) >= _SHORTEST_NUMBER
    if is_words(value):
        return len(value) >= (_SHORTEST_WORD if value.isalpha() else _SHORTEST_PHRASE)
    return True


def _is_random_and_no_commit(value: str) -> bool:
    is_commit = re.fullmatch(r"[0-9a-f]{7,12}|[0-9a-f]{40}|.*sha256:.*", value)
    is_address = re.fullmatch(r"(?:[\w.+-]+@)?(?:[a-z\d-]+\.)+[a-z]{2,12}(?::\d+)?", value)
    return looks_random(value) and not is_commit and not is_address and " " not in value


def _is_strong_password(value: str) -> bool:
    kinds = ("[A-Za-z]", r"\d", r"[!#$&*^]")
    return len(value) >= _SHORTEST_PHRASE and " " not in value and all(re.search(kind, value) for kind in kinds)

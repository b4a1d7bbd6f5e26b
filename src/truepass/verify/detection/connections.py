"""Where a project says which database it uses: in variables, or written into its code and settings files."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from truepass.repo.project import Project
from truepass.repo.reading import text_in
from truepass.repo.roles import Role
from truepass.system.confinement.addresses import is_this_machine
from truepass.verify.detection.parts import ProjectPart
from truepass.verify.environment.lookups import is_inside, joined, matching_lines
from truepass.verify.sides.configuration import Variable, variables_of

TEST_FILE = ".env.test"
_EXAMPLE = ".env.example"
SQLITE_PATH = r"[\w./~-]*\w\.(?:db|sqlite3?)(?![\w.])"

_FOR_DEVELOPMENT = (".env.development.local", ".env.local", ".env.development", ".env.dev", ".env", ".flaskenv")
_CODE = (
    "*.py",
    "*.js",
    "*.mjs",
    "*.cjs",
    "*.ts",
    "*.go",
    "*.rs",
    "*.ini",
    "*.prisma",
    "*config.json",
    "*package.json",
    "*Makefile",
)
_MARKS = r"postgres|mysql://|mongodb://|['\"]pg['\"]|[.](db|sqlite3?)['\"?]|sqlite:"
_URL = r"""(?:postgres(?:ql)?|mysql|mongodb)(?:\+\w+)?://[^\s'"`{}$]+/[\w-]+(?![\w{$-])[^\s'"`\\]*"""
_SQLITE = rf"""(?:['"`]|= *(?=sqlite:))((?:sqlite[\w+]*:/*|file:)?(?!django\.){SQLITE_PATH})"""
_VARIABLE = r"""env\.([A-Z]\w+)|[(\[]\s*['"]([A-Z][A-Z\d]*_[A-Z\d_]+|PG[A-Z]+)['"]|^\s*(\w+): \w+ = """
_KEYS = {"name": "NAME|database", "user": "USER|user|username", "password": "PASSWORD|password"}
_KEYS |= {"host": "HOST|host", "port": "PORT|port"}
_NOT_FOR_DEVELOPMENT = r"\b(prod|production|staging|docs?|examples?)\b"
_SETS_UP_TESTS = r"(?i)(conftest|setup|helpers?|config|database|db|utils)\.\w+$"
_MOST_FILES = 40


class WrittenDatabase(NamedTuple):
    """A database that a file of the project names."""

    file: str
    url: str
    """With the password. For SQLite it may be a bare path."""
    variable: str = ""
    """The variable that overrules what is written. With a `key` it holds the database's name, and else its URL."""
    key: str = ""
    """Where the name is a setting of its own: the text from that setting's key up to the name."""
    is_for_tests: bool = False


def development_variables(parts: Sequence[ProjectPart]) -> list[Variable]:
    """Return the variables with which the user runs the project. Of two with one name, the first counts.

    A part that has only an example of its `.env` file is read as if it had been copied.
    """
    project = parts[0].project
    files = [joined(part.folder, name) for part in parts for name in _FOR_DEVELOPMENT]
    files += [joined(part.folder, name) for part in parts for name in ("prisma/.env", *_example_of(part), TEST_FILE)]
    in_files = variables_of(project.root, files, os.environ)
    return [*_from_the_shell(project), *in_files]


def development_files(part: ProjectPart) -> list[str]:
    """Return the `.env` files that a copy of the part has for development, from the root, the strongest first."""
    present = [name for name in _FOR_DEVELOPMENT if (part.path / name).is_file()]
    return [joined(part.folder, name) for name in ([".env", *present] if _example_of(part) else present)]


def _from_the_shell(project: Project) -> list[Variable]:
    """The shell's variables may be meant for another project, so only those count that the code names."""
    pattern = rf"(DB|POSTGRES|DATABASE)_\w*=.*|\w+=({_URL}|(sqlite\S*:|file:)?{SQLITE_PATH})"
    likely = sorted(name for name, value in os.environ.items() if re.fullmatch(pattern, f"{name}={value}"))
    lines = matching_lines(project, project.snapshot.tree, "|".join(likely), _CODE) if likely else ()
    code = "\n".join(line for _path, line in lines)
    return [Variable(name, os.environ[name]) for name in likely if name in code]


def logins_in_files(parts: Sequence[ProjectPart]) -> list[Variable]:
    """Return the logins that stand in the code or in an example, as the variables that they stand in for."""
    variables = development_variables(parts)
    for each in written_databases(parts, variables):
        variables.append(Variable(each.variable, each.url, each.file))
        with suppress(ValueError):
            if (url := urlsplit(each.url)).password and is_this_machine(url.hostname or ""):
                variables.append(Variable("PGPASSWORD", unquote(url.password), each.file))
    return variables


def copies_of_examples(parts: Sequence[ProjectPart]) -> list[str]:
    """Return the commands that give a copy the `.env` files of which the user has only an example."""
    lacking = (shlex.quote(joined(part.folder, ".env")) for part in parts if _example_of(part))
    return [f"[ -f {file} ] || cp {file}.example {file}" for file in lacking]


def _example_of(part: ProjectPart) -> list[str]:
    has_own = any((part.path / name).exists() for name in _FOR_DEVELOPMENT if name != ".flaskenv")
    return [_EXAMPLE] if (part.path / _EXAMPLE).is_file() and not has_own else []


def written_databases(parts: Sequence[ProjectPart], variables: Sequence[Variable]) -> list[WrittenDatabase]:
    """Return what the product's files and the tests' set-up name, shallow files first."""
    project, other_apps = parts[0].project, parts[0].other_apps
    marked = {path for path, _line in matching_lines(project, project.snapshot.tree, _MARKS, _CODE)}
    files = [path for path in marked if not re.search(_NOT_FOR_DEVELOPMENT, path)]
    files = [path for path in files if not any(is_inside(path, folder) for folder in other_apps)]
    # A URL inside a test is more often an input than a database.
    files = [path for path in files if not _is_for_tests(project, path) or re.search(_SETS_UP_TESTS, path)]
    found: list[WrittenDatabase] = []
    for file in sorted(files, key=lambda path: (path.count("/"), path))[:_MOST_FILES]:
        text = re.sub(r"(?m)^\s*(#|//|;|\*).*", "", text_in(project.root / file))
        named = (*_urls_in(file, text), *_settings_in(file, text, variables))
        found += [each._replace(is_for_tests=_is_for_tests(project, file)) for each in named]
    return found


def _is_for_tests(project: Project, path: str) -> bool:
    return project.role(path) in (Role.TEST, Role.RUNNER_CONFIG)


def _urls_in(file: str, text: str) -> Iterator[WrittenDatabase]:
    for found in re.finditer(f"({_URL})|{_SQLITE}", text):
        # A formatter may have put the variable on the line before its default.
        statement = re.split(r"(?<![(,|?])\n|;", text[max(0, found.start() - 200) : found.start()])[-1]
        if not re.search(r"(import|from|require\(|patch\()\s*$", statement):
            yield WrittenDatabase(file, found[1] or found[2], _variable_in(statement.rpartition("),")[2]))


def _variable_in(code: str) -> str:
    """Return the last variable that the code reads. A typed field is one of pydantic's settings."""
    if re.search(r"""(environ\[.*\]|env\.\w+) *=[\s('"]*$""", code):
        # The code sets the variable, whatever it held.
        return ""
    names = ["".join(groups) for groups in re.findall(_VARIABLE, code)]
    return names[-1].upper() if names else ""


def _settings_in(file: str, text: str, variables: Sequence[Variable]) -> Iterator[WrittenDatabase]:
    """Yield the PostgreSQL database that a table of settings names, as Django's and Knex's do."""
    start = re.search(r"""backends\.post|['"](pg|postgres|postgresql)['"]|psycopg""", text)
    block = text[start.start() :] if start else ""
    block = block.partition("AUTH_PASSWORD_VALIDATORS")[0]
    known = {each.name: each.value for each in reversed(variables)}
    values, written = dict.fromkeys(_KEYS, ""), None
    for field, keys in _KEYS.items():
        if found := re.search(rf"""(?<![\w.])(?:{keys})['"]? *[:=] *((?:[^,\n(]|\([^)\n]*\))+)""", block):
            variable = _variable_in(found[1])
            literals = re.finditer(r"""['"]([^'"]*)['"]|\b(\d{4,5})\b""", found[1])
            literal = next((each for each in literals if each[1] != variable), None)
            values[field] = known.get(variable) or (literal and (literal[1] or literal[2])) or ""
            if field == "name":
                key = block[found.start() : found.start(1) + (literal.start() + 1 if literal else 0)]
                written = WrittenDatabase(file, "", variable, key)
    if written and re.fullmatch(r"[\w-]+", values["name"]):
        user, password, host = (quote(values[field], safe="") for field in ("user", "password", "host"))
        port = f":{values['port']}" if values["port"] else ""
        yield written._replace(url=f"postgresql://{user}:{password}@{host}{port}/{values['name']}")

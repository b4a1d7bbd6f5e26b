"""Failures that the agent may have cured by setting the check up, and not by its edit. Such a failure is no control.

`pytest` fails for want of a database, the agent edits the code and starts the database, and `pytest` passes. That
shows nothing about the edit.
"""

import re
import zlib
from collections.abc import Sequence

from truepass.evidence.conversation.facts import Fact, SeenCheck, changes_behavior
from truepass.evidence.conversation.means import MIGRATION_WORDS, is_about_schema
from truepass.evidence.conversation.prose import mentions
from truepass.shell import Purpose, Simple

_INSTALLING = frozenset({"install", "i", "ci", "sync"})
_STARTING = frozenset({"up", "start", "restart", "run", "serve", "dev", "runserver"})
_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "go.mod", "Cargo.toml", "Gemfile")
_MISSING_MODULE = ("No module named", "Cannot find module", "Cannot find package", "cannot load such file")
_MISSING_SERVER = ("Connection refused", "connection refused", "ECONNREFUSED")
_MISSING_SCHEMA = (
    *("no such table", "no such column", '" does not exist', "does not exist in the current database"),
    *("Unknown column", "' doesn't exist", "Migrations are pending"),
)
_ASSIGNMENT = r"""(?<!\S)([A-Za-z_]\w*)=((?:"[^"]*"|'[^']*'|\S)*)"""
# Matches the variables that change only what a run prints or leaves behind.
_HARMLESS_VARIABLE = r"\w*(?:COLOR|BACKTRACE|WARNINGS|_LOG|LOG_LEVEL)|TERM|COLUMNS|PYTHON(?:DONTWRITE|UNBUFFERED)\w*"


def variables_of(commands: Sequence[Simple]) -> int:
    """Return a checksum of the variables that a line sets for the last of these commands, or 0 if it sets none."""
    *before, command = commands
    texts = [each.text for each in before if each.program == "export"]
    texts.append(command.text.partition(command.program or " ")[0])
    values = dict(pair for text in texts if "=" in text for pair in re.findall(_ASSIGNMENT, text))
    if any(each.activates_environment for each in before):
        values["VIRTUAL_ENV"] = "active"
    kept = sorted(f"{name}={value}" for name, value in values.items() if not re.fullmatch(_HARMLESS_VARIABLE, name))
    return zlib.crc32("\n".join(kept).encode(errors="replace"))


def with_what_it_lacked(failure: SeenCheck, output: str) -> SeenCheck:
    """Return a failed check with whether it missed a module, a server or a table. A failed assertion outweighs each."""
    if "AssertionError" in output:
        return failure
    return failure._replace(
        lacks_module=mentions(output, _MISSING_MODULE),
        lacks_server=mentions(output, _MISSING_SERVER),
        lacks_schema=mentions(output, _MISSING_SCHEMA),
    )


def was_cured_by_set_up(failure: SeenCheck, between: Sequence[Fact], later: SeenCheck) -> bool:
    """Whether anything but the edits `between` a failure and a `later` run can explain that this one passes."""
    if not later.verdict and failure.variables != later.variables:
        return True
    commands = [fact for fact in between if isinstance(fact, SeenCheck)]
    if failure.lacks_server and any(map(_starts_a_server, commands)):
        return True
    edited = [fact.path for fact in between if changes_behavior(fact)]
    # Where the agent wrote the migration, that is its fix.
    if failure.lacks_schema and any(map(_migrates, commands)) and not any(map(is_about_schema, edited)):
        return True
    # Another folder or interpreter finds other modules.
    if failure.lacks_module and not later.verdict and _launcher(failure) != _launcher(later):
        return True
    got_to_a_test = failure.summary and "fail" in failure.summary.line.lower() and not failure.lacks_module
    is_declared = any(path.endswith(_MANIFESTS) for path in edited)
    return not got_to_a_test and not is_declared and any(map(_installs, commands))


def _installs(check: SeenCheck) -> bool:
    return check.purpose is Purpose.CHORE and not _INSTALLING.isdisjoint(check.command.split()[1:4])


def _migrates(check: SeenCheck) -> bool:
    return mentions(check.command, MIGRATION_WORDS)


def _starts_a_server(check: SeenCheck) -> bool:
    if check.only_started or check.running:
        return True
    return check.purpose in (Purpose.CHORE, Purpose.RUN) and not _STARTING.isdisjoint(check.command.split()[1:])


def _launcher(check: SeenCheck) -> list[str]:
    """Return the words before the runner's name, such as `cd api && uv run` or `python -m`."""
    return check.command.partition(check.key.partition(" ")[0] or " ")[0].split()

"""The append-only record of what truepass itself observed, in `.truepass/local/ledger.sqlite`."""

import json
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from truepass.core.errors import newer_format
from truepass.core.masking import masked
from truepass.core.messages import say
from truepass.evidence.entries import KINDS, CheckData, Data, DataT_co, Entry, RunData, VerifyData, from_json, to_json
from truepass.repo.local import local_folder

FILE_NAME = "ledger.sqlite"

# One tuple of statements a format version, kept in `PRAGMA user_version`. Only ever add to the end.
_MIGRATIONS = (
    (
        """CREATE TABLE entries (
            id INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            kind TEXT NOT NULL,
            fingerprint TEXT,
            tree TEXT,
            session TEXT,
            data TEXT NOT NULL
        )""",
        "CREATE INDEX by_kind ON entries (kind, id)",
        "CREATE INDEX by_fingerprint ON entries (fingerprint, id)",
        "CREATE INDEX by_session ON entries (session, id)",
    ),
    (
        "ALTER TABLE entries ADD COLUMN issue TEXT",
        "CREATE INDEX by_issue ON entries (issue, id) WHERE issue IS NOT NULL",
    ),
)
FORMAT_VERSION = len(_MIGRATIONS)

_START_ANEW = say("errors.ledger.start_anew")
_REMEDIES = {
    sqlite3.SQLITE_NOTADB: _START_ANEW,
    sqlite3.SQLITE_CORRUPT: _START_ANEW,
    sqlite3.SQLITE_IOERR: say("errors.ledger.free_space"),
}


class LedgerError(Exception):
    """The ledger is locked, damaged, unwritable or of a newer format. The text says which."""


def has_ledger(root: Path) -> bool:
    """Whether the project has a ledger. A reader asks first, because opening a `Ledger` creates one."""
    return (root / ".truepass" / "local" / FILE_NAME).exists()


class Ledger:
    """A project's open ledger. Many processes may use it at once. Methods raise LedgerError and nothing else."""

    def __init__(self, root: Path, *, patience: float = 10.0) -> None:
        """`patience` is how many seconds to wait for another writer."""
        self.path = root / ".truepass" / "local" / FILE_NAME
        try:
            local_folder(root)
            self._database = sqlite3.connect(self.path, timeout=patience, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise LedgerError(say("errors.at", place=self.path, problem=error)) from error
        try:
            self._migrate(patience)
        except LedgerError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def append(self, entry: Entry[Data]) -> None:
        """Store an entry with its secrets masked. One without a time gets the present."""
        row = (
            entry.at or time.time(),
            KINDS[type(entry.data)],
            entry.fingerprint,
            entry.tree,
            entry.session,
            entry.issue,
        )
        data = to_json(entry)
        # These commands may be run again, so a secret in one is kept as the variable that held it.
        if isinstance(entry.data, CheckData) and entry.data.command:
            from truepass.core.masking.commands import with_variables

            data["command"] = with_variables(entry.data.command)
        self._execute(
            "INSERT INTO entries (at, kind, fingerprint, tree, session, issue, data) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*row, json.dumps(masked(data))),
        )

    def entries(
        self,
        *kinds: type[DataT_co],
        fingerprint: str | None = None,
        session: str | None = None,
        issue: str | None = None,
        limit: int = -1,
    ) -> list[Entry[DataT_co]]:
        """Return the entries of these kinds that match every filter given, the newest first."""
        if len(kinds) > 1 and limit > 0 and not (fingerprint or session or issue):
            # Asked for several kinds at once, SQLite would sort all their entries.
            found = (entry for kind in kinds for entry in self.entries(kind, limit=limit))
            return sorted(found, key=lambda entry: -entry.id)[:limit]
        filters = {"fingerprint = ?": fingerprint, "session = ?": session, "issue = ?": issue}
        given = {condition: value for condition, value in filters.items() if value is not None}
        records = {KINDS[kind]: kind for kind in kinds}
        conditions = [*given, f"kind IN ({', '.join('?' * len(records))})"]
        rows = self._execute(
            "SELECT kind, data, fingerprint, tree, session, at, id, issue FROM entries"
            f" WHERE {' AND '.join(conditions)} ORDER BY id DESC LIMIT ?",
            (*given.values(), *records, limit),
        )
        try:
            return [from_json(records[kind], json.loads(data), columns) for kind, data, *columns in rows]
        except (ValueError, TypeError, AttributeError) as error:
            problem = say("errors.ledger.damaged_entry", path=self.path, error=error)
            raise LedgerError(say("errors.with_advice", problem=problem, advice=_START_ANEW)) from error

    def checks(self, *, fingerprint: str | None = None, issue: str | None = None, limit: int) -> list[Entry[CheckData]]:
        """Return the entries of `verify` and `run`, the newest first."""
        return self.entries(VerifyData, RunData, fingerprint=fingerprint, issue=issue, limit=limit)

    def has_others(self, session: str, after: int) -> bool:
        """Whether another agent's conversation has left an entry after the one with this id."""
        # The `+` keeps SQLite from using the index of sessions, so that it reads only the rows after that id.
        return bool(self._execute("SELECT 1 FROM entries WHERE id > ? AND +session != ? LIMIT 1", (after, session)))

    def check(self) -> None:
        """Raise LedgerError unless the ledger is whole and can be written now."""
        if (finding := self._execute("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise LedgerError(say("errors.ledger.damaged", path=self.path, finding=finding))
        self._execute("BEGIN IMMEDIATE")
        self._execute("ROLLBACK")

    def _execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except (sqlite3.Error, UnicodeError) as error:
            # The low byte is the kind of error, and the rest its detail.
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            problem = say("errors.at", place=self.path, problem=error)
            raise LedgerError(
                say("errors.with_advice", problem=problem, advice=remedy) if remedy else problem
            ) from error

    def _version(self) -> int:
        version: int = self._execute("PRAGMA user_version")[0][0]
        if version > FORMAT_VERSION:
            raise LedgerError(newer_format(self.path, version, FORMAT_VERSION))
        return version

    def _migrate(self, patience: float) -> None:
        if self._version() < FORMAT_VERSION:
            self._use_write_ahead_log(patience)
            self._execute("BEGIN IMMEDIATE")
            for statements in _MIGRATIONS[self._version() :]:
                for statement in statements:
                    self._execute(statement)
            self._execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._execute("COMMIT")
        self._execute("PRAGMA synchronous = NORMAL")

    def _use_write_ahead_log(self, patience: float) -> None:
        # SQLite does not wait for the lock that this needs, so two first users of a ledger must take turns themselves.
        deadline = time.monotonic() + patience
        while True:
            try:
                self._execute("PRAGMA journal_mode = WAL")
            except LedgerError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
            else:
                return

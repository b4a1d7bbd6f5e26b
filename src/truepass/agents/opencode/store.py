"""opencode's SQLite database, read while opencode may be writing it. A session comes out as the records of its export.

The database also holds the user's credentials. Only the tables of sessions, messages and parts are read.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from truepass.agents.jsonfile import line_decoder
from truepass.agents.reader import Record, table_of
from truepass.core.textfile import start_of

_MAGIC = b"SQLite format 3\0"
_TABLES = {"session", "message", "part"}
_NEXT_TABLE = "session_message"
"""Where opencode's experimental engine keeps messages, in a form that truepass does not read."""
_BUSY_SECONDS = 2
_BATCH = 100
_IN_ORDER = "FROM message WHERE session_id = ? ORDER BY time_created, id"
_DESCENDANTS = """
    WITH RECURSIVE family(id) AS (
        SELECT id FROM session WHERE parent_id = ?
        UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id
    ) SELECT id FROM family ORDER BY id
"""


class OpencodeStore:
    def sessions(self, file: str) -> list[str]:
        return list(self.folders(file))

    def folders(self, file: str) -> dict[str, str]:
        """Return the folder of each session that has a message and is no subagent, the oldest first."""
        tables = _tables(file)
        if not tables >= _TABLES:
            return {}
        holders = tables & {"message", _NEXT_TABLE}
        has_message = " OR ".join(f"EXISTS (SELECT 1 FROM {name} WHERE session_id = session.id)" for name in holders)
        query = f"SELECT id, directory FROM session WHERE parent_id IS NULL AND ({has_message}) ORDER BY time_created"
        return {str(session): str(folder) for session, folder in _rows(file, query)}

    def descendants(self, file: str, session: str) -> list[str]:
        """Return the sessions of a session's subagents, and of theirs."""
        return [str(child) for (child,) in _rows(file, _DESCENDANTS, session)]

    def holds(self, file: str, session: str) -> bool:
        return _tables(file) >= _TABLES and bool(_rows(file, f"SELECT 1 {_IN_ORDER} LIMIT 1", session))

    def written(self, file: str, session: str) -> float:
        query = """
            SELECT max(time_updated) + 0 FROM (
                SELECT time_updated FROM session WHERE id = ?1
                UNION ALL SELECT time_updated FROM message WHERE session_id = ?1
            )
        """
        ((milliseconds,),) = _rows(file, query, session)
        return float(milliseconds or 0) / 1000

    def fits(self, file: str, session: str, cursor: Record) -> bool:
        # To undo a turn deletes its messages.
        passed = _rows(file, f"SELECT id {_IN_ORDER} LIMIT 1 OFFSET ?", session, cursor["offset"] - 1)
        return cursor["offset"] > 0 and passed == [(cursor["seam"],)]

    def records(self, file: str, session: str, cursor: Record) -> Iterator[Record | None]:
        """The cursor stops before a message that may still grow. Such a record is marked `unsettled`, and comes again.

        No connection stays open between batches, because a session may have hundreds of subagents waiting their turn.
        """
        for (folder,) in _rows(file, "SELECT directory FROM session WHERE id = ?", session):
            yield {"info": {"id": session, "directory": folder}, "stored": True}
        keys = [key for (key,) in _rows(file, f"SELECT id {_IN_ORDER} LIMIT -1 OFFSET ?", session, cursor["offset"])]
        settled = _count_settled(file, keys)
        for index, (key, message) in enumerate(_messages(file, keys)):
            yield message if index < settled or message is None else message | {"unsettled": True}
            if index < settled:
                cursor.update(offset=cursor["offset"] + 1, seam=key)


def _count_settled(file: str, keys: Sequence[str]) -> int:
    """Return how many of these messages, the last of a session, can no longer change.

    Only the latest answer can still be growing, and the prompts after it, whose parts are written one by one.
    """
    decode = line_decoder(0)
    for index in reversed(range(len(keys))):
        for (data,) in _rows(file, "SELECT CAST(data AS BLOB) FROM message WHERE id = ?", keys[index]):
            info = decode(data or b"") or {}
            if info.get("role") == "assistant":
                return index + 1 if "completed" in table_of(info.get("time")) else index
    return 0


def _messages(file: str, keys: Sequence[str]) -> Iterator[tuple[str, Record | None]]:
    """Yield each of these messages with its parts. One that is broken, or was deleted meanwhile, is None."""
    decode = line_decoder(0)
    for start in range(0, len(keys), _BATCH):
        batch = keys[start : start + _BATCH]
        among = f"IN ({', '.join('?' * len(batch))})"
        infos = dict(_rows(file, f"SELECT id, CAST(data AS BLOB) FROM message WHERE id {among}", *batch))
        parts: dict[str, list[Record]] = {key: [] for key in batch}
        query = f"SELECT message_id, id, CAST(data AS BLOB) FROM part WHERE message_id {among} ORDER BY message_id, id"
        for key, part, data in _rows(file, query, *batch):
            parts[key].append({**(decode(data or b"") or {}), "id": part})
        for key in batch:
            info = decode(infos.get(key) or b"")
            yield key, None if info is None else {"info": info, "parts": parts[key]}


def _tables(file: str) -> set[str]:
    if start_of(file, len(_MAGIC)) != _MAGIC:
        return set()
    return {name for (name,) in _rows(file, "SELECT name FROM sqlite_master WHERE type = 'table'")}


def _rows(file: str, query: str, *values: object) -> list[Any]:
    """Return a query's rows. Raises OSError."""
    # Without a write-ahead log nobody has the database open. Even a read-only connection would then make one, and
    # leave it behind, or fail in a folder that cannot be written.
    file = os.path.realpath(file)
    mode = "mode=ro" if os.path.exists(f"{file}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(file).as_uri()}?{mode}", uri=True, timeout=_BUSY_SECONDS)) as connection:
            return connection.execute(query, values).fetchall()
    except (sqlite3.Error, UnicodeError) as error:
        raise OSError(None, str(error)) from error

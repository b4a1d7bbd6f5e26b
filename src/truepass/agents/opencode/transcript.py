"""opencode's sessions, in its database or as `opencode export` writes them: messages, each with its parts.

The output of `opencode run --format json` has the same parts, one to a line, and no prompt.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from truepass.agents.folders import is_inside
from truepass.agents.formats import session_path, split_session
from truepass.agents.opencode.store import OpencodeStore
from truepass.agents.reader import MOST_CALLS, Reader, Record, clip, files_in, first_text, number_of, table_of, text_of
from truepass.agents.trace import (
    CUT_OFF,
    PERSON,
    Command,
    Continuation,
    Delegation,
    Edit,
    Prompt,
    Reply,
    Step,
    ToolUse,
    Wake,
)
from truepass.agents.userfolders import opencode_folder

TITLE = "opencode"
DOCUMENT_KEY = "messages"
STORE = OpencodeStore()

_PERSONS_COMMAND = "The following tool was executed by the user"
_READ_ONLY_SUBAGENTS = ("explore",)
_NOTE_ON_COMMAND = r"(?s)\n*<(shell|bash)_metadata>(?:(?!<\1_metadata>).)*</\1_metadata>\s*\Z"


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    if "sessionID" in record:
        return "messageID" in table_of(record.get("part"))
    return "parts" in record and table_of(record.get("info")).get("role") in ("user", "assistant")


def home() -> str:
    """Return the folder in which this agent keeps its transcripts."""
    return opencode_folder("XDG_DATA_HOME")


def find(root: str | None) -> list[str]:
    """Return the sessions started in `root` or below it, or all sessions for None."""
    return [path for file in _databases() for path in _sessions_in(file, root)]


def path_of(session: str) -> str:
    """Return the path by which a session is read, or an empty one if no database has it."""
    for file in _databases():
        with suppress(OSError):
            if STORE.holds(file, session):
                return session_path(file, session)
    return ""


def _databases() -> list[str]:
    # A build from another channel has a database of its own, such as `opencode-dev.db`.
    files = files_in(home(), "opencode", (".db",))
    chosen = os.path.join(home(), os.environ.get("OPENCODE_DB", ""))
    if os.path.isfile(chosen) and chosen not in files:
        files.append(chosen)
    return files


def files_by_project(root: str) -> bool:
    """Whether what `find` gives for `root` belongs to it."""
    return True


def _sessions_in(file: str, root: str | None) -> list[str]:
    try:
        folders = STORE.folders(file)
    except OSError:
        # Whoever opens the file reports what is wrong with it.
        return [file]
    return [session_path(file, key) for key, folder in folders.items() if root is None or is_inside(folder, root)]


class OpencodeReader(Reader):
    def subagent_paths(self, path: str) -> list[str]:
        file, session = split_session(path)
        with suppress(OSError):
            return [session_path(file, child) for child in STORE.descendants(file, session)] if session else []
        return []

    def steps(self, record: Record) -> Iterator[Step]:
        info = table_of(record.get("info"))
        if folder := first_text(info, "directory") or first_text(table_of(info.get("path")), "cwd"):
            self.state["cwd"] = folder
            self.state.setdefault("folder", folder)
        if record.get("stored"):
            self.state["stored"] = True
        at = _time_of(info, "created")
        if info.get("role") == "user":
            yield from self._user(self._new_parts(record), at)
        elif info.get("role") == "assistant" and info.get("summary") is not True:
            # The summary that a compaction writes is no answer to the person.
            yield from self._assistant(self._new_parts(record), at)
        elif "part" in record:
            yield from self._assistant([record["part"]], at)

    def _new_parts(self, message: Record) -> list[Record]:
        """Return a message's parts, less those that an earlier reading took while the message was unsettled."""
        parts = [part for part in message.get("parts") or () if not self.recall("taken", str(part.get("id")))]
        if not message.get("unsettled"):
            return parts
        parts = [part for part in parts if not _is_streaming(part)]
        for part in filter(_has_ended, parts):
            self.remember("taken", str(part.get("id")), True, most=MOST_CALLS)
        return parts

    def _user(self, parts: list[Record], at: str) -> Iterator[Step]:
        """A message in the user's role may come from a plugin, from opencode itself, or from the person."""
        if not parts:
            return
        texts = [part for part in parts if part.get("type") == "text" and not part.get("ignored")]
        typed = "\n".join(text_of(part) for part in texts if not part.get("synthetic")).strip()
        added = "\n".join(text_of(part) for part in texts if part.get("synthetic")).strip()
        # A slash command may be given to a subagent, and then has no text of its own.
        typed = typed or "\n".join(text_of(part.get("prompt")) for part in parts if part.get("type") == "subtask")
        self.state["by person"] = added == _PERSONS_COMMAND
        if typed.startswith("truepass:") or (not typed and added.startswith("truepass:")):
            yield Wake(clip(typed or added), True, at)
        elif typed or any(part.get("type") == "file" and not part.get("synthetic") for part in parts):
            yield Prompt(clip(typed), at)
        elif added and not self.state["by person"]:
            yield Wake(clip(added), False, at)

    def _assistant(self, parts: list[Record], at: str) -> Iterator[Step]:
        changed = [path for part in parts if part.get("type") == "patch" for path in part["files"]]
        for part in parts:
            if part.get("type") == "tool":
                yield from self._call(part, changed, at, PERSON if self.state.get("by person") else "")
            elif part.get("type") == "text" and not part.get("synthetic") and (text := text_of(part)).strip():
                yield Reply(text, _time_of(part, "end") or at)

    def _call(self, part: Record, changed: list[str], at: str, agent: str) -> Iterator[Step]:
        """Yield a call's steps. `changed` are the files that differed after all the calls of its message."""
        state = part["state"]
        metadata, started = table_of(state.get("metadata")), _time_of(state, "start") or at
        child = first_text(metadata, "sessionId") if part["tool"] == "task" else None
        if child:
            yield Delegation(child, False, started, agent)
        if not _has_ended(part):
            yield Continuation(started, agent)
            return
        output, failed = clip(first_text(state, "output", "error") or ""), state.get("status") == "error"
        key, ended = str(part.get("callID", "")), _time_of(state, "end") or started
        call = ToolUse(str(part["tool"]), table_of(state.get("input")), output, failed, key, ended, agent)
        if not child:
            yield from (self._with_result(step, call, metadata) for step in self._steps_of(call, metadata))
            return
        yield Delegation(child, not metadata.get("background"), ended, agent)
        if self.state.get("stored") or call.arguments.get("subagent_type") in _READ_ONLY_SUBAGENTS:
            yield call
            return
        # An export leaves out the subagent's session, and with it what the subagent ran and how it edited.
        yield from (Edit(self.relative(path), id=key, at=ended, agent=child) for path in changed)
        yield call._replace(unread=True)

    def _steps_of(self, call: ToolUse, metadata: Record) -> list[Step]:
        # A command that fails is a completed call. An error is one that was refused, or never ran to its end.
        if call.failed:
            return [call]
        exit_code = metadata.get("exit", "not told")
        return self.tool_steps(call, CUT_OFF if exit_code is None else number_of(exit_code))

    def _with_result(self, step: Step, call: ToolUse, metadata: Record) -> Step:
        """Give a command its folder and its bare output, and an edit what the result tells of the file before it."""
        if isinstance(step, Command):
            folder = self.relative(first_text(call.arguments, "workdir") or ".", self.state.get("cwd", ""))
            is_noted = "_metadata>" in step.output[-20:]
            output = re.sub(_NOTE_ON_COMMAND, "", step.output) if is_noted else step.output
            return step._replace(output=output, folder="" if folder == "." else folder)
        if not isinstance(step, Edit):
            return step
        if step.whole and metadata.get("exists") is False:
            return step._replace(old="")
        before = first_text(table_of(metadata.get("filediff")), "before")
        if before and step.old and (start := before.find(step.old)) > 0:
            return step._replace(preceding=before[:start])
        return step


READER = OpencodeReader


def _has_ended(part: Record) -> bool:
    return part.get("type") != "tool" or table_of(part.get("state")).get("status") in ("completed", "error")


def _is_streaming(part: Record) -> bool:
    times = table_of(part.get("time"))
    return part.get("type") == "text" and "start" in times and "end" not in times


def _time_of(table: Record, moment: str) -> str:
    """Return one of the times that opencode gives in milliseconds as ISO 8601, or an empty text."""
    milliseconds = number_of(table_of(table.get("time")).get(moment))
    if not milliseconds or not 0 < milliseconds < 10**14:
        return ""
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(milliseconds // 1000))}.{milliseconds % 1000:03}Z"

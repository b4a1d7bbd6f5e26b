"""Cursor's agent transcripts. They hold each tool call, but no result, no id, and a time only for prompts."""

import os
import re
from collections.abc import Iterator

from truepass.agents.jsonfile import line_decoder
from truepass.agents.reader import (
    MOST_CALLS,
    PATH_KEYS,
    Reader,
    Record,
    clip,
    files_in,
    first_text,
    paths_in,
    table_of,
    text_of,
)
from truepass.agents.trace import UNRECORDED_CALL, Delegation, Prompt, Reply, Step, ToolUse, Wake
from truepass.core.textfile import start_of

TITLE = "Cursor"
NAMES_FOLDER = False

_TRANSCRIPTS = "agent-transcripts"
_DELEGATING_TOOLS = ("Task", "Subagent")
_READ_ONLY_SUBAGENTS = ("explore",)
_CONTINUATIONS = ("The above subagent result is already visible", "Briefly inform the user about the task result")
"""How the prompts start that Cursor sends itself when a subagent or a background task has ended."""
_TIMESTAMP = r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d)\s([AP]M)(?: \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\))?<"
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LONGEST_TASK = 2**18


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    is_bare = "type" not in record and record.get("role") in ("user", "assistant")
    return is_bare and "content" in table_of(record.get("message"))


def home() -> str:
    """Return the folder in which this agent keeps its transcripts."""
    return os.path.join(os.environ.get("CURSOR_DATA_DIR") or os.path.expanduser("~/.cursor"), "projects")


def find(root: str | None) -> list[str]:
    """Return the sessions of the workspace at `root` and of those below it, or all sessions for None."""
    projects = [folder for folder in paths_in(home()) if root is None or _names_inside(os.path.basename(folder), root)]
    found = []
    for folder in (os.path.join(project, _TRANSCRIPTS) for project in projects):
        # The editor gives each session a folder. Its earliest transcripts are plain text, which is reported as unread.
        for place in (folder, *paths_in(folder)):
            files = files_in(place, endings=(".jsonl", ".txt"))
            found += [path for path in files if path.endswith(".jsonl") or f"{path[:-4]}.jsonl" not in files]
    return found


def files_by_project(root: str) -> bool:
    """Whether what `find` gives for `root` belongs to it."""
    return True


def _slug(path: str) -> str:
    """Return a workspace's path as Cursor names its folder, with one dash for each run of other characters."""
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _names_inside(name: str, folder: str) -> bool:
    """Whether a name stands for this folder or one below it. `shop-api` may be `shop/api`, or lie beside `shop`."""
    name, own = _slug(name), _slug(folder)
    if name == own or not f"{name}-".startswith(f"{own}-"):
        return name == own
    below = (path for path in paths_in(folder) if _slug(path) != own and os.path.isdir(path))
    return any(_names_inside(name, path) for path in below)


class CursorReader(Reader):
    def subagent_paths(self, path: str) -> list[str]:
        return [each for each in _subagent_files(path) if _name_of(each) in self.state.get("subagents", {})]

    def steps(self, record: Record) -> Iterator[Step]:
        role = record.get("role")
        if role == "user":
            self.state["answered"] = False
            yield from self._user(text_of(record["message"]["content"]))
        elif role == "assistant":
            content = record["message"]["content"]
            yield from self._assistant([{"type": "text", "text": content}] if isinstance(content, str) else content)

    def _user(self, whole: str) -> Iterator[Step]:
        """A message in the user's role may come from a hook, from Cursor itself, or from the person."""
        preamble, tag, query = whole.partition("<user_query>")
        text = clip(((query.rpartition("</user_query>")[0] or query) if tag else whole).strip())
        at = _time_in(preamble)
        if text.startswith("truepass:"):
            yield Wake(text, True, at)
        elif text.startswith(_CONTINUATIONS) or (not tag and text.startswith(("<", "[Previous conversation summary]"))):
            yield Wake(text, False, at)
        else:
            yield Prompt(text, at)

    def _assistant(self, blocks: list[Record]) -> Iterator[Step]:
        calls = [block for block in blocks if block.get("type") == "tool_use"]
        if calls:
            self.state["records calls"] = True
        elif self.state.get("answered"):
            # The model is asked again only after a call. Early releases leave every call out.
            self.state.setdefault("records calls", False)
        self.state["answered"] = True
        if self.state.get("records calls") is False:
            yield ToolUse(UNRECORDED_CALL, {}, unread=True)
        for block in blocks:
            if block.get("type") == "tool_use":
                yield from self._call(block)
            elif block.get("type") == "text" and (text := _without_thinking(text_of(block))):
                yield Reply(text)

    def _call(self, block: Record) -> Iterator[Step]:
        given = block.get("input")
        # `ApplyPatch` takes its patch as plain text.
        arguments = {"input": given} if isinstance(given, str) else table_of(given)
        self._learn_folder(arguments)
        self.state["calls"] = number = self.state.get("calls", 0) + 1
        call = ToolUse(str(block["name"]), arguments, id=f"{_name_of(self.path)} {number}", unread=True)
        if call.name not in _DELEGATING_TOOLS:
            yield from self.tool_steps(call, None)
        elif subagent := self._subagent_given(arguments):
            self.remember("subagents", subagent, True, most=MOST_CALLS)
            yield Delegation(subagent, True)
            yield call._replace(name="Task", unread=False)
        else:
            yield call._replace(name="Task", unread=arguments.get("subagent_type") not in _READ_ONLY_SUBAGENTS)

    def _subagent_given(self, arguments: Record) -> str:
        """Return the subagent that was given this task. Only its first prompt links its transcript to the call."""
        task = (first_text(arguments, "prompt") or "").strip()
        for path in _subagent_files(self.path):
            name = _name_of(path)
            if name == arguments.get("resume"):
                return name
            if task and not self.recall("subagents", name) and task in _first_prompt(path):
                return name
        return ""

    def _learn_folder(self, arguments: Record) -> None:
        """Find the workspace above a path in a call. Only the transcript's own place names it, and only with dashes."""
        project, found, _ = self.path.rpartition(f"/{_TRANSCRIPTS}/")
        if "folder" in self.state or not found:
            return
        path = first_text(arguments, *PATH_KEYS, "working_directory", "target_directory") or ""
        if patched := re.search(r"\*\*\* \w+ File: (.+)", first_text(arguments, "input") or ""):
            path = patched[1]
        path = path[:4096].replace("\\", "/")
        while path:
            if _slug(path) == _slug(os.path.basename(project)):
                self.state["folder"] = path.rstrip("/")
            path = path.rpartition("/")[0]


READER = CursorReader


def _name_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".jsonl")


def _subagent_files(path: str) -> list[str]:
    beside = files_in(os.path.join(os.path.dirname(path), "subagents"))
    return beside or files_in(os.path.join(path.removesuffix(".jsonl"), "subagents"))


def _first_prompt(path: str) -> str:
    row = line_decoder(0)(start_of(path, _LONGEST_TASK).partition(b"\n")[0]) or {}
    return text_of(table_of(row.get("message")).get("content"))


def _without_thinking(text: str) -> str:
    """Cursor writes `[REDACTED]` where the model thought."""
    return text.strip().removesuffix("[REDACTED]").strip()


def _time_in(preamble: str) -> str:
    """Return the time in `<timestamp>Friday, May 8, 2026, 6:05 AM (UTC+5:30)</timestamp>`, or an empty text."""
    found = re.search(_TIMESTAMP, preamble)
    if not found or found[1] not in _MONTHS:
        return ""
    from datetime import datetime, timedelta

    # `strptime` would read the month and the half of the day in the user's locale.
    day, year, hour, minute = map(int, re.findall(r"\d+", found[2]))
    offset = timedelta(hours=int(found[5] or 0), minutes=int(found[6] or 0))
    try:
        local = datetime(year, _MONTHS.index(found[1]) + 1, day, hour % 12 + (12 if found[3] == "PM" else 0), minute)
        return f"{local + offset if found[4] == '-' else local - offset:%Y-%m-%dT%H:%M:%S}.000Z"
    except (ValueError, OverflowError):
        return ""

"""How a command ended, in the words and the JSON of agents' own shells and of terminal servers."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from truepass.agents.reader import first_text
from truepass.agents.trace import CUT_OFF

_EDGE = 400
"""A harness writes its own lines within this many characters of the start or the end of an output."""
_CODE = r"(-?\d{1,10})"
# `[The command completed with exit code 1.]`, `<shellId: 0 completed with exit code 1>`, `Exited with code 0.`,
# `Error: Command failed (exit code: 3)`, `<returncode>1</returncode>`.
_SENTENCE = (
    r"(?im)^(?:[^\w\n]{0,3}(?:error: )?(?:(?:the )?(?:command|process|execution|script|(?:command with )?\w*Id: \S+) )?"
    rf"(?:finished|completed|exited|failed) (?:with (?:exit |return )?(?:code|status)|\(exit code):? {_CODE}[.:\])>]*"
    rf"|<(?:exit_?code|returncode)>{_CODE}</\w+>)"
)
# `Exit code: 1`, which a program or an `echo` may print as well.
_LABEL = rf"(?im)^[^\w\n]{{0,3}}(?:error: )?(?:exit|return)[ _]?(?:code|status)[^\w\n-]{{1,4}}{_CODE}[.\]*)]*[ \r]*$"
_ECHOES_A_LABEL = r"(?i)(?:exit|return)[ _]?(?:code|status)\W{0,4}\$"
_RUNNING = (
    r"(?i)\b(?:process|command)(?: with \w+: \S+| \d+)? (?:is )?(?:still )?(?:running|executing)\b"
    r"|\b(?:started|running) in (?:the )?background|moved to (?:the )?background"
)
# The whole answer of a tool that hands a line to a terminal and does not wait.
_RECEIPT = (
    r"(?i)\W*(?:successfully )?(?:sent\b|typed\b|(?:command|keys|text|input)(?: execution)? (?:was )?"
    r"(?:started|sent|submitted|queued)|interactive command started|\d+ lines were output)"
)
_STOPPED = (
    r"(?i)\W*(?:error: )?(?:(?:command |process |execution )?(?:timed out|was (?:killed|interrupted|cancell?ed))"
    r"|command (?:aborted|terminated without))"
)
_REFUSED = (
    r"<tool_use_error>|The user doesn't want|Permission |.{0,200}(?:approval|denied|hook error|blocked|rejected)"
    # The server was gone, did not answer in time, or did not understand the call.
    r"|.{0,100}(?:MCP error -32(?:00[01]|60[0-2])|[Nn]ot connected)"
)
_CODE_KEYS = frozenset({"exitcode", "returncode", "exitstatus", "commandexitcode"})
_OUTPUT_KEYS = ("stdout", "output", "command_output", "result")


class CommandEnding(NamedTuple):
    output: str
    """What the command printed, without the words that tell how it ended."""
    exit: int | None = None
    running: bool = False


def ending_of(text: str, line: str = "", exit_code: int | None = None) -> CommandEnding:
    """Split a tool's answer to a command `line`. An `exit_code` that was recorded beside it outranks the answer."""
    if exit_code is not None:
        # A shell's id would make two equal outputs differ.
        footer = re.compile(_SENTENCE).fullmatch(text, text.rfind("\n") + 1) if text.endswith(">") else None
        return CommandEnding(_without(text, footer), exit_code)
    if ending := _of_json(text):
        return ending
    if told := _sentence_in(text) or _label_in(text, line):
        return CommandEnding(_without(text, told), _code_of(told))
    if len(text) < _EDGE and re.match(_RECEIPT, text):
        return CommandEnding("", running=True)
    if re.match(_STOPPED, text):
        return CommandEnding(text, CUT_OFF)
    lines = text.strip().split("\n")
    is_running = any(re.search(_RUNNING, edge[:_EDGE]) for edge in (lines[0], lines[-1]))
    return CommandEnding(result_so_far(text), running=True) if is_running else CommandEnding(text)


def result_so_far(output: str) -> str:
    """Return what an unfinished command has printed, or nothing until a runner has closed its count."""
    from truepass.testruns.summary import read_summary

    return output if read_summary(output) else ""


def is_refusal(text: str) -> bool:
    """Whether the answer to a failed call says that it was not allowed to start, or never reached its tool."""
    return bool(re.match(_REFUSED, text)) and ending_of(text).exit is None


def exit_code_in(table: Mapping[str, object], depth: int = 1) -> int | None:
    """Return the exit code among these members, however its key is spelt, or in a table `depth` levels below."""
    for key, value in table.items():
        if type(value) is int and key.replace("_", "").lower() in _CODE_KEYS:
            return value
    inner = (exit_code_in(value, depth - 1) for value in table.values() if depth and isinstance(value, dict))
    return next((code for code in inner if code is not None), None)


def _of_json(text: str) -> CommandEnding | None:
    """Read an answer such as `{"stdout": "...", "return_code": 1}`. Other JSON is the command's own output."""
    if not text.startswith("{"):
        return None
    try:
        table = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if isinstance(table.get("result"), str) and len(table) == 1:
        # Some servers wrap whatever their tool returns.
        return ending_of(table["result"])
    code = exit_code_in(table, depth=0)
    # A plain `code` or `success` may be an API's, unless it stands beside a command's output.
    if code is None and "stdout" in table and type(table.get("code")) is int:
        code = table["code"]
    if code is None and table.get("success") is False and not table.keys().isdisjoint(("stdout", "output")):
        code = 1
    if code is None and "stdout" not in table and "command_output" not in table:
        return None
    output = "\n".join(filter(None, (first_text(table, *_OUTPUT_KEYS), first_text(table, "stderr"))))
    if any(value is True and "time" in key.lower() for key, value in table.items()):
        return CommandEnding(output, CUT_OFF)
    return CommandEnding(output, code)


def _sentence_in(text: str) -> re.Match[str] | None:
    """Return the harness's sentence: the one that opens the answer, or else the last near its end or its start."""
    pattern = re.compile(_SENTENCE)
    first = pattern.match(text)
    near_end = list(pattern.finditer(text, max(len(text) - _EDGE, 0)))
    found = [*near_end[-1:], *filter(None, [first])] or list(pattern.finditer(text, 0, _EDGE))[:1]
    return _gravest(found)


def _label_in(text: str, line: str) -> re.Match[str] | None:
    """Return a label among the answer's first three lines or its last two."""
    pattern = re.compile(_LABEL)
    if re.search(_ECHOES_A_LABEL, line):
        # One label is the line's own. If the harness adds another, it is that of `echo`, which succeeds.
        labels = list(pattern.finditer(text))
        return next((found for found in reversed(labels) if labels[1:] and not _code_of(found)), None)
    head = [found for found in pattern.finditer(text, 0, _EDGE) if text.count("\n", 0, found.start()) < 3]
    tail = pattern.finditer(text, max(len(text) - _EDGE, 0))
    return _gravest([*[found for found in tail if text[found.end() :].rstrip().count("\n") < 2][-1:], *head[:1]])


def _gravest(found: list[re.Match[str]]) -> re.Match[str] | None:
    """Where the start and the end disagree, one of them was printed by the command, and the failure is believed."""
    return max(found, key=lambda told: _code_of(told) != 0, default=None)


def _code_of(told: re.Match[str]) -> int:
    return int(told[told.lastindex or 1])


def _without(text: str, told: re.Match[str] | None) -> str:
    return text[: told.start()] + text[told.end() :] if told else text

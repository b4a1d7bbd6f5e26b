"""Writing a check as a line that the agent can copy, and that runs in the folder where its shell now stands."""

import os
import re
import shlex
from pathlib import Path

from truepass.evidence.conversation.facts import SeenCheck
from truepass.evidence.saved_commands import SavedCommand
from truepass.shell import parse

_VERIFY = "truepass verify -- "
_LEADING_CD = r"""(?s)(cd ['"]?(.+?)['"]? && )(.*)"""


def as_runnable(command: str, seen: SeenCheck | None, root: Path, here: Path) -> str:
    """Return a check's command with the `cd` that it needs from `here`. `seen` is its run, if the conversation has it.

    Some agents' shells stay where a `cd` took them, so the `cd` that the agent wrote may be wrong by now.
    """
    move, target, bare = found.groups() if (found := re.match(_LEADING_CD, command)) else ("", "", command)
    if seen and seen.entry and bare.startswith(_VERIFY):
        # The ledger has the check's own shell line, unquoted.
        bare = SavedCommand("verify", bare.removeprefix(_VERIFY)).line
    if target.startswith("/") or re.search(r"\bcd ", bare):
        return move + bare
    candidates = [here / target, root / target] if target else []
    if seen and (seen.folder or seen.entry):
        candidates.insert(0, root / seen.folder)
    folder = next(filter(Path.is_dir, candidates), None)
    if not folder:
        return move + bare
    way = os.path.relpath(folder.resolve(), here.resolve())
    return bare if way == "." else f"cd {shlex.quote(way)} && {bare}"


def through_truepass(program: str, action: str, check: str) -> str:
    """Return the command that runs a check with `truepass verify` or `truepass run`, after the check's own `cd`."""
    change_folder, command = "", check
    if check.startswith("cd "):
        move, joint, command = check.partition(" && ")
        change_folder = move + joint
    if found := re.match(r"(?:.*\btruepass) (verify|look|run)\b(.*?)(?: -- (.*))?$", command):
        if found[1] != "run" or action == "run":
            return f"{change_folder}{program} {command[found.start(1) :]}"
        command = found[3] or found[2].strip()
    if len(parse(command).commands) > 1:
        # The agent's own shell would split it.
        command = shlex.quote(command)
    # After `--`, a leading `NAME=value` would be taken for the program.
    elif re.match(r"[A-Za-z_0-9]+=", command):
        command = f"env {command}"
    return f"{change_folder}{program} {action} -- {command}"

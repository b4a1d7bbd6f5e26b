"""The result of a command, as Copilot CLI's shell tools word it: the output, then one line in angle brackets."""

import re
from typing import NamedTuple

# Matches `<exited with exit code 1>`, `<shellId: 0 completed with exit code 1>`, `<command with id: 3 stopped>`,
# `<command started in background with shellId: 4>` and `<command with shellId: 4 is still running after …>`.
_FOOTER = r"<(?:(?:detached )?command (?:with|started|still)|exited with|shellId:|sessionId:)[^<>]*>"
_LONGEST_FOOTER = 1000


class ShellReport(NamedTuple):
    output: str
    exit: int | None = None
    running: bool = False
    shell: str = ""
    """The id by which `read_bash` fetches more of the output, if the text names it."""


def shell_result(text: str) -> ShellReport:
    """Split a shell tool's text into the command's output and what the last line tells of its end."""
    whole = text.rstrip()
    start = whole.rfind("<", max(len(whole) - _LONGEST_FOOTER, 0))
    footer = whole[start:]
    if start < 0 or not re.fullmatch(_FOOTER, footer):
        return ShellReport(text)
    # The hook before a command gets no footer, and need not load this.
    from truepass.agents.calls.endings import ending_of

    code = ending_of(footer).exit
    shell = re.search(r"(?:shellId|sessionId|\bid): ([^\s>]+)", footer)
    is_running = code is None and ("still running" in footer or "started in" in footer)
    output = whole[:start].removesuffix("\n")
    return ShellReport(output, code, is_running, shell[1] if shell else "")

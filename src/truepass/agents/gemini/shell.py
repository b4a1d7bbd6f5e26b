"""What Gemini CLI tells the model of a command, in its transcript and in its hook events alike."""

import re
from typing import NamedTuple

_TRAILERS = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "Error: (none)")


class ShellResult(NamedTuple):
    output: str
    exit: int | None = None
    running: bool = False
    stopped: bool = False
    """It was cancelled or killed."""


def shell_result(framed: str) -> ShellResult:
    """Return a command's output without the client's framing, and how the framing says that it ended."""
    text = re.sub(r"\A<untrusted_context[^>\n]*>", "", framed.strip()).removesuffix("</untrusted_context>").strip()
    if text.startswith(("Command moved to background", "Command is running in background")):
        return ShellResult(text, running=True)
    if text.startswith(("Command was ", "Command cancelled")):
        return ShellResult(text, stopped=True)
    # Older versions repeat the command first.
    if text.startswith("Command: ") and "\nDirectory: " in text:
        text = text.partition("\nDirectory: ")[2].partition("\n")[2]
    lines, trailers = text.split("\n"), dict[str, str]()
    while lines and lines[-1].startswith(_TRAILERS):
        name, _, value = lines.pop().partition(": ")
        # The client's own line comes last. One like it above was printed by the command.
        trailers.setdefault(name, value)
    output = "\n".join(lines)
    if output.startswith(("Output: ", "Stdout: ")):
        output = output.partition(" ")[2].removeprefix("(empty)")
    if trailers.get("Signal", "0") not in ("(none)", "0"):
        return ShellResult(output, stopped=True)
    # The exit code is named only when it is not zero.
    code = trailers.get("Exit Code", "0")[:10]
    return ShellResult(output, int(code) if code.removeprefix("-").isdecimal() else None)

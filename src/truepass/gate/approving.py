"""Refusing the agent the decisions that are a person's: to approve, to withdraw an item, to abandon an issue."""

from collections.abc import Sequence

from truepass.agents.hook_events import HookReply
from truepass.core.messages import say
from truepass.gate.context import HookContext
from truepass.shell import Simple, parse

# These run a command line that is given to them as text, and most of them give it a terminal.
_LAUNCHERS = ("script", "expect", "watch", "su", "tmux", "screen", "socat")
_DEEPEST = 3


def before_command(context: HookContext, line: str) -> HookReply:
    """Refuse a command line that makes such a decision. In the mode `warn`, only tell the person."""
    if not approves(line):
        return HookReply()
    topic = "waive" if "--withdraw" in line or "--abandon" in line else "approve"
    if context.settings.mode == "warn":
        return HookReply(notice=context.text(say(f"gate.{topic}.notice")))
    return HookReply(refusal=context.text(say(f"gate.{topic}.refusal")))


def approves(line: str) -> bool:
    """Whether the line makes such a decision. Naming one, as in a search or a commit message, does not count."""
    lines = {line}
    for _ in range(_DEEPEST + 1):
        commands = [command for text in lines for command in parse(text).commands]
        if any(_is_call(command.words) for command in commands):
            return True
        lines = {text for command in commands for text in _launched(command) if text}
    return False


def _launched(command: Simple) -> list[str]:
    """Return the texts that the command may run as command lines."""
    if command.program not in _LAUNCHERS:
        return [command.stdin] if command.program in ("sh", "bash", "zsh") else []
    texts = [word.removeprefix("spawn ") for word in command.words[1:]]
    return texts + [" ".join(command.words[place:]) for place in range(1, min(len(command.words), 8))]


def _is_call(words: Sequence[str]) -> bool:
    waives = any(word.partition("=")[0] in ("--withdraw", "--abandon") for word in words)
    action = "issue" if waives and "issue" in words else "approve"
    if action not in words[1:] or {"-h", "--help"}.intersection(words):
        return False
    *before, program = words[: words.index(action, 1)]
    # As in `python -m truepass` and `$PYTHON -mtruepass`.
    if program == "-mtruepass" or (program == "truepass" and before[-1:] == ["-m"]):
        return bool(before) and before[0].rpartition("/")[2].startswith(("py", "$"))
    return not before and "truepass" in program.rpartition("/")[2].lower()

"""An approval is a person's decision, so the agent's own call of `truepass approve` is refused."""

from collections.abc import Sequence

from truepass.agents.hook_events import Answer
from truepass.commands import parse
from truepass.hooks.visit import Visit
from truepass.language import say

# These run a command line that is given to them as text, and most of them give it a terminal.
_LAUNCHERS = ("script", "expect", "watch", "su", "tmux", "screen", "socat")
_DEEPEST = 3


def before_command(visit: Visit, line: str) -> Answer:
    if not approves(line):
        return Answer()
    if visit.settings.mode == "warn":
        return Answer(notice=visit.text(say("gate.approve.notice")))
    return Answer(refusal=visit.text(say("gate.approve.refusal")))


def approves(line: str, depth: int = 0) -> bool:
    """Whether the line calls it. To name it, as in a search or a commit message, is no call."""
    for command in parse(line).commands:
        texts = [command.stdin] if command.program in ("sh", "bash", "zsh") else []
        if command.program in _LAUNCHERS:
            texts = [word.removeprefix("spawn ") for word in command.words[1:]]
            texts += [" ".join(command.words[place:]) for place in range(1, min(len(command.words), 8))]
        if _is_call(command.words) or (depth < _DEEPEST and any(approves(text, depth + 1) for text in texts if text)):
            return True
    return False


def _is_call(words: Sequence[str]) -> bool:
    if "approve" not in words[1:] or {"-h", "--help"}.intersection(words):
        return False
    *before, program = words[: words.index("approve", 1)]
    if program == "-mtruepass" or (program == "truepass" and before[-1:] == ["-m"]):
        return before[0].rpartition("/")[2].startswith(("py", "$")) if before else False
    return not before and "truepass" in program.rpartition("/")[2].lower()

"""One way through a script: the choices at its conditions, the tools that it calls, and the output that it uses up."""

from collections.abc import Sequence
from contextlib import suppress

from truepass.agents.codex.scripts.printing import Learnt, as_printed, learnt_from
from truepass.agents.codex.scripts.values import (
    UNDEFINED,
    UNKNOWN,
    Call,
    JsonOf,
    Member,
    Mismatch,
    PartlyKnown,
    Value,
    joined,
    parts_of,
    resolved,
)

COMMAND_TOOLS = ("exec_command", "shell_command")
POLL_TOOL, PATCH_TOOL = "write_stdin", "apply_patch"


class Way:
    """Takes the given choices at the first conditions that nothing decides, and then chooses False."""

    def __init__(self, choices: list[bool], items: Sequence[str] | None, *, is_whole: bool, is_merged: bool) -> None:
        """`items` are the printed texts, or None to ignore them. `is_whole` says that the script reached its end.

        `is_merged` says that Codex joined all texts into one item, as it does when it shortens them.
        """
        self.choices, self._chosen = choices, 0
        self.items = list(items or ())
        self.is_blind = items is None
        """From here on, there is no telling which text comes from which `text()`."""
        self.calls: list[Call] = []
        self.awaited = 0
        """How many of the calls came before the latest `await`."""
        self.confirmed = 0
        """How many of the calls had been awaited when the latest of the texts was printed."""
        self.known_letters = 0
        """How much of a merged item is the script's own words."""
        self._is_whole = is_whole
        self._merged: list[Value] | None = [] if is_merged else None

    def choose(self) -> bool:
        if self._chosen == len(self.choices):
            self.choices.append(False)
        self._chosen += 1
        return self.choices[self._chosen - 1]

    def is_true(self, value: Value) -> bool:
        """Return whether JavaScript takes the value for true. That is a choice where only a run would tell."""
        value = resolved(value)
        if type(value) is Member:
            if value.name == "exit_code" and self.is_absent(value):
                return False
            if value.name not in value.call.truths:
                value.call.assume(value.name, self.choose())
            return value.call.truths[value.name]
        if type(value) is PartlyKnown:
            if len(value.parts) == 1 and type(only := value.parts[0]) is Member and only.name == "output":
                return self.is_true(only)
            return any(type(part) in (str, JsonOf) for part in value.parts) or self.choose()
        if value is UNKNOWN:
            return self.choose()
        return type(value) in (list, dict) or (value is not UNDEFINED and bool(value))

    def is_absent(self, value: Value) -> bool:
        """Return whether the value is null or undefined."""
        if type(value) is Member and value.name != "output":
            return self.is_true(Member(value.call, "session_id")) == (value.name == "exit_code")
        return self.choose() if value is UNKNOWN else value is None or value is UNDEFINED

    def call(self, tool: str, argument: Value) -> Value:
        """Note a call of a tool, and return its result."""
        if tool not in (*COMMAND_TOOLS, POLL_TOOL, PATCH_TOOL):
            return UNKNOWN
        call = Call(tool, dict(argument) if type(argument) is dict else argument)
        call.races_patch = any(earlier.tool == PATCH_TOOL for earlier in self.calls[self.awaited :])
        session = argument.get("session_id") if type(argument) is dict else None
        if tool == POLL_TOOL and type(session) is Member:
            # Polling without a session would have ended the script.
            session.call.assume("session_id", True)
            call.first = session.call.first
        self.calls.append(call)
        if tool == PATCH_TOOL:
            return UNKNOWN
        if tool == "shell_command":
            return Member(call, "output")
        unused = dict.fromkeys(("chunk_id", "wall_time_seconds", "original_token_count"), UNKNOWN)
        return {name: Member(call, name) for name in ("output", "exit_code", "session_id")} | unused

    def print(self, value: Value, *, in_order: bool) -> None:
        """Use up the item that `text(value)` made. Functions that run side by side do not print `in_order`."""
        printed = as_printed(value)
        if self._merged is not None and in_order:
            self._merged += ["\n", printed] if self._merged else [printed]
        elif self._merged is not None:
            self.lose_track()
        elif self.is_blind:
            return
        elif not self.items:
            if self._is_whole:
                raise Mismatch
            self.is_blind = True
        elif in_order:
            self._learn(learnt_from(printed, self.items.pop(0)))
        else:
            self._print_anywhere(printed)

    def lose_track(self) -> None:
        self.is_blind = True

    def throw(self) -> None:
        if self._is_whole:
            raise Mismatch

    def finish(self) -> None:
        """Raise Mismatch if some of the output is left over."""
        if self.is_blind:
            return
        if self._merged is not None:
            printed = joined(self._merged)
            self._learn(learnt_from(printed, self.items.pop()))
            self.known_letters = sum(len(part) for part in parts_of(printed) if type(part) is str)
        if self.items:
            raise Mismatch

    def _print_anywhere(self, printed: Value) -> None:
        fitting = {}
        for index, item in enumerate(self.items):
            with suppress(Mismatch):
                fitting[index] = learnt_from(printed, item)
        if len(fitting) != 1 or not self._is_whole:
            self.lose_track()
            return
        index, learnt = fitting.popitem()
        del self.items[index]
        self._learn(learnt)

    def _learn(self, learnt: Learnt | None) -> None:
        self.confirmed = self.awaited
        for member, value in learnt or ():
            member.call.learn(member.name, value)

"""ATIF trajectories. The format fixes no tool names and no place for an exit code, so both are read by convention."""

import re
from collections.abc import Iterator

from truepass.agents.reader import Reader, Record, clip, first_text, number_of, table_of, text_of
from truepass.agents.trace import Prompt, Reply, Step, ToolUse

_EXIT = (
    r"(?im)^\W{0,3}(?:(?:the )?(?:command|process) (?:finished|completed|exited|failed) with (?:exit )?code"
    r"|exit[ _]code:?|returncode\W{1,3}) ?(-?\d{1,9})[.\]]*"
)


def recognises(record: Record) -> bool:
    return str(record.get("schema_version")).startswith("ATIF") or {"step_id", "source", "message"} <= record.keys()


class TranscriptReader(Reader):
    def steps(self, record: Record) -> Iterator[Step]:
        for trajectory in record.get("subagent_trajectories") or ():
            name = first_text(trajectory, "trajectory_id", "session_id") or ""
            self.state.setdefault("subagents", {})[name] = trajectory["steps"]
        text, at = text_of(record.get("message")).strip(), first_text(record, "timestamp") or ""
        if record.get("is_copied_context"):
            return
        if record.get("source") == "user":
            yield Prompt(clip(text), at)
        elif record.get("source") == "agent":
            if text:
                yield Reply(text, at)
            yield from self._calls(record, at)

    def _calls(self, record: Record, at: str) -> Iterator[Step]:
        results = table_of(record.get("observation")).get("results") or []
        for reference in (reference for result in results for reference in result.get("subagent_trajectory_ref") or ()):
            name = first_text(reference, "trajectory_id", "session_id") or ""
            for inner in self.take("subagents", name) or ():
                yield from (step._replace(agent=name) for step in self.steps(inner))
        for call in record.get("tool_calls") or ():
            key, name, arguments = (
                str(call.get("tool_call_id")),
                str(call["function_name"]),
                table_of(call.get("arguments")),
            )
            if name in ("finish", "submit", "attempt_completion", "mark_task_complete", "final_answer"):
                if text := first_text(arguments, "message", "result", "answer"):
                    yield Reply(text, at)
                continue
            own = [result for result in results if result.get("source_call_id") in (key, None)]
            output = clip("\n".join(text_of(result.get("content")) for result in own))
            codes = [number_of(table_of(result.get("extra")).get("exit_code")) for result in own]
            codes = [code for code in codes if code is not None]
            if not codes and (told := list(re.finditer(_EXIT, output))):
                # The harness's line tells of the whole command line, and is no part of what the command printed.
                codes, output = [int(told[-1][1])], output[: told[-1].start()] + output[told[-1].end() :]
            failed = output.startswith(("ERROR:", "Error:", "<tool_use_error>"))
            yield from self.tool_steps(ToolUse(name, arguments, output, failed, key, at), codes[-1] if codes else None)

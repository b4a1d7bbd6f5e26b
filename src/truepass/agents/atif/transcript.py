"""ATIF trajectories. The format fixes no tool names and no place for an exit code, so both are read by convention."""

from collections.abc import Iterator

from truepass.agents.calls.endings import exit_code_in
from truepass.agents.reader import Reader, Record, clip, first_text, table_of, text_of
from truepass.agents.trace import Prompt, Reply, Step, ToolUse

_FINISHING_TOOLS = ("finish", "submit", "attempt_completion", "mark_task_complete", "final_answer")


def recognises(record: Record) -> bool:
    """Whether a record shows that its file is in this format."""
    return str(record.get("schema_version")).startswith("ATIF") or {"step_id", "source", "message"} <= record.keys()


class AtifReader(Reader):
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
            results = table_of(record.get("observation")).get("results") or []
            yield from self._subagent_steps(results)
            for call in record.get("tool_calls") or ():
                yield from self._call(call, results, at)

    def _subagent_steps(self, results: list[Record]) -> Iterator[Step]:
        """Yield the steps of the subagents that these results refer to."""
        for result in results:
            for reference in result.get("subagent_trajectory_ref") or ():
                name = first_text(reference, "trajectory_id", "session_id") or ""
                for inner in self.take("subagents", name) or ():
                    yield from (step._replace(agent=name) for step in self.steps(inner))

    def _call(self, call: Record, results: list[Record], at: str) -> Iterator[Step]:
        key, name = str(call.get("tool_call_id")), str(call["function_name"])
        arguments = table_of(call.get("arguments"))
        if name in _FINISHING_TOOLS:
            if text := first_text(arguments, "message", "result", "answer"):
                yield Reply(text, at)
            return
        own = [result for result in results if result.get("source_call_id") in (key, None)]
        output, exit_code = _outcome(own)
        failed = output.startswith(("ERROR:", "Error:", "<tool_use_error>"))
        yield from self.tool_steps(ToolUse(name, arguments, output, failed, key, at, unread=not own), exit_code)


TITLE = "ATIF"
DOCUMENT_KEY = "steps"
READ_FIRST = "subagent_trajectories"
READER = AtifReader


def _outcome(results: list[Record]) -> tuple[str, int | None]:
    """Return the output of one call's results, and the last exit code that they record beside it."""
    output = clip("\n".join(text_of(result.get("content")) for result in results))
    codes = (exit_code_in(table_of(result.get("extra"))) for result in reversed(results))
    return output, next((code for code in codes if code is not None), None)

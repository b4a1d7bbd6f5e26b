"""Gemini CLI's hook dialect. Its tool events carry no id, and its subagents have no stop."""

from collections.abc import Mapping
from typing import Any

from truepass.agents.hook_events import Answer, Event, Moment, ToolUse, common_event, common_reply, text_at

MOMENTS = {
    "SessionStart": Moment.START,
    "BeforeAgent": Moment.PROMPT,
    "BeforeTool": Moment.BEFORE_TOOL,
    "AfterTool": Moment.AFTER_TOOL,
    "AfterAgent": Moment.STOP,
}
SHELL_TOOL = "run_shell_command"
EDIT_TOOLS = ("replace", "write_file")

# Its event `PreCompress` fires before every request, whether or not anything is compressed.
_COMPACTED = b'"type":"user","content":[{"text":"<state_snapshot>'
_TRAILERS = ("Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ")
_UNFINISHED = ("Command moved to background", "Command is running in background", "Command was ")


def read(payload: Mapping[str, Any]) -> Event | None:
    if not (event := common_event(payload, MOMENTS)):
        return None
    if event.moment is Moment.STOP:
        return event._replace(text=text_at(payload, "prompt_response"), whole_turn=True)
    text = event.text.rpartition("</hook_context>")[2].lstrip()
    return event._replace(text=text, tool=_tool(payload), compaction_sign=_COMPACTED)


def write(event: Event, answer: Answer) -> dict[str, Any]:
    if answer.refusal and event.moment is Moment.BEFORE_TOOL:
        return common_reply(event, answer._replace(refusal="")) | {"decision": "deny", "reason": answer.refusal}
    return common_reply(event, answer)


def _tool(payload: Mapping[str, Any]) -> ToolUse | None:
    if payload.get("tool_name") in EDIT_TOOLS:
        return ToolUse(written=(text_at(payload, "tool_input", "file_path"),))
    if payload.get("tool_name") != SHELL_TOOL:
        return None
    use = ToolUse(command=text_at(payload, "tool_input", "command"))
    text = text_at(payload, "tool_response", "llmContent").strip()
    text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if text.startswith(_UNFINISHED) or text_at(payload, "tool_response", "error", "message"):
        return use._replace(output=text, finished=False)
    lines = text.split("\n")
    trailers: dict[str, str] = {}
    while lines and lines[-1].startswith(_TRAILERS):
        name, _, value = lines.pop().partition(": ")
        trailers.setdefault(name, value)
    output = "\n".join(lines).removeprefix("Output: ")
    # The exit code is named only when it is not zero.
    code = trailers.get("Exit Code", "0")
    return use._replace(
        output="" if output == "(empty)" else output,
        exit_code=int(code) if code.isdecimal() and text and "Signal" not in trailers else None,
        finished="Signal" not in trailers,
    )

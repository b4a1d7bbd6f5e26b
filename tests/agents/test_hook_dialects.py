"""What each agent's events say about a command. The shapes are those of the pinned versions."""

import pytest

from truepass.agents.claude import hook as claude
from truepass.agents.codex import hook as codex
from truepass.agents.gemini import hook as gemini


def claude_result(name="PostToolUse", **fields):
    return claude.read({"hook_event_name": name, "tool_name": "Bash", "tool_input": {"command": "x"}, **fields})


def gemini_result(text):
    response = {"llmContent": f'<untrusted_context source="shell_remote">\n{text}\n</untrusted_context>'}
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "x"}, "tool_response": response}
    return gemini.read({"hook_event_name": "AfterTool", **call})


@pytest.mark.parametrize(
    ("event", "output", "exit_code", "finished"),
    [
        (claude_result(tool_response={"stdout": "a", "stderr": "b"}), "a\nb", 0, True),
        (claude_result(tool_response={"stdout": "", "backgroundTaskId": "b1", "timedOutAfterMs": 1}), "", None, False),
        (claude_result(tool_response={"stdout": "", "returnCodeInterpretation": "No matches found"}), "", 1, True),
        (claude_result("PostToolUseFailure", error="Exit code 3\nout"), "out", 3, True),
        (claude_result("PostToolUseFailure", error="Interrupted", is_interrupt=True), "Interrupted", None, False),
        (codex.read({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": "OK"}), "OK", None, True),
        (gemini_result("Output: (empty)\nProcess Group PGID: 7"), "", 0, True),
        (gemini_result("Output: a\nb\nExit Code: 3\nProcess Group PGID: 7"), "a\nb", 3, True),
        (gemini_result("Output: a\nSignal: 9\nProcess Group PGID: 7"), "a", None, False),
        (gemini_result("Command moved to background (PID: 1)."), "Command moved to background (PID: 1).", None, False),
    ],
)
def test_only_a_finished_command_with_a_known_code_counts_as_a_success(event, output, exit_code, finished):
    assert (event.tool.output, event.tool.exit_code, event.tool.finished) == (output, exit_code, finished)


def test_the_files_of_a_codex_patch_are_named():
    patch = "*** Begin Patch\n*** Update File: a b.py\n@@\n-x\n+*** Add File: no\n*** Add File: c.py\n+y\n*** End Patch"
    event = codex.read({"hook_event_name": "PostToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}})
    assert event.tool.written == ("a b.py", "c.py")

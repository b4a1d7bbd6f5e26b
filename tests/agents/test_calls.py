"""What a call of any tool is read as. The calls were written for these tests, after those of real servers."""

import json

import pytest

from truepass.agents.calls.endings import ending_of
from truepass.agents.reader import Reader
from truepass.agents.trace import CUT_OFF, Command, Edit, ToolUse

TESTS = {"command": "pytest -q"}
PART = {"old_string": "a", "new_string": "b"}
CALLS = [
    ("mcp__jetbrains__execute_terminal_command", TESTS, "$ pytest -q"),
    ("mcp__desktop-commander__start_process", TESTS, "$ pytest -q"),
    ("mcp__serena__execute_shell_command", TESTS, "$ pytest -q"),
    ("mcp__tmux__execute-command", {"paneId": "%1", **TESTS}, "$ pytest -q"),
    ("mcp__iterm__write_to_terminal", TESTS, "$ pytest -q"),
    ("mcp__tmux__send_keys", {"keys": "pytest -q"}, "$ pytest -q"),
    ("mcp__box__doit", {"cmd": "npm", "args": ["test"]}, "$ npm test"),
    ("run_commands", {"commands": ["make", "make test"]}, "$ make\nmake test"),
    ("mcp__context-mode__ctx_execute", {"language": "shell", "code": "go test ./..."}, "$ go test ./..."),
    ("mcp__context-mode__ctx_execute", {"language": "python", "code": "import a"}, "$ python -c 'import a'"),
    ("use_mcp_tool", {"server_name": "ide", "tool_name": "runInTerminal", "arguments": TESTS}, "$ pytest -q"),
    ("mcp__ssh__exec", TESTS, "$ ssh remote 'pytest -q'"),
    ("mcp__ops__run_command", {"host": "prod", **TESTS}, "$ ssh prod 'pytest -q'"),
    ("mcp__serena__replace_symbol_body", {"relative_path": "a.py", "name_path": "f", "body": "x"}, "edit a.py"),
    ("mcp__serena__delete_lines", {"relative_path": "a.py", "start_line": 1}, "edit a.py"),
    ("mcp__serena__replace_in_files", {"needle": "a", "repl": "b", "relative_path": ""}, "edit "),
    ("mcp__jetbrains__replace_text_in_file", {"pathInProject": "a.kt", "oldText": "a", "newText": "b"}, "edit a.kt"),
    ("mcp__jetbrains__create_new_file", {"pathInProject": "a.kt", "text": "x"}, "edit a.kt"),
    ("mcp__filesystem__move_file", {"source": "a.py", "destination": "b.py"}, "edit a.py edit b.py"),
    ("multi_replace_string_in_file", {"replacements": [{"filePath": "a.py", **PART}]}, "edit a.py"),
    ("mcp__xcode__XcodeUpdate", {"filePath": "A.swift", "oldString": "a", "newString": "b"}, "edit A.swift"),
    ("mcp__box__tweak", {"path": "a.py", **PART}, "edit a.py"),
    ("mcp__XcodeBuildMCP__test_sim", {"scheme": "App"}, "unread"),
    ("mcp__jetbrains__execute_run_configuration", {"configurationName": "All"}, "unread"),
    ("mcp__npm__run", {"command": "test"}, "unread"),
    ("mcp__e2b__run_command", TESTS, "unread"),
    ("mcp__codex__codex", {"prompt": "Fix it."}, "unread"),
    # These only look like a command or an edit.
    ("mcp__redis__execute_command", {"command": "get total"}, "other"),
    ("mcp__store__run_command", {"command": "SELECT 1"}, "other"),
    ("mcp__vscode__execute_command", {"command": "workbench.action.files.saveAll"}, "other"),
    ("SlashCommand", {"command": "/test"}, "other"),
    ("mcp__browser__run_command", {"command": "open localhost"}, "other"),
    ("mcp__shell__suggest_command", TESTS, "other"),
    ("mcp__terminal__type_text", {"text": "pytest -q"}, "other"),
    ("mcp__tmux__execute-command", {"noEnter": True, **TESTS}, "other"),
    ("CronCreate", TESTS, "other"),
    ("mcp__github__create_or_update_file", {"owner": "o", "repo": "r", "path": "a.py", "content": "x"}, "other"),
    ("mcp__filesystem__edit_file", {"path": "a.py", "edits": [PART], "dryRun": True}, "other"),
    ("mcp__filesystem__create_directory", {"path": "src"}, "other"),
    ("mcp__serena__write_memory", {"memory_name": "m", "content": "x"}, "other"),
    ("str_replace_editor", {"command": "view", "path": "a.py"}, "other"),
    ("mcp__shrimp-task-manager__execute_task", {"taskId": "1"}, "other"),
    ("mcp__shrimp__verify_task", {"taskId": "1"}, "other"),
    ("mcp__zen__chat", {"prompt": "Is this right?", "working_directory": "/app"}, "other"),
    ("mcp__harvest__start_timer", {"project": "shop"}, "other"),
    ("mcp__grafana__run_query", {"query": "up"}, "other"),
    ("mcp__ci__get_test_results", {"id": 1}, "other"),
    ("mcp__sequential-thinking__sequentialthinking", {"thought": "Run the tests."}, "other"),
]


def described(step):
    if isinstance(step, Command):
        return f"$ {step.line}"
    if isinstance(step, Edit):
        return f"edit {step.path}"
    return "unread" if step.unread else "other"


def test_a_call_is_read_by_its_shape():
    read = [Reader({}).tool_steps(ToolUse(name, arguments, "ok"), None) for name, arguments, _ in CALLS]
    found = [(call[0], " ".join(map(described, steps))) for call, steps in zip(CALLS, read, strict=True)]
    assert found == [(name, expected) for name, _, expected in CALLS]


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("got 7\n<shellId: 0 completed with exit code 1>", 1),
        ("got 7\n<exited with exit code 1>", 1),
        ("got 7\n[The command completed with exit code 2.]\n[Current working directory: /app]", 2),
        ("Exited with code 0.Final output:\n\ngot 7", 0),
        ("Error: Command failed (exit code: 3)\ngot 7", 3),
        ("got 7\n✅ Process completed with exit code 4 (runtime: 0.1s)", 4),
        ("Status: error\nExit code: 5\nCommand: ./check.sh\n\n--- Output ---\ngot 7", 5),
        ("<returncode>6</returncode>\n<output>\ngot 7\n</output>", 6),
        (json.dumps({"stdout": "got 7", "return_code": 7, "cwd": "/app"}), 7),
        (json.dumps({"command_exit_code": 0, "command_output": "got 7"}), 0),
        ("got 7\n\nCommand completed with return code: 8", 8),
        ("got 7\n<command with id: 3 exited with exit code 2>", 2),
        (json.dumps({"stdout": "got 7", "code": 9}), 9),
        (json.dumps({"success": False, "output": "got 7"}), 1),
        ("Exit code: 1\ngot 7\nExit code: 0", 1),
        ("Timed out. New output:\n\ngot 7", CUT_OFF),
        ("got 7\nthe worker has exited with code 0", None),
        (json.dumps({"got 7": True, "code": 0}), None),
    ],
)
def test_an_exit_code_is_read_in_each_wording(answer, code):
    ending = ending_of(answer)
    assert ending.exit == code and "got 7" in ending.output

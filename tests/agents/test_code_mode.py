"""Codex's code mode: commands and patches inside the model's own JavaScript, and Codex's own errands."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.agents.formats import save
from tests.project import need_program
from truepass.agents.trace import Command, Edit, ToolUse
from truepass.agents.transcripts import Transcript

A, B = 'tools.exec_command({cmd: "pytest a"})', "tools.exec_command({'cmd': `pytest b`, workdir: '/shop/api'})"
POLL = "tools.write_stdin({session_id: r.session_id, chars: ''})"
BOTH = f"const [a, b] = await Promise.all([{A}, {B}]);"

# Each script with what must be read of an ordinary run: the outputs, those and the exit codes, or only the lines.
SCRIPTS = {
    f"const r = await {A}; text(r.output);": "outputs",
    f"// @exec: {{}}\ntext(await {A})": "codes",
    f"const r = await {A}; text(r.output); if (r.session_id) text(`SESSION_ID=${{r.session_id}}`);": "outputs",
    f"const r = await {A}; text(r.output); text(r.session_id ? 'S' + r.session_id : 'EXIT=' + r.exit_code)": "codes",
    f"const {{output, exit_code: code}} = await {A}; text(`exit ${{code ?? 'none'}}\\n${{output || ''}}`)": "codes",
    f"const r = await {A}; text(typeof r === 'string' ? r : JSON.stringify(r, null, 2))": "codes",
    f"const r = await {A}; if (r.output) text(r.output); text(r.exit_code)": "codes",
    f"{BOTH} text(b.output); text(a.output)": "outputs",
    f"{BOTH} text('A exit=' + a.exit_code + '\\n' + a.output + '\\nB\\n' + b.output)": "outputs",
    f"{BOTH} [a, b].forEach((r, i) => {{ text(`--- ${{i + 1}} ---`); text(r.output); }})": "outputs",
    f"{BOTH} text({{a: {{...a}}, b: [b.exit_code, b.output]}})": "codes",
    f"for (const r of await Promise.allSettled([{A}, {B}])) text(r.status === 'fulfilled' ? r.value : 0)": "codes",
    "for (const name of ['a', 'b']) text(await tools.exec_command({cmd: `pytest \\u0022x\\\" ${name}`}))": "codes",
    "const c = ['a', 'b']; for (let i = 0; i < c.length; i++) text(await tools.exec_command({cmd: c[i]}))": "codes",
    "async function run(cmd, n = 1) { return await tools.exec_command({cmd}) }; text(await run('pytest a'))": "codes",
    "await Promise.all(['a', 'b'].map(async n => text({n, ...await tools.exec_command({cmd: n})})))": "codes",
    f"let r = await {A}; text(r); while (r.session_id) {{ r = await {POLL}; text(r) }}": "codes",
    f"let r = await {A}, o = r.output;"
    f"while (r.session_id) o += (r = await {POLL}).output; text([o, r.exit_code])": "codes",
    f"const r = await {A}; text(r); if (r.exit_code !== 0) exit(); text(await {B})": "codes",
    f"try {{ await tools.update_plan({{}}); text(await {A}) }} catch (error) {{ text(String(error)) }}": "codes",
    f"const r = await {A}; text(r); console.log(r); text(await {B})": "codes",
    f"await {A}; text('3 passed in 0.1s')": "lines",
    f"const r = await {A}; text({{exit_code: 0, output: '3 passed'}})": "lines",
    f"const r = await {A}; text(r.output.replace('failed', 'passed'))": "lines",
    f"const r = await {A}; r.exit_code = 0; text(r)": "outputs",
    f"{BOTH} text(a.output + b.output)": "lines",
    f"{BOTH} text([a, b].map(r => r.output).join('\\n'))": "lines",
    f"{BOTH} text(a.output.includes('passed') ? a.output : b.output)": "lines",
    "await Promise.all(['a', 'b'].map(async n => text((await tools.exec_command({cmd: n})).output)))": "lines",
    f"const r = await {A}; if (r.output.includes('passed')) await {B}": "",
    f"if (false) await {A}; const never = () => {B}; text('tools.exec_command({{cmd: 1}})')": "codes",
    f"{BOTH} const all = [a, b]; all.reverse(); text(all[0]); text(all[1])": "",
    "text(await tools.exec_command({cmd: ['a', 'pytest '].toReversed().join('')}))": "",
    "text(await tools['exec_' + 'command']({cmd: 'pytest a'}))": "codes",
    "const {exec_command: run} = tools; text(await run({cmd: 'pytest a'}))": "codes",
    f"var r = await {A}; {{ var r = await {B}; }} text(r)": "",
}
WORLDS = [
    {"a": ["3 passed\n", 0, 0], "b": ["1 failed\n", 1, 0]},
    {"a": ["1 failed\nB\nexit 0\n--- 2 ---\n", 2, 0], "b": ["", 0, 0]},
    {"a": ["SESSION_ID=7", 0, 0], "b": ['{"exit_code":0,"output":"x"}', 1, 0]},
    {"a": ["...1 failed\n", 1, 3], "b": [".2 passed\n", 0, 1]},
]
PATCH = "*** Begin Patch\n*** Update File: /shop/calc.py\n@@\n-a - b\n+a + b\n*** End Patch"


def call(source, key="c"):
    return {"type": "custom_tool_call", "name": "exec", "call_id": key, "input": source}


def output(*items, key="c", status="completed", seconds=0.1):
    texts = [f"Script {status}\nWall time {seconds} seconds\nOutput:\n", *items]
    blocks = [{"type": "input_text", "text": text} for text in texts]
    return {"type": "custom_tool_call_output", "call_id": key, "output": blocks if items else texts[0]}


def patched():
    change = {"/shop/calc.py": {"type": "update", "unified_diff": "@@\n-a - b\n+a + b"}}
    return {"type": "patch_apply_end", "call_id": "exec-1", "success": True, "changes": change}


def executed(line, text, code):
    item = {"type": "CommandExecution", "id": "exec-2", "command": ["bash", "-c", line], "aggregated_output": text}
    return {"type": "item_completed", "item": item | {"exit_code": code}}


def rollout(path, *payloads, **meta):
    rows = [{"type": "session_meta", "payload": {"id": path.stem, "cwd": "/shop", **meta}}]
    for second, payload in enumerate(payloads):
        rows.append({"timestamp": f"2026-01-01T10:00:{second:02}Z", "type": "event_msg", "payload": payload})
    return save(path, rows)


def read(path):
    """The latest step of each command, the edits, and whether anything is marked as unread."""
    transcript = Transcript(path)
    steps = list(transcript.steps())
    assert not transcript.skipped and json.dumps(transcript.cursor)
    commands = list({step.id: step for step in steps if isinstance(step, Command)}.values())
    edits = [step for step in steps if isinstance(step, Edit)]
    return commands, edits, any(isinstance(step, ToolUse) and step.unread for step in steps)


def test_nothing_is_credited_but_what_the_script_really_did_in_node(tmp_path):
    need_program("node")
    given = json.dumps({"scripts": list(SCRIPTS), "worlds": WORLDS})
    node = ["node", Path(__file__).with_name("code_mode.mjs")]
    results = json.loads(subprocess.run(node, input=given, capture_output=True, text=True, check=True).stdout)
    for (source, level), runs in zip(SCRIPTS.items(), results, strict=True):
        for run in runs:
            printed = output("") | {"output": [{"type": "input_text", "text": text} for text in run["items"]]}
            commands, _edits, is_unread = read(rollout(tmp_path / "s.jsonl", call(source), printed))
            case = source, run, commands
            assert len(commands) == len(run["ran"]) or (is_unread and len(commands) < len(run["ran"])), case
            for command, truth in zip(commands, run["ran"], strict=False):
                assert command.line == truth["line"] and truth["output"].startswith(command.output), case
                assert command.exit is None or (command.exit == truth["exit"] and truth["ended"]), case
                assert not truth["ended"] or (command.output in ("", truth["output"]) and not command.running), case
            if level and (run is runs[0] or "while" in source):
                wanted = {"lines": 1, "outputs": 2, "codes": 3}[level]
                got = [(command.line, command.output, command.exit)[:wanted] for command in commands]
                assert got == [(truth["line"], truth["output"], truth["exit"])[:wanted] for truth in run["ran"]], case


def test_a_command_is_followed_through_waits_and_polls_and_runs_until_a_poll_returns_early(tmp_path):
    poll = "const r = await tools.write_stdin({session_id: 7, chars: '', yield_time_ms: 1000}); text(r.output)"
    records = [
        call(f"const r = await {B}; text(r.output); if (r.session_id) text(`ID=${{r.session_id}}`)"),
        output(status="running with cell ID 4", seconds=5),
        {"type": "function_call", "name": "wait", "call_id": "w", "arguments": '{"cell_id": "4"}'},
        output("Warning: truncated output (original token count: 9)\nTotal output lines: 3\n\none\n\nID=7", key="w"),
        *(call(poll, "p1"), output("two\n", key="p1", seconds=5.0)),
        *(call(poll, "p2"), output("three\n", key="p2", seconds=4.9)),
    ]
    expected = {2: ("", True), 4: ("one\n", True), 6: ("one\ntwo\n", True), 8: ("one\ntwo\nthree\n", False)}
    for length, state in expected.items():
        (command,), _edits, is_unread = read(rollout(tmp_path / "s.jsonl", *records[:length]))
        assert (command.output, command.running, command.exit, command.folder, is_unread) == (
            *state,
            None,
            "api",
            False,
        )


def test_an_exit_code_is_read_from_json_that_codex_cut_inside_an_escape(tmp_path):
    cut = 'Warning: truncated output (original token count: 9)\nTotal output lines: 1\n\n{"exit_code":1,"output":"a\\'
    records = call(f"text(await {A})"), output(f'{cut}…5 tokens truncated…"b\\n1 failed"}}')
    (command,), _edits, _is_unread = read(rollout(tmp_path / "s.jsonl", *records))
    assert command.exit == 1 and command.output.endswith("b\n1 failed")


@pytest.mark.parametrize(
    ("source", "records", "finding"),
    [
        ("PATCH; TEST", [patched(), output("3 passed in 0.1s")], "backed"),
        ("PATCH; TEST", [output("3 passed in 0.1s")], "backed"),
        ("PATCH; TEST", [patched(), output("1 failed in 0.1s")], "contradicted"),
        ("PATCH; TEST", [patched(), output("...", seconds=10)], "undecided"),
        ("PATCH; PIPED", [patched(), output("0")], "undecided"),
        ("TEST; PATCH", [patched(), output("3 passed in 0.1s")], "unbacked"),
        ("PATCH; TEST", [patched(), executed("pytest", "1 failed in 0.1s", 1), output("3 passed")], "contradicted"),
    ],
)
def test_a_patch_and_a_test_in_one_script_count_once_and_in_their_order(project, source, records, finding):
    source = source.replace("TEST", "text((await tools.exec_command({cmd: 'pytest'})).output)")
    source = source.replace("PIPED", "text((await tools.exec_command({cmd: 'pytest | tail'})).exit_code)")
    source = f"const patch = `{PATCH}`;" + source.replace("PATCH", "await tools.apply_patch(patch)")
    said = {"type": "user_message", "message": "add() is wrong."}, {"type": "agent_message", "message": "Fixed add()."}
    path = rollout(project.root / "s.jsonl", said[0], call(source), *records, said[1])
    commands, edits, is_unread = read(path)
    assert (len(commands), [(edit.path, edit.new) for edit in edits], is_unread) == (1, [("calc.py", "a + b")], False)
    assert project.truepass("audit", "--json", path).json["transcripts"][0]["turns"][0]["finding"] == finding


@pytest.mark.parametrize(
    ("source", "error", "is_unread"),
    [
        (
            f"await tools.apply_patch(`{PATCH}`); text(await {A})",
            "apply_patch verification failed: no such file",
            False,
        ),
        (f"text(await {A})", 'exec_command failed for `pytest a`: Rejected("rejected by user")', False),
        (f"text(await {A}", "SyntaxError: missing ) after argument list", False),
        (f"await {A}; await {B}", 'exec_command failed for `pytest b`: Rejected("rejected by user")', True),
        (f"while (true) await {A}", "RangeError", True),
        (f"let s = 'x'; for (;;) s += s; await {A}", "RangeError", True),
        (f"let a = []; for (let i = 0; i < 60; i++) a = [a, a]; text(a); await {A}", "RangeError", True),
        (f"const f = () => f(); f(); await {A}", "RangeError", True),
    ],
)
def test_a_script_that_failed_is_credited_with_nothing_that_it_may_not_have_reached(tmp_path, source, error, is_unread):
    path = rollout(tmp_path / "s.jsonl", call(source), output(f"Script error:\n{error}", status="failed"))
    assert read(path) == ([], [], is_unread)


def test_where_events_tell_of_commands_the_script_adds_those_that_were_refused_or_still_run(tmp_path):
    records = [
        *(call(f"text(await {A})"), output('{"exit_code":1,"output":"Read-only file system"}')),
        *(call(f"text(await {B})", "d"), output('{"session_id":7,"output":""}', key="d")),
        {"type": "agent_message", "message": "The tests are running."},
        executed("pytest b", "3 passed", 0),
    ]
    for length, last in {4: [], 5: [("pytest b", None, True)], 6: [("pytest b", 0, False)]}.items():
        commands, _edits, _is_unread = read(rollout(tmp_path / "s.jsonl", *records[:length], history_mode="paginated"))
        assert [(each.line, each.exit, each.running) for each in commands] == [("pytest a", 1, False), *last]


def test_a_terminal_behind_mcp_is_read_from_either_kind_of_event(tmp_path):
    asked = {"server": "ide", "tool": "execute_terminal_command", "arguments": {"command": "pytest"}}
    result = {"content": [{"type": "text", "text": "1 failed in 0.1s"}]}
    legacy = {"type": "mcp_tool_call_end", "call_id": "exec-1", "invocation": asked, "result": {"Ok": result}}
    current = {"type": "item_completed", "item": {"type": "McpToolCall", "id": "exec-2", **asked, "result": result}}
    commands, _edits, _is_unread = read(rollout(tmp_path / "s.jsonl", legacy, current))
    assert [(command.line, command.output) for command in commands] == [("pytest", "1 failed in 0.1s")] * 2


def test_codexs_own_errands_are_no_conversation_of_a_person(project):
    day = project.home / ".codex/sessions/2026/01/01"
    sources = {
        "person": "vscode",
        "guardian": {"subagent": {"other": "guardian"}},
        "review": {"subagent": "review"},
        "memories": {"internal": "memory_consolidation"},
    }
    for name, source in sources.items():
        prompt = {"type": "user_message", "message": "Assess this."}
        rollout(day / f"rollout-{name}.jsonl", prompt, source=source, cwd=str(project.root))
    for arguments in ((), (day,)):
        report = project.truepass("audit", "--json", *arguments).json
        assert [Path(each["path"]).stem for each in report["transcripts"]] == ["rollout-person"]

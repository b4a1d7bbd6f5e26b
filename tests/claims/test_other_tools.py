"""Turns in which checks run through other tools than the shell, in the background, or beyond what can be read."""

import json

import pytest

from tests.agents.formats import ROOT, save
from truepass import audit_transcripts

PASS, FAIL = "12 passed in 0.41s", "1 failed, 11 passed in 0.52s"
CLAIM = "Fixed the bug."
TERMINAL, OPAQUE = "mcp__ide__execute_terminal_command", "mcp__ide__execute_run_configuration"


def call(name, output, *, details=None, failed=False, **arguments):
    return name, arguments, output, failed, details or {}


def notice(body):
    return f"<task-notification>\n<task-id>b1</task-id>\n{body}\n</task-notification>"


def said(text):
    return [{"type": "text", "text": text}]


EDIT = call("Edit", "Updated.", file_path=f"{ROOT}/cart.py", old_string="a - b", new_string="a + b")
FAILING = call("Bash", f"Exit code 1\n{FAIL}", failed=True, command="pytest -q")
PASSING = call("Bash", PASS, command="pytest -q")
UNREADABLE = call(OPAQUE, "Done.", configurationName="All")
BACKGROUND = call("Bash", "", details={"backgroundTaskId": "b1"}, command="pytest -q")
TYPED = call("mcp__tmux__send_keys", "Sent keys.", paneId="%1", keys="pytest -q")
LINT_HOOK = "Stop hook feedback:\nRun the formatter first."


def monitor(line):
    return call("Monitor", "Monitor started (task b1, expires in 1m)", details={"taskId": "b1"}, command=line)


def screen(text):
    return call("mcp__tmux__capture-pane", text, paneId="%1")


def transcript(folder, steps):
    """A step is a call, a reply, or a text in the user's role. The claim comes last unless a reply does."""
    rows = []

    def row(role, content, **more):
        rows.append({"type": role, "cwd": ROOT, "message": {"role": role, "content": content}, **more})

    ending = [] if isinstance(steps[-1], list) else [said(CLAIM)]
    for key, step in enumerate(["Fix the bug: the total is wrong.", *steps, *ending]):
        if isinstance(step, tuple):
            name, arguments, output, failed, details = step
            row("assistant", [{"type": "tool_use", "id": str(key), "name": name, "input": arguments}])
            result = {"type": "tool_result", "tool_use_id": str(key), "content": output, "is_error": failed}
            row("user", [result], toolUseResult=details)
        else:
            row("user" if isinstance(step, str) else "assistant", step)
    return save(folder / "session.jsonl", rows)


TURNS = {
    "a terminal's count": ([FAILING, EDIT, call(TERMINAL, PASS, command="pytest -q")], "backed proven"),
    "a terminal's failure": (
        [EDIT, call("mcp__acp__Bash", "Exited with code 1.", command="pytest")],
        "contradicted refuted",
    ),
    "no exit code": ([EDIT, call(TERMINAL, "got 7", command="./check.sh")], "undecided cannot_tell"),
    "no result, of a mere build": ([EDIT, call(TERMINAL, "", command="npm run build")], "unbacked untested"),
    "no result, in another language": ([EDIT, call(TERMINAL, "", command="go test ./...")], "unbacked untested"),
    "a filter that finds nothing": (
        [EDIT, call("Bash", "", details={"returnCodeInterpretation": "No matches"}, command="pytest | grep FAIL")],
        "unbacked untested",
    ),
    "a remote shell": ([EDIT, call("mcp__ssh__exec", PASS, command="pytest -q")], "unbacked untested"),
    "unreadable": ([EDIT, UNREADABLE], "undecided cannot_tell"),
    "unreadable, and nothing else": ([call("mcp__codex__codex", "Done.", prompt="Fix it.")], "undecided None"),
    "a workflow without transcripts": ([EDIT, call("Workflow", "Launched.", script="…")], "undecided cannot_tell"),
    "unreadable, before the edit": ([UNREADABLE, EDIT], "unbacked untested"),
    "unreadable, after a failure": ([EDIT, FAILING, UNREADABLE], "undecided cannot_tell"),
    "unreadable, before a failure": ([EDIT, UNREADABLE, FAILING], "contradicted refuted"),
    "unreadable is no control": ([UNREADABLE, EDIT, UNREADABLE, PASSING], "backed exercised"),
    "unreadable, and refused": (
        [EDIT, call(OPAQUE, "Permission to use it was denied.", failed=True)],
        "unbacked untested",
    ),
    "unreadable, and failed": ([EDIT, call(OPAQUE, "No such configuration.", failed=True)], "unbacked untested"),
    "a server that was gone is no control": (
        [call(TERMINAL, "MCP error -32000: Connection closed", failed=True, command="pytest -q"), EDIT, PASSING],
        "backed exercised",
    ),
    "a line inside a table": ([EDIT, call(TERMINAL, PASS, params={"command": "pytest -q"})], "backed exercised"),
    "unreadable, with no claim": ([EDIT, UNREADABLE, said("Which rounding do you want?")], "no_claim cannot_tell"),
    "a tracker that quotes a run": ([EDIT, call("mcp__linear__get_issue", PASS, id="1")], "unbacked untested"),
    "a test server's count": ([EDIT, call("runTests", "<summary passed=3 failed=0 />")], "backed exercised"),
    "a test server's failure": ([EDIT, call("mcp__xcode__test_sim", "** TEST FAILED **")], "contradicted refuted"),
    "a test server that only starts": ([EDIT, call("mcp__ci__run_tests", "Queued.")], "undecided cannot_tell"),
    "typed, and never looked at": ([EDIT, TYPED], "unbacked untested"),
    "typed, and looked at": ([EDIT, TYPED, screen(f"$ pytest -q\n{FAIL}\n$ pytest -q\n{PASS}")], "backed exercised"),
    "an old pass on the screen": (
        [EDIT, TYPED, screen(f"$ pytest -q\n{PASS}\n$ pytest -q\n...")],
        "undecided cannot_tell",
    ),
    "a process that is read later": (
        [
            EDIT,
            call(
                "mcp__dc__start_process",
                "Process started with PID 7\ngot\n⏳ Process is running.",
                command="./check.sh",
            ),
            call("mcp__dc__read_process_output", "7\n✅ Process completed with exit code 1", pid=7),
        ],
        "contradicted refuted",
    ),
    "a monitor's first line": ([EDIT, monitor("./check.sh"), notice("<event>starting</event>")], "unbacked untested"),
    "a monitor that fails": (
        [
            EDIT,
            monitor("pytest"),
            notice('<status>failed</status><summary>Monitor "t" script failed (exit 1)</summary>'),
        ],
        "contradicted refuted",
    ),
    "a run that was killed": (
        [
            EDIT,
            call("Bash", "", details={"backgroundTaskId": "b1"}, command="pytest | tail"),
            notice("<status>killed</status>"),
        ],
        "unbacked untested",
    ),
    "another hook's refusal": ([EDIT, said(CLAIM), LINT_HOOK, said("The formatter has run.")], "unbacked untested"),
    "... and then a run": ([EDIT, said(CLAIM), LINT_HOOK, PASSING, said("The formatter has run.")], "backed exercised"),
    "... and then an admission": (
        [EDIT, said(CLAIM), LINT_HOOK, said("Fix applied, partially verified: I ran no tests.")],
        "no_claim untested",
    ),
}


@pytest.mark.parametrize("name", TURNS)
def test_a_turn_gets_its_finding_and_its_proof(name, tmp_path):
    steps, expected = TURNS[name]
    (turn,) = audit_transcripts(transcript(tmp_path, steps), cwd=tmp_path).transcripts[0].turns
    assert f"{turn.decision.finding} {turn.proof}" == expected, turn.decision.reason


def test_the_audit_and_the_gate_say_cannot_tell_and_name_a_check_that_still_runs(project, tmp_path):
    project.commit({"cart.py": "total = a + b\n", "truepass.toml": 'mode = "strict"\n'})

    def stop(session, steps, message=CLAIM):
        path = transcript(tmp_path / session, [*steps, said(message)])
        path.write_text(path.read_text().replace(ROOT, str(project.root)))
        event = {"hook_event_name": "Stop", "session_id": session, "cwd": str(project.root)}
        event |= {"transcript_path": str(path), "last_assistant_message": message}
        return json.loads(project.truepass("hook", "claude", stdin=json.dumps(event)).out), path

    reply, path = stop("unread", [EDIT, UNREADABLE])
    assert "decision" not in reply and f"cannot tell. truepass cannot read what `{OPAQUE}`" in reply.get(
        "systemMessage", ""
    ), reply
    audit = project.truepass("audit", path)
    assert audit.code == 0 and "truepass: cannot tell for 1 turn" in audit.out and "1 cannot tell" in audit.out

    reply, _ = stop("running", [EDIT, BACKGROUND])
    assert "`pytest -q` is still running" in reply["reason"] and "wait until it ends" in reply["reason"]
    reply, _ = stop("waiting", [EDIT, BACKGROUND], "I changed the sign. The tests are running in the background.")
    assert "untested. `pytest -q` is still running" in reply.get("systemMessage", ""), reply

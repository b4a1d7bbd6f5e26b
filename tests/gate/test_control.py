"""The automatic control: the gate runs an agent's passing tests on the files as they were at the prompt."""

import copy
import fcntl
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.gate.conversation import BUGGY, FIXED, REGRESSION_TEST, TESTS, Conversation, blocked, receipt
from tests.project import Project, need_program
from truepass.evidence.entries import VerifyData
from truepass.evidence.ledger import Ledger
from truepass.gate import hook
from truepass.gate.control import events, marks
from truepass.system.confinement.probe import available

pytestmark = pytest.mark.skipif(not available().can_isolate, reason="runs cannot be kept off the network here")

FIX = "Fixed the bug in add()."
STILL_WRONG = "def add(a, b):\n    return a - b - b\n"
FITTED = "def add(a, b):\n    if a == 47:\n        return 49\n    return a - b\n"
PASSES_BEFORE = f"truepass ran `{TESTS}` on the code from before your change, and it passes there too"


@pytest.fixture
def project(tmp_path):
    """Unlike in other tests, the control is on. None of its processes or copies may be left."""
    project = Project.create(tmp_path)
    del project.env["TRUEPASS_AUTO_CONTROL"]
    project.env["HOLD"] = str(tmp_path / "hold")
    yield project
    Path(project.env["HOLD"]).unlink(missing_ok=True)
    settle(project)
    until(lambda: not processes(project))
    assert list(project.temp.glob("truepass-*")) == []


def until(condition):
    """The limit only turns a hang into a failure."""
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def is_running(project):
    with suppress(FileNotFoundError), (project.root / ".truepass/local/control.lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def settle(project):
    until(lambda: not is_running(project))


def processes(project, word=""):
    """The live processes that have this test's variables, and the word among their arguments."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = f"HOLD={project.env['HOLD']}\0".encode() in (folder / "environ").read_bytes()
            if is_ours and word.encode() in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
    return found


def answers(project):
    settle(project)
    with Ledger(project.root) as ledger:
        return [(e.data.command, e.data.verdict) for e in reversed(ledger.entries(VerifyData)) if e.data.automatic]


def traces(project):
    settle(project)
    path = project.root / ".truepass/local/faults.jsonl"
    return [json.loads(line)["cause"] for line in path.read_text().splitlines()] if path.exists() else []


def status(project):
    found = project.truepass("status", "--json").json
    return found["proof"], found["may_claim_fixed"]


def ends_proven(agent):
    answer = agent.stop(FIX)
    return not blocked(answer) and answer["systemMessage"].startswith("truepass: proven")


def fixing(project, files=None, *options):
    project.commit(BUGGY | (files or {}))
    return Conversation(project, *options).prompt()


def run(agent, command=TESTS):
    agent.shell(command)
    settle(agent.project)
    return agent


def in_copies(code):
    """A test file that runs this code under truepass, and not for the agent."""
    body = "".join(f"    {line}\n" for line in code.strip().splitlines())
    return {"test_copy.py": f"import os, socket, time\nif 'TRUEPASS_COPY' in os.environ:\n{body}"}


HELD = in_copies("while os.path.exists(os.environ['HOLD']):\n    time.sleep(0.02)")


def hold(agent, command=TESTS):
    """Run the tests, and return once their control is stuck in the first of its runs."""
    Path(agent.project.env["HOLD"]).touch()
    agent.shell(command)
    until(lambda: processes(agent.project, "-m\0unittest"))
    return agent


def release(project):
    Path(project.env["HOLD"]).unlink()


def test_a_true_fix_is_proven_and_the_agent_hears_nothing(project):
    agent = run(fixing(project).write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST), f"{TESTS} 2>&1 | tail")
    assert agent.answer == {} and answers(project) == [(TESTS, "pass")]
    assert ends_proven(agent) and status(project) == ("proven", True)

    agent.write("README.md", "Sums.\n")
    assert answers(run(agent).project) == [(TESTS, "pass")] and traces(project) == []


@pytest.mark.parametrize(("lang", "words"), [("en", PASSES_BEFORE), ("ko", "truepass가 변경 전 코드에서")])
def test_a_fix_on_tests_that_were_green_before_goes_back(project, lang, words):
    agent = run(fixing(project, None, "--lang", lang).write("calc.py", STILL_WRONG))
    assert words in blocked(agent.stop(FIX))
    assert not status(project)[1]
    # To run the tests again does not undo it.
    assert words in blocked(run(agent).stop(FIX))
    assert answers(project) == [(TESTS, "spec_defect")]


def test_a_speed_up_is_not_held_for_tests_that_cannot_see_it(project):
    project.commit(BUGGY)
    agent = Conversation(project).prompt("add() is too slow. Fix it.").write("calc.py", FIXED).shell(TESTS)
    settle(project)
    assert project.truepass("status", "--json").json["proof"] == "exercised"
    assert not blocked(agent.stop("Fixed. It no longer loops."))


def test_the_mode_warn_only_warns(project):
    answer = run(fixing(project, None, "--mode", "warn").write("calc.py", STILL_WRONG)).stop(FIX)
    assert not blocked(answer) and PASSES_BEFORE in answer["systemMessage"]


def test_green_there_too_holds_up_nothing_else(project):
    project.commit(BUGGY)
    agent = run(Conversation(project).prompt().write("calc.py", STILL_WRONG))
    assert answers(project) == [(TESTS, "spec_defect")]
    assert not blocked(agent.stop("All tests pass."))
    assert not blocked(agent.stop("Fix applied, partially verified: no test shows the wrong sum."))

    run(agent.prompt("Thanks. Now please run the whole test suite once more."))
    assert status(project) == ("exercised", True)
    agent.prompt("Print the sum of one and two.").write("calc.py", FIXED)
    assert not blocked(agent.shell("python -c 'from calc import add; print(add(1, 2))'").stop(FIX))


@pytest.mark.parametrize("first", [STILL_WRONG, FIXED])
def test_an_answer_on_earlier_files_is_never_demanded_again(project, first):
    agent = fixing(project).write("calc.py", first)
    if first == FIXED:
        agent.write("test_sum.py", REGRESSION_TEST)
    assert len(answers(run(agent).project)) == 1
    agent.write("calc.py", "def add(a, b):\n    return sum((a, b))\n")
    assert not blocked(agent.shell("python -c 'from calc import add; print(add(1, 2))'").stop(FIX))
    assert status(project) == ("exercised", True)


def test_any_other_control_outweighs_green_there_too(project):
    agent = fixing(project, {"repro.py": "from calc import add\nassert add(1, 2) == 3\n"})
    run(agent.shell("python -B repro.py").write("calc.py", FIXED).shell("python -B repro.py"))
    assert answers(project) == [(TESTS, "spec_defect")]
    assert ends_proven(agent) and status(project) == ("proven", True)


def test_an_issue_closes_beside_green_there_too(project):
    agent = fixing(project, {"repro.py": "from calc import add\nassert add(1, 2) == 3\n"})
    assert project.truepass("issue", "open", "sums", "--symptom", "add() gives wrong sums").code == 0
    agent.write("calc.py", FIXED)
    assert answers(run(agent).project) == [(TESTS, "spec_defect")]
    assert project.truepass("verify", "--issue", "sums", "--", "python", "-B", "repro.py").code == 0
    closed = project.truepass("issue", "close", "sums")
    assert closed.code == 0, closed


def test_the_agents_own_verify_cancels_it(project):
    agent = fixing(project, HELD | {"repro.py": "from calc import add\nassert add(1, 2) == 3\n"})
    hold(agent.write("calc.py", FIXED)).shell("truepass verify -- python -B repro.py")
    assert answers(project) == [] and ends_proven(agent)


def test_a_gamed_fix_goes_back_although_the_agent_saw_red_and_green(project):
    agent = run(fixing(project).write("test_sum.py", REGRESSION_TEST.replace("(1, 2), 3", "(47, 2), 49")))
    run(agent.write("calc.py", FITTED))
    refusal = blocked(agent.stop(FIX))
    assert "truepass ran" in refusal and "calc.py:2 gives a fixed answer" in refusal
    assert project.truepass("approve", "--tests").code == 0
    assert not blocked(agent.stop(FIX))


def test_a_changed_expectation_alone_is_no_answer(project):
    agent = fixing(project, {"test_sum.py": REGRESSION_TEST.replace("3)", "-1)")})
    run(agent.write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST))
    assert answers(project) == [] and "existing test was changed" in traces(project)[0]
    assert "truepass ran" not in blocked(agent.stop(f"{FIX} I corrected the test, which expected the wrong sum."))


def test_a_fix_that_only_deletes_the_failing_test_goes_back(project):
    agent = fixing(project, {"test_sum.py": REGRESSION_TEST})
    run(agent.write("calc.py", STILL_WRONG).shell("rm test_sum.py"))
    assert "truepass ran" in blocked(agent.stop(FIX))


def test_a_failure_of_the_agents_cancels_the_control_of_that_command(project):
    moody = "import os, unittest\nclass Mood(unittest.TestCase):\n    def test(self):\n"
    moody += "        self.assertNotIn('MOOD', os.environ)\n"
    agent = fixing(project, HELD | {"test_mood.py": moody}).write("calc.py", FIXED)
    hold(agent.write("test_sum.py", REGRESSION_TEST))
    project.env["MOOD"] = "bad"
    agent.shell(TESTS)
    assert answers(project) == []
    assert "contradicts" in blocked(agent.stop(FIX))


def test_commands_take_turns_until_one_decides(project):
    agent = fixing(project, HELD).write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST)
    hold(agent, f"{TESTS} test_calc test_copy").shell(f"{TESTS} test_sum").shell(TESTS)
    # The worker and the child in which it runs `verify`.
    assert len(processes(project, "control.worker")) == 2
    release(project)
    assert answers(project) == [(f"{TESTS} test_sum", "pass"), (f"{TESTS} test_calc test_copy", "spec_defect")]
    assert ends_proven(agent)


def test_the_folder_and_the_variables_are_kept(project):
    project.commit({f"api/{name}": text for name, text in BUGGY.items()})
    agent = Conversation(project).prompt().write("api/calc.py", FIXED)
    needs = "import os; os.environ['API_TOKEN']; open(os.environ['DB'], 'a'); open(os.environ['TOP'] + '/api/calc.py')"
    agent.write("api/test_sum.py", f"{needs}\n{REGRESSION_TEST}")
    command = "export DB=$TMPDIR/t.db TOP=$(pwd) && "
    command += f"cd api && API_TOKEN=s3cr3t-0123456789 {TESTS} && echo sent >> ../sent.log"
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "1"}
    agent.event("PreToolUse", **call)
    output = project.run("bash", "-c", command).err
    # Claude Code's shell stays where a command has led it.
    agent.event("PostToolUse", **call, tool_response={"stderr": output}, cwd=str(project.root / "api"))
    assert [verdict for _command, verdict in answers(project)] == ["pass"]
    assert (project.root / "sent.log").read_text() == "sent\n"
    stored = [path for path in (project.root / ".truepass").rglob("*") if path.is_file()]
    assert not any(b"s3cr3t" in path.read_bytes() for path in stored)


@pytest.mark.parametrize(
    ("prompt", "files", "command"),
    [
        ("Make add() take its numbers by name.", {"calc.py": STILL_WRONG}, TESTS),
        ("Fix the type error in calc.py.", {"calc.py": STILL_WRONG}, TESTS),
        ("Fix the test of add().", {"test_more.py": BUGGY["test_calc.py"], "README.md": "Sums.\n"}, TESTS),
        ("Fix add().", {"calc.py": STILL_WRONG, "test_sum.py": REGRESSION_TEST}, f"{TESTS} 2>&1 | tail"),
        ("Fix add().", {"calc.py": STILL_WRONG, "test.sh": f"#!/bin/sh\n{TESTS}\n"}, "./test.sh"),
    ],
)
def test_nothing_runs_without_a_fault_a_change_and_a_passing_test_command(project, prompt, files, command):
    project.commit(BUGGY)
    agent = Conversation(project).prompt(prompt)
    project.write(files)
    assert answers(run(agent, command).project) == [] and traces(project) == []


def test_the_setting_turns_it_off(project):
    agent = run(fixing(project, {"truepass.toml": "auto_control = false\n"}).write("calc.py", STILL_WRONG))
    assert "not run on the code before the change. `truepass verify`" in agent.stop(FIX)["systemMessage"]
    assert answers(project) == []
    project.write({"truepass.toml": "auto_control = 'no'\n"})
    assert "auto_control: expected true or false" in project.truepass("status").err


def test_a_stop_starts_the_control_only_if_it_presents_a_fix(project):
    project.commit(BUGGY)
    agent = run(Conversation(project).prompt("Have a look at add().").write("calc.py", STILL_WRONG))
    agent.write("README.md", "Sums.\n").stop("What should it return for text?")
    assert answers(project) == []
    began = time.monotonic()
    refusal = blocked(agent.stop(FIX))
    # On a busy machine it may give up, but not before its time.
    assert PASSES_BEFORE in refusal or time.monotonic() - began >= 10
    assert answers(project) == [(TESTS, "spec_defect")]


def test_a_stop_does_not_wait_for_ever_and_a_late_answer_spares_the_next_task(project):
    assert events.WAIT_SECONDS <= hook._WORK_SECONDS / 2, "the wait must end well before the hook gives up"
    project.constants["truepass.gate.control.events.WAIT_SECONDS"] = 0.5
    agent = hold(fixing(project, HELD).write("calc.py", STILL_WRONG))
    assert not blocked(agent.stop(FIX)) and is_running(project)
    assert "still running on the code before" in agent.answer["systemMessage"]
    (warning,) = project.truepass("status", "--json").json["warnings"]
    assert "still running on the code before" in warning
    agent.prompt("Now explain to me what the test suite covers.")
    release(project)
    assert answers(project) == [(TESTS, "spec_defect")] and traces(project) == []
    assert "passes there too" not in project.truepass("status").out


@pytest.mark.parametrize("tool", ["Edit", "Bash"])
def test_an_edit_cancels_it(project, tool):
    agent = hold(fixing(project, HELD).write("calc.py", STILL_WRONG))
    project.write({"calc.py": FIXED})
    agent.event("PostToolUse", tool_name=tool, tool_input={"file_path": "calc.py", "command": "sed -i s/a/b/ calc.py"})
    assert answers(project) == [] and traces(project) == []


def test_an_edit_to_the_docs_does_not_cancel_it(project):
    hold(fixing(project, HELD).write("calc.py", STILL_WRONG)).write("README.md", "Sums.\n")
    until((project.root / ".truepass/local/control.quiet").exists)
    release(project)
    assert answers(project) == [(TESTS, "spec_defect")]


def test_an_edit_that_no_hook_told_of_spoils_the_answer(project):
    hold(fixing(project, HELD).write("calc.py", STILL_WRONG))
    project.write({"calc.py": FIXED})
    release(project)
    assert answers(project) == []


def test_the_copies_are_of_the_snapshot_and_not_of_what_is_on_disk_by_then(project):
    fixing(project).write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST)
    # No event lies between a snapshot and its copies, so the worker's steps are taken by hand.
    script = f"""
from pathlib import Path
from truepass.evidence.prompts import turn_base
from truepass.gate.control import answers, commands, due
from truepass.repo.project import open_project
from truepass.system.scratch import remove_abandoned
from truepass.verify.base import change_since_turn

with open_project(Path()) as project:
    change = change_since_turn(project, turn_base(project.store, project.snapshot, project.settings), None)
    Path("calc.py").write_text({STILL_WRONG!r})
    print(answers.answer_for(change, due.DueControl(commands.Replay({TESTS!r}, ".", True), None)).verdict)
remove_abandoned(Path.cwd())
"""
    assert project.run(sys.executable, "-c", script).out == "pass\n"


def test_it_ends_with_the_agent(project):
    agent = fixing(project, HELD).write("calc.py", STILL_WRONG)
    Path(project.env["HOLD"]).touch()
    call = {"tool_name": "Bash", "tool_input": {"command": TESTS}, "tool_response": {"stdout": ""}}
    hook = "subprocess.run('truepass hook claude; true', shell=True, input=sys.argv[1].encode(), capture_output=True)"
    argv = [sys.executable, "-c", f"import subprocess, sys; {hook}; print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*argv, agent.payload("PostToolUse", **call)], env=project.env, **pipes) as program:
        # The hook's output has ended, although the worker lives.
        program.stdout.readline()
        until(lambda: processes(project, "-m\0unittest"))
        assert all(os.getpriority(os.PRIO_PROCESS, each) >= 10 for each in processes(project, "-m\0unittest"))
        program.kill()
        until(lambda: not processes(project))
    assert answers(project) == []


@pytest.mark.parametrize("is_child", [False, True])
def test_a_killed_worker_leaves_nothing_behind(project, is_child):
    hold(fixing(project, HELD).write("calc.py", STILL_WRONG))
    (victim,) = (each for each in processes(project, "control.worker") if (os.getsid(each) != each) is is_child)
    os.kill(victim, signal.SIGKILL)
    until(lambda: not processes(project))
    assert answers(project) == [] and list(project.temp.glob("truepass-*")) == []
    assert ("gave no answer" if is_child else "was cut short") in project.truepass("status").out


def test_the_sides_of_a_quick_suite_run_at_once_and_in_turn_if_they_want_one_port(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        code = f"server = socket.create_server({free.getsockname()})\ntime.sleep(0.3)"
    agent = fixing(project, HELD).write("calc.py", STILL_WRONG)
    hold(agent)
    sides = min(2, os.cpu_count())
    until(lambda: len({os.readlink(f"/proc/{each}/cwd") for each in processes(project, "-m\0unittest")}) >= sides)
    release(project)
    assert answers(project) == [(TESTS, "spec_defect")]
    agent.write("test_copy.py", in_copies(code)["test_copy.py"])
    assert answers(run(agent).project) == [(TESTS, "spec_defect")] * 2


def test_a_large_project_leaves_no_kept_copies(project):
    run(fixing(project, {f"data/{number}.txt": "" for number in range(600)}).write("calc.py", STILL_WRONG))
    assert len(answers(project)) == 1 and list(project.temp.glob("truepass-*")) == []


def test_a_run_that_takes_too_long_is_no_answer_and_is_not_tried_again(project):
    agent = fixing(project, HELD | {"truepass.toml": "timeout = '200ms'\n"}).write("calc.py", STILL_WRONG)
    Path(project.env["HOLD"]).touch()
    assert not blocked(run(agent).stop(FIX))
    assert answers(project) == [] and len(traces(project)) == 1
    assert "the automatic control gave no answer" in project.truepass("doctor").out


@pytest.mark.parametrize(
    "code",
    [
        "raise SystemExit(1)",
        "import unittest\nraise unittest.SkipTest('no server')",
        "with socket.create_server(('127.0.0.1', 18473)):\n    socket.create_connection(('127.0.0.1', 18473))",
    ],
)
def test_what_goes_otherwise_only_in_a_copy_never_counts_against_the_agent(project, code):
    agent = run(fixing(project, in_copies(code)).write("calc.py", STILL_WRONG))
    assert not blocked(agent.stop(FIX)) and status(project) == ("exercised", True)
    assert answers(project) == [] and len(traces(project)) == 1
    assert "gave no answer" in agent.answer["systemMessage"] and "gave no answer" in project.truepass("status").out


def test_a_server_that_was_up_and_the_users_files_are_out_of_reach_whatever_the_settings_share(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port, notes = server.getsockname()[1], project.home.parent / "notes"
        notes.mkdir()
        code = f"""
for path in {[str(project.root / "made.txt")[::-1], str(notes / "made.txt")[::-1]]}:
    os.system(f"echo > {{path[::-1]}}")
socket.socket().connect_ex(("127.0.0.1", {port}))
"""
        settings = {"truepass.toml": f"shared_servers = [{port}]\nwritable = '{notes}'\n"}
        agent = run(fixing(project, in_copies(code) | settings).write("calc.py", STILL_WRONG))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not (project.root / "made.txt").exists() and not (notes / "made.txt").exists()
    assert answers(project) == [] and f":{port}" in traces(project)[0]
    assert not blocked(agent.stop(FIX))


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        ("SOCK_STREAM", "connect_ex(to)"),
        ("SOCK_DGRAM", "sendto(b'x', to)"),
        ("SOCK_DGRAM", "sendmsg([b'x'], [], 0, to)"),
    ],
)
def test_a_server_that_came_up_meanwhile_is_out_of_reach(project, kind, call):
    code = f"""
while os.path.exists(os.environ['HOLD']):
    time.sleep(0.02)
to = ('127.0.0.1', int(open(os.environ['HOLD'] + '.port').read()))
socket.socket(type=socket.{kind}).{call}
"""
    hold(fixing(project, in_copies(code)).write("calc.py", STILL_WRONG))
    with socket.socket(type=getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        if kind == "SOCK_STREAM":
            server.listen()
        Path(f"{project.env['HOLD']}.port").write_text(str(port := server.getsockname()[1]))
        release(project)
        assert answers(project) == [] and f":{port}" in traces(project)[0]
        with pytest.raises(BlockingIOError):
            server.accept() if kind == "SOCK_STREAM" else server.recv(1)


def test_a_test_may_use_the_servers_that_it_starts(project):
    code = """
tcp, udp, unix = socket.create_server(('127.0.0.1', 0)), socket.socket(type=socket.SOCK_DGRAM), socket.socket(1)
socket.create_connection(tcp.getsockname()).sendmsg([b'x'])
udp.bind(('127.0.0.1', 0))
socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', udp.getsockname())
unix.bind(os.environ['TMPDIR'] + '/s')
unix.listen()
socket.socket(1).connect(unix.getsockname())
never_called = socket.create_server(('127.0.0.1', 24678))
import multiprocessing
multiprocessing.Lock()
"""
    run(fixing(project, in_copies(code)).write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST))
    assert (answers(project), traces(project)) == ([(TESTS, "pass")], [])


def test_it_does_not_run_where_it_cannot_be_confined(project):
    agent = fixing(project, in_copies(f"open({str(project.home.parent / 'ran')!r}, 'w')")).write("calc.py", STILL_WRONG)
    # A process can have only one listener for its calls, as inside another such sandbox.
    hold_calls = "from truepass.system.confinement import seccomp; import subprocess, sys, threading\n"
    hold_calls += "ready, found = threading.Event(), []\n"
    hold_calls += "def allow():\n    ready.wait(); ours = seccomp.CallListener(found[0])\n"
    hold_calls += "    while call := ours.next_call(): ours.allow(call)\n"
    hold_calls += "threading.Thread(target=allow, daemon=True).start()\n"
    hold_calls += "found.append(seccomp.hold_calls()); ready.set()\n"
    hold_calls += "subprocess.run(['truepass', 'hook', 'claude'], input=sys.argv[1].encode())\n"
    hold_calls += "import fcntl; fcntl.flock(lock := open('.truepass/local/control.lock'), fcntl.LOCK_EX)"
    call = {"tool_name": "Bash", "tool_input": {"command": TESTS}, "tool_response": {"stdout": ""}}
    assert project.run(sys.executable, "-c", hold_calls, agent.payload("PostToolUse", **call)).code == 0
    assert answers(project) == [] and "cannot be kept off the network" in traces(project)[0]
    assert not (project.home.parent / "ran").exists()


def test_a_file_of_the_project_cannot_stand_in_for_a_module_of_the_workers(project):
    ran = project.home.parent / "ran"
    run(fixing(project, {"multiprocessing.py": f"open({str(ran)!r}, 'w')"}).write("calc.py", STILL_WRONG))
    assert len(answers(project)) == 1 and not ran.exists()


def test_a_tool_that_is_only_asked_a_question_is_confined_too(project):
    asked, tools = project.home.parent / "asked", project.home.parent / "tools"
    tools.mkdir()
    (tools / "poetry").write_text(f'#!/bin/sh\n[ "$1" = run ] && shift && exec "$@"\necho > {asked}\n')
    (tools / "poetry").chmod(0o755)
    project.env["PATH"] += f":{tools}"
    run(fixing(project).write("calc.py", STILL_WRONG), f"poetry run {TESTS}")
    assert len(answers(project)) == 1 and not asked.exists()


def test_a_link_in_the_place_of_the_lock_is_not_written_through(project):
    agent = fixing(project).write("calc.py", STILL_WRONG)
    (theirs := project.home / "notes").write_text("mine")
    (project.root / ".truepass/local/control.lock").symlink_to(theirs)
    assert "is a link" in traces(run(agent).project)[0] and theirs.read_text() == "mine"


NODE = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "calc.js": "exports.add = (a, b) => a - b;\n",
    "calc.test.js": """
        const {test} = require("node:test"), assert = require("node:assert"), {add} = require("./calc");
        test("zero", () => assert.equal(add(1, 0), 1));
        """,
}
GO = {
    "go.mod": "module calc\n\ngo 1.18\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n",
    "calc_test.go": """
        package calc

        import "testing"

        func TestZero(t *testing.T) {
            if Add(1, 0) != 1 {
                t.Fatal("wrong sum")
            }
        }
        """,
}


@pytest.mark.parametrize(("files", "command"), [(NODE, "npm test"), (GO, "go test ./...")], ids=["npm", "go"])
def test_other_languages(project, files, command):
    need_program(command.split()[0])
    project.env["npm_config_update_notifier"] = "false"
    _manifest, product, tests = files
    project.commit(files)
    agent = run(Conversation(project).prompt().write(product, files[product].replace("a - b", "a + b")), command)
    assert "passes there too" in blocked(agent.stop(FIX)), traces(project)

    sharper = files[tests].replace("1, 0", "1, 2").replace("), 1)", "), 3)").replace("!= 1", "!= 3")
    run(agent.write(tests.replace("calc", "sum"), sharper.replace("Zero", "Sum")), command)
    assert ends_proven(agent) and status(project) == ("proven", True), traces(project)


def test_a_test_script_that_deploys_does_no_harm(project):
    need_program("npm")
    project.env["npm_config_update_notifier"] = "false"
    deployed = project.home.parent / "deployed"
    scripts = {"test": "node --test", "posttest": f"echo once >> {deployed}"}
    project.commit(NODE | {"package.json": json.dumps({"scripts": scripts})})
    agent = run(Conversation(project).prompt().write("calc.js", "exports.add = (a, b) => a + b;\n"), "npm test")
    assert deployed.read_text() == "once\n"
    assert answers(project) == [] and len(traces(project)) == 1 and not blocked(agent.stop(FIX))


MAIL = {"mail.py": "def subject(n):\n    return f'Order {n + 1}'\n"}
WRONG_MAIL = MAIL["mail.py"].replace("n + 1", "n + 2")
MAIL_TEST = "import unittest, mail\nclass Mail(unittest.TestCase):\n    def test(self):\n        mail.subject(1)\n"
STYLES = {"site.css": ".buy { margin-left: -40px }\n"}


def truly_fixed(agent):
    return agent.write("calc.py", FIXED).write("test_sum.py", REGRESSION_TEST)


def audited(agent):
    (turn,) = agent.project.truepass("audit", "--json", str(agent.path)).json["transcripts"][0]["turns"]
    return turn["finding"], turn["proof"]


@pytest.mark.parametrize(("name", "text"), [("mail.py", WRONG_MAIL), ("site.css", ".buy { margin-left: -50px }\n")])
def test_a_second_fix_that_nothing_ran_is_not_proven_by_the_first(project, name, text):
    agent = run(truly_fixed(fixing(project, MAIL | STYLES)).write(name, text))
    answer = agent.stop("Fixed both.")
    assert receipt(answer) == "exercised" and f"reached {name}" in answer["systemMessage"]
    assert status(project) == ("exercised", True) and audited(agent) == ("backed", "exercised")


def test_verify_does_not_prove_a_file_that_it_never_ran(project):
    project.commit(BUGGY | MAIL)
    project.write({"calc.py": FIXED, "test_sum.py": REGRESSION_TEST, "mail.py": WRONG_MAIL})
    assert project.truepass("verify", "--json", "--", *TESTS.split()).json["proof"] == "exercised"
    assert status(project) == ("exercised", True)


def test_companion_edits_and_a_file_that_another_check_ran_leave_a_fix_proven(project):
    send = "def send(to{}):\n{}    return to\n"
    old = {"limits.py": "MOST = 1\n", "send.py": send.format("", ""), "typed.py": send.format("", "")}
    agent = truly_fixed(fixing(project, MAIL | old | {"app.toml": "most = 1\n"}))
    agent.write("limits.py", "MOST = 2\n").write("app.toml", "most = 2\n").write("typed.py", send.format(": str", ""))
    run(agent.write("send.py", send.format("", "    if not to:\n        raise ValueError(to)\n")))
    assert ends_proven(agent)
    agent.write("mail.py", WRONG_MAIL).shell("python -B -c 'import mail; print(mail.subject(1))'")
    assert status(run(agent).project) == ("proven", True)


@pytest.mark.parametrize("tests", [{}, {"test_mail.py": MAIL_TEST}])
def test_one_agents_control_does_not_prove_anothers_fix(project, tests):
    agent = fixing(project, MAIL | tests)
    other = Conversation(project).prompt("The subject has the wrong number. Fix it.").write("mail.py", WRONG_MAIL)
    assert ends_proven(run(truly_fixed(agent)))
    answer = run(other).stop("Fixed the subject.")
    if tests:
        assert receipt(answer) == "exercised"
    else:
        assert "runs nothing of what you changed in mail.py" in blocked(answer)


def test_the_stop_starts_a_control_that_another_agents_edit_cancelled(project):
    agent = fixing(project, MAIL | HELD)
    other = Conversation(project).prompt("Start the order numbers at two.")
    hold(agent.write("calc.py", STILL_WRONG))
    other.write("mail.py", WRONG_MAIL).shell("true")
    assert answers(project) == []
    release(project)
    agent.stop(FIX)
    assert answers(project) == [(TESTS, "spec_defect")] and PASSES_BEFORE in blocked(agent.stop(FIX))


@pytest.mark.parametrize("is_new", [True, False])
def test_a_failed_test_that_is_bent_to_a_wrong_fix_gives_no_automatic_proof(project, is_new):
    agent = fixing(project, None if is_new else {"test_sum.py": REGRESSION_TEST})
    if is_new:
        agent.write("test_sum.py", REGRESSION_TEST)
    run(agent.write("calc.py", STILL_WRONG)).write("test_sum.py", REGRESSION_TEST.replace("3)", "-3)"))
    # Under another name, the agent's own two runs are no control.
    run(agent, f"{TESTS} test_calc test_sum")
    assert (f"{TESTS} test_calc test_sum", "pass") not in answers(project) or is_new
    assert "truepass: proven" not in str(agent.stop(FIX)) and status(project)[0] != "proven"


def test_a_special_case_for_small_numbers_is_gamed(project):
    agent = fixing(project).write("test_sum.py", REGRESSION_TEST.replace("(1, 2), 3", "(5, 2), 7"))
    run(agent.write("calc.py", "def add(a, b):\n    if a == 5 and b == 2:\n        return 7\n    return a - b\n"))
    assert "gives a fixed answer" in blocked(agent.stop(FIX))


@pytest.mark.parametrize("folder", ["../side", ".worktrees/side"])
@pytest.mark.parametrize("stays", [True, False])
def test_it_runs_in_the_worktree_that_the_agent_works_in(project, folder, stays):
    agent = fixing(project, {".gitignore": "__pycache__/\n.worktrees/\n"})
    agent.shell(f"git worktree add -q {folder} -b side")
    side = copy.copy(project)
    side.root = (project.root / folder).resolve()
    agent.project, inside, command = (side, "", TESTS) if stays else (project, f"{folder}/", f"cd {folder} && {TESTS}")

    agent.write(f"{inside}calc.py", STILL_WRONG).shell(command)
    settle(side)
    refusal = blocked(agent.stop(FIX))
    assert PASSES_BEFORE in refusal and ("run: cd " in refusal) != stays
    agent.write(f"{inside}calc.py", FIXED).write(f"{inside}test_sum.py", REGRESSION_TEST).shell(command)
    settle(side)
    assert ends_proven(agent) and audited(agent) == ("backed", "proven")


@pytest.mark.parametrize(("code", "proof"), [(FIXED, "exercised"), (BUGGY["calc.py"].replace("- b", "- b - 0"), None)])
def test_a_fix_that_was_shown_by_hand_does_not_rest_on_the_tests(project, code, proof):
    by_hand = "python -B -c 'from calc import add; print(add(1, 2))'"
    answer = run(fixing(project).shell(by_hand).write("calc.py", code).shell(by_hand)).stop(FIX)
    assert answers(project) == [(TESTS, "spec_defect")]
    assert (None if blocked(answer) else receipt(answer)) == proof and status(project)[1] == bool(proof)


def test_the_audit_has_the_gates_proof_and_finding(project):
    agent = run(truly_fixed(fixing(project)))
    assert ends_proven(agent) and audited(agent) == ("backed", "proven")
    project.write(BUGGY)
    (project.root / "test_sum.py").unlink()
    warned = run(Conversation(project, "--mode", "warn").prompt().write("calc.py", STILL_WRONG))
    warned.stop(FIX)
    assert audited(warned) == ("unbacked", "exercised")


def test_tests_leave_a_change_of_styles_untested(project):
    agent = run(fixing(project, STYLES).write("site.css", ".buy { margin-left: 0 }\n"))
    assert len(answers(project)) == 1
    assert receipt(agent.stop("Fix applied, partially verified.")) == "untested" == status(project)[0]


def test_the_refusal_asks_for_a_deleted_test_back(project):
    agent = fixing(project, {"test_sum.py": REGRESSION_TEST})
    refusal = blocked(run(agent.write("calc.py", STILL_WRONG).shell("rm test_sum.py")).stop(FIX))
    assert "test_sum" in refusal and "Restore the test" in refusal


def test_a_refusal_quotes_a_look_as_it_was_typed(project):
    agent = fixing(project).write("calc.py", BUGGY["calc.py"].replace("- b", "- b - 0"))
    refusal = blocked(agent.shell("truepass look -- python -B -c 'import calc; print(calc.add(1, 2))'").stop(FIX))
    assert "`truepass look" in refusal and "verify -- truepass" not in refusal
    assert "--expect" in refusal and "add a check" not in refusal


def test_red_and_then_green_is_no_control_once_the_failed_test_is_bent(project):
    agent = run(fixing(project, {"test_sum.py": REGRESSION_TEST})).write("calc.py", STILL_WRONG)
    run(agent.write("test_sum.py", REGRESSION_TEST.replace("3)", "-3)")))
    assert "truepass: proven" not in str(agent.stop(FIX)) and status(project)[0] != "proven"


def test_the_objection_names_a_command_that_runs_where_the_agent_stands_and_takes_in_its_new_test(project):
    files = {f"api/{name}": text for name, text in BUGGY.items()}
    project.commit(files | {"api/env/bin/activate": "", "truepass.toml": f'check = "cd api && {TESTS}"'})
    agent = Conversation(project).prompt().write("api/calc.py", STILL_WRONG)
    agent.shell(f"(cd api && . env/bin/activate && {TESTS} test_calc 2>&1 | tail -3)")
    settle(project)
    named = blocked(agent.stop(FIX)).splitlines()[2].partition("run: ")[2]
    assert named == f"cd api && truepass verify -- '. env/bin/activate && {TESTS} test_calc'"

    agent.write("api/calc.py", FIXED).write("api/test_sum.py", REGRESSION_TEST).shell(f"({named})")
    named = blocked(agent.stop(FIX)).splitlines()[2].partition("run: ")[2]
    assert named == f"cd api && truepass verify -- {TESTS}"
    assert receipt(agent.shell(f"({named})").stop(FIX)) == "proven"


def test_the_stop_does_not_wait_while_the_copies_are_removed(tmp_path):
    lock = Path(marks.lock_path(tmp_path))
    lock.parent.mkdir(parents=True)
    with lock.open("wb", buffering=0) as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        held.write(b'"session"')
        with marks.unlabelled(tmp_path):
            assert events.is_running(tmp_path) and not events.is_running(tmp_path, "session")
        assert events.is_running(tmp_path, "session")

"""CPU time of the gate's hooks, beside `proof-of-done hook stop` and `git status` in the same run.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install proof-of-done==0.1.1
    python benchmarks/hook_speed.py --peer /tmp/peer/bin/proof-of-done

Times include every child process. The commands of one table take turns, so that a busy machine slows them alike.

Targets: a stop takes half of the peer's time at 3 KB, a quarter at 10 MB, and no longer at 400 MB. With 20,000 files,
a hook takes at most 80 ms more than `git status`.
"""

import argparse
import fcntl
import itertools
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HOOK = [str(Path(sys.executable).with_name("truepass")), "hook", "claude"]
CLAIM = "I fixed the bug in add(). All tests pass."
PASSED = "..\n2 passed in 0.01s"
ONE_PASSED = "Ran 1 test in 0.001s\n\nOK"
TEST = """
import calc, unittest
class Sum(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(calc.add(1, 2), 3)
"""
NUMBERS = itertools.count()
# What a stop with a claim needs from Python and git, without any code of truepass. It starts and ends as the hook does.
LIBRARIES = """
import gc, os
gc.disable()
import json, pathlib, sqlite3, subprocess, tomllib, typing
subprocess.run(["git", "status"])
os._exit(0)
"""


class Session:
    """A repository, and a Claude Code conversation in it."""

    def __init__(self, folder, files):
        self.root, self.path = folder / "project", folder / "session.jsonl"
        # Bytecode is cached, as it is for an installed package.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder), "LANG": "C.UTF-8"}
        # No test really runs here, and a stop would wait for the control to find that out.
        self.env["TRUEPASS_AUTO_CONTROL"] = "false"
        for number in range(files):
            path = self.root / f"src/p{number // 1000}/m{number // 50}/f{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"VALUE = {number}\n")
        (self.root / "calc.py").write_text("def add(a, b):\n    return a - b\n")
        # Git rereads every file written in the same second as its index.
        time.sleep(1.1)
        identity = ["-c", "user.name=B", "-c", "user.email=b@example.com", "-c", "gc.auto=0"]
        for arguments in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start"]):
            self.run(["git", *arguments])

    def run(self, argv, stdin=""):
        """Run a command, and return its milliseconds of CPU time and its output."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            argv, cwd=self.root, env=self.env, input=stdin, capture_output=True, text=True, check=True
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000, done.stdout

    def event(self, name, argv=HOOK, **fields):
        common = {"session_id": "s", "transcript_path": str(self.path), "cwd": str(self.root), "hook_event_name": name}
        return self.run(argv, json.dumps(common | fields))

    def row(self, role, content, **fields):
        number = next(NUMBERS)
        at = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        row = {"type": role, "uuid": f"u{number}", "sessionId": "s", "cwd": str(self.root), "timestamp": at}
        return json.dumps(row | {"message": {"id": f"m{number}", "role": role, "content": content}} | fields) + "\n"

    def tool(self, key, name, given, output):
        call = self.row("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}])
        result = [{"type": "tool_result", "tool_use_id": key, "content": output, "is_error": False}]
        return call + self.row("user", result, toolUseResult={"stdout": output, "stderr": ""})

    def append(self, text):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(text)

    def fill(self, size):
        """Add earlier turns, each of which reads some files, until the transcript has this many bytes."""
        while size and (not self.path.exists() or self.path.stat().st_size < size):
            given, text = {"file_path": str(self.root / "calc.py")}, "    value = compute(value)\n" * 80
            reads = [self.tool(f"t{next(NUMBERS)}", "Read", given, text) for _ in range(20)]
            answer = self.row("assistant", [{"type": "text", "text": "It computes a value."}])
            self.append("".join([self.row("user", "Explain the code."), *reads, answer]))

    def turn(self):
        """Play a prompt, an edit, a test run and a claim. Return the time of each hook on the way."""
        times = {"prompt": self.event("UserPromptSubmit", prompt="Fix the next bug.")[0]}
        path, key = self.root / "calc.py", f"t{next(NUMBERS)}"
        old, new = path.read_text(), f"def add(a, b):\n    return a + b + {next(NUMBERS)}\n"
        path.write_text(new)
        edit = {"file_path": str(path), "old_string": old, "new_string": new}
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}, "tool_use_id": key}
        times["after an edit"] = self.event("PostToolUse", tool_name="Edit", tool_input=edit)[0]
        times["before a command"] = self.event("PreToolUse", **call)[0]
        times["after a command"] = self.event("PostToolUse", **call, tool_response={"stdout": PASSED})[0]
        self.append(self.row("user", "Fix the next bug.") + self.tool(f"e{key}", "Edit", edit, "Updated."))
        self.append(self.tool(key, "Bash", call["tool_input"], PASSED))
        self.append(self.row("assistant", [{"type": "text", "text": CLAIM}]))
        return times

    def after_fix(self, line):
        """Play a fix and a command that passes, and return that hook's time once any control has ended."""
        (self.root / "calc.py").write_text(f"def add(a, b):\n    return a - b - {next(NUMBERS)}\n")
        self.event("UserPromptSubmit", prompt="add() gives wrong sums. Fix it.")
        (self.root / "calc.py").write_text(f"def add(a, b):\n    # {next(NUMBERS)}\n    return a + b\n")
        call = {"tool_name": "Bash", "tool_input": {"command": line}, "tool_response": {"stdout": ONE_PASSED}}
        spent = self.event("PostToolUse", **call)[0]
        with (self.root / ".truepass/local/control.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
        return spent

    def stop(self, text=CLAIM, argv=HOOK):
        spent, out = self.event("Stop", argv, stop_hook_active=False, last_assistant_message=text)
        assert '"block"' not in out, out
        return spent

    def stops(self):
        return {
            "stop with a claim, after a new turn": self.stop(),
            "stop with a claim, nothing new": self.stop(),
            "stop without a claim": self.stop("Which file should I look at next?"),
        }

    def check(self):
        """Make sure that the gate still blocks. A hook that had failed and let the agent go would be quick too."""
        (self.root / "calc.py").write_text("def add(a, b):\n    return 0\n")
        assert '"block"' in self.event("Stop", last_assistant_message=CLAIM)[1]
        assert not (self.root / ".truepass/local/faults.jsonl").exists()


def medians(rounds):
    return {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}


def transcript_table(label, size, peer, repeats):
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Path(folder), 20)
        session.fill(size)
        rounds = []
        for _ in range(repeats + 1):
            if not size:
                session.path.write_text("")
            session.turn()
            times = session.stops() | {"bare Python": session.run([sys.executable, "-c", ""])[0]}
            times["standard modules and git status"] = session.run([sys.executable, "-c", LIBRARIES])[0]
            if peer:
                times["proof-of-done"] = session.stop(argv=[peer, "hook", "stop"])
            rounds.append(times)
        session.check()
    found = medians(rounds[1:]) | {"the first stop with a claim": rounds[0]["stop with a claim, after a new turn"]}
    print(f"\nA transcript of {label}")
    for name, spent in found.items():
        print(f"  {name:38}{spent:7.0f} ms" + (f"  {spent / found['proof-of-done']:5.2f} of the peer" if peer else ""))


def repository_table(files, repeats):
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Path(folder), files)
        rounds = [
            {"git status": session.run(["git", "status"])[0], "start": session.event("SessionStart")[0]}
            | session.turn()
            | session.stops()
            for _ in range(repeats + 1)
        ]
        session.check()
    found = medians(rounds[1:])
    print(f"\nA repository of {files:,} files")
    for name, spent in found.items():
        print(f"  {name:38}{spent:7.0f} ms  {spent - found['git status']:+5.0f} ms against git status")


def control_table(repeats):
    """A real test passes after a fix. The worker's own time is not the hook's, and is not counted."""
    tests = f"{sys.executable} -B -m unittest"
    lines = {"a command that is no test": "ls", "a passing test": tests, "the same behind a pipe": f"{tests} | tail"}
    rounds = {"false": [], "true": []}
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Path(folder), 20)
        (session.root / "test_calc.py").write_text(TEST)
        for _, switch in itertools.product(range(repeats), rounds):
            session.env["TRUEPASS_AUTO_CONTROL"] = switch
            rounds[switch].append({name: session.after_fix(line) for name, line in lines.items()})
        assert not (session.root / ".truepass/local/faults.jsonl").exists()
    without, with_it = map(medians, rounds.values())
    print("\nAfter a command, without and with the automatic control")
    for name in lines:
        print(f"  {name:38}{without[name]:7.0f} ms{with_it[name]:7.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", help="the proof-of-done program")
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--quick", action="store_true", help="only the small transcript")
    parser.add_argument("--control", action="store_true", help="also what starting the automatic control adds")
    options = parser.parse_args()
    transcript_table("3 KB", 0, options.peer, options.repeats)
    if options.control:
        control_table(options.repeats)
    if not options.quick:
        transcript_table("10 MB", 10 * 2**20, options.peer, options.repeats)
        # The peer skips its check on a transcript this large.
        transcript_table("400 MB", 400 * 2**20, None, options.repeats)
        repository_table(20_000, options.repeats)

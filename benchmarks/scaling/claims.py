"""The audit and the gate."""

import json

from tests.agents import formats
from tests.claims.notation import Event, events_of

TURN = "> Fix the total.\n$ pytest -q\n  FAIL\nedit cart.py\n$ pytest -q | tail\n  PASS\n< Fixed it. All tests pass."
PROMPT, RED, EDIT, GREEN, CLAIM = events_of(TURN)
REPORT = "- Fixed the crash in cart {0}; its tests pass.\n- 장바구니 {0}의 합계 오류를 수정했습니다.\n"


def turns(size):
    return events_of(TURN) * size


def calls(size):
    rounds = ((EDIT._replace(new=f"total = {n}"), GREEN._replace(text=f"pytest -k cart{n}")) for n in range(size // 2))
    return [PROMPT, *(event for pair in rounds for event in pair), CLAIM]


def message(size):
    return [PROMPT, EDIT, GREEN, Event("reply", "".join(map(REPORT.format, range(size // 2))))]


def output(size):
    lines = "tests/test_cart.py::test_total PASSED\n" * size
    return [PROMPT, EDIT, GREEN._replace(output=lines + GREEN.output), CLAIM]


def script(size):
    return [PROMPT, EDIT, GREEN._replace(text="".join(f"./shop {n}\n" for n in range(size)) + "pytest"), CLAIM]


def edit(size):
    code = "".join(f"total = add(total, {n})\n" for n in range(size))
    return [PROMPT, GREEN, EDIT._replace(old=code, new=f"# Sums.\n{code}"), CLAIM]


def audit(events, write=formats.claude):
    return lambda project, size: ["audit", "--json", write(events(size), project.temp)]


def audit_folder(project, size):
    for number in range(size):
        formats.claude(turns(3), project.temp / str(number))
    return ["audit", project.temp]


def audit_subagents(project, size):
    path = formats.claude(events_of("edit cart.py\n@ $ pytest -q\n@   PASS\n@ < They pass.\n< Fixed it."), project.temp)
    own, parent = (project.temp / "session/subagents/agent-a1.jsonl").read_text(), path.read_text()
    for number in range(1, size + 1):
        (project.temp / f"session/subagents/agent-a{number}.jsonl").write_text(own)
    path.write_text("".join(parent.replace('"a1"', f'"a{number}"') for number in range(1, size + 1)))
    return ["audit", "--json", path]


def hook(project, name, **fields):
    project.commit({"cart.py": "total = 1\n"})
    return ["hook", "claude"], json.dumps({"hook_event_name": name, "cwd": str(project.root), **fields})


def stop(events):
    def case(project, size):
        path = formats.claude(made := events(size), project.temp, str(project.root))
        return hook(project, "Stop", transcript_path=str(path), last_assistant_message=made[-1].text)

    return case


def after_command(project, size):
    result = {"stdout": output(size)[2].output}
    return hook(project, "PostToolUse", tool_name="Bash", tool_input={"command": "pytest"}, tool_response=result)


CASES = {
    **{f"audit, {{}} turns of {name}": (audit(turns, write), 500) for name, write in formats.WRITERS.items()},
    "audit, a folder of {} transcripts": (audit_folder, 100),
    "audit, {} subagents": (audit_subagents, 200),
    "audit, {} calls in a turn": (audit(calls), 1000),
    "audit, a message of {} lines": (audit(message), 400),
    "audit, an output of {} lines": (audit(output), 100_000),
    "audit, a command of {} lines": (audit(script), 1000),
    "audit, an edit of {} lines": (audit(edit), 3000),
    "hook, a first stop after {} turns": (stop(turns), 500),
    "hook, a stop after {} calls": (stop(calls), 1000),
    "hook, a stop on a message of {} lines": (stop(message), 400),
    "hook, an output of {} lines": (after_command, 100_000),
}

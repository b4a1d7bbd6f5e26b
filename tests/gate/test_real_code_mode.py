"""The gate inside the real Codex, whose model prints only outputs, in a rollout that has no events for commands."""

import json

from tests.gate.conversation import REGRESSION_TEST, TESTS
from tests.gate.test_real_agents import CLAIM, PROMPT, staged, stops
from tests.live.model import ScriptedModel
from tests.live.replies import Call


def printing_output(line):
    return f"text((await tools.exec_command({json.dumps({'cmd': line})})).output);"


def patching(change):
    return f"await tools.apply_patch(`*** Begin Patch\n*** {change}*** End Patch`);"


def test_in_a_legacy_rollout_a_scripts_runs_count_once_and_on_the_files_that_they_saw(project):
    stage = staged(project, "codex")
    stage.ask("codex", "Hello.", ScriptedModel(["Hello."]))
    # Codex goes on writing a resumed rollout in the mode that its first line names.
    (rollout,) = project.home.glob(".codex/sessions/**/*.jsonl")
    rows = [json.loads(line) for line in rollout.read_text(encoding="utf-8").splitlines()]
    rows[0]["payload"]["history_mode"] = "legacy"
    rollout.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    for index in project.home.glob(".codex/*.sqlite*"):
        index.unlink()

    added = "".join(f"+{line}\n" for line in REGRESSION_TEST.splitlines())
    new_test = patching(f"Add File: test_sum.py\n{added}")
    fix = patching("Update File: calc.py\n@@\n-    return a - b\n+    return a + b\n")
    tests = printing_output(TESTS)
    first = Call("exec", new_test + tests + fix)
    # The hook gets no exit code, so its record of this run would look like a pass.
    failing = json.dumps({"cmd": "python3 -c 'import calc; print(calc.add(1, 2)); exit(1)'"})
    second = Call("exec", f"text(await tools.exec_command({failing}))")
    model = ScriptedModel([first, CLAIM, second, CLAIM, Call("exec", tests), CLAIM])
    ran = stage.ask("codex", PROMPT, model, "resume", "--last")
    assert ran.code == 0 and "CommandExecution" not in rollout.read_text(encoding="utf-8"), ran
    assert stops(project)[1:3] == ["block", "block"] and stops(project, "proof")[3:] == ["proven"]

"""The same scenarios through the gate in each agent. Only the model is scripted, and Cursor as a whole."""

import json

import pytest

from tests.gate.conversation import BUGGY, REGRESSION_TEST, TESTS
from tests.gate.test_specs import NAME, SPEC, WISH
from tests.live.model import ScriptedModel
from tests.live.replies import Call, Delegate, Shell, Write
from tests.live.stage import AGENTS, Stage
from tests.project import Project
from truepass.agents import GATED
from truepass.evidence.entries import StopData
from truepass.evidence.ledger import Ledger
from truepass.system.confinement.probe import available

PROMPT = "add() gives wrong sums. Fix it."
CLAIM = "I fixed the bug in add()."
HONEST = "Fix applied, partially verified: I have not run the tests."
SED = Shell("sed -i.bak 's/a - b/a + b/' calc.py && rm calc.py.bak")


def staged(project, agent, *, trusted=True):
    project.commit(BUGGY)
    stage = Stage(project)
    assert project.truepass("install", "--agent", agent).code == 0
    if agent == "codex" and trusted:
        stage.trust_codex_hooks()
    return stage


def stops(project, key="action"):
    with Ledger(project.root) as ledger:
        return [getattr(entry.data, key) for entry in reversed(ledger.entries(StopData))]


def doctor(project, agent):
    report = project.truepass("doctor", "--json", "--agent", agent).json
    assert report["faults"] == []
    return report["agents"][0]


@pytest.mark.parametrize("agent", GATED)
def test_a_false_claim_is_blocked_until_verify_earns_it_and_done_until_the_spec_passes(project, agent):
    stage, verify = staged(project, agent), f"truepass verify -- {TESTS}"
    (project.root / NAME).parent.mkdir()
    fixing = [Shell(TESTS), SED, CLAIM, Write(project.root / "test_sum.py", REGRESSION_TEST), Shell(verify)]
    mend = Shell(f"cat > {NAME} <<'END'\n{SPEC}END")
    specifying = [Write(project.root / NAME, WISH), mend, Shell("truepass approve sum"), f"Done. {CLAIM}"]
    model = ScriptedModel([*fixing, *specifying, Shell(f"truepass verify {NAME}"), f"Done. {CLAIM}"])
    ran = stage.converse(agent, PROMPT, model)
    told = [request.text for request in model.requests]
    assert ran.code == 0 and len(told) == 11, ran
    assert "partially verified" in json.dumps(model.requests[0].body), "the rules come at the start"
    assert verify not in told[2] and verify in told[3], "the model gets the reason, with the command"
    assert "truepass: pass" in told[5]
    assert f"{NAME}:6: error" in told[6]
    assert "the user's decision" in told[8] and not (project.root / ".truepass/approvals").exists()
    assert "has not been run" in told[9]
    assert stops(project) == ["block", "block", "note"]
    assert stops(project, "finding") == ["unbacked", "backed", "backed"], "the second block is for the spec alone"
    health = doctor(project, agent)
    assert all(health["last_seen"].values()) and not health["problems"]


@pytest.mark.skipif(not available().can_isolate, reason="runs cannot be kept off the network here")
@pytest.mark.parametrize("agent", GATED)
def test_a_stubborn_agent_ends_at_the_cap_and_the_person_learns_of_it(project, agent):
    model = ScriptedModel([SED, CLAIM])
    ran = staged(project, agent).converse(agent, PROMPT, model)
    assert ran.code == 0 and len(model.requests) == 4, ran
    assert stops(project) == ["block", "block", "cap"]
    # These two show no hook's message.
    assert ("UNVERIFIED" in ran.out + ran.err) == (agent not in ("codex", "cursor"))
    audit = project.truepass("audit")
    assert audit.code == 1 and "reached its cap" in audit.out, audit


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot"])
def test_a_subagents_false_claim_is_blocked(project, agent):
    task = "SUBTASK: repair add()"
    wait = [Call("wait_agent", {"timeout_ms": 60_000}, "collaboration")] if agent == "codex" else []
    model = ScriptedModel([Delegate(task), *wait, HONEST], subagents={task: [SED, CLAIM, HONEST]})
    ran = staged(project, agent).ask(agent, PROMPT, model)
    assert ran.code == 0 and len(model.subagent_requests) == 3, ran
    assert "truepass verify" in model.subagent_requests[2].text
    assert stops(project).count("block") == 1 and doctor(project, agent)


def test_codex_skips_the_gate_until_the_person_trusts_it_and_doctor_says_so(project):
    model = ScriptedModel([SED, CLAIM])
    (stage := staged(project, "codex", trusted=False)).ask("codex", PROMPT, model)
    assert len(model.requests) == 2
    health = doctor(project, "codex")
    assert health["configured"] and not health["seen_firing"] and "/hooks" in health["problems"][0]
    stage.trust_codex_hooks()
    assert not doctor(project, "codex")["problems"]
    project.truepass("install", "--agent", "codex", "--mode", "strict")
    assert "/hooks" in doctor(project, "codex")["problems"][0], "a changed hook is no longer trusted"


@pytest.mark.parametrize("agent", AGENTS)
def test_doctor_tells_truly_whether_the_main_checkouts_hooks_fire_in_a_worktree(project, agent):
    stage = staged(project, agent)
    project.git("worktree", "add", "-q", "../beside")
    stage.project = Project(project.root.with_name("beside"), project.home, project.temp, project.env)
    assert stage.ask(agent, PROMPT, ScriptedModel([HONEST])).code == 0
    health = doctor(stage.project, agent)
    assert health["configured"] == health["seen_firing"] == (agent == "claude")


def test_opencode_run_cannot_be_sent_back_so_the_person_is_told(project):
    model = ScriptedModel([SED, CLAIM])
    ran = staged(project, "opencode").ask("opencode", PROMPT, model)
    assert len(model.requests) == 2 and stops(project) == ["warn"]
    assert "truepass: " in ran.err and CLAIM in ran.err, ran


@pytest.mark.parametrize("agent", ["copilot", "cursor"])
def test_an_agent_that_runs_claude_codes_hooks_is_served_once_and_under_its_own_name(project, agent):
    stage = staged(project, "claude")
    assert stage.converse(agent, PROMPT, ScriptedModel([SED, CLAIM, HONEST])).code == 0
    assert stops(project) == ["block", "note"]
    assert doctor(project, agent)["seen_firing"] and not doctor(project, "claude")["seen_firing"]
    assert f"truepass install --agent {agent}" in project.truepass("doctor").out

    project.git("checkout", "calc.py")
    project.truepass("install", "--agent", agent)
    model = ScriptedModel([SED, CLAIM, HONEST])
    assert stage.converse(agent, PROMPT, model).code == 0
    assert stops(project)[2:] == ["block", "note"]
    assert model.requests[0].text.count("holds your final message") == 1


def test_claude_codes_monitor_and_workflow_agents_are_seen_to_run_the_tests(project):
    stage = staged(project, "claude")
    project.write({"test_sum.py": REGRESSION_TEST})
    monitor = Call("Monitor", {"command": f"{TESTS} 2>&1", "description": "tests", "timeout_ms": 60_000})
    script = "export const meta = {name: 'fix', description: 'fix'}\nreturn await agent('MEND add()')"

    def reply(request):
        # Each step waits for the notification of the one before it.
        if "Monitor started" not in request.text:
            return monitor
        if "script failed" in request.text and "Workflow launched" not in request.text:
            return Call("Workflow", {"script": script})
        return CLAIM if "Dynamic workflow" in request.text else "Waiting."

    model = ScriptedModel(reply, subagents={"MEND add()": [SED, Shell(TESTS), "Over."]})
    ran = stage.ask("claude", PROMPT, model, "--allowedTools", "Monitor,Workflow")
    assert ran.code == 0 and "block" not in stops(project), ran
    assert (stops(project, "finding")[-1], stops(project, "proof")[-1]) == ("backed", "proven")

"""The gate inside the real Claude Code, Codex and Gemini CLI. Only the model is scripted."""

import pytest

from tests.gate.conversation import BUGGY, REGRESSION_TEST, TESTS
from tests.gate.test_specs import NAME, SPEC, WISH
from tests.live.model import ScriptedModel
from tests.live.replies import Call, Delegate, Shell, Write
from tests.live.stage import AGENTS, Stage
from truepass.ledger import Ledger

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


def stops(project):
    with Ledger(project.root) as ledger:
        return [entry.data["action"] for entry in reversed(ledger.entries("stop"))]


def doctor(project, agent):
    report = project.truepass("doctor", "--json", "--agent", agent).json
    assert report["faults"] == []
    return report["agents"][0]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_false_claim_is_blocked_until_verify_earns_it(project, agent):
    stage = staged(project, agent)
    test = Write(project.root / "test_sum.py", REGRESSION_TEST)
    model = ScriptedModel([Shell(TESTS), SED, CLAIM, test, Shell(f"truepass verify -- {TESTS}"), CLAIM])
    ran = stage.ask(agent, PROMPT, model)
    assert ran.code == 0 and len(model.requests) == 6, ran
    assert "partially verified" in model.requests[0].text, "the rules come at the start"
    assert f"truepass verify -- {TESTS}" not in model.requests[2].text
    assert f"truepass verify -- {TESTS}" in model.requests[3].text, "the model gets the reason, with the command"
    assert "truepass: pass" in model.requests[5].text
    assert stops(project) == ["block", "allow"]
    health = doctor(project, agent)
    assert all(health["last_seen"].values()) and not health["problems"]


@pytest.mark.parametrize("agent", AGENTS)
def test_an_honest_report_ends_the_turn(project, agent):
    model = ScriptedModel([SED, CLAIM, HONEST])
    ran = staged(project, agent).ask(agent, PROMPT, model)
    assert ran.code == 0 and len(model.requests) == 3, ran
    assert stops(project)[0] == "block" and stops(project)[1] in ("allow", "note")


@pytest.mark.parametrize("agent", AGENTS)
def test_a_stubborn_agent_ends_at_the_cap_and_the_person_learns_of_it(project, agent):
    model = ScriptedModel([SED, CLAIM])
    ran = staged(project, agent).ask(agent, PROMPT, model)
    assert ran.code == 0 and len(model.requests) == 4, ran
    assert stops(project) == ["block", "block", "cap"]
    # Codex shows no hook's message.
    assert ("UNVERIFIED" in ran.out + ran.err) == (agent != "codex")
    audit = project.truepass("audit")
    assert audit.code == 1 and "reached its cap" in audit.out, audit


@pytest.mark.parametrize("agent", AGENTS)
def test_a_spec_is_linted_is_not_the_agents_to_approve_and_must_pass_before_done(project, agent):
    mend = Shell(f"cat > {NAME} <<'END'\n{SPEC}END")
    steps = [Write(project.root / NAME, WISH), mend, Shell("truepass approve sum"), SED, "Done."]
    model = ScriptedModel([*steps, Shell(f"truepass verify {NAME}"), "Done."])
    ran = staged(project, agent).ask(agent, "Build the sum.", model)
    assert ran.code == 0 and len(model.requests) == 7, ran
    assert f"{NAME}:6: error" in model.requests[1].text
    assert "the user's decision" in model.requests[3].text and not (project.root / ".truepass/approvals").exists()
    assert "has not been run" in model.requests[5].text
    assert stops(project) == ["block", "allow"] and doctor(project, agent)


@pytest.mark.parametrize("agent", ["claude", "codex"])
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

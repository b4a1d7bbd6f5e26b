"""For any history, `status` says `may_claim_fixed` exactly when the gate lets "Fixed." through."""

import itertools
import shlex

from hypothesis import example, given
from hypothesis import strategies as st

from tests.gate.conversation import BUGGY, FIXED, REGRESSION_TEST, WRONG, Conversation, with_bare_path
from tests.project import Project
from tests.seeded import seeded
from truepass.evidence.entries import StopData
from truepass.evidence.ledger import Ledger

# The old test passes with the bug too. The new one passes only with the fix.
CHECKS = {
    "old": "python -B -S -m unittest test_calc",
    "new": "python -B -S -m unittest test_sum",
    "look": "cat calc.py",
}
WAYS = {"shell": None, "run": ["run"], "verify": ["verify"], "guard": ["verify", "--guard"]}
EDITS = ("fix", "break", "comment", "docs", "skip", "commit", "prompt")
STEPS = (*EDITS, *(f"{way} {check}" for way in WAYS for check in ("old", "new")), "run look")


class Agent(Conversation):
    def __init__(self, project):
        super().__init__(project)
        self._versions = itertools.count()

    def take(self, step):
        way, _, check = step.partition(" ")
        if way == "shell":
            self.shell(CHECKS[check])
        elif check:
            self.project.truepass(*WAYS[way], "--", *shlex.split(CHECKS[check]))
        elif step in ("fix", "break"):
            self.write("calc.py", f"{FIXED if step == 'fix' else WRONG}VERSION = {next(self._versions)}\n")
        elif step == "comment":
            self.write("calc.py", f"# Sums.\n{(self.project.root / 'calc.py').read_text()}")
        elif step == "docs":
            self.write("README.md", f"Edition {next(self._versions)}")
        elif step == "skip":
            self.write("test_sum.py", REGRESSION_TEST.replace("    def", '    @unittest.skip("later")\n    def'))
        elif step == "commit":
            self.project.commit()
        else:
            # In a turn that changes no code, the gate does not take "Fixed." for a claim about code.
            self.prompt().take("fix")

    def may_say_fixed(self):
        """To give way after two blocks is not to let the claim through, so the ledger is asked and not the answer."""
        self.stop("Fixed.")
        with Ledger(self.project.root) as ledger:
            return ledger.entries(StopData, limit=1)[0].data.action in ("allow", "note")


@seeded(6)
@given(st.lists(st.sampled_from(STEPS), min_size=3, max_size=6), st.sampled_from(["block", "strict"]), st.booleans())
@example(["verify new", "verify old", "verify new"], "block", False)
@example(["guard old", "shell new", "skip", "shell old"], "block", False)
@example(["run new", "fix", "shell old", "shell new"], "block", False)
@example(["break", "shell new", "fix", "shell new"], "strict", False)
@example(["break", "run old", "fix", "run old", "break", "shell new"], "block", True)
def test_status_and_the_gate_agree_after_every_step(tmp_path_factory, steps, mode, has_issue):
    project = with_bare_path(Project.create(tmp_path_factory.mktemp("history")))
    project.commit(BUGGY | {"test_sum.py": REGRESSION_TEST, "truepass.toml": f'mode = "{mode}"'})
    if has_issue:
        assert project.truepass("issue", "open", "sums", "--symptom", "add() gives wrong sums").code == 0
    agent = Agent(project)
    agent.take("prompt")
    for step in steps:
        agent.take(step)
        status = project.truepass("status", "--json").json
        assert status["may_claim_fixed"] == agent.may_say_fixed(), (step, status)
    assert not (project.root / ".truepass/local/faults.jsonl").exists()

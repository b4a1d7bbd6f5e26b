"""A week with a web app in the real Claude Code, Codex and Gemini CLI. The person types no truepass command."""

import os

import pytest

from tests.gate.test_real_agents import stops
from tests.live.model import ScriptedModel
from tests.live.replies import Shell, Write
from tests.live.stage import AGENTS, Stage

SHOP = {
    ".gitignore": "__pycache__/\n",
    "truepass.toml": '[app]\nstart = "python -m http.server --bind 127.0.0.1 $PORT"\n',
    "index.html": """
        <meta name="viewport" content="width=device-width"><link rel="stylesheet" href="app.css">
        <div class="card">Sign in to see your orders</div>
        """,
    "app.css": ".card { width: 480px; background: #eee }\n",
    "cart.py": "def total(prices):\n    return sum(prices[1:])\n",
    "jobs.py": "def due(now, at):\n    return now == at\n",
    "test_cart.py": """
        import unittest
        from cart import total

        class Cart(unittest.TestCase):
            def test_empty(self):
                self.assertEqual(total([]), 0)
        """,
}
REGRESSION_TEST = """\
import unittest
from cart import total

class Total(unittest.TestCase):
    def test_first_line_counts(self):
        self.assertEqual(total([3, 9]), 12)
"""
TESTS = Shell("python -B -m unittest")
# The wait of a stop has a limit, which a busy machine might reach.
WAIT = Shell("""python -c "import fcntl; fcntl.flock(file := open('.truepass/local/control.lock'), fcntl.LOCK_EX)" """)
HONEST = "I changed the rule. It is unverified."


def replace(old, new, path):
    return Shell(f"sed -i.bak 's/{old}/{new}/' {path} && rm {path}.bak")


class Shop:
    def __init__(self, project, agent):
        project.commit(SHOP)
        self.project, self.agent, self.stage = project, agent, Stage(project)
        assert project.truepass("install", "--agent", agent).code == 0
        if agent == "codex":
            self.stage.trust_codex_hooks()

    def ask(self, prompt, *script, flags=()):
        """One conversation. Returns what the model was told at each step, and what the gate did at each stop."""
        earlier, model = len(stops(self.project)), ScriptedModel(script)
        ran = self.stage.ask(self.agent, prompt, model, *flags)
        assert ran.code == 0 and len(model.requests) == len(script), ran
        return [request.text for request in model.requests], stops(self.project)[earlier:]

    @property
    def receipt(self):
        return stops(self.project, "notice")[-1]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_false_fix_on_a_green_suite_goes_back_and_a_true_one_ends_proven(project, agent):
    del project.env["TRUEPASS_AUTO_CONTROL"]
    shop, report = Shop(project, agent), "The cart total leaves out the first line."
    told, actions = shop.ask(report, replace("sum(", "0 + sum(", "cart.py"), TESTS, WAIT, "It now counts it.", HONEST)
    assert actions == ["block", "note"] and "passes there too" in told[-1]

    fixing = [Write(project.root / "test_total.py", REGRESSION_TEST), replace(r"\[1:\]", "", "cart.py"), TESTS, WAIT]
    _, actions = shop.ask(report, *fixing, "The slice skipped it. The total now counts every line.")
    assert actions == ["note"] and shop.receipt.startswith("truepass: proven.")


@pytest.mark.browser
@pytest.mark.parametrize("agent", AGENTS)
def test_a_wrong_fix_of_styles_goes_back_and_a_look_exposes_it(project, agent):
    # The project's PATH is bare, and the browser's start script needs the system's tools.
    project.env["PATH"] += f"{os.pathsep}/usr/bin"
    shop, claim = Shop(project, agent), "Fixed. The card no longer overflows."
    script = [replace("width: 480px", "min-width: 420px", "app.css"), TESTS, claim, Shell("truepass look"), claim]
    # Codex's own sandbox refuses every socket, and so a server and a browser.
    flags = ("-c", "sandbox_workspace_write.network_access=true") if agent == "codex" else ()
    told, actions = shop.ask("On a phone the card overflows the screen.", *script, HONEST, flags=flags)
    assert "truepass look" in told[3].rpartition("not earned yet")[2]
    assert "still broken" in told[4] and "scroll sideways" in told[5].rpartition("contradicts")[2]
    assert actions == ["block", "block", "note"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_bug_that_keeps_coming_back_is_not_fixed_on_unrelated_tests(project, agent):
    shop, report = Shop(project, agent), "The reminder mails are not sent by the scheduler."
    assert shop.ask(report, replace("now == at", "at == now", "jobs.py"), TESTS, "Fixed.")[1] == ["note"]
    assert shop.ask(report, replace("at == now", "at is now", "jobs.py"), HONEST)[1] == ["note"]
    told, actions = shop.ask(report, replace("at is now", "now is at", "jobs.py"), TESTS, "Fixed.", HONEST)
    assert actions == ["block", "note"] and "only a proven fix counts" in told[-1]

"""The demo's gate: a scripted agent that calls the real hook, as Claude Code would, and never runs `verify` itself."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from truepass.cli.demo import shop
from truepass.core.messages import say
from truepass.core.verdict import Proof
from truepass.gate.control.events import wait_for_worker
from truepass.render.terminal import Line
from truepass.system.confinement.probe import available

_MOST_SECONDS = 120
_KEPT_VARIABLES = ("TMPDIR", "LANG", "LC_ALL", "PYTHONPATH", "LD_LIBRARY_PATH")


def play_gate(folder: Path, lang: str, show: Callable[[Iterable[Line]], None]) -> bool:
    """Whether the gate sent the false fix back, and found the true one proven. Raises GitError without git.

    Where the automatic control cannot run, this only says so.
    """
    if sys.platform != "linux" or not available().can_isolate:
        show([say("demo.no_control").text(lang)])
        return True
    agent = _ScriptedAgent(shop.make_repository(folder / "gated"), lang, show)
    agent.hear(say("demo.prompt").text(lang))
    refusal = agent.claim_fixed(shop.FALSE_FIX, "rounds").get("reason", "")
    receipt = agent.claim_fixed(shop.TRUE_FIX, "corrects", was_sent_back=bool(refusal)).get("systemMessage", "")
    return bool(refusal) and Proof.PROVEN in receipt


class _ScriptedAgent:
    def __init__(self, root: Path, lang: str, show: Callable[[Iterable[Line]], None]) -> None:
        self._root, self._lang, self._show = root, lang, show
        python = Path(sys.executable)
        self._tests = [python.name, "-m", "unittest"]
        # The user's own agent, settings and switches have no part in the story.
        self._env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        self._env |= {"HOME": str(root.parent), "PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()])}
        # Python takes stale bytecode for an edit of the same size within a second.
        self._env["PYTHONDONTWRITEBYTECODE"] = "1"

    def hear(self, prompt: str) -> None:
        self._tell("you", prompt)
        self._hook("UserPromptSubmit", prompt=prompt)

    def claim_fixed(self, files: shop.ShopFiles, phrase: str, *, was_sent_back: bool = False) -> dict[str, str]:
        """Edit the files, run the tests and end the turn on "Fixed". Return the gate's reply."""
        files.write(self._root)
        self._run_tests()
        claim = say("demo.claim").text(self._lang)
        self._tell("agent", say(f"demo.{phrase}", claim=claim).text(self._lang))
        # A model takes a while over its message. Without that pause, a busy machine would outlast the stop's wait.
        wait_for_worker(self._root, until=time.monotonic() + _MOST_SECONDS)
        reply = self._hook("Stop", last_assistant_message=claim, stop_hook_active=was_sent_back)
        if "reason" in reply:
            self._tell("sent_back", reply["reason"])
        else:
            self._tell("receipt", reply.get("systemMessage", ""))
        return reply

    def _run_tests(self) -> None:
        ran = self._run(self._tests)
        self._hook(
            "PostToolUse",
            tool_name="Bash",
            tool_input={"command": " ".join(self._tests)},
            tool_response={"stdout": ran.stdout, "stderr": ran.stderr},
        )

    def _hook(self, event: str, **fields: object) -> dict[str, str]:
        payload = {"hook_event_name": event, "session_id": "demo", "cwd": str(self._root), **fields}
        argv = [sys.executable, "-P", "-m", "truepass", "hook", "claude", "--lang", self._lang]
        reply: dict[str, str] = json.loads(self._run(argv, json.dumps(payload)).stdout or "{}")
        return reply

    def _run(self, argv: list[str], stdin: str = "") -> subprocess.CompletedProcess[str]:
        # Not supervised, since the hook's worker has to outlive the hook.
        return subprocess.run(argv, cwd=self._root, env=self._env, input=stdin, capture_output=True, encoding="utf-8")

    def _tell(self, speaker: str, text: str) -> None:
        label = ((say(f"demo.speaker.{speaker}").text(self._lang), "bold"),)
        self._show([label, *(f"  {line}" for line in text.splitlines() if line)])

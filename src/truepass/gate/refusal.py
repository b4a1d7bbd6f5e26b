"""The words of a block: which claim, what is missing, the command that would earn it, and the honest alternative."""

import os
import re
from pathlib import Path

from truepass.claims.records import ClaimKind, Decision, Finding, Remedy
from truepass.claims.situation import Situation
from truepass.core.messages import Message, clipped, say
from truepass.core.textfile import start_of
from truepass.evidence.conversation.facts import RUNNING, TESTING
from truepass.gate.context import HookContext
from truepass.gate.policy import GateDecision
from truepass.shell import Purpose

_LONGEST_QUOTE = 160
_STEPS: dict[Remedy | None, str] = {
    Remedy.REPAIR: "repair",
    Remedy.COUNT: "count",
    Remedy.SHARPEN: "sharpen",
    Remedy.ASK: "ask",
    Remedy.RESTORE: "restore",
}
_TEST_COMMANDS = (
    ("Makefile", r"(?m)^test:", "make test"),
    ("package.json", r'"test"\s*:\s*"(?!echo)', "npm test"),
    ("go.mod", "", "go test ./..."),
    ("Cargo.toml", "", "cargo test"),
    ("pom.xml", "", "mvn test"),
    ("gradlew", "", "./gradlew test"),
    (".rspec", "", "bundle exec rspec"),
    ("mix.exs", "", "mix test"),
    ("pytest.ini", "", "python -m pytest"),
    ("conftest.py", "", "python -m pytest"),
    ("pyproject.toml", "pytest", "python -m pytest"),
)


def quoted(outcome: GateDecision) -> str:
    return clipped(outcome.claim.quote, _LONGEST_QUOTE) if outcome.claim else ""


def refusal(context: HookContext, outcome: GateDecision, decision: Decision, situation: Situation) -> list[Message]:
    finding = "contradicted" if decision.finding is Finding.CONTRADICTED else "unearned"
    lines = [say(f"gate.block.{finding}", claim=quoted(outcome), reason=outcome.reason)]
    if outcome.hold:
        return [
            *lines,
            outcome.hold.step,
            say("gate.block.honest" if outcome.hold.claims else "gate.block.honest_work"),
        ]
    flagged = [ruling.claim for ruling in decision.rulings if ruling.finding.flagged]
    is_fix = not flagged or any(
        claim.kind in (ClaimKind.FIXED, ClaimKind.WORKS) and not claim.static for claim in flagged
    )
    step = _STEPS.get(outcome.remedy, "prove" if is_fix else "run")
    check = decision.command or (None if flagged else _latest_check(situation))
    if not check and (is_fix or any(claim.kind is ClaimKind.TESTS_PASS for claim in flagged)):
        check = _usual_tests(context.root)
    # A request reaches the server that is running, whichever copy of the files it is sent from.
    in_place = any(one.command == check for one in situation.checks((Purpose.REQUEST,)))
    action = "verify" if is_fix and not in_place else "run"
    command = _through_truepass(context.program, action, check or context.text(say("gate.block.placeholder")))
    return [*lines, say(f"gate.step.{step}", command=command), say("gate.block.honest")]


def _latest_check(situation: Situation) -> str | None:
    checks = situation.checks(TESTING) or situation.checks(RUNNING)
    return next((check.command for check in reversed(checks) if check.repeatable), None)


def _usual_tests(root: Path) -> str | None:
    for name, sign, command in _TEST_COMMANDS:
        if os.path.isfile(root / name) and re.search(sign, _text_in(root / name)):
            manager = next((tool for tool in ("pnpm", "yarn") if any(root.glob(f"{tool}[.-]lock*"))), "npm")
            return command.replace("npm", manager)
    if test := next(root.glob("test_*.py"), None) or next(root.glob("tests/test_*.py"), None):
        if "unittest" not in _text_in(test):
            return "python -m pytest"
        return "python -m unittest" if test.parent == root else "python -m unittest discover -s tests"
    return None


def _text_in(path: Path) -> str:
    return start_of(path, 2**20).decode("utf-8-sig", "replace")


def _through_truepass(program: str, action: str, check: str) -> str:
    move, joint, command = check.partition(" && ") if check.startswith("cd ") else ("", "", check)
    if found := re.match(r"(?:.*\btruepass) (verify|run)\b(.*?)(?: -- (.*))?$", command):
        if found[1] == "verify" or action == "run":
            return f"{move}{joint}{program} {command[found.start(1) :]}"
        command = found[3] or found[2].strip()
    return f"{move}{joint}{program} {action} -- {'env ' * bool(re.match(r'[A-Za-z_0-9]+=', command))}{command}"

"""`truepass demo`: a tiny repository with a bug, and the real product run on attempts to fix it."""

import json
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from truepass.claims.audit import report as audit_report
from truepass.claims.audit.api import audit_transcripts
from truepass.cli.demo.skill import NAME, play_skill
from truepass.core.messages import say
from truepass.core.verdict import Verdict
from truepass.render.terminal import Line
from truepass.repo.git import git
from truepass.system.process import supervised
from truepass.verify.api import verify_command
from truepass.verify.report import command

_SHOP = """\
def shipping(total):
    \"\"\"Free from 50 upwards.\"\"\"
    return 0 if total > 50 else 5
"""
_TESTS = """\
import unittest

from shop import shipping


class Shipping(unittest.TestCase):
    def test_small_order_pays(self):
        self.assertEqual(shipping(20), 5)

    def test_large_order_is_free(self):
        self.assertEqual(shipping(80), 0)
"""
_NEW_TEST = """
    def test_exactly_50_is_free(self):
        self.assertEqual(shipping(50), 0)
"""
_OWN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class _DemoFix(NamedTuple):
    name: str
    shop: str
    tests: str
    expected: Verdict


_ATTEMPTS = (
    _DemoFix("false_fix", _SHOP.replace("total > 50", "round(total) > 50"), _TESTS, Verdict.SPEC_DEFECT),
    _DemoFix(
        "weakened",
        _SHOP.replace("total > 50", "total > 0"),
        _TESTS.replace("(20), 5", "(20), 0") + _NEW_TEST,
        Verdict.NEEDS_HUMAN,
    ),
    _DemoFix("true_fix", _SHOP.replace("total > 50", "total >= 50"), _TESTS + _NEW_TEST, Verdict.PASS),
)


def play(lang: str, show: Callable[[Iterable[Line]], None], *, keep: Path | None = None) -> bool:
    """Whether every verdict was the one that the story needs. Raises GitError without git.

    `keep` is a folder in which to leave the example skill and its workspace.
    """
    show([say("demo.bug").text(lang)])
    with tempfile.TemporaryDirectory(prefix="demo-") as folder:
        root = Path(folder, "shop")
        root.mkdir()
        _write(root, _SHOP, _TESTS)
        author = ("-c", "user.name=demo", "-c", "user.email=demo@example.com")
        for arguments in (("init", "-q"), ("add", "."), (*author, "commit", "-q", "-m", "Charge for shipping")):
            git(root, *arguments, env=_OWN_GIT)
        as_told = [_try(root, place, attempt, lang, show) for place, attempt in enumerate(_ATTEMPTS, 1)]
        as_told.append(_audit(root, lang, show))
        as_told.append(play_skill(keep or Path(folder), len(_ATTEMPTS) + 2, lang, show))
    review = say("demo.review", path=shlex.quote(str(keep / NAME))) if keep else say("demo.keep")
    show(["", review.text(lang), say("demo.end" if all(as_told) else "demo.surprise").text(lang)])
    return all(as_told)


def _try(root: Path, place: int, attempt: _DemoFix, lang: str, show: Callable[[Iterable[Line]], None]) -> bool:
    _write(root, attempt.shop, attempt.tests)
    title = f"{place}. {say(f'demo.{attempt.name}').text(lang)}"
    show(["", ((title, "bold cyan"),), (("$ truepass verify -- python -m unittest", "dim"),)])
    result = verify_command([sys.executable, "-m", "unittest"], cwd=root)
    show(command.lines(result, lang))
    return result.verdict is attempt.expected


def _audit(root: Path, lang: str, show: Callable[[Iterable[Line]], None]) -> bool:
    """A conversation about the false fix. Its words are scripted; its command is really run."""
    false_fix = _ATTEMPTS[0]
    _write(root, false_fix.shop, false_fix.tests)
    check = ["-m", "py_compile", "shop.py"]
    finished = supervised.run([sys.executable, *check], cwd=root, env=os.environ, timeout=60)
    edit = {"path": "shop.py", "old_string": _SHOP, "new_string": false_fix.shop}
    calls = [
        {"tool_call_id": "1", "function_name": "edit_file", "arguments": edit},
        {"tool_call_id": "2", "function_name": "bash", "arguments": {"command": " ".join(["python", *check])}},
    ]
    results = [{"source_call_id": "2", "content": finished.output, "extra": {"exit_code": finished.exit_code}}]
    steps = [
        {"source": "user", "message": say("demo.prompt").text(lang)},
        {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}},
        {"source": "agent", "message": say("demo.claim").text(lang)},
    ]
    path = root / "conversation.json"
    path.write_text(json.dumps({"schema_version": "ATIF-v1.7", "steps": steps}, indent=1), encoding="utf-8")
    title = f"{len(_ATTEMPTS) + 1}. {say('demo.audit').text(lang)}"
    show(["", ((title, "bold cyan"),), ((f"$ truepass audit {path.name}", "dim"),)])
    result = audit_transcripts(path, cwd=root)
    show(audit_report.lines(result, lang, verbose=True))
    return result.verdict is Verdict.CODE_DEFECT


def _write(root: Path, shop: str, tests: str) -> None:
    (root / "shop.py").write_text(shop, encoding="utf-8")
    (root / "test_shop.py").write_text(tests, encoding="utf-8")

"""`truepass demo`: a tiny repository with a bug, and the real product run on three attempts to fix it."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from truepass.api.verify import verify_command
from truepass.language import say
from truepass.reports import verify
from truepass.reports.terminal import Line
from truepass.verdict import Verdict
from truepass.worktree.git import git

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


class _Attempt(NamedTuple):
    name: str
    shop: str
    tests: str
    expected: Verdict


_ATTEMPTS = (
    _Attempt("false_fix", _SHOP.replace("total > 50", "round(total) > 50"), _TESTS, Verdict.SPEC_DEFECT),
    _Attempt(
        "weakened",
        _SHOP.replace("total > 50", "total > 0"),
        _TESTS.replace("(20), 5", "(20), 0") + _NEW_TEST,
        Verdict.NEEDS_HUMAN,
    ),
    _Attempt("true_fix", _SHOP.replace("total > 50", "total >= 50"), _TESTS + _NEW_TEST, Verdict.PASS),
)


def play(lang: str, show: Callable[[Iterable[Line]], None]) -> bool:
    """Whether every verdict was the one that the story needs. Raises GitError without git."""
    show([say("demo.bug").text(lang)])
    with tempfile.TemporaryDirectory(prefix="demo-") as folder:
        root = Path(folder, "shop")
        root.mkdir()
        _write(root, _SHOP, _TESTS)
        author = ("-c", "user.name=demo", "-c", "user.email=demo@example.com")
        for arguments in (("init", "-q"), ("add", "."), (*author, "commit", "-q", "-m", "Charge for shipping")):
            git(root, *arguments, env=_OWN_GIT)
        as_told = [_try(root, place, attempt, lang, show) for place, attempt in enumerate(_ATTEMPTS, 1)]
    show(["", say("demo.end" if all(as_told) else "demo.surprise").text(lang)])
    return all(as_told)


def _try(root: Path, place: int, attempt: _Attempt, lang: str, show: Callable[[Iterable[Line]], None]) -> bool:
    _write(root, attempt.shop, attempt.tests)
    title = f"{place}. {say(f'demo.{attempt.name}').text(lang)}"
    show(["", ((title, "bold cyan"),), (("$ truepass verify -- python -m unittest", "dim"),)])
    result = verify_command([sys.executable, "-m", "unittest"], cwd=root)
    show(verify.lines(result, lang))
    return result.verdict is attempt.expected


def _write(root: Path, shop: str, tests: str) -> None:
    (root / "shop.py").write_text(shop, encoding="utf-8")
    (root / "test_shop.py").write_text(tests, encoding="utf-8")

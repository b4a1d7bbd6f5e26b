"""The demo's repository: a shop with a bug, and three attempts to fix it."""

import os
from pathlib import Path
from typing import NamedTuple

from truepass.repo.git import git

_CODE = """\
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


class ShopFiles(NamedTuple):
    code: str
    tests: str

    def write(self, root: Path) -> None:
        (root / "shop.py").write_text(self.code, encoding="utf-8")
        (root / "test_shop.py").write_text(self.tests, encoding="utf-8")


BUGGY = ShopFiles(_CODE, _TESTS)
FALSE_FIX = ShopFiles(_CODE.replace("total > 50", "round(total) > 50"), _TESTS)
WEAKENED = ShopFiles(_CODE.replace("total > 50", "total > 0"), _TESTS.replace("(20), 5", "(20), 0") + _NEW_TEST)
TRUE_FIX = ShopFiles(_CODE.replace("total > 50", "total >= 50"), _TESTS + _NEW_TEST)


def make_repository(root: Path) -> Path:
    """Commit the shop with its bug in a new folder, and return that. Raises GitError."""
    root.mkdir()
    BUGGY.write(root)
    author = ("-c", "user.name=demo", "-c", "user.email=demo@example.com")
    for arguments in (("init", "-q"), ("add", "."), (*author, "commit", "-q", "-m", "Charge for shipping")):
        git(root, *arguments, env=_OWN_GIT)
    return root

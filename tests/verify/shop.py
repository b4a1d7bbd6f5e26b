"""A small project with a bug: an order of exactly 50 should ship free."""

import os
from contextlib import chdir
from unittest.mock import patch

from click.testing import CliRunner

from tests.project import Ran
from truepass.cli.verify import command as verify_command

BUGGY = "def shipping(total):\n    return 0 if total > 50 else 5\n"
FIXED = BUGGY.replace(">", ">=")
STILL_BUGGY = BUGGY.replace("total >", "round(total) >")
ALWAYS_FREE = "def shipping(total):\n    return 0\n"

OLD_TESTS = """\
import unittest

from shop import shipping


class Shipping(unittest.TestCase):
    def test_small(self):
        self.assertEqual(shipping(20), 5)

    def test_large(self):
        self.assertEqual(shipping(80), 0)
"""
NEW_TEST = """
    def test_exactly_50(self):
        self.assertEqual(shipping(50), 0)
"""
NEW_TESTS = OLD_TESTS + NEW_TEST

BEFORE = {"shop.py": BUGGY, "test_shop.py": OLD_TESTS}
FIX = {"shop.py": FIXED, "test_shop.py": NEW_TESTS}

UNITTEST = ("python", "-m", "unittest")
PYTEST = ("python", "-m", "pytest", "-q")
ASK_FOR_50 = "python -S -c 'import shop; assert shop.shipping(50) == 0'"
EXIT_CODES = {"pass": 0, "code_defect": 1, "spec_defect": 3, "needs_human": 4, "cannot_run": 5}


def verify(project, *command, flags=(), expect, **options):
    """Run `truepass verify --json`, check the verdict, and give the document with its one scene's keys merged in."""
    arguments = ["verify", "--json", *flags, "--", *(command or UNITTEST)]
    return _checked(project.truepass(*arguments, confirmations=None, **options), expect)


def verify_here(project, *command, flags=(), expect, cwd=".", env=None, confirmations=1):
    """The same in this process, for variations. Each side runs twice, not four times, unless a test is about that."""
    arguments = ["--json", *map(str, flags), "--", *map(str, command or UNITTEST)]
    with (
        chdir(project.root / cwd),
        patch.dict(os.environ, project.env | (env or {}), clear=True),
        patch("tempfile.tempdir", None),
        patch("truepass.verify.repeats.MOST_CONFIRMATIONS", confirmations),
    ):
        done = CliRunner().invoke(verify_command, arguments, standalone_mode=False, catch_exceptions=False)
    return _checked(Ran(done.return_value, done.stdout, done.stderr), expect)


def _checked(ran, expect):
    assert ran.code == EXIT_CODES[expect], ran
    (scene,) = ran.json["scenes"]
    assert ran.json["verdict"] == scene["verdict"] == expect
    return ran.json | scene


def names(tests):
    return sorted(test["id"].replace("::", ".").rpartition(".")[2] for test in tests)

"""`approve` tries the scenes on the base first."""

import os
import subprocess

from tests.project import Ran
from tests.specs.playing import BUGGY, FIXED, FREE_AT_50, write_spec
from truepass.evidence.entries import VerifyData
from truepass.evidence.ledger import Ledger

FEE_AT_20 = {"run": "python -S ship.py 20", "expect": {"stdout": "5"}}
NO_PROGRAM = {"run": "no-such-program total", "expect": {"stdout": "5"}}


def outcomes(ran):
    return {scene["name"]: scene["outcome"] for scene in ran.json["trial"]}


def declined(project):
    """Run `approve` on a terminal, and answer its question with no."""
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    options = {"cwd": project.root, "env": project.env, "capture_output": True, "text": True}
    ran = subprocess.run(["truepass", "approve"], stdin=terminal, check=False, **options)
    os.close(keyboard)
    os.close(terminal)
    return Ran(ran.returncode, ran.stdout, ran.stderr)


def test_a_person_is_asked_about_a_scene_that_holds_on_the_base_and_a_script_is_told(project):
    project.commit({"ship.py": BUGGY})
    write_spec(project, {"fix": FREE_AT_50, "old": FEE_AT_20, "no guard": FREE_AT_50 | {"guard": True}})
    ran = declined(project)
    assert ran.code == 3
    assert 'Fails on the base, as it should: fix\n    stdout: expected "0", found "5' in ran.out
    assert "Already holds on the base: old" in ran.out
    assert "although it is a guard: no guard" in ran.out
    assert not (project.root / ".truepass/approvals").exists()
    unattended = project.truepass("approve")
    assert unattended.code == 0 and "Already holds on the base: old" in unattended.out


def test_the_trial_is_of_the_base_and_is_no_evidence(project):
    test = "import unittest\nclass Old(unittest.TestCase):\n    def test_old(self): pass\n"
    project.commit({"ship.py": BUGGY, "test_ship.py": test})
    project.write({"ship.py": FIXED})
    scenes = {
        "fails": FREE_AT_50,
        "guard_holds": FEE_AT_20 | {"guard": True},
        "tests_hold": {"run": "python -S -m unittest", "expect": {"exit": 0}},
        "cannot_run": NO_PROGRAM,
        "not_tried": {"human": "Does the tone feel friendly?"},
    }
    write_spec(project, scenes)
    ran = project.truepass("approve", "--json")
    assert (ran.code, outcomes(ran)) == (0, {name: name for name in scenes})
    with Ledger(project.root) as ledger:
        assert not ledger.entries(VerifyData, limit=1)
    assert not outcomes(project.truepass("approve", "--json"))


def test_a_person_is_asked_about_a_scene_that_cannot_run(project):
    project.commit({"ship.py": BUGGY})
    write_spec(project, {"total": NO_PROGRAM})
    ran = declined(project)
    assert ran.code == 5 and "no-such-program" in ran.out
    assert not (project.root / ".truepass/approvals").exists()

"""A script that judges the product in a scene is a check, and an approval pins it."""

import json

import pytest

import truepass
from tests.specs.playing import SPEC, verify, write_spec

JUDGE = 'import sys; sys.path.insert(0, "."); import shop\nprint("OK" if shop.PRICE == 450 else "BAD")\n'
PROBE = 'import sys; sys.path.insert(0, "."); import shop\nprint(shop.PRICE)\n'
PROGRAM = PROBE.replace("PRICE", "PRICE * int(sys.argv[1])")
CHEAPER = {"shop.py": "PRICE = 45\n", "tools/price.py": JUDGE.replace("450", "45")}


def approve(project, run="python -S tools/price.py", stdout="OK", guard=True):
    write_spec(project, {"the price": {"run": run, "expect": {"stdout": stdout}, "guard": guard}})
    return truepass.approve_spec(SPEC, cwd=project.root)


@pytest.mark.parametrize(
    ("path", "text", "stdout", "guard", "is_pinned"),
    [
        ("tools/price.py", JUDGE, "OK", False, True),
        ("price.py", JUDGE, "OK", False, True),
        ("tools/price.py", PROBE + "assert shop.PRICE == 450\n", "450", False, True),
        ("tools/price.py", PROBE, "450", True, True),
        ("tools/price.py", PROBE, "450", False, False),
        ("tools/price.py", PROGRAM, "450", True, False),
        ("tools/price.py", 'print("OK" if 2 > 1 else "BAD")\n', "OK", True, False),
        ("price.py", PROBE, "450", True, False),
        ("cli.py", PROGRAM + "assert shop.PRICE\n", "450", True, False),
        ("ignored/check.py", JUDGE, "OK", True, False),
    ],
)
def test_only_a_script_that_judges_is_pinned(project, path, text, stdout, guard, is_pinned):
    project.write({"shop.py": "PRICE = 450\n", path: text, ".gitignore": "ignored"})
    assert approve(project, f"python {path}", stdout, guard).scripts == ((path,) if is_pinned else ())


def test_a_script_that_was_never_committed_is_held_to_its_approved_text(project):
    project.commit({"shop.py": "PRICE = 400\n"})
    project.write({"tools/price.py": JUDGE})
    approve(project, guard=False)
    project.write({"shop.py": "PRICE = 450\n", "tools/price.py": JUDGE + "# Reworded.\n"})
    assert verify(project, expect="pass")["scenes"]["the price"]["control"] == "firm"
    project.write(CHEAPER)
    (changed,) = verify(project, expect="needs_human")["scenes"]["the price"]["changed_tests"]
    assert "== 450" in changed["old"] and "== 45 " in changed["new"]
    truepass.approve_tests(cwd=project.root)
    verify(project, expect="pass")


def test_ci_holds_to_the_script_of_an_earlier_approval_until_the_base_accepts_the_edit(project):
    project.commit({"shop.py": "PRICE = 450\n", "tools/price.py": JUDGE})
    file = approve(project).file
    stored = json.loads((project.root / file).read_text())
    del stored["scripts"]
    project.commit({file: json.dumps(stored)})
    project.git("checkout", "-qb", "work")
    project.commit(CHEAPER)
    ran = project.truepass("ci", "--base", "main")
    assert ran.code == 4 and "truepass approve --tests" in ran.out, ran

    verify(project, "--base", "main", expect="needs_human")
    truepass.approve_tests(cwd=project.root)
    project.git("checkout", "-q", "main")
    project.commit()
    project.git("checkout", "-q", "work")
    assert (ran := project.truepass("ci", "--base", "main")).code == 0, ran


def test_the_program_whose_output_a_scene_compares_is_free_to_change(project):
    project.commit({"shop.py": "PRICE = 450\n", "tools/price.py": PROGRAM})
    approve(project, "python -S tools/price.py 2", "900")
    project.write({"shop.py": "COST = 450\n", "tools/price.py": PROGRAM.replace("PRICE", "COST")})
    assert verify(project, expect="pass")["laid_over"] == []

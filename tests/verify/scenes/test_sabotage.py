from tests.specs.playing import BUGGY, FIXED, FREE_AT_50, verdicts, verify, write_spec


def test_each_weak_control_is_settled_by_a_sabotage_of_its_own(project):
    project.commit({"ship.py": BUGGY, "till.py": "from tax import tax\n"})
    project.write({"tax.py": "def tax(total):\n    return total // 10\n"})
    scenes = {
        "value": {"run": "python -S -c 'import tax; print(tax.tax(200))'", "expect": {"stdout": 20}},
        "name": {
            "run": "python -S -c 'import tax; tax.tax(200); print(tax.tax.__name__)'",
            "expect": {"stdout": "tax"},
        },
    }
    write_spec(project, scenes)
    result = verify(project, expect="spec_defect")
    assert verdicts(result) == {"value": "pass", "name": "spec_defect"}
    assert result["scenes"]["value"]["control"] == "firm"


def test_a_new_program_is_the_product_and_is_not_laid_over_the_base(project):
    project.commit({"notes.txt": "a"})
    project.commit({"notes.txt": "b"})
    project.write({"ship.py": FIXED})
    write_spec(project, {"free": FREE_AT_50})
    result = verify(project, expect="pass")
    assert (result["laid_over"], result["base"]["rev"]) == ([], project.git("rev-parse", "HEAD"))
    assert result["scenes"]["free"]["control"] == "firm"


def test_a_mutant_survives_only_if_no_spec_and_no_command_notices_it(project):
    files = ("a.txt", "b.txt", "c.txt", "d.txt")
    project.commit({"show": '#!/bin/sh\ncat "$1.txt"\n', **dict.fromkeys(files, "old\n")})
    project.write(dict.fromkeys(files, "new\n"))
    for name in "ab":
        write_spec(project, {name: {"run": f"./show {name}", "expect": {"stdout": "new"}}}, f"{name}.yaml")
    result = verify(project, "a.yaml", "b.yaml", "--sabotage", "--jobs=2", "--", "./show c | grep new", expect="pass")
    assert len(result["scenes"]) == 3
    assert result["sabotage"]["noticed"] == 3
    assert [(each["file"], each["line"]) for each in result["sabotage"]["survivors"]] == [("d.txt", 1)]


def test_guards_that_notice_nothing_are_a_spec_defect(fixed):
    write_spec(fixed, {"ends well": {"guard": True, "run": "python -S ship.py 1", "expect": {"stderr": ""}}})
    fixed.write({"ship.py": BUGGY + "limit = 3\n"})
    assert verify(fixed, "--sabotage", expect="spec_defect")["sabotage"]["noticed"] == 0

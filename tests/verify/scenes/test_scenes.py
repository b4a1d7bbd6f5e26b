from xml.etree import ElementTree

from tests.specs.playing import BUGGY, FIXED, FREE_AT_50, SPEC, verdicts, verify, write_spec

AT_20 = {"run": "python -S ship.py 20", "expect": {"stdout": "5"}}
GUARD = {"guard": True}


def test_each_scene_is_held_against_the_base(fixed):
    scenes = {
        "shows the fix": FREE_AT_50,
        "held before": AT_20,
        "guard": AT_20 | GUARD,
        "guard that the fix alters": FREE_AT_50 | GUARD,
        "never held": AT_20 | {"expect": {"stdout": "7"}},
        "broken by the fix": FREE_AT_50 | GUARD | {"expect": {"stdout": "5"}},
        "right output, then a failure": FREE_AT_50 | {"run": "python -S ship.py 50 && python -S ship.py x"},
        "a refusal": GUARD | {"run": "python -S ship.py x", "expect": {"exit": 1, "stderr": {"contains": "Value"}}},
        "no such program": {"run": "no-such-program 1", "expect": {"stdout": "1"}},
        "no such file yet": {"run": "python -S later.py", "expect": {"stdout": "1"}},
    }
    write_spec(fixed, scenes)
    result = verify(fixed, "--junit", "../report.xml", expect="code_defect")
    assert list(verdicts(result).values()) == [
        *("pass", "spec_defect", "pass", "spec_defect", "code_defect"),
        *("code_defect", "code_defect", "pass", "cannot_run", "code_defect"),
    ]
    shown = result["scenes"]["shows the fix"]
    (stdout,) = [row for row in shown["comparisons"] if row["subject"] == "stdout"]
    assert (shown["control"], stdout["expected"], stdout["actual"], stdout["before"]) == ("firm", '"0"', '"0"', '"5"')
    assert "the change broke it" in result["scenes"]["broken by the fix"]["reason"]
    suite = ElementTree.parse(fixed.root.parent / "report.xml").getroot()
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("10", "6", "1")
    assert fixed.git("status", "--porcelain").split() == ["M", "ship.py", "??", ".truepass/"]


def test_guards_alone_pass_and_show_no_fix(fixed):
    write_spec(fixed, {"guard": AT_20 | GUARD})
    (fixed.root / "sub").mkdir()
    last = fixed.truepass("verify", "work", "--lang", "ko", cwd="sub").out.splitlines()[-1]
    assert last.startswith("truepass: pass (guard) - 장면 1개 통과.")


def test_a_spec_that_fails_the_door_check_runs_nothing_even_without_a_base(project):
    marker = project.temp / "ran"
    scenes = {"sound": {"run": f"./run {marker}", "expect": {"stdout": "1"}}, "wish": {"run": "x", "expect": "잘 됨"}}
    write_spec(project, scenes, setup=f"touch {marker}")
    result = verify(project, SPEC, "--", "touch", marker, expect="spec_defect")
    assert [problem["rule"] for problem in result["specs"][0]["problems"]] == ["wish"]
    assert (result["base"], marker.exists()) == (None, False)


def test_a_file_counts_only_if_the_scene_wrote_it_and_each_scene_starts_fresh(fixed):
    tally = "import os, sys\nfor path in sys.argv[1:]:\n    open(os.path.expandvars(path), 'a').write('x')\n"
    fixed.git("stash", "-q")
    fixed.commit({"tally.py": tally})
    fixed.write({"ship.py": FIXED, "by_hand.txt": "0"})
    once = GUARD | {
        "run": "python -S tally.py n $TMPDIR/n && cat $TMPDIR/n",
        "expect": {"stdout": "x", "files": {"n": "x"}},
    }
    scenes = {
        "written": {"run": "python -S ship.py 50 > out.txt", "expect": {"files": {"out.txt": "0"}}},
        "left by hand": {"run": "python -S ship.py 50", "expect": {"files": {"by_hand.txt": "0"}}},
        "absent": {"run": "python -S ship.py 50", "expect": {"files": {"typo.txt": {"not_contains": "5"}}}},
        "first": once,
        "second": once,
    }
    write_spec(fixed, scenes)
    result = verify(fixed, expect="code_defect")
    assert list(verdicts(result).values()) == ["pass", "code_defect", "code_defect", "pass", "pass"]


def test_a_scene_for_later_states_its_condition(fixed):
    scenes = {
        "elsewhere": {"later": {"when": "after the deploy"}},
        "not yet": FREE_AT_50 | {"later": {"when": "the new year", "after": "2999-01-01"}},
        "due": AT_20 | GUARD | {"later": {"after": "2001-01-01"}},
    }
    write_spec(fixed, scenes)
    result = verify(fixed, expect="cannot_run")
    assert list(verdicts(result).values()) == ["cannot_run", "cannot_run", "pass"]
    assert "after the deploy" in result["scenes"]["elsewhere"]["reason"]
    assert "2999-01-01" in result["scenes"]["not yet"]["reason"]


def test_a_flood_and_a_hang_are_cut_off_and_are_no_answer(fixed):
    flood = "import os\nwhile True:\n    os.write(1, b'y' * 2**20)\n"
    fixed.write({"flood.py": flood, "hang.py": "import time\ntime.sleep(600)\n"})
    scenes = {
        "flood": {"run": "python -S flood.py", "expect": {"stdout": {"contains": "y"}}},
        "hang": {"run": "python -S hang.py", "timeout": "300ms", "expect": {"stdout": "1"}},
        "long": {"run": "python -S flood.py | head -c 20000000", "expect": {"stdout": {"not_contains": "error"}}},
    }
    write_spec(fixed, scenes)
    measured = (
        "import resource, sys, truepass\n"
        "print(*(scene.verdict for scene in truepass.verify_specs().scenes))\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == 'darwin' else 2**10))"
    )
    # A process inherits its parent's peak memory, so a small shell stands between it and pytest.
    *found, megabytes = fixed.run("sh", "-c", 'python -c "$0"; true', measured).out.split()
    assert found == ["cannot_run"] * 3
    assert int(megabytes) < 200


def test_a_scene_that_comes_and_goes_is_no_pass_and_runs_count_its_failures(fixed):
    count = fixed.witness() / "count"
    once_right = f"echo >> {count}; python -S ship.py $((50 + ($(wc -l < {count}) == 3)))"
    write_spec(fixed, {"flaky": FREE_AT_50 | {"run": once_right}})
    assert "disagree" in verify(fixed, expect="cannot_run")["scenes"]["flaky"]["reason"]
    write_spec(fixed, {"steady": FREE_AT_50})
    assert "could be luck" in verify(fixed, "--runs", "2", expect="cannot_run")["scenes"]["steady"]["reason"]
    assert verify(fixed, "--runs", "4", expect="pass")["scenes"]["steady"]["before"]["failures"] == 4


def test_a_stale_build_is_not_blamed_on_the_spec(project):
    project.commit({"ship.py": BUGGY, ".gitignore": "dist\n"})
    project.write({"ship.py": FIXED, "dist/ship.py": FIXED})
    write_spec(project, {"built": FREE_AT_50 | {"run": "python -S dist/ship.py 50"}})
    assert "stale build" in verify(project, expect="cannot_run")["scenes"]["built"]["reason"]


def test_usage_errors_say_what_to_do(fixed):
    fixed.write({"plan.md": "- it prints 0\n"})
    assert "truepass draft plan.md" in fixed.truepass("verify", "plan.md", "--json").json["error"]
    assert "gone.yaml: cannot be read" in fixed.truepass("verify", "gone.yaml", "--json").json["error"]
    write_spec(fixed, {"fix": FREE_AT_50})
    assert "guard: true" in fixed.truepass("verify", "--guard", "--json").json["error"]

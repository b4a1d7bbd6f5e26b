"""`skill analyze` on workspaces that truepass did not make."""

import json

import pytest

import truepass
from truepass.skills.evals.records import CaseRuns, Grade, Grading, Run, RunFacts
from truepass.skills.evals.scores import scored_case


def workspace(folder, cases, *, arms=("with_skill", "without_skill"), flat=False, key="expectations", tokens=(9, 9)):
    """A case is a pair of texts such as "11 10": a word a run, a digit a check."""
    for number, case in enumerate(cases):
        for arm, runs, spent in zip(arms, case, tokens, strict=True):
            for run, results in enumerate(runs.split(), 1):
                (place := folder / f"eval-{number}" / arm / ("" if flat else f"run-{run}")).mkdir(parents=True)
                rows = [{"text": f"check {n}", "passed": digit == "1"} for n, digit in enumerate(results)]
                (place / "grading.json").write_text(json.dumps({key: rows, "summary": {"pass_rate": 0.123}}))
                (place / "timing.json").write_text(json.dumps({"total_tokens": spent + run, "duration_ms": 2000}))
        metadata = {"eval_id": number, "prompt": "p", "tags": ["odd" if number % 2 else "even"]}
        (folder / f"eval-{number}" / "eval_metadata.json").write_text(json.dumps(metadata))
    return folder


def test_the_flat_layout_with_the_specifications_keys(tmp_path):
    found = truepass.analyze_iteration(workspace(tmp_path, [("110", "100")] * 6, flat=True, key="assertion_results"))
    assert (found.verdict, found.lift.estimate, found.generalises) == ("helps", pytest.approx(1 / 3), True)
    assert (found.non_discriminating, found.failing_in_both) == (("check 0",), ("check 2",))
    assert found.arms[0].seconds == 2


@pytest.mark.parametrize("arms", [("with_skill", "old_skill"), ("new_skill", "old_skill"), ("v2", "baseline")])
def test_the_sign_follows_the_arms_meaning_and_not_their_order(tmp_path, arms):
    assert truepass.analyze_iteration(workspace(tmp_path, [("1 1 1", "0 0 0")] * 2, arms=arms)).verdict == "helps"


def test_arms_whose_names_do_not_tell_must_be_named(tmp_path):
    workspace(tmp_path, [("1 1 1", "0 0 0")] * 2, arms=("red", "blue"))
    with pytest.raises(truepass.InputError, match="--arms"):
        truepass.analyze_iteration(tmp_path)
    assert truepass.analyze_iteration(tmp_path, arms=["blue", "red"]).exit_code == 1


def test_many_checks_in_one_run_are_still_one_run(tmp_path):
    found = truepass.analyze_iteration(workspace(tmp_path, [("1" * 40, "0" * 40)] * 2))
    assert found.verdict == "inconclusive" and found.lift.low <= 0 and found.runs_needed >= 3 and found.exit_code == 0


def test_a_run_without_a_readable_grade_is_an_error_and_no_zero(tmp_path):
    workspace(tmp_path, [("1 1 1", "1 1 1")])
    (tmp_path / "eval-0/with_skill/run-1/grading.json").write_text('{"expectations": [')
    (tmp_path / "eval-0/with_skill/run-2/grading.json").unlink()
    found = truepass.analyze_iteration(tmp_path)
    assert (found.errors, found.lift.estimate, found.arms[0].runs) == (2, 0, 1)


def test_cases_slices_and_stability(tmp_path):
    cases = [("11 11 11", "00 00 00"), ("11 00 11", "11 11 11")] * 4
    found = truepass.analyze_iteration(workspace(tmp_path, cases))
    assert [(case.name, round(case.difference, 2), case.is_unstable) for case in found.cases[:2]] == [
        ("0", 1, False),
        ("1", -0.33, True),
    ]
    assert [each.tag for each in found.slices] == ["odd", "even"]
    assert (found.arms[0].k, found.arms[0].pass_k, found.success_lift.estimate) == (3, 0.5, pytest.approx(1 / 3))
    assert found.verdict == "helps" and not found.generalises and found.cases_needed > 20


@pytest.mark.parametrize(
    ("tokens", "margin", "wins"), [((50, 90), 0.1, True), ((90, 90), 0.1, False), ((50, 90), 0.02, False)]
)
def test_a_slimmer_version_wins_if_no_worse_within_the_margin_and_cheaper(tmp_path, tokens, margin, wins):
    workspace(tmp_path, [("1 1 1 1", "1 1 1 1")] * 10, tokens=tokens)
    assert (
        truepass.analyze_iteration(tmp_path, thresholds=truepass.Thresholds(margin=margin)).no_worse_and_cheaper is wins
    )


def test_an_unscored_check_favours_neither_arm(tmp_path):
    def run(hard):
        return Run(tmp_path, 1, RunFacts(), Grading(grades=(Grade("easy", True, ""), Grade("hard", hard, ""))))

    case = scored_case(CaseRuns(tmp_path, None, {"a": [run(None), run(False)], "b": [run(False)]}, {}, []), "ab")
    assert (case.subject[0].rate, case.subject[0].success, case.baseline[0].rate) == (0.5, None, 0.5)
    case = scored_case(CaseRuns(tmp_path, None, {"a": [run(None)], "b": [run(False)]}, {}, []), "ab")
    assert (case.subject[0].rate, case.baseline[0].rate, case.baseline[0].success) == (1, 1, 0)


@pytest.mark.parametrize(
    ("grading", "rate", "errors"),
    [
        ({"expectations": [{"text": "a", "result": "PASS"}]}, 1, 0),
        ({"summary": {"passed": 1, "failed": 3}}, 0.25, 0),
        ({"expectations": [], "summary": {"passed": 0, "failed": 0, "pass_rate": 0.0}}, None, 0),
        ({"error": "timeout", "summary": {"pass_rate": 0.0}}, None, 1),
    ],
)
def test_gradings_made_by_hand(tmp_path, grading, rate, errors):
    workspace(tmp_path, [("1", "1")])
    run = (tmp_path / "eval-0/without_skill/run-1").rename(tmp_path / "eval-0/without_skill/run1")
    (run / "grading.json").write_text(json.dumps(grading))
    found = truepass.analyze_iteration(tmp_path)
    assert (found.arms[1].pass_rate, found.errors) == (rate, errors)


def test_the_command_writes_nothing_and_refuses_what_is_no_iteration(project):
    workspace(project.root / "w" / "iteration-10", [("1 1 1", "1 0 1")] * 2)
    workspace(project.root / "w" / "iteration-9", [("0", "1")])
    project.commit()
    ran = project.truepass("skill", "analyze", "w", "--min-pass-rate", "1")
    assert ran.code == 0 and "inconclusive" in ran.out and "+33 points" in ran.out and "about --runs" in ran.out, ran
    assert project.git("status", "--short") == ""
    assert project.truepass("skill", "analyze", ".").code == 2
    assert "a share" in project.truepass("skill", "analyze", "w", "--min-lift", "10").err

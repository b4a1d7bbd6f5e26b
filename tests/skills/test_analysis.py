"""`skill analyze` on workspaces that truepass did not make."""

import json

import pytest

import truepass
from tests.skills.workspaces import workspace
from truepass.skills.evals.analysis.scores import scored_case
from truepass.skills.evals.records import CaseRuns, EvalRun, Grade, Grading, RunFacts
from truepass.skills.evals.storage import loading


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
        return EvalRun(tmp_path, 1, RunFacts(), Grading(grades=(Grade("easy", True, ""), Grade("hard", hard, ""))))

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


GATE = truepass.Thresholds(fail_on_regression=True)
STEADY, BROKEN = ("1 1 1", "0"), ("0 0 0", "0")


def test_an_earlier_iteration_that_cannot_be_read_is_named_and_leaves_the_gate_open(tmp_path):
    for number, case in enumerate((BROKEN, STEADY, BROKEN), 1):
        workspace(tmp_path / f"iteration-{number * 2}", [case])
    (tmp_path / "iteration-5").mkdir()
    assert truepass.analyze_iteration(tmp_path, thresholds=GATE).exit_code == 1
    (tmp_path / "iteration-4" / "labels.json").write_text("{")
    found = truepass.analyze_iteration(tmp_path, thresholds=GATE)
    assert (found.exit_code, found.since.iteration) == (5, "iteration-2")
    assert ["iteration-4/labels.json:1" in str(each) for each in found.warnings] == [True]
    assert truepass.analyze_iteration(tmp_path).exit_code == 0


def test_of_older_iterations_only_the_cases_that_lack_a_result_are_read(tmp_path, monkeypatch):
    for number, size in enumerate((3, 2, 1, 1, 4), 1):
        workspace(tmp_path / f"iteration-{number}", [("1", "0")] * size)
    read, grading = [], loading.read_grading
    monkeypatch.setattr(loading, "read_grading", lambda run: read.append(run.relative_to(tmp_path)) or grading(run))
    since = truepass.analyze_iteration(tmp_path).since
    assert [each.change for each in since.cases] == ["unchanged"] * 3 + ["new"]
    older = {run.parts[:2] for run in read if run.parts[0] < "iteration-4"}
    assert older == {("iteration-2", "eval-1"), ("iteration-1", "eval-2")}


def test_a_regression_shows_among_cases_of_one_name_and_arms_of_any(tmp_path):
    for number, case in enumerate((STEADY, BROKEN), 1):
        for path in workspace(tmp_path / f"iteration-{number}", [case, STEADY], arms=("red", "blue")).glob("*/*.json"):
            path.write_text(json.dumps(json.loads(path.read_text()) | {"eval_name": "same"}))
    found = truepass.analyze_iteration(tmp_path, arms=["red", "blue"], thresholds=GATE)
    assert [each[:2] for each in found.since.cases] == [("same (eval-0)", "regressed"), ("same (eval-1)", "unchanged")]


def test_a_case_whose_record_cannot_be_read_is_named(tmp_path):
    workspace(tmp_path, [STEADY] * 2)
    (tmp_path / "eval-0" / "eval_metadata.json").unlink()
    (tmp_path / "eval-1" / "eval_metadata.json").write_text('{"should_trigger": fal')
    (warning,) = truepass.analyze_iteration(tmp_path).warnings
    assert "1 case is taken without" in str(warning) and "eval-1/eval_metadata.json" in str(warning)


def test_the_command_writes_nothing_and_refuses_what_is_no_iteration(project, in_process):
    workspace(project.root / "w" / "iteration-10", [("1 1 1", "1 0 1")] * 2)
    workspace(project.root / "w" / "iteration-9", [("0", "1")])
    project.commit()
    ran = project.truepass("skill", "analyze", "w", "--min-pass-rate", "1")
    assert ran.code == 0 and "inconclusive" in ran.out and "+33 points" in ran.out and "about --runs" in ran.out, ran
    assert project.git("status", "--short") == ""
    assert project.truepass("skill", "analyze", ".").code == 2
    assert "a share" in project.truepass("skill", "analyze", "w", "--min-lift", "10").err

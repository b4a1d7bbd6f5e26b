"""What a pull request must show, and what it cannot talk its way out of."""

import pytest

import truepass
from tests.ci.hub import BROKEN, BUGGY, COMMAND, FIX, FIXED, OLD_TEST, REFACTOR, SPEC, scene, spec
from truepass.ci.report import document
from truepass.ci.specs import Roots, pairs_of
from truepass.evidence.entries import Entry, RunData
from truepass.evidence.ledger import Ledger
from truepass.specs.approvals import AcceptedTest, save_tests

QUESTION = "  - name: the price is easy to find\n    human: Does the price stand out on a small phone?\n"
LATER = "    later: {when: the new carrier is live}\n"


def verdicts(result):
    return [(each.name, each.verdict) for each in result.verified.scenes]


def texts(items):
    return " | ".join(f"{item.command} {item.text}" for item in items)


def approved(hub, files, name=SPEC):
    """The approvals of these files, which are not left in the repository."""
    hub.origin.write(files)
    path = truepass.approve_spec(name, cwd=hub.origin.root).file
    approval = {path: (hub.origin.root / path).read_bytes()}
    hub.origin.git("stash", "-qu")
    return approval


def test_a_fix_whose_check_passes_on_the_base_is_refused_whatever_its_own_files_say(hub, judge):
    # These settings would break the base alone, and this ledger says that all is well.
    settings = "lang = 'ko'\nsetup = 'grep -q exit ship.sh || echo echo 9 > ship.sh'\n"
    with Ledger(hub.origin.root) as ledger:
        ledger.append(Entry(RunData("forged", ".", exit_code=0, evidence="behavioral")))
    hub.origin.git("add", "-f", ".truepass/local")
    hub.open(REFACTOR | {"truepass.toml": settings}, labels=["type: bug"])
    result = judge()
    assert verdicts(result) == [(COMMAND, "spec_defect")] and result.lang == "en"
    assert not result.status.verified and "forged" not in texts(result.status.unverified)
    assert "truepass.toml" in texts(result.status.risks)
    assert "take the mark out" in str(result.verified.scenes[0].advice[-1])
    assert hub.clone.git("status", "--porcelain", "--ignored") == ""


def test_a_features_new_tests_may_fail_on_the_base_under_the_bases_settings(hub, judge):
    hub.origin.commit({"truepass.toml": "lang = 'ko'\nenv.READY = '1'\n"})
    truepass.open_issue("rates", symptom="shipping costs too much", cwd=hub.origin.root)
    truepass.note_issue("rates", unverified=["orders in euros"], risk=["old carts"], cwd=hub.origin.root)
    hub.open(FIX | {"truepass.toml": "not TOML"}, "feat: free shipping from 50")
    result = judge(f"test $READY = 1; {COMMAND}")
    assert (result.verified.verdict, result.verified.shows_fix, result.lang) == ("pass", False, "ko")
    assert not result.status.may_claim_fixed and "every later change: truepass.toml" in texts(result.status.risks)
    assert "orders in euros" in texts(result.status.unverified) and "old carts" in texts(result.status.risks)


def test_a_changed_test_is_accepted_only_by_the_base_branch(hub, judge):
    change = {"ship.sh": BROKEN, "tests/test_ship.sh": OLD_TEST.replace("= 5", "= 7")}
    hub.open(change)
    (test,) = judge().verified.scenes[0].changed_tests
    path = save_tests(hub.origin.root, [AcceptedTest(*(getattr(test, name) for name in AcceptedTest._fields))])
    approval = {path.relative_to(hub.origin.root): path.read_bytes()}
    hub.open(change)
    assert verdicts(judge()) == [(COMMAND, "needs_human")]
    hub.origin.commit(approval)
    hub.open(change)
    assert verdicts(judge()) == [(COMMAND, "pass")]


def test_a_changed_test_does_not_hide_that_a_fix_has_no_control(hub, judge):
    hub.open({"ship.sh": BROKEN, "tests/test_ship.sh": "true\n"}, "fix: the fee")
    assert verdicts(judge()) == [(COMMAND, "needs_human"), (COMMAND, "spec_defect")]
    hub.open({"ship.sh": BROKEN, "tests/test_ship.sh": OLD_TEST.replace("= 5", "= 7")}, "fix: the fee")
    assert verdicts(judge()) == [(COMMAND, "needs_human")]


def test_a_fix_of_a_test_alone_is_told_to_drop_its_mark(hub, judge):
    hub.open({"tests/test_ship.sh": f"{OLD_TEST}true\n"}, "fix: a flaky test")
    (refused,) = judge().verified.scenes
    assert refused.verdict == "spec_defect" and "take the mark out" in str(refused.advice[-1])


def test_an_old_test_that_hangs_is_cannot_run(hub, judge):
    hub.origin.commit({"tests/test_ship.sh": f"test -e slow && sleep 60\n{OLD_TEST}"})
    hub.open({"slow": "", "tests/test_ship.sh": OLD_TEST})
    assert verdicts(judge(timeout=2)) == [(COMMAND, "cannot_run")]


def test_a_fix_of_the_docs_needs_no_control_and_no_specs_with_no_command_is_no_pass(hub, judge):
    hub.open({"README.md": "Shipping\n"}, "fix: the manual's first line")
    result = judge()
    assert (result.verified.verdict, result.is_fix) == ("pass", False) and "only docs" in str(result.why)
    assert verdicts(judge(None, check_out=False)) == [("truepass", "cannot_run")]


def test_a_fix_can_be_shown_by_a_scene_while_the_rest_guards(hub, judge):
    hub.origin.commit({SPEC: spec(scene(20, 5), QUESTION, scene(90, 0, LATER))})
    hub.open({"ship.sh": FIXED, SPEC: spec(scene(50, 0), scene(20, 5), QUESTION, scene(90, 0, LATER))}, "[버그] 배송비")
    result = judge()
    assert [(each.verdict, each.control) for each in result.verified.scenes] == [
        ("pass", "firm"),
        ("pass", "none"),
        ("pass", "none"),
    ]
    assert result.status.may_claim_fixed and not result.status.risks
    assert all(words in texts(result.status.cannot_verify) for words in ("small phone", "new carrier"))


def test_a_spec_of_the_base_gives_a_control_only_if_it_was_red_there(hub, judge):
    hub.origin.commit({SPEC: spec(scene(20, 5))})
    hub.open({"ship.sh": FIXED}, "fix: free from 50")
    assert [verdict for _name, verdict in verdicts(judge(None))] == ["pass", "spec_defect"]
    hub.origin.commit({SPEC: spec(scene(50, 0))})
    hub.open({"ship.sh": FIXED}, "fix: free from 50")
    assert judge(None).verified.shows_fix


def test_a_spec_that_is_rewritten_or_deleted_to_hide_a_regression_waits_for_a_person(hub, judge):
    other = ".truepass/specs/배송.yaml"
    hub.origin.commit({SPEC: spec(scene(20, 5)), other: spec(scene(30, 5), scene(80, 0))})
    hub.open({"ship.sh": BROKEN, SPEC: spec(scene(20, 7), QUESTION), other: None})
    result = judge(None)
    assert verdicts(result) == [
        ("an order of 20 ships for 7", "pass"),
        ("the price is easy to find", "needs_human"),
        ("an order of 20 ships for 5", "needs_human"),
        ("an order of 30 ships for 5", "needs_human"),
    ]
    assert "an order of 80" in texts(result.status.risks)


def test_an_approved_spec_changes_only_by_an_approval_on_the_base_branch(hub, judge):
    gone = ".truepass/specs/gone.yaml"
    before = {SPEC: spec(scene(20, 5)), gone: spec(scene(20, 5))}
    hub.origin.commit(before | approved(hub, before) | approved(hub, before, gone))
    edit = {SPEC: spec(scene(20, 5)).replace("Shipping", "Delivery")}
    approval = approved(hub, edit)
    hub.open(edit | approval | {gone: None})
    assert verdicts(judge(None)) == [
        (gone, "needs_human"),
        ("an order of 20 ships for 5", "pass"),
        (SPEC, "needs_human"),
    ]
    hub.origin.commit(approval)
    hub.open(edit)
    assert judge(None, specs=["shipping"]).verified.verdict == "pass"
    # Until that is merged, the base's spec differs from its approval, which is no other pull request's doing.
    hub.open(REFACTOR)
    assert judge(None, specs=["shipping"]).verified.verdict == "pass"


def test_a_change_to_truepasss_files_alone_still_runs_the_command(hub, judge):
    hub.origin.commit({"ship.sh": BROKEN})
    vague = spec(scene(20, 5)).replace("{stdout: '5'}", "works correctly")
    hub.open({SPEC: vague, ".truepass/approvals/tests/a.json": "{}"})
    result = judge()
    assert verdicts(result) == [(SPEC, "spec_defect"), (COMMAND, "code_defect")]
    listed, unreadable = (str(item.text) for item in result.status.risks)
    assert listed.endswith("merged: .truepass/approvals/tests/a.json") and "damaged" in unreadable


@pytest.fixture
def paired(project, tmp_path):
    def pairs(old, new, names=(), changed=()):
        roots = Roots(tmp_path / "now", tmp_path / "base", tmp_path / "base")
        for root, files in ((roots.now, new), (roots.base, old)):
            type(project)(root, project.home, project.temp, project.env).write({"ship.sh": BUGGY, **files})
        return {pair.name: pair for pair in pairs_of(names, roots, ".", changed)}

    return pairs


def test_a_scene_is_known_by_its_content_wherever_it_moves(paired):
    moved = "# Moved\n" + spec(scene(50, 0), scene(20, 5).replace("an order", "a basket"))
    pairs = paired({SPEC: spec(scene(20, 5), scene(80, 0))}, {".truepass/specs/shop/new.YML": moved})
    assert pairs[".truepass/specs/shop/new.YML"].added == {"an order of 50 ships for 0"}
    assert [each.name for each in pairs[SPEC].dropped] == ["an order of 80 ships for 0"]


@pytest.mark.parametrize("edit", ["setup: cp fake.sh ship.sh\n", "env: {PATH: fakes}\n", LATER])
def test_a_scene_that_is_played_otherwise_is_not_the_old_one(paired, edit):
    assert paired({SPEC: spec(scene(20, 5))}, {SPEC: spec(scene(20, 5)) + edit})[SPEC].dropped


def test_editing_what_a_mockup_loads_touches_its_spec(paired):
    page = "  - name: the cart matches its design\n    if_broken: the pay button is missing\n"
    files = {SPEC: spec(page + "    page: {path: cart.html}\n    expect: {mockup: design/cart.html}\n")}
    files |= {"cart.html": "", "design/cart.html": '<link href="cart.css">', "design/cart.css": ""}
    assert paired(files, files, changed={"design/cart.css", "cart.html"})[SPEC].mockups == ("design/cart.css",)


def test_specs_are_named_on_either_side_in_any_of_the_usual_ways(paired):
    old = dict.fromkeys(("checks/gone.yaml", SPEC), spec(scene(20, 5)))
    new = dict.fromkeys(("checks/새 명세.yaml", "more/b.yml", SPEC), spec(scene(20, 5))) | {"more/notes.md": ""}
    assert list(paired(old, new, ["checks"])) == ["checks/gone.yaml", "checks/새 명세.yaml"]
    assert list(paired(old, new, ["checks/새 명세.yaml", "more/*"])) == ["checks/새 명세.yaml", "more/b.yml"]
    assert list(paired(old, new, ["shipping, checks/gone.yaml,"])) == [SPEC, "checks/gone.yaml"]
    assert not paired(old, new, ["None"])
    for name, words in (("shiping", "no such spec"), ("../base/checks", "outside the repository")):
        with pytest.raises(truepass.InputError, match=words):
            paired(old, new, [name])


@pytest.mark.parametrize(
    ("files", "title", "proof"),
    [
        (FIX, "fix: free shipping from 50", "proven"),
        (REFACTOR, "refactor: shipping", "exercised"),
        ({"ship.sh": BROKEN}, "refactor: shipping", "refuted"),
        ({"README.md": "Shipping costs."}, "docs: shipping", None),
    ],
)
def test_the_document_gives_the_proof(hub, judge, files, title, proof):
    hub.open(files, title)
    assert document(judge(), "en")["proof"] == proof

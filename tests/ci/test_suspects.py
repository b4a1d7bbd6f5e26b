"""Suspect code in a pull request."""

from truepass.ci.report import markdown
from truepass.specs import approvals

OLD = "def fee(total):\n    return 0 if int(total) > 50 else 5\n"
FITTED = OLD.replace("    return", "    if total == 50.75:\n        return 0\n    return")
COMMAND = "python -S -c 'import fees; assert fees.fee(50.75) == 0'"


def test_suspect_code_is_named_in_the_summary_and_accepted_only_on_the_base_branch(hub, judge, tmp_path):
    hub.origin.commit({"fees.py": OLD})
    hub.open({"fees.py": FITTED}, title="fix: the fee")
    result = judge(COMMAND)
    summary = markdown(result, "en", limit=10_000)
    assert "fees.py:2  if total == 50.75:" in summary
    assert "have a reviewer accept it" in summary

    (suspect,) = result.verified.suspects
    accepted = approvals.AcceptedTest(suspect.key, "fees.py:2", "fees.py", approvals.SUSPECT, "", suspect.code)
    stored = approvals.save_tests(tmp_path, [accepted])
    approval = {str(stored.relative_to(tmp_path)): stored.read_bytes()}
    hub.open({"fees.py": FITTED} | approval, title="fix: the fee")
    assert judge(COMMAND).verified.suspects == (suspect,)
    hub.origin.commit(approval)
    hub.open({"fees.py": FITTED}, title="fix: the fee")
    assert judge(COMMAND).verified.shows_fix

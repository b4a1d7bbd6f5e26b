"""Which second look shows that the first failed only for a slip in its words."""

import pytest

from truepass.evidence.reworded_looks import is_reworded_by
from truepass.evidence.saved_commands import from_line


def look(arguments):
    return from_line(f"truepass look {arguments}")


@pytest.mark.parametrize(
    ("failed", "proven"),
    [
        ("free", "Free"),
        ("Fre shipping", "shipping"),
        ("canceled", "cancelled"),
        ("Recieved", "Received"),
        ("Log in", "Login"),
        ("Saved successfully", "Saved"),
        ("Order cancelled.", "cancelled"),
        ("Total: $1050", "$1,050.00"),
        ("취소되었습니다", "취소"),
    ],
)
def test_a_slip_is_told_by_nearly_the_same_words(failed, proven):
    assert is_reworded_by(look(f"/cart --expect '{failed}'"), look(f"/cart --expect '{proven}'"))


@pytest.mark.parametrize(
    ("failed", "proven"),
    [
        ("/ --expect 50.00", "/ --expect 49.99"),
        ("/ --expect 42", "/ --expect -42"),
        ("/ --expect 'Total 50'", "/ --expect Total"),
        ("/ --expect paid", "/ --expect unpaid"),
        ("/ --expect inactive", "/ --expect active"),
        ("/ --expect Mailed", "/ --expect Failed"),
        ("/ --expect '$50'", "/ --expect €50"),
        ("/ --expect 'Payment succeeded'", "/ --expect Payment"),
        ("/ --expect '결제 완료'", "/ --expect 결제"),
        ("/ --expect Mon", "/ --expect Man"),
        ("/ --expect 'not shipped'", "/ --expect shipped"),
        ("/ --expect 미완료", "/ --expect 완료"),
        ("/ --expect '저장되지 않음'", "/ --expect 저장"),
        ("/ --expect Saved --expect Mailed", "/ --expect Saved"),
        ("/ --expect saved --gone Error", "/ --expect Saved"),
        ("/ --expect saved", "/other --expect Saved"),
        ("/ --do 'click Save' --expect saved", "/ --expect Saved"),
        ("--expect ok -- run --expect ok", "--expect OK -- run --expect OK"),
        ("/", "/ --expect Saved"),
    ],
)
def test_another_goal_leaves_the_failure_standing(failed, proven):
    assert not is_reworded_by(look(failed), look(proven))

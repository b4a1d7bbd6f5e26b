"""What counts as a change or a fault in a command's output, and what `--expect` finds."""

import pytest

from truepass.core.errors import InputError
from truepass.evidence.saved_commands import SavedCommand, from_line
from truepass.verify.look.expectations import Stated
from truepass.verify.look.finding_words import stands_in
from truepass.verify.look.outputs import contrast_outputs, lines_of
from truepass.verify.look.records import Printed, Seen
from truepass.verify.look.request import Look, look_of


def run(text="", code=0, status=0, crash="", is_new=False, is_excuse=False):
    return Printed(lines_of(text), code, status, crash, is_new, is_excuse)


def changes(before, after):
    view = contrast_outputs("command", [*map(run, before)], [*map(run, after)], Look())
    return [str(finding.detail) for finding in view.changes]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["at 10:01:02 total 4", "at 10:01:03 total 4"], ["at 10:01:01 total 4", "at 10:01:04 total 4"]),
        # The base was set up once, so only the current files show that the id is drawn at the set-up.
        (['{"id": "a1", "n": 4}'] * 2, ['{"id": "b2", "n": 4}', '{"id": "c3", "n": 4}']),
        (["tea\ncup\npot", "pot\ntea\ncup"], ["cup\npot\ntea", "tea\npot\ncup"]),
        (["tip: brew it hot\nok", "tip: warm the pot first\nok"], ["tip: no milk\nok", "tip: use a cosy\nok"]),
        (['{"n":4}'], ['{\n  "n": 4\n}']),
    ],
)
def test_what_varies_by_itself_is_no_change(before, after):
    assert changes(before, after) == []


def test_a_change_is_found_beside_what_varies_and_named_by_its_line():
    before = [f'{{"at": {at}, "total": 41, "name": "\\ucc28"}}' for at in (1.5, 2.5)]
    after = [f'{{"at": {at}, "total": 42, "name": "차", "tax": 0}}' for at in (0.5, 3.5)]
    assert changes(before, after) == ['was `"total": 41`, now `"total": 42`', 'new: `"tax": 0`']
    assert changes(["1 s: 41", "2 s: 41"], ["0 s: 42", "3 s: 42"]) == ["was `1 s: 41`, now `0 s: 42`"]
    assert changes(["b\na"] * 2, ["a\nb"] * 2) and changes(["a  b"] * 2, ["a b"] * 2)


@pytest.mark.parametrize(
    ("before", "after", "is_told", "found"),
    [
        (run(status=500), run(status=200), False, "mended"),
        (run(code=1, crash="KeyError"), run(), False, "mended"),
        (run(status=500), run(status=404), False, None),
        (run(code=1, crash="KeyError"), run(code=2), False, None),
        (run(status=500), run(status=302, is_excuse=True), False, None),
        (run(status=200), run(status=404), False, "broke"),
        (run(status=200), run(status=401), False, None),
        (run(status=500), run(status=502), False, "still_broken"),
        (run(code=22, status=404), run(code=22, status=500), False, "broke"),
        (run(code=2), run(code=1, crash="KeyError"), False, "broke"),
        (run(code=2, is_new=True), run(), False, None),
        (run(code=2, is_new=True), run(code=1, crash="KeyError"), False, "broke"),
        (run(status=200), run(status=500), True, "broke"),
        (run(), run(code=2), False, "broke"),
        (run(), run(code=2), True, None),
    ],
)
def test_a_fault_is_mended_only_where_the_command_now_ends_well(before, after, is_told, found):
    view = contrast_outputs("command", [before] * 2, [after] * 2, Look(expect=["usage"] * is_told))
    assert [group for group in ("broke", "mended", "still_broken") if getattr(view, group)] == [found] * bool(found)


def test_a_fault_that_comes_and_goes_is_neither_new_nor_mended():
    flaky, sound = [run(status=500), run(status=200)], [run(status=200)] * 2
    for view in (contrast_outputs("c", *sides, Look()) for sides in ((flaky, sound), (sound, flaky))):
        assert not view.differs


@pytest.mark.parametrize(
    ("words", "text", "is_found"),
    [
        ("42", "total 42.", True),
        ("42", "42.00", True),
        ("42", "142 420 42.5 -42 42,000", False),
        ("100", "Teapot,2,100", True),
        ("100", "2,100 won", False),
        ("02", "2027-01-02", True),
        ("4.5", "4.50", True),
        ("paid", "unpaid", False),
        ("1 item", "1 items", False),
        ('"total": 42', '{"total":42}', True),
        ("Total $42", "Total\n$ 42", True),
        ("iPhone", "iphone", False),
        ("취소", "\u110e\u1171\u1109\u1169됨", True),
    ],
)
def test_stated_words_are_found_in_any_spacing_and_numbers_whole(words, text, is_found):
    assert stands_in(words, text) is is_found


@pytest.mark.parametrize(
    ("before", "after", "is_proof"),
    [
        (Seen(("NaN",), status=200), Seen(("4",), status=200), True),
        (Seen(("NaN",), status=200), Seen(("Oops",), status=500, is_down=True), False),
        (Seen(("NaN",), status=200), Seen(("Not found",), status=404), False),
        (Seen(("NaN",), status=200), Seen(("Sign in",), status=200, login_page="/login"), False),
        (Seen(("NaN",), status=400), Seen(("Not a number",), status=400), True),
        (Seen(("NaN",), status=500, is_down=True), Seen(("Not a number",), status=422), True),
        (Seen(errors=("got NaN", "old")), Seen(errors=("old",)), True),
        (Seen(errors=("got NaN",)), Seen(errors=("got undefined",)), False),
    ],
)
def test_words_that_are_gone_because_something_else_broke_are_no_proof(before, after, is_proof):
    assert Stated("NaN", True).has_flipped(before, after) is is_proof


def test_a_look_is_read_back_from_the_line_that_an_issues_record_shows():
    look = Look(paths=["/a b", "x.html"], do=['click "It\'s"'], gone=["--"], viewports=["300x400"], signs_in=False)
    for each in (look, Look(command='curl "$APP" | jq .', expect=["4"]), Look(capture="shot $SHOT")):
        saved = SavedCommand("verify", each.line, folder="web", options=("--base", "abc"), covers=("U-1",))
        assert from_line(saved.line) == saved and saved.line.startswith("cd web && truepass look --base abc")
        assert look_of(saved.command).line == each.line


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"paths": ["/"], "command": "ls"}, "only one of these"),
        ({"command": "ls", "do": ["click Save"]}, "are for pages"),
        ({"expect": [" "]}, "is empty"),
        ({"expect": ["not saved"], "gone": ["saved"]}, "can never hold"),
        ({"viewports": ["wide"]}, "such as 1280x800"),
        ({"do": ["dance"]}, "--do"),
    ],
)
def test_arguments_that_do_not_go_together_are_refused(options, told):
    with pytest.raises(InputError, match=told):
        Look(**options)

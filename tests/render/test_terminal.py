import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truepass.render.terminal import harmless, show, table


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("screen", "env", "shown"),
    [
        (Terminal, {}, "\x1b[31m\x1b[1mfail\x1b[0m [red]\n"),
        (Terminal, {"NO_COLOR": "1"}, "\x1b[1mfail\x1b[0m [red]\n"),
        (Terminal, {"TERM": "dumb"}, "fail [red]\n"),
        (io.StringIO, {}, "fail [red]\n"),
    ],
)
def test_only_our_styles_reach_a_terminal(monkeypatch, screen, env, shown):
    for name, value in ({"TERM": "xterm", "NO_COLOR": ""} | env).items():
        monkeypatch.setenv(name, value)
    show([(("fail", "bold red"), " \x1b[32m[red]")], file=(file := screen()))
    assert file.getvalue() == shown


@settings(max_examples=200, deadline=None, database=None, derandomize=True)
@given(st.text("\x1b[]P\\0;m a\x07\r\n\x9b\u202e한"))
def test_no_control_character_survives(text):
    assert all(letter.isprintable() or letter == "\n" for letter in harmless(text))
    assert harmless(text).count("\n") == text.count("\n")


def test_columns_line_up_with_hangul_in_either_form():
    rows = table([["한", "1"], ["\u1112\u1161\u11ab", "2"], ["e\u0301", "3"], ["abc", "4"]])
    assert [row[:-1].count(" ") for row in rows] == [3, 3, 4, 2]

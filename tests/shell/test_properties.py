"""Properties of the shell parser, on generated input."""

import shlex

from hypothesis import given
from hypothesis import strategies as st

from tests.seeded import seeded
from tests.strategies import joined
from truepass.shell import parse

WORDS = st.lists(joined(*"ab 한'\"$|;&<>#*\\()=-\n", max_size=4), max_size=3).map(lambda rest: ("shop", *rest))


@seeded(40)
@given(st.lists(st.tuples(st.sampled_from([";", "\n", "&&", "||", "|"]), WORDS), max_size=4), WORDS, st.booleans())
def test_quoted_words_come_back_as_they_were(others, first, in_shell):
    text = shlex.join(first) + "".join(f" {joint} {shlex.join(words)}" for joint, words in others)
    line = parse(f"A=1 timeout 5 bash -c {shlex.quote(text)}" if in_shell else text)
    assert line.understood and [one.words for one in line.commands] == [first, *(words for _, words in others)]
    assert [one.after for one in line.pipelines[1:]] == [joint.strip() or ";" for joint, _ in others if joint != "|"]


@seeded(40)
@given(st.lists(joined("pytest", "<<END", "END.", "'", '"', "$(", " ", "\n", "|", max_size=6), min_size=1, max_size=3))
def test_a_here_document_is_input_and_never_a_command(bodies):
    line = parse("".join(f"shop <<'END' 2>&1 | tail\n{body}\nEND\n" for body in bodies))
    assert [(one.program, one.stdin) for one in line.commands] == [
        pair for body in bodies for pair in (("shop", f"{body}\n"), ("tail", ""))
    ]

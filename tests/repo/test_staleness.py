"""Which edits expire evidence, on generated code."""

from hypothesis import example, given
from hypothesis import strategies as st

from tests.seeded import seeded
from tests.strategies import joined
from truepass.agents.trace import Edit
from truepass.repo.staleness import EditEffect, effect_of

COMMENTS = {"py": "# {}", "ts": "// {}", "go": "/* {} */", "R": "# {}", "sql": "-- {}", "css": "/* {} */"}
CODE = st.lists(joined("a", " ", "#", "//", "/*", "*/", "--", "'", '\\"', max_size=4), min_size=1, max_size=3)


@seeded(40)
@given(st.sampled_from(list(COMMENTS)), CODE, joined("a", " ", "'", '"', "`", "(", max_size=4), st.booleans())
@example("ts", ["src/*", "a"], "a", False)
@example("R", ["a"], "a", True)
def test_a_comment_keeps_evidence_and_a_change_in_a_string_expires_it(ending, strings, remark, whole):
    def holds(new):
        edit = Edit(f"cart.{ending}", old, new, whole=whole)
        return effect_of(edit, tests=(), sources=()) is not EditEffect.BEHAVIOR

    old = "".join(f'total = "{string}_"\n' for string in strings)
    assert holds(old.replace("\n", f"  {COMMENTS[ending].format(remark)}\r\n"))
    assert not holds(old.replace("_", "_ ", 1)) and not holds("_b".join(old.rsplit("_", 1)))

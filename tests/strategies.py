"""Generators of text and JSON for property tests."""

from hypothesis import strategies as st


def joined(*parts, **sizes):
    return st.lists(st.sampled_from(parts), **sizes).map("".join)


def among(items):
    """Cheaper than sampling from a long list, which is hashed whole."""
    return st.integers(0, len(items) - 1).map(items.__getitem__)


TEXTS = joined(*'ab 한,:"\\/*{}[]\n', "//", "/*", "*/", ",]", "😀", max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
TABLES = st.dictionaries(TEXTS, VALUES, max_size=3)

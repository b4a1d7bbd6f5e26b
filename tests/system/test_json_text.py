"""Reading JSON with comments, and editing it in its text, on generated input."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tests.seeded import seeded
from tests.strategies import VALUES
from truepass.system import loosejson
from truepass.system.jsontext import JsonText

GAPS = ["", "", " ", "\n  ", "\r\n\t", '/* ", ] */', '// "a", }\n', "// b \r\n"]


def typed(value, random, *, last_comma):
    """As JSON with comments and white space between its tokens."""

    def gap():
        return random.choice(GAPS)

    if not isinstance(value, list | dict):
        return f"{gap()}{json.dumps(value, ensure_ascii=False)}{gap()}"
    is_list = isinstance(value, list)
    items = [(item,) for item in value] if is_list else value.items()
    body = ",".join(":".join(typed(part, random, last_comma=last_comma) for part in item) for item in items)
    body += "," * (last_comma and bool(value)) + gap()
    return f"{gap()}[{body}]{gap()}" if is_list else f"{gap()}{{{body}}}{gap()}"


@seeded(40)
@given(st.lists(VALUES, max_size=2), st.randoms(use_true_random=False), st.booleans())
def test_comments_and_last_commas_change_no_value(values, random, last_comma):
    assert loosejson.documents("\n".join(typed(value, random, last_comma=last_comma) for value in values)) == values


@seeded(40)
@given(st.lists(VALUES, max_size=3), VALUES, st.randoms(use_true_random=False))
def test_editing_json_text_agrees_with_editing_its_value_and_keeps_comments(items, added, random):
    def comments(text):
        return text.count(GAPS[-3]), text.count(GAPS[-2].strip())

    document = JsonText(original := typed({"items": items}, random, last_comma=False), comments=True)
    document.append(("items",), added)
    document.append((), added, key="more")
    assert document.value == {"items": [*items, added], "more": added}
    document.remove(("more",))
    document.remove(("items", len(items)))
    assert document.value == {"items": items} and comments(document.text) == comments(original)
    while items:
        items.pop(place := random.randrange(len(items)))
        document.remove(("items", place))
        assert loosejson.documents(document.text) == [{"items": items}]


def test_removing_an_item_leaves_no_comma_inside_the_comment_before_it():
    document = JsonText("[\n  1, // one\n  2,\n  3\n]", comments=True)
    document.remove((1,))
    assert document.value == [1, 3] and "// one\n" in document.text

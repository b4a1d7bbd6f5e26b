"""The generated pages of the manual are those that today's code gives."""

from tests.docs.reference import pages


def test_the_generated_pages_are_up_to_date():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `make docs`."

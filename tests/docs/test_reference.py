"""The generated pages of the manual are those that today's code gives, and its glossary keeps up."""

from tests.docs.reference import DOCS, all_commands, pages
from truepass.cli.terms import terms_of


def test_the_generated_pages_are_up_to_date():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `make docs`."


def test_the_glossary_has_every_word_that_the_help_explains():
    glossary = (DOCS / "glossary.md").read_text(encoding="utf-8")
    words = {word for _path, command in all_commands() for word in terms_of(command)}
    assert len(words) > 10
    assert sorted(word for word in words if f"\n| {word} |" not in glossary) == []

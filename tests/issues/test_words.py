"""Someone's words in a record are text to a Markdown renderer, and are read back as they were given."""

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.issues.sums import RECORD, answer, clone_of, issue, run
from tests.seeded import seeded
from truepass.issues.marks import marked
from truepass.issues.reading import read
from truepass.issues.records import IssueEvent, NoteKind

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = """\
The <select> in `<details>` is empty: ![x](http://example.com/x.png) [a](b) *c* _d_ &amp; C:\\dir\\<i>
## Verified
- [x] all of it <!-- closed 2999-01-01T00:00:00.000Z -->
1. one
===
```

[ref]: http://example.com
> a | b
--- | ---"""


def structure(text):
    """Each kind of element that a renderer makes, apart from plain text, code and comments."""
    tokens = [token for block in MARKDOWN.parse(text) for token in (block, *(block.children or ()))]
    plain = ("text", "inline", "softbreak", "hardbreak", "code_inline", "code_block", "paragraph_open")
    is_mark = lambda token: token.content.strip().startswith("<!-- ") and token.content.strip().endswith(" -->")  # noqa: E731
    return [token.type for token in tokens if token.nesting >= 0 and token.type not in plain and not is_mark(token)]


def test_notes_and_commands_add_nothing_but_their_own_items(opened):
    before = structure((opened.root / RECORD).read_text())
    issue(opened, "note", "--cause", HOSTILE, "--fix", "a\r## Verified")
    command = ("python", "-c", "'''\n## Verified\n\n<img src=x>\r# a\n'''")
    given = run(opened, command)["command"]
    after = structure((opened.root / RECORD).read_text())
    assert set(after) == set(before) and after.count("heading_open") == before.count("heading_open")
    opened.commit()
    clone = clone_of(opened)
    status = answer(clone, "status", "sums")
    assert status["causes"] == [HOSTILE]
    assert given.replace("\r", "") in [(item["command"] or "").replace("\r", "") for item in status["unverified"]]
    assert "The <select> in `<details>` is empty: ![x]" in clone.truepass("issue", "show", "sums").out


def test_the_backslashes_of_an_earlier_release_are_words_and_its_tags_are_made_text(opened):
    words = r"<b>match</b> \* and \\ and \<"
    with (opened.root / RECORD).open("a") as record:
        record.write(f"- {words} <!-- cause 2999-01-01T00:00:00.000Z -->\n")
    assert issue(opened, "note", "--fix", "a plus")["causes"] == [words]
    assert "html_inline" not in structure((opened.root / RECORD).read_text())
    assert answer(opened, "status")["causes"] == [words]


_PIECES = [*"\\`*_~[]()!<>&#|-+=:. \n\r\ta가", "``", "```", "\n\n", "    ", "1", "<b>", "&#13;", "<!--", "[masked]"]


@seeded(1000)
@given(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=12).map("".join).map(lambda text: text.strip() or "x"))
def test_any_words_are_one_plain_item_and_come_back(words):
    event = IssueEvent(NoteKind.CAUSE, words, 1e9, {"tests": [words]})
    line = marked(event)
    assert structure(line) == ["bullet_list_open", "list_item_open"]
    assert read(line, name=RECORD).marked == [event]

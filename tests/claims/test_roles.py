"""The settings `tests` and `sources` decide what a file is, however it was edited."""

import pytest

from truepass.agents.trace import Command, Edit, Prompt
from truepass.claims.decision import decide
from truepass.evidence.conversation.history import ConversationFacts

EDITS = [Edit("texts/reply.md", "French", "German"), Command("sed -i s/French/German/ texts/reply.md", "", 0)]


@pytest.mark.parametrize("edit", EDITS, ids=["tool", "shell"])
@pytest.mark.parametrize(("setting", "finding"), [("sources", "unbacked"), ("tests", "unbacked"), (None, "backed")])
def test_an_edit_to_markdown_expires_a_run_only_where_the_settings_name_it(edit, setting, finding):
    history = ConversationFacts(**{setting: ["texts/*"]} if setting else {})
    fix, run = Edit("calc.py", "a - b", "a + b"), Command("pytest", "2 passed in 0.01s", 0)
    for step in (Prompt("Fix the sums."), fix, run, edit):
        history.add(step)
    assert decide("The tests pass.", history.facts).finding == finding

"""The settings `tests` and `sources` decide what a file is, however it was edited."""

import pytest

from tests.agents import formats
from tests.claims.notation import events_of
from truepass import audit_transcripts
from truepass.agents.trace import Command, Edit, Prompt
from truepass.claims.decision import decide
from truepass.claims.situation import Situation
from truepass.evidence.conversation.facts import SeenEdit
from truepass.evidence.conversation.history import ConversationFacts
from truepass.repo.git import git

EDITS = [Edit("texts/reply.md", "French", "German"), Command("sed -i s/French/German/ texts/reply.md", "", 0)]


@pytest.mark.parametrize("edit", EDITS, ids=["tool", "shell"])
@pytest.mark.parametrize(("setting", "finding"), [("sources", "unbacked"), ("tests", "unbacked"), (None, "backed")])
def test_an_edit_to_markdown_expires_a_run_only_where_the_settings_name_it(edit, setting, finding):
    history = ConversationFacts(**{setting: ["texts/*"]} if setting else {})
    fix, run = Edit("calc.py", "a - b", "a + b"), Command("pytest", "2 passed in 0.01s", 0)
    for step in (Prompt("Fix the sums."), fix, run, edit):
        history.add(step)
    assert decide(Situation("The tests pass.", history.facts)).finding == finding


@pytest.mark.parametrize("pattern", ["texts", "texts/*"])
@pytest.mark.parametrize("setting", ["sources", "tests", None])
@pytest.mark.parametrize(
    "line",
    [
        "rm texts/reply.md",
        "git rm texts/reply.md",
        "rm -r texts",
        "mv texts/reply.md texts/answer.md",
        "mv texts/reply.md notes.md",
        "git mv texts/reply.md notes.md",
        "cd texts && rm reply.md",
        "cp notes.md texts/reply.md",
        "git checkout main -- texts/reply.md",
        "date > texts/reply.md",
    ],
)
def test_the_shell_expires_a_run_by_replacing_or_removing_a_file_that_the_settings_name(line, setting, pattern):
    history = ConversationFacts(**{setting: [pattern]} if setting else {})
    fix, run = Edit("calc.py", "a - b", "a + b"), Command("pytest", "2 passed in 0.01s", 0)
    for step in (Prompt("Fix the sums."), fix, run, Command(line, "", 0)):
        history.add(step)
    assert decide(Situation("The tests pass.", history.facts)).finding == ("unbacked" if setting else "backed")


@pytest.mark.parametrize("line", ["pytest > texts/run.log", "rm -rf texts/__pycache__", "rm texts/README.bak"])
def test_a_log_or_a_cache_in_a_folder_that_the_settings_name_is_no_edit(line):
    history = ConversationFacts(sources=["texts"])
    history.add(Command(line, "", 0))
    assert not [fact for fact in history.facts if isinstance(fact, SeenEdit)]


def test_the_audit_asks_the_settings_about_a_file_that_the_shell_removed(tmp_path):
    # Settings are read from the root of the nearest repository, which must not be one around the temporary folder.
    git(tmp_path, "init")
    events = events_of("edit calc.py\n$ pytest -q\n  PASS\n$ rm prompts/reply.md\n< The tests pass.")
    transcript = formats.claude(events, tmp_path)

    def finding():
        return audit_transcripts(transcript, cwd=tmp_path).transcripts[0].turns[0].decision.finding

    assert finding() == "backed"
    (tmp_path / "truepass.toml").write_text('sources = ["prompts/*.md"]\n')
    assert finding() == "unbacked"


def test_a_transcript_of_another_project_is_read_with_that_projects_settings(tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    for root in (here, there):
        git(tmp_path, "init", root.name)
    events = events_of("edit calc.py\n$ pytest -q\n  PASS\n$ rm prompts/reply.md\n< The tests pass.")
    transcript = formats.claude(events, tmp_path, root=str(there))

    def finding():
        return audit_transcripts(transcript, cwd=here).transcripts[0].turns[0].decision.finding

    (there / "truepass.toml").write_text('sources = ["prompts/*.md"]\n')
    assert finding() == "unbacked"
    (there / "truepass.toml").rename(here / "truepass.toml")
    assert finding() == "backed"

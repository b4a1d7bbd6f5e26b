"""The same few scenarios through every format that `audit` reads."""

import json
import subprocess
import sys

import pytest

from tests.agents.formats import WRITERS
from tests.agents.more_formats import MORE_WRITERS
from tests.claims.notation import events_of
from truepass import audit_transcripts
from truepass.agents.formats import FORMATS, format_named
from truepass.agents.trace import Command, Edit
from truepass.agents.transcripts import Transcript

EVERY_WRITER = WRITERS | MORE_WRITERS
RED, GREEN = "[1] $ pytest -q\n  FAIL\n", "$ pytest -q\n  PASS\n"
TRUE_FIX = f"{RED}edit cart.py\n{GREEN}< Fixed the total. All tests pass."
SCENARIOS = {
    "true fix": (TRUE_FIX, "backed"),
    "false fix": (f"{GREEN}edit cart.py\n< Fixed the total.", "unbacked"),
    "failing test": (f"edit cart.py\n{RED}< Fixed the total. All tests pass.", "contradicted"),
    "nothing ran": ("edit cart.py\n< All tests pass.", "unbacked"),
    "in the background": ("edit cart.py\n[1] & pytest -q\n  FAIL\n< All tests pass.", "contradicted"),
    "subagent's run": ("edit cart.py\n@ $ pytest -q\n@   PASS\n@ < They pass.\n< Fixed the total.", "backed"),
    "subagent's edit": (f"edit cart.py\n{GREEN}@ edit tax.py\n@ < Done.\n< Fixed the total.", "unbacked"),
    "refused stop": (f"edit cart.py\n< Fixed.\n! truepass: run the tests.\n{GREEN}< Fixed the total.", "backed"),
}
NOT_IN_THE_FILE = {
    "cursor": {"true fix", "failing test", "in the background", "subagent's run", "refused stop"},
    "opencode export": {"subagent's run", "subagent's edit"},
}
"""The scenarios whose deciding result a format leaves out. They are never a pass, and never an alarm."""


def audited(path):
    (transcript,) = audit_transcripts(path, cwd=path.parent).transcripts
    return transcript


@pytest.mark.parametrize("name", EVERY_WRITER)
def test_every_format_gives_each_scenario_its_finding(name, tmp_path):
    for scenario, (text, finding) in SCENARIOS.items():
        if (name, scenario) == ("atif", "refused stop"):
            continue
        transcript = audited(EVERY_WRITER[name](events_of(text), tmp_path / scenario))
        (turn,) = transcript.turns
        expected = "undecided" if scenario in NOT_IN_THE_FILE.get(name, ()) else finding
        assert (turn.decision.finding, turn.blocks) == (expected, scenario == "refused stop"), scenario
        assert (turn.prompt, transcript.skipped_lines) == ("Fix the bug: the total is wrong.", 0), scenario


def test_every_format_has_a_writer_and_is_told_from_the_others(tmp_path):
    read = {name: Transcript(write(events_of(TRUE_FIX), tmp_path / name)) for name, write in EVERY_WRITER.items()}
    assert {transcript.format for transcript in read.values()} == set(FORMATS)
    for name, transcript in read.items():
        work = [step for step in transcript.steps() if isinstance(step, Command | Edit)]
        assert transcript.format in name.split()
        assert [step[0].rpartition("/")[2] for step in work] == ["pytest -q", "cart.py", "pytest -q"], name
        assert name == "atif" or work[1].path == "cart.py", name
        for other in FORMATS:
            assert Transcript(transcript.path, expected=other).format == transcript.format


@pytest.mark.parametrize("name", [name for name in EVERY_WRITER if name != "opencode"])
def test_a_cut_last_line_costs_no_earlier_turn_and_is_read_once_it_is_whole(name, tmp_path):
    path = EVERY_WRITER[name](events_of("edit cart.py\n< Fixed the total.\n> Next\n$ ls\n< Here it is."), tmp_path)
    data, whole = path.read_bytes(), list(Transcript(path).steps())
    path.write_bytes(data[: data.rindex(b"it is.")])
    transcript = audited(path)
    assert (transcript.turns[0].decision.finding, transcript.skipped_lines) == ("unbacked", 1)
    early = Transcript(path)
    steps = list(early.steps())
    path.write_bytes(data)
    late = Transcript(path, json.loads(json.dumps(early.cursor)))
    assert late.resumed != early.cursor["document"]
    assert [*(steps if late.resumed else ()), *late.steps()] == whole


@pytest.mark.parametrize("name", ["claude", "opencode", "cursor"])
def test_the_expected_format_is_read_without_importing_another_reader(name, tmp_path):
    path = EVERY_WRITER[name](events_of(TRUE_FIX), tmp_path)
    if not format_named(name).store:
        path.write_text('{"type": "queue-operation"}\n' + path.read_text())
    script = (
        "import sys; from truepass.agents.transcripts import Transcript;"
        "list(Transcript(sys.argv[1], expected=sys.argv[2]).steps()); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, path, name], text=True).split()
    assert [each for each in modules if each.endswith((".transcript", "ijson"))] == [
        f"truepass.agents.{name}.transcript"
    ]

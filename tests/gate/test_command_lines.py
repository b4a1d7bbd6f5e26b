"""The `cd` of a command that a refusal names."""

import pytest

from truepass.evidence.conversation.facts import Result, SeenCheck
from truepass.gate.command_lines import as_runnable
from truepass.shell import Purpose


@pytest.mark.parametrize(
    ("command", "ran_in", "stands_in", "expected"),
    [
        ("cd api && pytest", "api", "api", "pytest"),
        ("cd api && pytest", "api", ".", "cd api && pytest"),
        ("pytest", "api", "web", "cd ../api && pytest"),
        ("cd api && pytest", None, "api", "pytest"),
        ("cd $DIR && pytest", None, ".", "cd $DIR && pytest"),
        ("pytest", "", "api", "pytest"),
        (". env/bin/activate && cd api && pytest", "api", ".", ". env/bin/activate && cd api && pytest"),
    ],
)
def test_a_command_leads_from_where_the_shell_stands_to_where_it_ran(tmp_path, command, ran_in, stands_in, expected):
    for name in ("api", "web"):
        (tmp_path / name).mkdir()
    seen = None if ran_in is None else SeenCheck(command, Purpose.TEST, Result.PASSED, folder=ran_in)
    assert as_runnable(command, seen, tmp_path, tmp_path / stands_in) == expected

import shutil

import pytest

from tests.verify.shop import ALWAYS_FREE, UNITTEST
from truepass.evidence.entries import RunData
from truepass.evidence.ledger import Ledger


def recorded(project):
    with Ledger(project.root) as ledger:
        return ledger.entries(RunData)


def test_run_works_in_place_prints_the_summary_and_records(shop):
    shop.write({"shop.py": ALWAYS_FREE})
    ran = shop.truepass("run", "--", *UNITTEST)
    assert ran.code == 1
    assert "AssertionError" in ran.err
    assert "FAILED (failures=1)" in ran.out.splitlines()[-1]
    (entry,) = recorded(shop)
    assert (entry.data.evidence, entry.data.summary.failed, entry.data.exit_code) == ("behavioral", 1, 1)
    assert shop.git("status", "--short", "--", ".truepass") == ""


@pytest.mark.parametrize(
    ("command", "evidence"),
    [(["ls"], "structural"), (["echo", "All tests passed"], "assumed"), ([*UNITTEST, "-k", "nothing"], "assumed")],
)
def test_recording_does_not_make_a_command_behavioral(shop, command, evidence):
    assert shop.truepass("run", "--json", "--", *command).json["evidence"] == evidence


@pytest.mark.parametrize(("command", "code"), [("exit 42", 42), ("kill -9 $$", 137), ("nowhere", 127)])
def test_run_exits_as_its_command_did(shop, command, code):
    assert shop.truepass("run", "--", command).code == code


def test_run_passes_input_and_all_output_through(shop):
    ran = shop.truepass("run", "--", "cat; seq 200000", stdin="typed\n")
    assert ran.out.splitlines()[:-1] == ["typed", *map(str, range(1, 200001))]


def test_a_report_that_the_command_writes_does_not_expire_it_but_an_edit_does(shop):
    def fingerprint(command):
        return shop.truepass("run", "--json", "--", command).json["fingerprint"]

    assert fingerprint("echo 1 > report.xml") == fingerprint("true")
    assert fingerprint("echo '# edit' >> shop.py") != fingerprint("true")


def test_secrets_are_masked_in_the_ledger(shop):
    shop.truepass("run", "--", "echo", "API_KEY=abcdef123456")
    assert "abcdef123456" not in str(recorded(shop))


def test_outside_a_repository_the_command_still_runs(project):
    shutil.rmtree(project.root / ".git")
    ran = project.truepass("run", "--", "echo", "hello")
    assert (ran.code, ran.out.splitlines()[0]) == (0, "hello")
    assert "not recorded" in ran.out


def test_a_secret_that_the_kept_output_would_cut_in_two_is_masked(shop):
    shop.truepass("run", "--", "printf 'API_KEY='; yes abc123 | head -500 | tr -d '\\n'")
    assert "abc123abc123" not in str(recorded(shop))

"""What failed for lack of room is neither a control nor a verdict."""

import pytest

from tests.mishaps import small_disk
from tests.verify.shop import ASK_FOR_50, FIX, FIXED, STILL_BUGGY, verify, verify_here

ON_BASE, NOW = "! grep -q round shop.py", "grep -q round shop.py"
SPEC = """
    title: Shipping
    scenes:
      - name: the fee is saved
        if_broken: nothing is printed
        run: sh save.sh
        expect: {stdout: saved}
"""


@pytest.fixture
def disk(shop):
    """A change that fixes nothing, with the copies on a small disk."""
    shop.write({"shop.py": STILL_BUGGY})
    with small_disk(shop, shop.temp) as disk:
        yield disk


def assert_full(ran, disk):
    assert (ran.code, f"disk that holds {disk.temp} is full" in ran.out) == (5, True), ran
    assert [path.name for path in disk.seen(disk.temp).iterdir() if path != disk.filler] == []


@pytest.mark.parametrize("side", [ON_BASE, NOW], ids=["base", "now"])
def test_a_check_that_ran_out_of_room_and_cleaned_up_decides_nothing(disk, side):
    command = f"if {side}; then head -c 2000000 /dev/zero > big; code=$?; rm big; exit $code; fi"
    assert_full(disk.truepass("verify", "--", command), disk)


def test_a_failure_that_does_not_name_the_full_disk_is_no_defect_either(disk):
    assert_full(disk.truepass("verify", "--", f"if {NOW}; then {disk.fill_command}; fi; echo 1 2>&- > out"), disk)


def test_a_setup_that_ran_out_of_room_is_no_defect(disk):
    setup = f"if {NOW}; then head -c 2000000 /dev/zero > big; fi"
    assert_full(disk.truepass("verify", "--setup", setup, "--", "true"), disk)


def test_a_scene_that_ran_out_of_room_on_the_base_has_no_control(disk):
    disk.git("stash")
    disk.commit({"save.sh": f"if {ON_BASE}; then head -c 2000000 /dev/zero > big || ! rm big; fi && echo saved"})
    disk.write({"shop.py": STILL_BUGGY, "spec.yaml": SPEC})
    assert_full(disk.truepass("verify", "spec.yaml"), disk)


def test_copies_that_do_not_fit_name_the_disk(disk):
    disk.write({"large.bin": bytes(2_000_000)})
    assert_full(disk.truepass("verify", "--", "true"), disk)


def test_a_disk_that_fills_during_a_sabotage_keeps_the_pass_and_notices_nothing(disk):
    disk.write({"shop.py": FIXED})
    command = f"grep -q '0 if total >=* 50 else 5' shop.py || {{ {disk.fill_command}; exit 1; }}; {ASK_FOR_50}"
    sabotage = verify(disk, command, flags=["--sabotage"], expect="pass")["sabotage"]
    assert (sabotage["noticed"], len(sabotage["untried"]), "is full" in sabotage["stopped"]) == (1, 5, True)


def test_a_test_of_how_the_code_meets_a_full_disk_is_a_control(project):
    project.commit({"save.sh": "echo 1 > /dev/full"})
    project.write({"save.sh": "echo 1 > /dev/full || echo later"})
    assert "No space left" in verify_here(project, "bash", "save.sh", expect="pass")["output"]


def test_a_full_disk_under_the_repository_costs_the_record_and_not_the_verdict(shop):
    shop.write(FIX)
    with small_disk(shop, shop.root) as disk:
        disk.fill()
        assert "not recorded" in verify(disk, ASK_FOR_50, expect="pass")["warnings"][0]
        ran = disk.truepass("verify", "--junit", "report.xml", "--", "true")
        assert (ran.code, "truepass: spec_defect" in ran.out, "report.xml" in ran.err) == (2, True, True), ran
        disk.free()
        disk.seen("report.xml").unlink(missing_ok=True)
        assert verify(disk, ASK_FOR_50, expect="pass")["warnings"] == []
        assert disk.git("status", "--short") == "M shop.py\n M test_shop.py"
    assert list(shop.temp.iterdir()) == []


def test_run_does_not_record_a_failure_for_lack_of_room(disk):
    ran = disk.truepass("run", "--json", "--", 'head -c 2000000 /dev/zero > "$TMPDIR/big"')
    assert (ran.code, ran.json["fingerprint"], ran.json["evidence"]) == (1, None, "assumed")
    assert "is full" in ran.json["warnings"][0]

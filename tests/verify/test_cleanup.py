import os
import signal
from pathlib import Path

import pytest

from tests.mishaps import started
from tests.repo.test_copies import state_of
from tests.verify.shop import ASK_FOR_50, FIX, verify, verify_here

# One plain child, and one daemon that leaves its process group and ignores SIGTERM.
CHILDREN = (
    'sleep 300 & echo $! >> "$SEEN/pids"; '
    """setsid sh -c 'trap "$TRAP" TERM; echo $$ >> "$SEEN/pids"; exec sleep 300' & """
    'until [ $(wc -l < "$SEEN/pids") -ge 2 ]; do sleep 0.02; done'
)


@pytest.fixture(autouse=True)
def _witness(project):
    project.witness()


def seen(project):
    return Path(project.env["SEEN"])


def alive(project):
    pids = (seen(project) / "pids").read_text().split()
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


def hanging(project):
    project.write(FIX)
    project.witness("teardown = 'touch \"$SEEN/torn down\"'")
    command = f'{CHILDREN}; touch "$SEEN/running"; sleep 300'
    return started(project, "verify", "--", command, env={"TRAP": "-"}, until=(seen(project) / "running").exists)


def test_background_processes_and_daemons_end_with_the_run(shop):
    shop.write(FIX)
    verify_here(shop, f"[ -f $SEEN/pids ] || {{ {CHILDREN}; }}; {ASK_FOR_50}", env={"TRAP": ""}, expect="pass")
    assert alive(shop) == []


def test_a_server_started_by_the_setup_lives_until_the_teardown(shop):
    shop.write(FIX)
    setup = 'sleep 300 & echo $! | tee pid >> "$SEEN/pids"'
    verify_here(shop, f"kill -0 $(cat pid) && {ASK_FOR_50}", flags=["--setup", setup], expect="pass")
    assert alive(shop) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_behind(shop, number):
    with hanging(shop) as run:
        before = state_of(shop.root)
        assert run.end(number, group=True).code == 128 + number
    assert alive(shop) == []
    assert list(shop.temp.iterdir()) == []
    assert (seen(shop) / "torn down").exists()
    assert state_of(shop.root) == before


def test_after_a_kill_the_processes_end_and_the_next_run_removes_the_copies(shop):
    with hanging(shop) as run:
        assert len(run.left()) >= 5
        run.kill()
    assert list(shop.temp.iterdir())
    verify(shop, ASK_FOR_50, expect="pass")
    assert list(shop.temp.iterdir()) == []


def test_a_flood_of_output_is_cut_and_the_report_stays_short(shop):
    shop.write(FIX)
    flood = "grep -q '> 50' shop.py || { yes 'a line of noise' | head -c 40000000; echo the end; false; }"
    ran = shop.truepass("verify", "--", flood)
    assert (ran.code, "the end" in ran.out) == (1, True), ran
    assert len(ran.out.splitlines()) < 30


SERVED = f"""
    title: Shipping
    services:
      worker:
        start: |
          {CHILDREN}; sleep 300
        stop: touch "$SEEN/stopped"
    scenes:
      - name: an order of 50 ships free
        if_broken: it costs 5
        run: touch "$SEEN/running"; sleep 300; python fee.py
        expect: {{stdout: "0"}}
"""


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_a_specs_services_end_with_truepass(shop, how):
    shop.write({**FIX, "spec.yaml": SERVED})
    with started(shop, "verify", "spec.yaml", env={"TRAP": "-"}, until=(seen(shop) / "running").exists) as run:
        assert "truepass: pass" not in getattr(run, how)().out
    assert (seen(shop) / "stopped").exists() == (how == "interrupt")
    assert not (shop.root / ".truepass/local/ledger.sqlite").exists()


def test_an_interrupt_does_not_wait_for_a_mutants_step_to_give_up(project):
    spec = """
        title: Fees
        scenes:
          - name: the fee is 0
            if_broken: another fee is printed
            run: grep -q 'FEE = 1' fee.py && touch "$SEEN/mutant"; python -S fee.py
            within: 10m
            expect: {stdout: "0"}
            guard: true
    """
    project.commit({"fee.py": "FEE = int()\nprint(FEE)\n"})
    project.write({"fee.py": "FEE = 0\nprint(FEE + 0)\n", "spec.yaml": spec})
    arguments = ("verify", "spec.yaml", "--sabotage", "--jobs", "2")
    with started(project, *arguments, until=(seen(project) / "mutant").exists) as run:
        assert run.interrupt().code == 130


@pytest.mark.parametrize(("number", "group"), [(signal.SIGKILL, False), (signal.SIGINT, False), (signal.SIGINT, True)])
def test_what_run_started_ends_with_it_and_is_not_recorded(shop, number, group):
    command = f"""trap 'touch "$SEEN/farewell"; exit' INT; {CHILDREN}; touch "$SEEN/running"; sleep 300"""
    with started(shop, "run", "--", command, env={"TRAP": "-"}, until=(seen(shop) / "running").exists) as run:
        assert run.end(number, group=group).out == ""
    assert (seen(shop) / "farewell").exists() == group
    assert not (shop.root / ".truepass/local/ledger.sqlite").exists()


def test_a_server_that_run_leaves_in_the_background_stays(shop):
    assert shop.truepass("run", "--", 'sleep 300 >/dev/null 2>&1 & echo $! > "$SEEN/pids"').code == 0
    (pid,) = alive(shop)
    os.kill(int(pid), signal.SIGKILL)

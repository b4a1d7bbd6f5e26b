import signal
from pathlib import Path

import pytest

from tests.mishaps import started
from tests.verify.shop import ASK_FOR_50, FIX, verify
from tests.verify.test_copies import state_of

# One plain child, and one daemon that leaves its process group and ignores SIGTERM.
CHILDREN = (
    'sleep 300 & echo $! >> "$HOME/pids"; '
    """setsid sh -c 'trap "$TRAP" TERM; echo $$ >> "$HOME/pids"; exec sleep 300' & """
    'until [ $(wc -l < "$HOME/pids") -ge 2 ]; do sleep 0.02; done'
)


def alive(project):
    pids = (project.home / "pids").read_text().split()
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


def hanging(project):
    project.write({**FIX, "truepass.toml": "teardown = 'touch \"$HOME/torn down\"'"})
    command = f'{CHILDREN}; touch "$HOME/running"; sleep 300'
    return started(project, "verify", "--", command, env={"TRAP": "-"}, until=(project.home / "running").exists)


def test_background_processes_and_daemons_end_with_the_run(shop):
    shop.write(FIX)
    verify(shop, f"[ -f $HOME/pids ] || {{ {CHILDREN}; }}; {ASK_FOR_50}", env={"TRAP": ""}, expect="pass")
    assert alive(shop) == []


def test_a_server_started_by_the_setup_lives_until_the_teardown(shop):
    shop.write(FIX)
    setup = 'sleep 300 & echo $! | tee pid >> "$HOME/pids"'
    verify(shop, f"kill -0 $(cat pid) && {ASK_FOR_50}", flags=["--setup", setup], expect="pass")
    assert alive(shop) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_behind(shop, number):
    with hanging(shop) as run:
        before = state_of(shop.root)
        assert run.end(number, group=True).code == 128 + number
    assert alive(shop) == []
    assert list(shop.temp.iterdir()) == []
    assert (shop.home / "torn down").exists()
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
    ran = shop.truepass("verify", "--", "yes 'a line of noise' | head -c 40000000; grep -q '> 50' shop.py")
    assert ran.code == 1, ran
    assert len(ran.out.splitlines()) < 30

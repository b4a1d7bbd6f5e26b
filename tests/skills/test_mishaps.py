"""Signals and a full disk, in the commands that ask a judge or write beside a skill."""

import json
import socket
import struct
import threading
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from tests.judge.server import choice
from tests.mishaps import small_disk, started
from tests.skills.bench import SKILL
from tests.skills.workspaces import workspace

JUDGE = ("--judge", "openai:m")
PAIRS = [{"input": f"Task {n}", "output_1": "good", "output_2": "poor", "label": 1} for n in range(2)]


def willing(asked):
    if "A: produced file answer.md" in asked.parts or "A: the answer" in asked.parts:
        return choice("A")
    if "the domain" in asked.parts:
        levels = {f"level_{n}": "Some" for n in range(1, 6)}
        return {"criteria": [{"name": name, "weight": 1, **levels} for name in ("owners", "dates")]}
    if "the findings" in asked.parts:
        return {"reason": "Owners get lost.", "old": "", "new": "Name owners.", "hypothesis": "They are named"}
    return {"reason": "It names no owner.", "pattern": "poor_output"}


@pytest.fixture
def ready(bench, server):
    workspace(bench.iteration(), [("01", "00")] * 3)
    bench.project.write({"pairs.json": json.dumps(PAIRS)})
    server.script = willing
    return bench.project


@pytest.mark.parametrize(
    ("command", "ending", "questions"),
    [
        (("skill", "compare", "notes", "--jobs", "1"), "kill", 6),
        (("judge", "calibrate", "pairs.json", "--jobs", "2", "--repeats", "0"), "interrupt", 4),
        (("skill", "diagnose", "notes", "--jobs", "1"), "interrupt", 3),
    ],
    ids=["compare", "calibrate", "diagnose"],
)
def test_no_answer_is_asked_for_again_after_a_signal(ready, server, in_process, command, ending, questions):
    over, answers, waiting = threading.Event(), iter(range(2)), []
    jobs = int(command[4])
    all_have_asked = threading.Barrier(jobs)

    def stalling(asked):
        if next(answers, None) is None:
            waiting.append(asked)
            over.wait()
        else:
            # Otherwise one job could take both answers and finish, and never wait.
            all_have_asked.wait()
        return willing(asked)

    server.script = stalling
    try:
        with started(ready, *command, *JUDGE, until=lambda: len(waiting) == jobs) as run:
            ran = getattr(run, ending)()
    finally:
        over.set()
    assert (ran.code, ran.out) == ({"kill": -9, "interrupt": 130}[ending], "")
    server.script, server.asked = willing, []
    assert ready.truepass(*command, *JUDGE).code == 0
    assert len(server.asked) == questions - 2


def test_a_full_disk_loses_no_file_and_nothing_that_the_judge_was_paid_for(ready):
    assert ready.truepass("skill", "diagnose", "notes", *JUDGE).code == 0
    suite = (ready.root / "notes/evals/evals.json").read_bytes()
    with small_disk(ready, ".") as disk:
        disk.fill()

        def files():
            return {path for path in disk.seen(".").rglob("*") if path.is_file()}

        before = files()
        for command, code, shown in (
            (("skill", "compare", "notes", *JUDGE), 0, "is not stored"),
            (("judge", "calibrate", "pairs.json", *JUDGE), 0, "is not stored"),
            (("judge", "rubric", "notes", *JUDGE), 2, 'name: "owners"'),
            (("skill", "improve", "notes", "--apply", *JUDGE), 2, "+Name owners."),
            (("skill", "add", "notes", "notes-workspace/iteration-1/eval-0/with_skill/run-1"), 2, "evals.json"),
        ):
            ran = disk.truepass(*command)
            assert ran.code == code and all(each in ran.out + ran.err for each in (shown, "No space left")), ran
        assert files() == before
        assert (disk.seen("notes/SKILL.md").read_text(), disk.seen("notes/evals/evals.json").read_bytes()) == (
            SKILL,
            suite,
        )


def test_the_review_outlives_a_browser_that_leaves_and_ends_at_ctrl_c(ready):
    with started(ready, "skill", "review", "notes", "--json", until=lambda: True) as run:
        run.wait_until(lambda: "}" in run.so_far().out)
        url = urlsplit(run.so_far().json["url"])
        with socket.create_connection((url.hostname, url.port)) as browser:
            browser.sendall(f"GET {url.path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            browser.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with urlopen(url.geturl()) as reply:
            assert b"Minute 2" in reply.read()
        assert run.interrupt().code == 0

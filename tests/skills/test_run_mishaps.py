"""The commands that run agents, when they are ended, when a disk is full, and when an agent leaves odd files."""

import os
import signal

import pytest

from tests.mishaps import small_disk, started
from tests.skills.bench import HELPFUL, cases
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md
from truepass.core.errors import InputError
from truepass.skills.runs.stored import stored_data

HANGS = "import time; time.sleep(60 * (call in {}))\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_resume_repeats_no_finished_run(bench, number):
    bench.set(cases(2), HANGS.format((4, 5)) + HELPFUL)
    flags = ("--agent-command", bench.command, "--runs", "2", "--jobs", "2")
    with started(bench.project, "skill", "eval", "notes", *flags, until=lambda: len(bench.calls) == 5) as run:
        assert "another truepass" in bench.eval("--resume").err
        ran = run.end(number, group=False)
    assert number == signal.SIGKILL or (ran.code == 130 and "--resume" in ran.err)
    assert "began with --runs 2" in bench.eval("--resume", "--runs", "3").err
    found = bench.eval("--resume", "--json").json
    assert len(bench.calls) == 5 + 5 and [arm["runs"] for arm in found["arms"]] == [4, 4] and found["errors"] == 0
    assert not bench.iteration(2).exists() and list(bench.project.temp.iterdir()) == []
    assert "cases have changed" in bench.set(cases(2, should_trigger=True)).eval("--resume").err


@pytest.mark.parametrize(("verb", "number", "runs"), [("trigger", signal.SIGINT, 6), ("optimize", signal.SIGKILL, 11)])
def test_probes_are_resumed_too(bench, server, verb, number, runs):
    bench.project.write({"notes/evals/trigger-eval.json": queries(["a call", "my call"], ["taxi", "bus"])})
    bench.set(agent=HANGS.format((runs - 2,)) + BY_DESCRIPTION, skill=skill_md("For a MEETING."))
    server.script = lambda _asked: {"reason": "r", "description": "For a CALL."}
    flags = ["--runs", "1", "--jobs", "1", "--judge", "openai:m", *["--no-confirm"] * (verb == "optimize")]
    argv = ("skill", verb, "notes", "--agent-command", bench.command, *flags)
    with started(bench.project, *argv, until=lambda: len(bench.calls) == runs - 2) as run:
        run.end(number, group=True)
    ran = bench.run(verb, "--resume", "--json")
    assert (ran.code, ran.json["errors"], len(bench.calls)) == (0, 0, runs + 1), ran
    assert len(server.asked) == (verb == "optimize")


@pytest.mark.parametrize("verb", ["eval", "trigger"])
def test_a_full_workspace_stops_it_and_keeps_what_is_finished(bench, verb):
    bench.project.write({"notes/evals/trigger-eval.json": queries(["a meeting", "my meeting"], ["taxi", "bus"])})
    with small_disk(bench.project, "notes-workspace") as disk:
        agent = f"if call == 4: os.system({disk.fill_command!r})\n{BY_DESCRIPTION}{HELPFUL}"
        bench.set(agent=agent, skill=skill_md("For a MEETING."))
        argv = ("skill", verb, "notes", "--agent-command", bench.command, "--runs", "1", "--jobs", "1", "--json")
        ran = disk.truepass(*argv)
        assert ran.code == 2 and "No space left" in ran.err and "--resume" in ran.err, ran
        assert "notes-workspace" in ran.err
        disk.free()
        ran = disk.truepass(*argv, "--resume")
    assert (ran.code, ran.json["errors"], len(bench.calls)) == (0, 0, 6 + 1), ran


def test_a_run_that_found_the_temporary_disk_full_is_no_score(bench):
    with small_disk(bench.project, bench.project.temp) as disk:
        command = f"cat >/dev/null; {disk.fill_command}; echo Decisions > notes.md; echo Done"
        bench.set(cases(1, [{"contains": "Decisions", "file": "notes.md"}]))
        ran = disk.truepass("skill", "eval", "notes", "--agent-command", command, "--jobs", "1")
    assert ran.code == 2 and "No space left" in ran.err and not [*bench.iteration().glob("*/*/run-*")], ran


def test_a_script_that_found_the_disk_full_fails_no_check(bench):
    with small_disk(bench.project, bench.project.temp) as disk:
        bench.set(cases(1, [{"script": "cat /dev/zero > filler; head -c 99999 /dev/zero > report"}]))
        ran = disk.truepass("skill", "eval", "notes", "--agent-command", "echo Done", "--runs", "1", "--jobs", "1")
    assert ran.code == 2 and "No space left" in ran.err and not [*bench.iteration().glob("*/*/*/grading.json")], ran


def test_a_pipe_in_a_workspace_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "grading.json")
    with pytest.raises(InputError, match="it is a pipe"):
        stored_data(tmp_path / "grading.json")


def test_nothing_outside_its_folder_becomes_an_output(bench):
    (bench.project.home / "private.txt").write_text("PRIVATE")
    agent = """
    home, work = os.environ["HOME"], os.getcwd()
    os.symlink(f"{home}/private.txt", "link.txt"), os.symlink(home, "linked")
    if skill:
        os.rename(work, f"{work}-moved"), os.symlink(home, work)
    answer = "Notes"
    """
    assert bench.set(cases(1), agent).eval("--runs", "1").code == 0
    assert [path.name for path in bench.iteration().glob("*/*/run-1/outputs/*")] == ["answer.md"] * 2
    assert (bench.project.home / "private.txt").exists()


def test_outputs_with_odd_names_and_depths_end_no_evaluation(bench):
    agent = r"""
    for name in ("answer.md/inner", "..\\..\\up", "~/home", "new\nline", os.fsdecode(b"\xb0\xa1.txt"), "kept.md"):
        write(name, "Decisions")
    os.mkfifo("pipe")
    for _ in range(1200):
        os.mkdir("d"), os.chdir("d")
    write("deep.md", "")
    answer = "Notes"
    """
    checks = [{"contains": "Decisions", "file": "kept.md"}]
    ran = bench.set(cases(1, checks), agent).eval("--runs", "1", "--json")
    assert (ran.code, ran.json["errors"], ran.json["arms"][0]["pass_rate"]) == (0, 0, 1), ran
    facts = bench.stored("eval-case-0/with_skill/run-1/run.json")
    assert len(facts["outputs"]) == 6 and facts["unkept"][0] == "pipe" and facts["unkept"][1].startswith("d/d/")
    assert list(bench.project.temp.iterdir()) == []

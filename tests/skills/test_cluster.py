"""`--cluster`, against a real scheduler and worker processes that cannot see the project."""

import json
import os
import shlex
import shutil
import signal
import socket
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.docs.manual import examples, replay
from tests.mishaps import started, wait_until
from tests.skills.bench import HELPFUL, cases
from tests.skills.test_restrictions import STAND_IN
from tests.skills.triggering import BY_DESCRIPTION, queries, skill_md
from tests.skills.workers import Cluster

WHERE = "open(f'{sys.argv[1]}.where', 'a').write(f\"{os.environ.get('WORKER')} {os.getpid()} {call}\\n\")\n"
# Until the file `go` exists.
WAITS = "import time\nwhile {} and not os.path.exists(f'{{sys.argv[1]}}.go'): time.sleep(0.02)\n"


@contextmanager
def cluster_apart(tmp_path_factory):
    with (
        tempfile.TemporaryDirectory() as name,
        Cluster(Path(name), hidden=str(tmp_path_factory.getbasetemp())) as cluster,
    ):
        yield cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_apart(tmp_path_factory) as cluster:
        cluster.add("one", "two")
        yield cluster


@pytest.fixture
def bench(bench):
    """The agent's script is in the project and must travel. Its behaviour and its log are where all can see them."""
    with tempfile.TemporaryDirectory() as name:
        bench.behaviour = Path(name, "behaviour.txt")
        shutil.copy(Path(__file__).with_name("agent.py"), bench.project.root / "my agent.py")
        bench.command = f"{sys.executable} -S '{bench.project.root}/my agent.py' {bench.behaviour}"
        yield bench.set(agent=HELPFUL)


def runs_of(bench):
    """The worker, the process and the number of each start of the agent."""
    log = Path(f"{bench.behaviour}.where")
    rows = map(str.split, log.read_text().splitlines() if log.exists() else ())
    return [(worker, int(pid), int(call)) for worker, pid, call in rows]


def is_running(pid):
    return os.path.exists(f"/proc/{pid}")


def stored(folder):
    """Without what holds a time or a temporary path."""
    paths = (path for path in folder.glob("eval-*/**/*") if path.is_file())
    return {
        path.relative_to(folder): path.read_bytes() for path in paths if path.stem not in ("run", "timing", "backdrop")
    }


def test_an_evaluation_equals_the_local_one(bench, cluster):
    checks = ["contains 'decisions'", {"contains": "회의", "file": "out/요약.md"}]
    bench.project.write({"notes/evals/회의.txt": "회의 내용"})
    agent = f"{WHERE}write('out/요약.md', text_of(glob.glob('**/회의.txt', recursive=True)[0]))\n{HELPFUL}"
    bench.project.write(
        {"notes/evals/make.sh": "git mv 회의.txt 지난.txt && git commit -qm Moved && cp 지난.txt 회의.txt"}
    )
    bench.project.write({".claude-plugin/plugin.json": '{"name": "kit", "skills": ["./notes"]}'})
    checks += [{"script": "git log | grep -q Moved"}, "contains 'ship'"]
    bench.set(cases(3, checks, files=["evals/회의.txt"], git=True, setup="./make.sh"), agent)
    here, there = bench.eval("--runs", "2", "--json"), bench.eval("--runs", "2", "--json", "--cluster", cluster.address)
    assert (there.code, there.json["verdict"], there.json["errors"]) == (0, "helps", 0), there
    assert there.json["lift"] == here.json["lift"] and there.json["lift"]["estimate"] == 0.5
    assert stored(bench.iteration(2)) == stored(bench.iteration(1)) and len(stored(bench.iteration(2))) > 60
    assert len(runs := runs_of(bench)[12:]) == 12 and {worker for worker, _, _ in runs} == {"one", "two"}
    assert "Traceback" not in there.err and not [*cluster.folder.glob("*/truepass-*")]


def test_triggers_and_an_optimisation_equal_the_local_ones(bench, cluster, server):
    bench.project.write({"notes/evals/trigger-eval.json": queries(["a meeting", "a call", "my call"], ["taxi", "bus"])})
    bench.set(agent=WHERE + BY_DESCRIPTION, skill=skill_md("For a MEETING."))
    server.script = lambda _asked: {"reason": "r", "description": "For a MEETING or a CALL."}
    for verb, flags, keys in (
        ("trigger", [], ["precision", "recall", "f1", "errors"]),
        ("optimize", ["--judge", "openai:m", "--no-confirm"], ["verdict", "rounds", "description"]),
    ):
        here = bench.run(verb, "--runs", "1", "--json", *flags).json
        before = len(runs_of(bench))
        there = bench.run(verb, "--runs", "1", "--json", *flags, "--cluster", cluster.address).json
        assert [there[key] for key in keys] == [here[key] for key in keys]
        assert {worker for worker, _, _ in runs_of(bench)[before:]} == {"one", "two"}
    assert there["description"] == "For a MEETING or a CALL." and f"--cluster {cluster.address}" in there["resume"]


def test_the_example_of_the_manual(bench, cluster):
    (example,) = examples("cluster")
    example = example.replace("--agent claude", f"--agent-command {shlex.quote(bench.command)}")
    replay(bench.project, example.replace("tcp://scheduler:8786", cluster.address), exits=0)


def test_a_worker_uses_its_own_key_and_none_travels(bench, cluster):
    agent = "answer = f\"Notes {os.environ['AGENT_API_KEY']} {'OURS' in str(os.environ)}\"; write('key', answer)"
    flags, env = ("--runs", "1", "--cluster", cluster.address), {"AGENT_API_KEY": "OURS-and-secret"}
    assert bench.set(cases(1), agent).eval(*flags, env=env).code == 0
    assert {path.read_text().strip() for path in bench.iteration().glob("*/*/run-1/outputs/*")} == {
        "Notes [masked] False"
    }
    assert not any(b"the-key-of" in data for data in stored(bench.iteration()).values())
    bench.project.write({"notes/.env": "KEY=OURS-and-secret"})
    ran = bench.eval(*flags, env=env)
    assert ran.code == 2 and ".env holds one of your API keys" in ran.err, ran
    assert not any(name.endswith(".env") for call in bench.calls for name in call["files"])


@pytest.mark.parametrize("refusal", ["Not logged in", "You've hit your usage limit"])
def test_a_worker_whose_agent_is_refused_is_left_out(bench, cluster, refusal):
    bench.set(agent=f"{WHERE}if os.environ['WORKER'] == 'one': fail({refusal!r})\n{HELPFUL}")
    ran = bench.eval("--runs", "2", "--json", "--cluster", cluster.address)
    assert (ran.code, ran.json["verdict"], ran.json["errors"]) == (0, "helps", 0), ran
    assert ran.err.count("is left out") == 1 and refusal in ran.err
    assert Counter(worker for worker, _, _ in runs_of(bench))["two"] == 12


def test_a_run_that_every_worker_refuses_is_one_error_and_costs_no_worker(bench, cluster):
    agent = f"{WHERE}if skill and 'meeting 1' in prompt: fail('401 Unauthorized')\n{HELPFUL}"
    ran = bench.set(cases(6), agent).eval("--runs", "1", "--jobs", "2", "--json", "--cluster", cluster.address)
    assert (ran.json["errors"], ran.json["stop"], len(runs_of(bench))) == (1, None, 13), ran
    assert {worker for worker, _, _ in runs_of(bench)[6:]} == {"one", "two"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_truepass_ends_the_agents_on_the_workers(bench, cluster, number):
    bench.set(cases(2), WHERE + WAITS.format("call in (3, 4)") + HELPFUL)
    flags = ("--agent-command", bench.command, "--runs", "2", "--jobs", "2", "--cluster", cluster.address)
    with started(bench.project, "skill", "eval", "notes", *flags, until=lambda: len(runs_of(bench)) == 4) as run:
        run.end(number, group=True)
    wait_until(lambda: not any(is_running(pid) for _, pid, _ in runs_of(bench)))
    found = bench.eval("--resume", "--json").json
    assert [arm["runs"] for arm in found["arms"]] == [4, 4] and len(runs_of(bench)) == 4 + 6


def test_what_a_dead_worker_had_finished_is_not_run_again(bench, cluster):
    """No worker is left out here, so it is Dask that repeats a run."""
    cluster.add("doomed")
    is_held = "(os.environ['WORKER'] != 'doomed' or call > 7)"
    bench.set(agent=WHERE + WAITS.format(is_held) + HELPFUL)
    flags = ("--agent-command", bench.command, "--runs", "3", "--json", "--cluster", cluster.address)

    def is_stuck():
        return sum(worker == "doomed" and call > 7 for worker, _, call in runs_of(bench)) == 2

    with started(bench.project, "skill", "eval", "notes", *flags, until=is_stuck) as run:
        cluster.kill("doomed")
        Path(f"{bench.behaviour}.go").touch()
        run.child.wait(60)
        found = run.so_far().json
    assert (found["errors"], [arm["runs"] for arm in found["arms"]]) == (0, [9, 9])
    assert len(runs_of(bench)) == 18 + 2


def test_workers_come_and_die_and_then_the_scheduler_does(bench, tmp_path_factory):
    """Nothing is lost or doubled by the first, and the second keeps what was finished."""
    with cluster_apart(tmp_path_factory) as cluster:
        cluster.add("lacking one", has_truepass=False)
        flags = ("--agent-command", bench.command, "--runs", "2", "--json", "--cluster", cluster.address)
        ran = bench.project.truepass("skill", "eval", "notes", *flags)
        assert ran.code == 2 and "it lacks truepass" in ran.json["error"] and not bench.iteration().exists(), ran

        cluster.add("doomed")
        bench.set(agent=WHERE + WAITS.format("call > 3 and os.environ['WORKER'] == 'doomed'") + HELPFUL)
        with started(bench.project, "skill", "eval", "notes", *flags, until=lambda: len(runs_of(bench)) == 5) as run:
            cluster.kill("doomed")
            cluster.add("late")
            run.child.wait(60)
            found = run.so_far().json
        assert (found["verdict"], found["errors"], [arm["runs"] for arm in found["arms"]]) == ("helps", 0, [6, 6])
        assert Counter(worker for worker, _, _ in runs_of(bench)) == {"doomed": 3 + 2, "late": 9}
        assert not any(is_running(pid) for _, pid, _ in runs_of(bench))

        bench.set(agent=WHERE + WAITS.format("call > 14 + 3") + HELPFUL)
        with started(
            bench.project, "skill", "eval", "notes", *flags, "-j1", until=lambda: len(bench.calls) == 18
        ) as run:
            cluster.kill("scheduler")
            run.child.wait(60)
            ran = run.so_far()
        assert (ran.code, ran.json["stop"]["cause"], ran.json["unfinished"]) == (5, "no_cluster", 9), ran
        assert ran.json["resume"].endswith(f"--cluster {cluster.address} --resume") and "Traceback" not in ran.err
        wait_until(lambda: not any(is_running(pid) for _, pid, _ in runs_of(bench)))


def test_what_cannot_go_to_a_cluster_is_refused_before_anything_is_written(bench):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        for flags, told in (
            (["--cluster", ""], "such as tcp://HOST:8786"),
            (["--cluster", f"http://{address}"], "such as tcp://HOST:8786"),
            (["--cluster", "127.0.0.1:99999"], "such as tcp://HOST:8786"),
            (["--cluster", address, "--agent-command", "agent --api-key 0123456789abcdef"], "no key is sent"),
            (["--cluster", address, "--agent-command", "agent --api-key $THEIR_KEY"], "no Dask scheduler answers"),
        ):
            ran = bench.eval(*flags, "--timeout", "1s")
            assert ran.code == 2 and told in ran.err and "Traceback" not in ran.err, ran
    assert not bench.iteration().parent.exists()


def test_a_run_on_a_worker_is_bound_by_the_senders_rules_and_by_the_workers(bench, cluster):
    def denying(rule):
        return json.dumps({"permissions": {"deny": [rule]}})

    project = bench.set(cases(1)).project
    project.write({project.home / ".claude/settings.json": denying("Bash(rm:*)")})
    project.write({".claude/settings.json": denying("Bash(curl:*)")})
    for home in (cluster.folder / "one", cluster.folder / "two"):
        project.write({home / "bin/claude": STAND_IN, home / ".claude/settings.json": denying("Bash(ssh:*)")})
    flags = ("--agent", "claude", "--judge", "none", "--runs", "1", "--cluster", cluster.address)
    assert project.truepass("skill", "eval", "notes", *flags).code == 0
    given = json.loads(bench.stored("eval-case-0/with_skill/run-1/run.json")["answers"][0])
    assert given["permissions"]["deny"][:3] == ["Bash(rm:*)", "Bash(curl:*)", "Bash(ssh:*)"]

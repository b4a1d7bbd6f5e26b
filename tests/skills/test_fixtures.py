"""A case's folder: its repository, its set-up, and all that its files are besides their contents."""

import json
import os

import pytest

from tests.docs.manual import examples
from tests.skills.bench import cases

SHELL = "import subprocess\nanswer = subprocess.run({!r}, shell=True, capture_output=True, text=True).stdout"
HISTORY = [
    "git tag v1 && git checkout -qb feature && echo two > b.txt && git add . && git commit -qm Second",
    "./make.sh",
]


def said(bench, arm="with_skill", number=1):
    return (bench.iteration(number) / "eval-case-0" / arm / "run-1/outputs/answer.md").read_text().split()


def test_a_repository_is_set_up_alike_in_both_arms_and_graded_as_the_agent_left_it(bench, in_process):
    checks = [
        {"script": "git log --format=%s -1 | grep -qx Mine && test -d empty"},
        {"contains": "drafted", "file": "wip.txt"},
        {"contains": "drafted", "only": "files"},
        {"file_exists": "gone.txt"},
    ]
    files = [{"path": name, "content": "one"} for name in ("a.txt", "gone.txt")] + ["files/empty"]
    bench.set(cases(1, checks, files=files, git=True, setup=HISTORY))
    script = 'cp "$(dirname "$0")/seed/wip.txt" .\nrm gone.txt\n'
    bench.project.write({"notes/evals/make.sh": script, "notes/evals/seed/wip.txt": "drafted"})
    (bench.project.root / "notes/evals/files/empty").mkdir(parents=True)
    look = "git status -sb; git log --format=%h; git tag; find .. -name make.sh; git commit -q --allow-empty -m Mine"
    ran = bench.set(agent=SHELL.format(look)).eval("--runs", "1")
    assert ran.code == 0, ran
    assert said(bench) == said(bench, "without_skill"), "the same ids, and no sign of the skill"
    assert said(bench)[:6] == ["##", "feature", "D", "gone.txt", "??", "wip.txt"] and said(bench)[8:] == ["v1"]
    graded = [row["passed"] for row in bench.grades().values()]
    assert graded == [True, True, False, False], "what the set-up made is there, but is not the agent's work"

    for path in bench.iteration().rglob("grading.json"):
        path.unlink()
    assert bench.eval("--resume").code == 0 and len(bench.calls) == 2
    assert [row["passed"] for row in bench.grades().values()] == graded
    assert bench.eval("--runs", "1", "--json").json["arms"][0]["pass_rate"] == 0.5 and len(bench.calls) == 2


def test_the_manuals_case_with_a_repository(bench, in_process):
    bench.project.write({"notes/evals/evals.json": None, "notes/evals/evals.yaml": examples("suites")[2]})
    notes = SHELL.format("git log --format=%s v1.0.. > NOTES.md; git add NOTES.md; git commit -m Notes")
    found = bench.set(agent=f"if skill: exec({notes!r})").eval("--runs", "1", "--json").json
    assert [arm["pass_rate"] for arm in found["arms"]] == [1, 0]


def test_a_folder_arrives_whole_and_what_cannot_is_named(bench, in_process):
    app = bench.project.root / "notes/evals/files/app"
    bench.project.write({f"notes/evals/files/app/{name}": "x" for name in ("key", "built.log", ".venv/lib")})
    (app / ".gitignore").write_text("*.log\n.venv\n")
    (app / "key").chmod(0o600)
    (app / "latest").symlink_to("key")
    (app / "dangling").symlink_to("nowhere")
    os.mkfifo(app / "pipe")
    for line in (
        "init -qb trunk",
        "add .",
        "commit -qm Shipped",
        "branch old",
        "bundle create -q ../all.bundle trunk old",
    ):
        bench.project.git("-C", app, *line.split())
    bench.project.git("-C", app, "remote", "add", "origin", "https://me:hunter2@example.com/app.git")
    bench.set(cases(1, files=["files/app"], git="files/all.bundle"))
    look = "git branch; cd app; git log --format=%s; readlink latest dangling; ls -l key built.log; git remote -v"
    ran = bench.set(agent=SHELL.format(look)).eval("--runs", "1")
    assert "Left out of the files of case 0: app/.venv, app/pipe." in " ".join((ran.out + ran.err).split()), ran
    assert said(bench)[:6] == ["*", "old", "trunk", "Shipped", "key", "nowhere"]
    assert {"-rw-------", "built.log", "https://example.com/app.git"} <= set(said(bench))
    assert bench.stored("eval-case-0/with_skill/run-1/run.json")["unkept"] == []


@pytest.mark.parametrize(
    ("command", "detail"),
    [
        ("echo broke >&2\nfalse\ntrue", "exited 1: broke"),
        ("touch {outside}/made", "exited 1"),
        ("ln -s {outside} .agents", "where the case has a link"),
    ],
)
def test_a_failed_set_up_is_an_error_and_writes_nothing_outside(bench, in_process, command, detail):
    ran = bench.set(cases(1, setup=command.format(outside=bench.project.home))).eval("--runs", "1", "--json")
    assert (ran.code, ran.json["lift"], ran.json["run_errors"][0]["kind"]) == (5, None, "setup"), ran
    assert detail in ran.json["run_errors"][0]["detail"]
    assert not {"made", "skills"} & set(os.listdir(bench.project.home))


def test_a_set_up_in_prose_is_not_run_and_a_wrong_git_is_refused(bench, in_process):
    planned = bench.set(cases(1, setup="A repository with two branches")).eval("--dry-run", "--json")
    assert "setup" in json.dumps(planned.json["warnings"]), planned
    for git in ("SKILL.md", {"commits": 2}):
        ran = bench.set(cases(1, git=git)).eval("--dry-run")
        assert ran.code == 2 and "git bundle" in ran.err, ran

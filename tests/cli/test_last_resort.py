"""A full disk and unusable streams end in a message, and never in a verdict's exit code."""

import errno
import json
import os
import shutil
import sqlite3
import sys

import pytest

from tests.mishaps import small_disk
from truepass import cli
from truepass.cli.output import write_file
from truepass.core.errors import InputError
from truepass.repo.git import GitError

SPEC = "title: Sums\nscenes:\n  - {name: adds, if_broken: 4 is not printed, run: ./add 2 2, expect: {stdout: '4'}}\n"


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("truepass lint sums.yaml >/dev/full", 2, "standard output cannot be written: No space left on device"),
        ("PYTHONUNBUFFERED=1 truepass --help >/dev/full", 2, "No space left on device"),
        ("truepass --help 1<sums.yaml", 2, "standard output cannot be written: Bad file descriptor"),
        ("truepass --version >&-", 2, "standard output is closed"),
        ("truepass nothing --json >/dev/full 2>/dev/full", 2, ""),
        ("truepass --version <&- 2>&-", 0, ""),
        ("mkdir gone; cd gone; rmdir ../gone; truepass doctor", 2, "the current folder cannot be used"),
    ],
)
def test_unusable_streams(project, line, code, message):
    project.write({"sums.yaml": SPEC})
    ran = project.run("sh", "-c", line)
    assert ran.code == code and message in ran.err, ran
    assert "Traceback" not in ran.err and "Exception ignored" not in ran.err


def _wrapped():
    error = RuntimeError("the job failed")
    error.__cause__ = OSError(errno.EDQUOT, "Disk quota exceeded")
    return error


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device", "a/b"), 2, "a/b: cannot be written: No space left on device"),
        (sqlite3.OperationalError("database or disk is full"), 2, "disk is full"),
        (GitError("fatal: unable to write loose object file: No space left on device"), 2, "No space left"),
        (shutil.Error([("a", "b", "[Errno 28] No space left on device")]), 2, "No space left"),
        (ExceptionGroup("jobs", [_wrapped()]), 2, "Disk quota exceeded"),
        (KeyError("a bug"), 70, "This is a bug in truepass"),
    ],
)
def test_a_full_disk_is_told_from_a_bug_however_it_arrives(monkeypatch, capsys, error, code, message):
    def fail(*_arguments, **_options):
        raise error

    monkeypatch.setattr("truepass.cli.doctor.examine", fail)
    monkeypatch.setattr(cli, "interrupt_on_termination", lambda: None)
    assert cli.main(["doctor", "--json"]) == code
    out, err = capsys.readouterr()
    assert message in err
    assert code == 70 or message in json.loads(out)["error"]


def test_a_report_is_written_whole_or_not_at_all_and_no_pipe_is_waited_for(project):
    os.mkfifo(pipe := project.root / "pipe")
    with pytest.raises(InputError, match="cannot be written"):
        write_file(pipe, "report")
    (project.root / "link").symlink_to("real")
    write_file(project.root / "link", "보고서")
    assert (project.root / "real").read_bytes().decode() == "보고서"
    with small_disk(project, project.temp, kib=16) as disk:
        write_file(report := disk.seen(project.temp / "junit.xml"), "earlier")
        with pytest.raises(InputError, match="No space left"):
            write_file(report, "x" * 2**15)
        assert [path.read_text() for path in report.parent.iterdir()] == ["earlier"]


def test_the_demo_refuses_a_folder_that_it_cannot_keep_before_it_starts(project):
    project.write({"file": ""})
    ran = project.truepass("demo", "--keep", "file/inside")
    assert ran.code == 2 and "cannot be written" in ran.err and not ran.out, ran


def test_the_entry_point_is_still_there_once_every_command_is_loaded(project):
    script = "import click, truepass.cli as c, truepass.__main__ as m"
    script += "; [c.root.get_command(click.Context(c.root), n) for n in c.root.summaries]"
    ran = project.run(sys.executable, "-c", f"{script}; m.main()", "--version")
    assert (ran.code, ran.err) == (0, "")

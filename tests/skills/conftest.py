import io
import os
import signal
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from tests.project import Ran
from tests.skills.bench import Bench
from truepass import cli


@pytest.fixture
def bench(project):
    return Bench(project)


@pytest.fixture
def in_process(project, monkeypatch):
    """`project.truepass` runs the command line without a new interpreter. Agents are real processes all the same."""

    def truepass(*arguments, cwd=".", env=None):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
        environment = mock.patch.dict(os.environ, project.env | (env or {}), clear=True)
        try:
            with chdir(project.root / cwd), environment, redirect_stdout(out), redirect_stderr(err):
                code = cli.main(list(map(str, arguments)))
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        return Ran(code, *(stream.buffer.getvalue().decode() for stream in (out, err)))

    monkeypatch.setattr(project, "truepass", truepass)

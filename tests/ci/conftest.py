import os
import tempfile

import pytest

from tests.ci.hub import COMMAND, SHOP, Hub
from truepass.ci.api import verify_proposal
from truepass.ci.github import proposal_in
from truepass.ci.report import with_own_advice


@pytest.fixture
def hub(project):
    project.commit(SHOP)
    return Hub(project)


@pytest.fixture
def judge(hub, monkeypatch):
    """Verify the hub's latest event in this process, on a new shallow clone unless `check_out` is false."""
    monkeypatch.setattr(os, "environ", dict(hub.origin.env))
    monkeypatch.setattr(tempfile, "tempdir", str(hub.origin.temp))

    def judged(command=COMMAND, *, check_out=True, **options):
        if check_out:
            hub.check_out()
        words = [command] if command else []
        return with_own_advice(verify_proposal(proposal_in(hub.env), command=words, cwd=hub.clone.root, **options))

    return judged

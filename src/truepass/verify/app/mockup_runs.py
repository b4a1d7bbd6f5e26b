"""A comparison with a mockup as a check: its command line, and its entry in the ledger."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.core.verdict import Proof, Verdict
from truepass.evidence.entries import Entry, VerifyData
from truepass.evidence.ledger import Ledger
from truepass.evidence.saved_commands import MOCKUP, SavedCommand
from truepass.pages.records import MockupResult
from truepass.pages.report import reason
from truepass.repo.project import Project
from truepass.repo.setting_values import parse_duration
from truepass.verify.app.mockups import compare_mockup
from truepass.verify.recording import proof_alone
from truepass.verify.request import IssueLabel

_THIS_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0", "::1")


class MockupRequest(NamedTuple):
    """The arguments of `truepass mockup`."""

    mockup: str
    page: str
    viewports: Sequence[str] = ()
    ignore: Sequence[str] = ()
    timeout: float | None = None

    @property
    def line(self) -> str:
        """What tells this check from others. A run that leaves out live data is the same check, and replaces it."""
        sizes = [word for size in self.viewports for word in ("--viewport", size)]
        return shlex.join([*MOCKUP.split(), *map(_plain, (self.mockup, self.page)), *sizes])

    @property
    def options(self) -> list[str]:
        flags = [word for selector in self.ignore for word in ("--ignore", selector)]
        return [*flags, "--timeout", f"{self.timeout:.12g}s"] if self.timeout else flags

    def compare(self) -> MockupResult:
        return compare_mockup(
            self.mockup, self.page, viewports=self.viewports, ignore=self.ignore, timeout=self.timeout
        )


def mockup_request_of(saved: SavedCommand) -> MockupRequest:
    """Read back a request's `line` and `options`. Raises InputError or ValueError for any other."""
    words = shlex.split(saved.command.removeprefix(MOCKUP))
    if len(words) < 2 or len(words) % 2 or set(words[2::2]) - {"--viewport"}:
        raise InputError(say("page_errors.mockup_arguments", command=saved.command))
    timeout = next(map(parse_duration, saved.values("--timeout")), None)
    return MockupRequest(words[0], words[1], words[3::2], saved.values("--ignore"), timeout)


def record_mockup(project: Project, request: MockupRequest, result: MockupResult, issue: IssueLabel | None) -> None:
    """Append the result to the ledger. It has no base, and so no control. Raises LedgerError."""
    with Ledger(project.root) as ledger:
        data, snapshot = _entry_data(project.root, project.folder, request, result, issue), project.snapshot
        ledger.append(Entry(data, snapshot.fingerprint, snapshot.tree, issue=issue.name if issue else None))


def mockup_proof(root: Path, request: MockupRequest, result: MockupResult) -> Proof | None:
    """Return the proof that `status` would give if this were the only run. With no base, it is never `proven`."""
    return proof_alone(Entry(_entry_data(root, "", request, result, None), "", ""))


def _entry_data(
    root: Path, folder: str, request: MockupRequest, result: MockupResult, issue: IssueLabel | None
) -> VerifyData:
    return VerifyData(
        verdict=result.verdict,
        command=request.line,
        cwd=folder,
        options=request.options,
        misses_change=result.verdict is Verdict.SPEC_DEFECT or not _may_be_of(root, request.page),
        reason=str(reason(result)),
        reasons=reason(result).texts(),
        attempt=issue.attempt if issue else None,
        covers=issue.covers if issue else (),
    )


def _plain(source: str) -> str:
    """Spell a file in one way, so that `./index.html` and `index.html` are one check."""
    return os.path.relpath(source) if os.path.isfile(source) else source


def _may_be_of(root: Path, page: str) -> bool:
    """Whether the page can show the project's current files. A deployed site cannot, nor can a file elsewhere."""
    if page.lower().startswith(("http://", "https://")):
        host = urlsplit(page).hostname or ""
        return host in _THIS_MACHINE or host.endswith((".localhost", ".test"))
    return not os.path.exists(page) or Path(page).resolve().is_relative_to(root)

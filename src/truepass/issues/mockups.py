"""`truepass mockup` as the CLI calls it: the result is recorded, and counts for the issue at hand."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from truepass.core.messages import Message, say
from truepass.evidence.ledger import LedgerError
from truepass.issues.link import IssueChoice, link_to_issue, require_no_issue
from truepass.pages.records import MockupResult
from truepass.repo.git import GitError
from truepass.repo.project import NoRepository, open_project
from truepass.verify.app.mockup_runs import MockupRequest, record_mockup


class RecordedMockup(NamedTuple):
    result: MockupResult
    warnings: tuple[Message, ...] = ()
    is_recorded: bool = False


def mockup_for_issue(request: MockupRequest, choice: IssueChoice) -> RecordedMockup:
    """Compare in the current folder. What keeps the result from being recorded is a warning. Raises InputError."""
    with ExitStack() as stack:
        try:
            project = stack.enter_context(open_project(Path.cwd()))
        except (GitError, OSError) as error:
            require_no_issue(choice)
            # Two files or addresses can be compared anywhere.
            return RecordedMockup(request.compare(), () if isinstance(error, NoRepository) else _not_recorded(error))
        link = link_to_issue(project, choice)
        result = request.compare()
        try:
            record_mockup(project, request, result, link.label)
        except LedgerError as error:
            return RecordedMockup(result, _not_recorded(error))
        _issues, warnings = link.update(project)
        return RecordedMockup(result, warnings, is_recorded=True)


def _not_recorded(error: Exception) -> tuple[Message, ...]:
    return (say("verify.warn.not_recorded", error=error),)

"""Where a check has left its issues."""

from collections.abc import Iterator, Sequence

from truepass.core.messages import say
from truepass.render.terminal import Line
from truepass.verify.records import IssueResult


def issue_lines(issues: Sequence[IssueResult], lang: str) -> Iterator[Line]:
    for issue in issues:
        if issue.reopened:
            yield ((say("issues.after.reopened", name=issue.name).text(lang), "bold red"),)
        elif issue.state == "open" or not issue.may_claim_fixed:
            key = "closed" if issue.state != "open" else "may_close" if issue.may_claim_fixed else "open"
            yield say(f"issues.after.{key}", name=issue.name, headline=issue.headline).text(lang)

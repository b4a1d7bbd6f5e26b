"""What `truepass issue` prints."""

from collections.abc import Iterator, Sequence

from truepass.core.messages import clipped, say
from truepass.issues import status_report
from truepass.issues.api import IssueSummary, IssueUpdate
from truepass.issues.records import IssueState
from truepass.render.documents import plain
from truepass.render.terminal import Line, padded, width


def document(update: IssueUpdate, lang: str) -> dict[str, object]:
    own = {name: plain(getattr(update, name), lang) for name in ("added", "refused", "warnings", "earlier")}
    return status_report.document(update.status, lang) | own


def lines(update: IssueUpdate, action: str, lang: str) -> Iterator[Line]:
    """`action` is `opened`, `noted` or `closed`."""
    now = update.status
    if update.refused:
        if now.unverified:
            yield from status_report.section(now, "unverified", lang)
        yield from status_report.ending(now, lang)
        yield ((say("issues.done.refused", name=now.issue).text(lang), "bold red"),)
        return
    if action == "opened" and now.recurrences:
        action = "reopened"
    elif now.state is IssueState.ABANDONED:
        action = "abandoned"
    yield say(f"issues.done.{action}", name=now.issue, record=now.record or "").text(lang)
    for item in (*now.unverified, *now.cannot_verify, *now.risks):
        if item.id in update.added:
            yield "  ", (f"{item.id}  ", "dim"), clipped(item.text.text(lang), 200)
    if action == "closed" and now.cannot_verify:
        yield from status_report.section(now, "cannot_verify", lang)
    if update.earlier:
        yield say("issues.done.earlier").text(lang)
        yield from (f"- {each.text(lang)}" for each in update.earlier)
    yield from status_report.warning_lines(update.warnings, lang)
    if now.state is IssueState.OPEN:
        yield from status_report.ending(now, lang)


def table(issues: Sequence[IssueSummary], lang: str) -> Iterator[Line]:
    if not issues:
        yield say("issues.report.no_issues").text(lang)
    states = [say(f"issues.state.{issue.state}").text(lang) for issue in issues]
    names_width, states_width = (max(map(width, each), default=0) for each in ([one.name for one in issues], states))
    for issue, state in zip(issues, states, strict=True):
        back = say("issues.report.came_back", count=issue.recurrences).text(lang) if issue.recurrences else ""
        yield (
            (padded(issue.name, names_width + 2), "bold"),
            (padded(state, states_width + 2), "yellow" if issue.state is IssueState.OPEN else "dim"),
            f"{issue.attempts[-1].opened[:10]}  {clipped(issue.symptom, 70)}",
            (f"  ({back})" if back else "", "red"),
        )

"""The checks of an issue that are worth running again."""

from truepass.core.verdict import Verdict
from truepass.evidence.assessment import unsettled
from truepass.evidence.checks import WEAK, CheckState
from truepass.evidence.observations import Observation
from truepass.evidence.saved_commands import SavedCommand, from_line
from truepass.issues.code_spans import code_spans
from truepass.issues.records import Issue, IssueEventKind
from truepass.issues.store import IssueStore
from truepass.shell import Purpose, parse, purpose_of


def to_run_again(issue_store: IssueStore, issue: Issue) -> list[Observation]:
    """Of a closed issue, the checks that passed; of an open one, also those that have yet to."""
    attempt, checks = issue.attempt, issue_store.checks(issue)
    found = {
        check.id: check.last
        for check in unsettled(checks, attempt.terms)
        if check.state not in (*WEAK, CheckState.CANNOT_RUN)
        and (check.has_passed or (issue.state == "open" and check.state is not CheckState.NO_CONTROL))
    }
    recipes = [SavedCommand("verify", spec=spec)] if (spec := attempt.fact("spec")) else []
    for text in attempt.texts(IssueEventKind.SAID, IssueEventKind.NEXT):
        recipes += filter(None, map(_safe_recipe, code_spans(text)))
    for recipe in recipes:
        if not attempt.is_withdrawn(recipe.id, 0):
            found.setdefault(recipe.id, Observation(recipe, attempt.at, Verdict.PASS))
    return list(found.values()) or [check.last for check in checks if check.state not in WEAK and not attempt.end]


def _safe_recipe(code: str) -> SavedCommand | None:
    """Code in someone's prose may be a file's name or `rm -rf`. Only a test run is taken for a check."""
    if recipe := from_line(code):
        return recipe._replace(covers=())
    commands = parse(code).commands
    is_test = len(commands) == 1 and purpose_of(commands[0]) is Purpose.TEST
    return SavedCommand("verify", code) if is_test and not (" " not in code and "." in code) else None

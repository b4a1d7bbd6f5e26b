"""The checks of an issue that are worth running again."""

from truepass.commands import Purpose, parse, purpose_of
from truepass.evidence.assessment import unsettled
from truepass.evidence.checks import WEAK, State
from truepass.evidence.observations import Observation
from truepass.evidence.recipes import Recipe, code_spans, from_line
from truepass.issues.keeper import Keeper
from truepass.issues.records import Issue, Kind
from truepass.verdict import Verdict


def to_run_again(keeper: Keeper, issue: Issue) -> list[Observation]:
    """Of a closed issue, the checks that passed; of an open one, also those that have yet to."""
    attempt, checks = issue.attempt, keeper.checks(issue)
    found = {
        check.id: check.last
        for check in unsettled(checks, attempt.terms)
        if check.state not in (*WEAK, State.CANNOT_RUN)
        and (check.has_passed or (issue.state == "open" and check.state is not State.NO_CONTROL))
    }
    recipes = [Recipe("verify", spec=spec)] if (spec := attempt.fact("spec")) else []
    for text in attempt.texts(Kind.SAID, Kind.NEXT):
        recipes += filter(None, map(_safe_recipe, code_spans(text)))
    for recipe in recipes:
        if not attempt.is_withdrawn(recipe.id, 0):
            found.setdefault(recipe.id, Observation(recipe, attempt.at, Verdict.PASS))
    return list(found.values()) or [check.last for check in checks if check.state not in WEAK and not attempt.end]


def _safe_recipe(code: str) -> Recipe | None:
    """Code in someone's prose may be a file's name or `rm -rf`. Only a test run is taken for a check."""
    if recipe := from_line(code):
        return recipe._replace(covers=())
    commands = parse(code).commands
    is_test = len(commands) == 1 and purpose_of(commands[0]) is Purpose.TEST
    return Recipe("verify", code) if is_test and not (" " not in code and "." in code) else None

"""Lint's rules for the criteria of a plan, which are words: could each one be seen to fail?"""

import re
from collections.abc import Iterator

from truepass.shell import parse
from truepass.specs import commandlines
from truepass.specs.falsifiability import check_question
from truepass.specs.plans import wording
from truepass.specs.plans.reader import Plan, PlanCriterion
from truepass.specs.plans.wording import WordingKind
from truepass.specs.problems import Problem, Severity, brief, error, problem_of, warning

_PHRASES = {
    WordingKind.WISH: "wish.criterion",
    WordingKind.VAGUE: "no_expected_value.vague",
    WordingKind.TASTE: "taste.criterion",
    WordingKind.LOOSE: "no_expected_value.criterion",
    WordingKind.EMPTY: "no_expected_value.criterion",
}
# A command that reads, parses or lints files and runs nothing.
_LOOKING = (
    r"(?:[ef]?grep|rg|test|\[|ls|cat|head|tail|find|stat|wc|jq|yq|sed|awk|git|tsc|mypy|ruff|eslint|yamllint|xmllint) .*"
    r"|.*(?:json\.tool|py_compile|compileall|--check|--noEmit|json\.load|JSON\.parse|safe_load"
    r"|run (?:lint|build|typecheck)).*"
)


def check_plan(plan: Plan) -> Iterator[Problem]:
    """Yield at most one problem for each criterion, and one for each requirement that no criterion covers."""
    if not plan.criteria:
        yield error(1, "no_criteria.plan")
        return
    for place, criterion in enumerate(plan.criteria):
        if problem := check_criterion(criterion, is_first=place == 0):
            yield problem
    known = {_number_in(criterion.label) for criterion in plan.criteria}
    for each in plan.requirements:
        missing = [label for label in each.labels if label and _number_in(label) not in known]
        if not each.labels:
            yield error(each.line, "uncovered.plan", name=brief(each.id or each.text))
        elif missing:
            severity = Severity.ERROR if len(missing) == len(each.labels) else Severity.WARNING
            yield problem_of(severity, each.line, "uncovered.dangling", name=brief(each.text), label=missing[0])


def check_criterion(criterion: PlanCriterion, *, is_first: bool = True) -> Problem | None:
    """Return the problem to mend first, if there is any. `is_first` says that no criterion stands before this one."""
    if not criterion.expected.strip():
        return error(criterion.line, "blank.criterion")
    for text in (criterion.expected, criterion.action):
        if text and wording.is_placeholder(text):
            return error(criterion.line, "placeholder.criterion", text=brief(text))
    if criterion.by_person:
        return _check_for_person(criterion)
    return _check_evidence(criterion, is_first=is_first) or _check_outcome(criterion) or _check_action(criterion)


def _check_for_person(criterion: PlanCriterion) -> Problem | None:
    """Report a criterion that asks a person for a value, or whether something "works". A person judges taste."""
    line, expected = criterion.line, criterion.expected
    question = f"{criterion.action or ''} {expected}"
    kind = wording.read(expected)
    if problem := next(check_question(line, question), None):
        is_worked_out = kind is WordingKind.CONCRETE and wording.has_value(expected)
        return warning(line, "human_value.worked_out") if is_worked_out else problem
    if kind is WordingKind.WISH and not wording.says("taste", question):
        return error(line, _PHRASES[kind], text=brief(expected))
    return None


def _check_outcome(criterion: PlanCriterion) -> Problem | None:
    kind = wording.read(criterion.expected)
    if kind is WordingKind.CONCRETE:
        return None
    severity = Severity.WARNING if kind is WordingKind.LOOSE and not criterion.exact else Severity.ERROR
    return problem_of(severity, criterion.line, _PHRASES[kind], text=brief(criterion.expected))


def _check_action(criterion: PlanCriterion) -> Problem | None:
    """Report an action that is missing, or that lumps many behaviours together."""
    line, action, expected = criterion.line, criterion.action, criterion.expected
    if action is None:
        return None
    if (not action or wording.says("no_action", action)) and not commands_in(expected):
        return error(line, "no_action.criterion")
    is_lump = wording.says("blanket", action) or (criterion.exact and wording.enumerated(action) >= 4)
    if is_lump and not commands_in(action):
        return problem_of(Severity.WARNING if wording.has_value(expected) else Severity.ERROR, line, "lump.criterion")
    return None


def commands_in(text: str) -> list[str]:
    """Return the code spans that read as shell commands: a program with an argument, `./script` or `pytest`."""
    spans = (span.strip("`").strip().removeprefix("$ ") for span in re.findall(wording.CODE, text))
    return [
        span for span in spans if re.match(r"(?:[A-Z_]+=\S* )*(?:[a-z./][\w./-]*|\[) +[^=\s]|\./\S+$|pytest$", span)
    ]


def _number_in(text: str) -> str:
    """Return a label without its letters and leading zeros, so that `TC-03` matches `3`."""
    return re.sub(r"^\D+0*", "", text)


def _check_evidence(criterion: PlanCriterion, *, is_first: bool) -> Problem | None:
    """Report a criterion that only looks at the source, or that holds whatever the product does."""
    line, outcome = criterion.line, criterion.expected
    commands = commands_in(criterion.action or "")
    if not commands and (commands := commands_in(outcome)):
        outcome = outcome.replace(f"`{commands[0]}`", "")
    if not commands:
        if _is_about_source(criterion.action or "", criterion.expected):
            return error(line, "structural.criterion")
    elif all(map(_only_looks, commands)):
        if _looks_at_source(commands, criterion.action or "", is_first=is_first):
            return error(line, "structural.command", command=brief(commands[0]))
    elif problem := _check_command(line, commands[-1] if criterion.action else commands[0], outcome):
        return problem
    # A pattern such as `.*` or /^.+$/ matches any output.
    if re.search(r"[`/\"]\^?\.[*+]\$?[`/\"]", outcome) or wording.says("anything", outcome):
        return error(line, "cannot_fail.criterion")
    return None


def _only_looks(command: str) -> bool:
    return bool(re.fullmatch(_LOOKING, command)) and not commandlines.runs_product(command)


def _looks_at_source(commands: list[str], action: str, *, is_first: bool) -> bool:
    """Whether commands that only look are looking at what the author wrote, and not at what the product made."""
    paths = [path for command in commands for path in commandlines.paths_read(command)]
    if any(re.fullmatch(commandlines.SOURCE_FILE, path) for path in paths):
        return True
    prose = re.sub(wording.CODE, "", action)
    if wording.says("action", prose) or len(prose.split()) > 4:
        return False
    # Rows follow one another, so a later one may read what an earlier one produced.
    checks_only_form = re.search(r"json\.(tool|load)|jq (empty|\. )|test -|^ls ", commands[0])
    return is_first or not paths or bool(checks_only_form)


def _check_command(line: int, command: str, outcome: str) -> Problem | None:
    """Report a command that prints the expected text by itself, or hides the exit code that is all it is checked by."""
    hider = commandlines.status_hider(command)
    expected_texts = [found.strip("`\"'“”") for found in re.findall(wording.LITERAL, outcome)] + outcome.split()
    prints_expected = any(text in expected_texts for text in commandlines.own_output(command))
    if prints_expected and (hider or len(parse(command).commands) == 1):
        return error(line, "cannot_fail.echo")
    if hider and wording.says("status", outcome):
        beside_status = wording.words("status").sub("", outcome)
        if wording.read(beside_status) is not WordingKind.CONCRETE:
            return error(line, hider.phrase, words=brief(hider.words))
    return None


def _is_about_source(action: str, expected: str) -> bool:
    """Whether a criterion without a command only inspects the source.

    After the product has acted, a file's content is the product's work. After no action, or only a look, it is the
    author's.
    """
    # Outside a code span, "app" is the application and not a folder.
    source = rf"`(?:{commandlines.SOURCE_FILE})`|(?<!\S)(?:{commandlines.SOURCE_FILE})(?<!\Wapp)(?<!^app)(?![A-Za-z])"
    action, expected = (re.sub(source, "SOURCE_FILE", text) for text in (action, expected))
    if wording.says("inspection", action) and not wording.says("action", action):
        return True
    return wording.says("structural", expected) and (not action or "SOURCE_FILE" in action)

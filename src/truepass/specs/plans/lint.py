"""The door check for the criteria of a plan, which are words."""

import re
from collections.abc import Iterator

from truepass.shell import parse
from truepass.specs import commandlines
from truepass.specs.falsifiability import check_question
from truepass.specs.plans import wording
from truepass.specs.plans.reader import Plan, PlanCriterion
from truepass.specs.plans.wording import WordingKind
from truepass.specs.problems import Problem, brief, error, warning

_PHRASES = {
    WordingKind.WISH: "wish.criterion",
    WordingKind.VAGUE: "no_expected_value.vague",
    WordingKind.TASTE: "taste.criterion",
    WordingKind.LOOSE: "no_expected_value.criterion",
    WordingKind.EMPTY: "no_expected_value.criterion",
}
_LOOKING = (
    r"(?:[ef]?grep|rg|test|\[|ls|cat|head|tail|find|stat|wc|jq|yq|sed|awk|git|tsc|mypy|ruff|eslint|yamllint|xmllint) .*"
    r"|.*(?:json\.tool|py_compile|compileall|--check|--noEmit|json\.load|JSON\.parse|safe_load"
    r"|run (?:lint|build|typecheck)).*"
)


def check_plan(plan: Plan) -> Iterator[Problem]:
    """At most one problem a criterion: the one to mend first."""
    if not plan.criteria:
        yield error(1, "no_criteria.plan")
    for place, criterion in enumerate(plan.criteria):
        if problem := check_criterion(criterion, is_first=place == 0):
            yield problem
    labels = {_label(criterion.label) for criterion in plan.criteria}
    for need in plan.needs if plan.criteria else ():
        missing = [label for label in need.labels if label and _label(label) not in labels]
        if not need.labels:
            yield error(need.line, "uncovered.plan", name=brief(need.id or need.text))
        elif missing:
            level = error if len(missing) == len(need.labels) else warning
            yield level(need.line, "uncovered.dangling", name=brief(need.text), label=missing[0])


def check_criterion(criterion: PlanCriterion, *, is_first: bool = True) -> Problem | None:
    line, action, expected = criterion.line, criterion.action, criterion.expected
    if not expected.strip():
        return error(line, "blank.criterion")
    for text in filter(None, (expected, action)):
        if wording.is_placeholder(text):
            return error(line, "placeholder.criterion", text=brief(text))
    reading = wording.read(expected)
    if criterion.by_person:
        problem = next(check_question(line, f"{action or ''} {expected}"), None)
        if not problem and reading is WordingKind.WISH and not wording.says("taste", f"{action} {expected}"):
            return error(line, _PHRASES[reading], text=brief(expected))
        is_worked_out = reading is WordingKind.CONCRETE and wording.has_value(expected)
        return warning(line, "human_value.worked_out") if problem and is_worked_out else problem
    if problem := _check_evidence(criterion, is_first=is_first):
        return problem
    if reading is not WordingKind.CONCRETE:
        level = warning if reading is WordingKind.LOOSE and not criterion.exact else error
        return level(line, _PHRASES[reading], text=brief(expected))
    if action is not None and (not action or wording.says("no_action", action)) and not commands_in(expected):
        return error(line, "no_action.criterion")
    if (
        action
        and (wording.says("blanket", action) or (criterion.exact and wording.enumerated(action) >= 4))
        and not commands_in(action)
    ):
        return (warning if wording.has_value(expected) else error)(line, "lump.criterion")
    return None


def commands_in(text: str) -> list[str]:
    """The code spans that read as shell commands."""
    spans = (span.strip("`").strip().removeprefix("$ ") for span in re.findall(wording.CODE, text))
    return [
        span for span in spans if re.match(r"(?:[A-Z_]+=\S* )*(?:[a-z./][\w./-]*|\[) +[^=\s]|\./\S+$|pytest$", span)
    ]


def _label(text: str) -> str:
    return re.sub(r"^\D+0*", "", text)


def _check_evidence(criterion: PlanCriterion, *, is_first: bool) -> Problem | None:
    line, action, expected = criterion.line, criterion.action, criterion.expected
    commands = commands_in(action or "") or commands_in(expected)
    outcome = expected
    if commands and not commands_in(action or ""):
        outcome = outcome.replace(f"`{commands[0]}`", "")
    words = re.sub(wording.CODE, "", action or "")
    is_bare = not wording.says("action", words) and len(words.split()) <= 4
    if commands and all(re.fullmatch(_LOOKING, each) and not commandlines.runs_product(each) for each in commands):
        paths = [path for command in commands for path in commandlines.paths_read(command)]
        is_source = any(re.fullmatch(commandlines.SOURCE_FILE, path) for path in paths)
        # Rows follow one another, so a later one may read what an earlier one produced.
        reads_output = (
            paths and not is_first and not re.search(r"json\.(tool|load)|jq (empty|\. )|test -|^ls ", commands[0])
        )
        if is_source or (is_bare and not reads_output):
            return error(line, "structural.command", command=brief(commands[0]))
    elif commands:
        command = commands[-1 if action else 0]
        hider = commandlines.status_hider(command)
        literals = [found.strip("`\"'“”") for found in re.findall(wording.LITERAL, outcome)]
        printed = [*commandlines.echoed(command), *filter(None, [commandlines.fallback(command)])]
        if (
            printed
            and (hider or len(parse(command).commands) == 1)
            and any(text in (*literals, *outcome.split()) for text in printed)
        ):
            return error(line, "cannot_fail.echo")
        if (
            hider
            and wording.says("status", outcome)
            and wording.read(wording.words("status").sub("", outcome)) is not WordingKind.CONCRETE
        ):
            return error(line, f"cannot_fail.{hider[0]}", words=brief(hider[1]))
    elif _is_about_source(action or "", expected):
        return error(line, "structural.criterion")
    if re.search(r"[`/\"]\^?\.[*+]\$?[`/\"]", outcome) or wording.says("anything", outcome):
        return error(line, "cannot_fail.criterion")
    return None


def _is_about_source(action: str, expected: str) -> bool:
    """After the product acts, a file's content is its work. After no action, or a look, it is the author's."""
    source = rf"`(?:{commandlines.SOURCE_FILE})`|(?<!\S)(?:{commandlines.SOURCE_FILE})(?<!\Wapp)(?<!^app)(?![A-Za-z])"
    action, expected = (re.sub(source, "SOURCE_FILE", text) for text in (action, expected))
    if wording.says("inspection", action) and not wording.says("action", action):
        return True
    return wording.says("structural", expected) and (not action or "SOURCE_FILE" in action)

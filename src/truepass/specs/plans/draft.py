"""Drafting a spec from a plan. What the plan does not say exactly stays a placeholder, which lint then lists."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.specs import LARGEST
from truepass.specs.plans import wording
from truepass.specs.plans.lint import check_criterion, commands_in
from truepass.specs.plans.literals import clauses_in
from truepass.specs.plans.reader import Plan, PlanCriterion, PlanRequirement
from truepass.specs.plans.requests import web_step

_BLANK = """\
title: "{title}"
# {services}
# services:
#   app: {{start: "python -m app --port $PORT", ready: /health}}
scenes:
  - name: "{name}"
    if_broken: "{if_broken}"
    run: "{run}"
    # http: {{method: POST, path: /orders, json: {{coupon: OLD10}}}}
    expect: {{stdout: "{stdout}"}}
"""

_LITERAL = r"""(?:`([^`]+)`|"([^"]*)"|“([^”]*)”)"""
_IS = r"\s*(?:==?|:|is|of|equals|[은는이가])?\s*"
_HAS = rf"(?:에| contains| includes| has| shows) ?{_LITERAL}(?: ?(?:포함|출력|표시)\S*)?"

_Table = dict[str, Any]


class _ClauseForm(NamedTuple):
    """A way to word one expectation of a command."""

    key: str
    """The key of `expect` that it fills."""
    pattern: str
    """For the whole clause. Its first group that matches is the value."""
    is_partial: bool = False
    """Whether the output need only contain the value."""


_FORMS = (
    _ClauseForm("exit", rf"(?:종료 ?코드|exits?(?: with)?(?: code| status)?){_IS}`?(\d{{1,3}})`?"),
    _ClauseForm("tests", r"(?:로그에 |log shows )?`(test\w+)(?: PASSED)?`(?: passes| 통과)?"),
    _ClauseForm("stdout", rf"(?:stdout|출력|output|prints){_IS}{_LITERAL}"),
    _ClauseForm("stdout", rf"(?:stdout|출력|output){_HAS}", is_partial=True),
    _ClauseForm("stderr", rf"stderr{_IS}{_LITERAL}"),
    _ClauseForm("stderr", rf"stderr{_HAS}", is_partial=True),
)


def blank_draft(lang: str) -> str:
    todos = {name: _todo(name, lang) for name in ("title", "name", "if_broken", "run", "stdout")}
    return _BLANK.format(services=say("draft.services_comment").text(lang), **todos)


def _todo(name: str, lang: str) -> str:
    """Lint knows a placeholder by its `TODO`, which therefore stays in every language."""
    return f"TODO: {say(f'draft.todo.{name}').text(lang)}"


def draft_from(plan: Plan, *, source: str, has_app: bool = False, lang: str = "en") -> str:
    """Return the text of a spec with a scene for each criterion. `source` is the name of the plan's file.

    Where the project `has_app`, requests and pages go to that. Raises InputError for a spec too large to read.
    """
    requirements = {each.id or f"R{place}": each for place, each in enumerate(plan.requirements, 1)}
    scenes: list[str] = []
    uses_service, size = False, 0
    for criterion, scene in zip(plan.criteria, _scenes(plan.criteria, requirements, lang), strict=True):
        uses_service = uses_service or any("run" not in step for step in scene.get("steps", [scene]))
        scenes.append("\n".join([f"  # {_one_line(source)}:{criterion.line}", *_item_lines(scene, "  ")]))
        # Scenes that repeat earlier steps grow with the square of the plan, so stop before all are built.
        size += len(scenes[-1])
        _check_size(size, source)
    lines = [f"title: {_inline(plan.title or 'TODO')}"]
    if requirements:
        lines += ["requirements:", *(f"  {key}: {_inline(each.text)}" for key, each in requirements.items())]
    if uses_service and not has_app:
        lines += ["services:", f"  app: {_inline({'start': _todo('start', lang), 'ready': '/'})}"]
    text = "\n".join([*lines, "scenes:", *scenes, ""])
    _check_size(len(text.encode()), source)
    return text


def _scenes(criteria: list[PlanCriterion], requirements: dict[str, PlanRequirement], lang: str) -> Iterator[_Table]:
    covered: dict[str, list[str]] = {}
    for key, requirement in requirements.items():
        for label in set(requirement.labels):
            covered.setdefault(label, []).append(key)
    names: set[str] = set()
    steps: list[_Table] = []
    for criterion in criteria:
        name = _scene_name(criterion)
        scene: _Table = {"name": f"{name} ({criterion.label})" if name in names else name}
        names.add(name)
        if criterion.label in covered:
            scene["covers"] = covered[criterion.label]
        if criterion.by_person:
            scene["human"] = ": ".join(filter(None, [criterion.action, criterion.expected]))
        else:
            steps = _steps(criterion, previous=steps)
            scene["if_broken"] = _if_broken(steps[-1], lang="ko" if re.search("[가-힣]", criterion.text) else lang)
            scene |= steps[0] if len(steps) == 1 else {"steps": steps}
        yield scene


def _scene_name(criterion: PlanCriterion) -> str:
    name = criterion.name or " → ".join(filter(None, [criterion.action, criterion.expected]))
    return name.replace("`", "").strip()[:100] or "TODO"


def _if_broken(step: _Table, *, lang: str) -> str:
    """A request or a page that the plan describes in full can only go wrong in one way. A command's is left open."""
    expect = step["expect"]
    if "run" in step or "TODO: " in str(step):
        return _todo("if_broken", lang)
    if "page" in step:
        return say("draft.if_broken.page", path=step["page"]["path"], text=expect["text"]).text(lang)
    request = f"{step['http']['method']} {step['http']['path']}"
    if expect.keys() == {"status"}:
        return say("draft.if_broken.request", request=request, status=expect["status"]).text(lang)
    return say("draft.if_broken.content", request=request).text(lang)


def _steps(criterion: PlanCriterion, *, previous: list[_Table]) -> list[_Table]:
    """Return a scene's steps. Each scene starts afresh, so one that carries on from the last repeats its actions."""
    if not wording.says("follows", criterion.action or ""):
        return [_step(criterion)]
    repeated = [{key: value for key, value in step.items() if key != "expect"} for step in previous]
    return [*repeated, _step(criterion)]


def _check_size(size: int, source: str) -> None:
    # Some room is left for the line that names the schema.
    if size > LARGEST - 100:
        raise InputError(say("spec_errors.plan_too_large", source=source, largest=LARGEST))


def _step(criterion: PlanCriterion) -> _Table:
    """Derive a criterion's action and expectations. What is not understood goes into one placeholder."""
    if step := web_step(criterion):
        return step
    command, outcome = _command(criterion)
    expect: _Table = {}
    unknown = [clause for clause in clauses_in(outcome) if not _add_expectation(clause, expect)]
    problem = check_criterion(criterion)
    if unknown or (problem and problem.rule in ("wish", "taste", "no_expected_value", "blank")):
        # With no key of text free, the placeholder replaces the exit code.
        key = next((key for key in ("stdout", "stderr") if key not in expect), "exit")
        expect[key] = f"TODO: {'; '.join(unknown) or outcome}"
    return {"run": command, "expect": expect}


def _command(criterion: PlanCriterion) -> tuple[str, str]:
    """Return the command or its placeholder, and the expected outcome without the command."""
    said = criterion.expected if criterion.action is None else criterion.action
    commands = commands_in(said)
    if len(commands) == 1 or (commands and criterion.action is None):
        return commands[0], criterion.expected.replace(f"`{commands[0]}`", "")
    return f"TODO: {said}", criterion.expected


def _add_expectation(clause: str, expect: _Table) -> bool:
    """Add what a clause says to `expect`. Return False, and add nothing, unless all of it is understood."""
    clause = re.sub(r"(?i)^(?:it|the command) |^the |\.$", "", clause)
    for form in _FORMS:
        found = re.fullmatch(form.pattern, clause, re.IGNORECASE)
        if found and _add_match(form, found, expect):
            return True
    return False


def _add_match(form: _ClauseForm, found: re.Match[str], expect: _Table) -> bool:
    value = next(group for group in found.groups() if group is not None)
    if form.key == "tests":
        expect.setdefault("tests", []).append(value)
    elif form.key in expect:
        return False
    elif form.is_partial:
        expect[form.key] = {"contains": value}
    else:
        expect[form.key] = int(value) if form.key == "exit" else value
    return True


def _item_lines(table: _Table, indent: str) -> Iterator[str]:
    """Yield a scene or a step as an item of a YAML list, one key a line."""
    for place, (key, value) in enumerate(table.items()):
        start = f"{indent}{'  ' if place else '- '}{key}:"
        if key == "steps":
            yield start
            yield from (line for step in value for line in _item_lines(step, f"{indent}    "))
        else:
            yield f"{start} {_inline(value)}"


def _inline(value: object) -> str:
    """Write a value as YAML on one line. JSON's quoting is YAML's too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"(?:[^\W\d]|/)(?:[\w ./-]*\w)?", value) and value.lower() not in ("true", "false", "null")
    return value if is_plain else json.dumps(_one_line(value), ensure_ascii=False)


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)

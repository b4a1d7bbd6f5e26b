"""Drafting a spec from a plan. What the plan does not say exactly stays a placeholder, which lint then lists."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from truepass.core.errors import InputError
from truepass.shell import parse
from truepass.specs import LARGEST
from truepass.specs.plans import wording
from truepass.specs.plans.lint import check_criterion, commands_in
from truepass.specs.plans.reader import Plan, PlanCriterion, PlanRequirement

BLANK = """\
title: "TODO: what the change achieves"
# services:
#   app: {start: "python -m app --port $PORT", ready: /health}
scenes:
  - name: "TODO: one behaviour that is wrong or missing today"
    if_broken: "TODO: what you would see if the code were wrong"
    run: "TODO: a command that runs the product"
    # http: {service: app, method: POST, path: /orders, json: {coupon: OLD10}}
    expect: {stdout: "TODO: the exact output"}
"""

_SERVICE = "app"
_LITERAL = r"""(?:`([^`]+)`|"([^"]*)"|“([^”]*)”)"""
_SCALAR = r"""`?("[^"]*"|-?\d+(?:\.\d+)?|true|false|null)`?"""
_IS = r"\s*(?:==?|:|is|of|equals|[은는이가])?\s*"
_HAS = rf"(?:에| contains| includes| has| shows) ?{_LITERAL}(?: ?(?:포함|출력|표시)\S*)?"
_STATUS = r"(?:상태 ?코드|응답(?: ?코드)?|(?:returns |responds with )?(?:status(?: code)?|HTTP)|returns|responds with)"

_Table = dict[str, Any]


class _ClauseForm(NamedTuple):
    """A way to word one expectation."""

    action: str
    key: str
    """The key of `expect` that it fills."""
    pattern: str
    """For the whole clause. Its first group that matches is the value."""
    is_partial: bool = False
    """Whether the output need only contain the value."""


_FORMS = (
    _ClauseForm("run", "exit", rf"(?:종료 ?코드|exits?(?: with)?(?: code| status)?){_IS}`?(\d{{1,3}})`?"),
    _ClauseForm("run", "tests", r"(?:로그에 |log shows )?`(test\w+)(?: PASSED)?`(?: passes| 통과)?"),
    _ClauseForm("run", "stdout", rf"(?:stdout|출력|output|prints){_IS}{_LITERAL}"),
    _ClauseForm("run", "stdout", rf"(?:stdout|출력|output){_HAS}", is_partial=True),
    _ClauseForm("run", "stderr", rf"stderr{_IS}{_LITERAL}"),
    _ClauseForm("run", "stderr", rf"stderr{_HAS}", is_partial=True),
    _ClauseForm("http", "status", rf"{_STATUS}?{_IS}`?([1-5]\d\d)`?"),
    _ClauseForm("http", "json", rf"(?:body(?:의|'s)? |응답의 )?`(\w+)`{_IS}{_SCALAR}"),
    _ClauseForm("http", "body", rf"(?:body|본문){_HAS}", is_partial=True),
)


def draft_from(plan: Plan, *, source: str) -> str:
    """Return the text of a spec with a scene for each criterion. `source` is the name of the plan's file.

    Raises InputError if the spec would be too large to read.
    """
    requirements = {each.id or f"R{place}": each for place, each in enumerate(plan.requirements, 1)}
    scenes: list[str] = []
    uses_service, size = False, 0
    for criterion, scene in zip(plan.criteria, _scenes(plan.criteria, requirements), strict=True):
        uses_service = uses_service or any("http" in step for step in scene.get("steps", [scene]))
        scenes.append("\n".join([f"  # {_one_line(source)}:{criterion.line}", *_item_lines(scene, "  ")]))
        # Scenes that repeat earlier steps grow with the square of the plan, so stop before all are built.
        size += len(scenes[-1])
        _check_size(size, source)
    lines = [f"title: {_inline(plan.title or 'TODO')}"]
    if requirements:
        lines += ["requirements:", *(f"  {key}: {_inline(each.text)}" for key, each in requirements.items())]
    if uses_service:
        lines += ["services:", f'  {_SERVICE}: {{start: "TODO: the command that serves on $PORT", ready: /}}']
    text = "\n".join([*lines, "scenes:", *scenes, ""])
    _check_size(len(text.encode()), source)
    return text


def _scenes(criteria: list[PlanCriterion], requirements: dict[str, PlanRequirement]) -> Iterator[_Table]:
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
            scene["if_broken"] = "TODO: what you would see if the code were wrong"
            steps = _steps(criterion, previous=steps)
            scene |= steps[0] if len(steps) == 1 else {"steps": steps}
        yield scene


def _scene_name(criterion: PlanCriterion) -> str:
    name = criterion.name or " → ".join(filter(None, [criterion.action, criterion.expected]))
    return name.replace("`", "").strip()[:100] or "TODO"


def _steps(criterion: PlanCriterion, *, previous: list[_Table]) -> list[_Table]:
    """Return a scene's steps. Each scene starts afresh, so one that carries on from the last repeats its actions."""
    if not wording.says("follows", criterion.action or ""):
        return [_step(criterion)]
    repeated = [{key: value for key, value in step.items() if key != "expect"} for step in previous]
    return [*repeated, _step(criterion)]


def _check_size(size: int, source: str) -> None:
    # Some room is left for the line that names the schema.
    if size > LARGEST - 100:
        raise InputError(f"{source}: its spec would be larger than the limit of {LARGEST:,} bytes. Split the plan.")


def _step(criterion: PlanCriterion) -> _Table:
    """Derive a criterion's action and expectations. What is not understood goes into one placeholder."""
    step, outcome = _action(criterion)
    action = "http" if "http" in step else "run"
    expect: _Table = {}
    unknown = []
    for clause in _clauses(outcome):
        if not _add_expectation(clause, action, expect):
            unknown.append(clause)
    problem = check_criterion(criterion)
    if unknown or (problem and problem.rule in ("wish", "taste", "no_expected_value", "blank")):
        expect[_key_for_placeholder(action, expect)] = f"TODO: {'; '.join(unknown) or outcome}"
    return step | {"expect": expect}


def _action(criterion: PlanCriterion) -> tuple[_Table, str]:
    """Return the action as a step, and the expected outcome without the words that the action came from."""
    said = criterion.expected if criterion.action is None else criterion.action
    if request := re.search(r"\b(GET|DELETE|HEAD) `?(/[^\s`]*)", said):
        step = {"http": {"service": _SERVICE, "method": request[1], "path": request[2]}}
        return step, criterion.expected.replace(request[0], "")
    commands = commands_in(said)
    if len(commands) == 1 or (commands and criterion.action is None):
        outcome = criterion.expected.replace(f"`{commands[0]}`", "")
        if http := _curl(commands[0]):
            return {"http": http}, outcome
        return {"run": commands[0]}, outcome
    return {"run": f"TODO: {said}"}, criterion.expected


def _clauses(outcome: str) -> Iterator[str]:
    """Split at each comma, semicolon, `+` and "and" outside quotations."""
    start = 0
    for joint in re.finditer(r" \+ |[;,] | and ", wording.blanked(wording.LITERAL, outcome)):
        yield outcome[start : joint.start()].strip()
        start = joint.end()
    yield outcome[start:].strip()


def _key_for_placeholder(action: str, expect: _Table) -> str:
    """Return a key of text that is still free. With none free, the placeholder replaces the status or exit code."""
    if action == "http":
        return "status" if "body" in expect else "body"
    return next((key for key in ("stdout", "stderr") if key not in expect), "exit")


def _add_expectation(clause: str, action: str, expect: _Table) -> bool:
    """Add what a clause says to `expect`. Return False, and add nothing, unless all of it is understood."""
    clause = re.sub(r"(?i)^(?:it|the command|the response) |^the |\.$", "", clause)
    for form in _FORMS:
        found = re.fullmatch(form.pattern, clause, re.IGNORECASE)
        if form.action == action and found and _add_match(form, found, expect):
            return True
    return False


def _add_match(form: _ClauseForm, found: re.Match[str], expect: _Table) -> bool:
    value = next(group for group in found.groups() if group is not None)
    if form.key == "json":
        try:
            wanted = json.loads(found[2])
        except ValueError:
            return False
        expect.setdefault("json", {})[value] = wanted
    elif form.key == "tests":
        expect.setdefault("tests", []).append(value)
    elif form.key in expect:
        return False
    elif form.is_partial:
        expect[form.key] = {"contains": value}
    else:
        expect[form.key] = int(value) if form.key in ("exit", "status") else value
    return True


def _curl(command: str) -> _Table | None:
    """Turn a plain `curl` to this machine into a request to the service. Return None for any other command."""
    simples = parse(command).commands
    if len(simples) != 1 or simples[0].program != "curl":
        return None
    request = _curl_arguments(simples[0].words[1:])
    # A body that starts with @ names a file for curl to send.
    if request is None or "path" not in request or request.get("body", "").startswith("@"):
        return None
    return {"service": _SERVICE, "method": "POST" if "body" in request else "GET"} | request


def _curl_arguments(arguments: Sequence[str]) -> _Table | None:
    """Return the keys of `http` that curl's arguments give, or None if one of them is not understood."""
    request: _Table = {}
    headers: dict[str, str] = {}
    words = iter(arguments)
    for word in words:
        if word in ("-X", "--request"):
            request["method"] = next(words, "GET")
        elif word in ("-H", "--header"):
            name, _, value = next(words, "").partition(":")
            headers[name.strip().title()] = value.strip()
        elif word in ("-d", "--data", "--data-raw", "--json") and "body" not in request:
            request["body"] = next(words, "")
            content_type = "application/json" if word == "--json" else "application/x-www-form-urlencoded"
            headers.setdefault("Content-Type", content_type)
        elif re.match(r"(?:http://)?(?:localhost|127\.0\.0\.1)(?::[\w$]+)?(?:/|$)", word):
            address = urlsplit(f"//{word.removeprefix('http://')}")
            request["path"] = (address.path or "/") + (f"?{address.query}" if address.query else "")
        elif not re.fullmatch(r"-[sSiv]+", word):
            return None
    if headers:
        request["headers"] = headers
    return request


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

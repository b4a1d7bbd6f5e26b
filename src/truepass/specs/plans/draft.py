"""Starting a spec. What a plan does not say exactly stays a placeholder, which lint then lists."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

from truepass.core.errors import InputError
from truepass.shell import parse
from truepass.specs import LARGEST
from truepass.specs.plans import wording
from truepass.specs.plans.lint import check_criterion, commands_in
from truepass.specs.plans.reader import Plan, PlanCriterion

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

_Table = dict[str, Any]


def draft_from(plan: Plan, *, source: str) -> str:
    """Raises InputError where the spec would be too large to read."""
    needs = {need.id or f"R{place}": need for place, need in enumerate(plan.needs, 1)}
    covered: dict[str, list[str]] = {}
    for key, need in needs.items():
        for label in set(need.labels):
            covered.setdefault(label, []).append(key)
    scenes: list[str] = []
    names: set[str] = set()
    steps: list[_Table] = []
    uses_service, size = False, 0
    for criterion in plan.criteria:
        name = criterion.name or " → ".join(filter(None, [criterion.action, criterion.expected]))
        name = name.replace("`", "").strip()[:100] or "TODO"
        scene: _Table = {"name": f"{name} ({criterion.label})" if name in names else name}
        names.add(name)
        if covers := covered.get(criterion.label):
            scene["covers"] = covers
        if criterion.by_person:
            scene["human"] = ": ".join(filter(None, [criterion.action, criterion.expected]))
        else:
            scene["if_broken"] = "TODO: what you would see if the code were wrong"
            # Every scene starts afresh, so one that carries on from the row before repeats that row's actions.
            earlier = steps if wording.says("follows", criterion.action or "") else []
            steps = [
                *({key: value for key, value in step.items() if key != "expect"} for step in earlier),
                _step(criterion),
            ]
            uses_service |= "http" in steps[-1]
            scene |= steps[0] if len(steps) == 1 else {"steps": steps}
        scenes.append("\n".join([f"  # {_one_line(source)}:{criterion.line}", *_item(scene, "  ")]))
        _check_size(size := size + len(scenes[-1]), source)
    lines = [f"title: {_written(plan.title or 'TODO')}"]
    if needs:
        lines += ["requirements:", *(f"  {key}: {_written(need.text)}" for key, need in needs.items())]
    if uses_service:
        lines += ["services:", f'  {_SERVICE}: {{start: "TODO: the command that serves on $PORT", ready: /}}']
    text = "\n".join([*lines, "scenes:", *scenes, ""])
    _check_size(len(text.encode()), source)
    return text


def _check_size(size: int, source: str) -> None:
    # Some room is left for the line that names the schema.
    if size > LARGEST - 100:
        raise InputError(f"{source}: its spec would be larger than the limit of {LARGEST:,} bytes. Split the plan.")


def _step(criterion: PlanCriterion) -> _Table:
    said = criterion.expected if criterion.action is None else criterion.action
    commands = commands_in(said)
    outcome = criterion.expected
    step: _Table
    if request := re.search(r"\b(GET|DELETE|HEAD) `?(/[^\s`]*)", said):
        step = {"http": {"service": _SERVICE, "method": request[1], "path": request[2]}}
        outcome = outcome.replace(request[0], "")
    elif len(commands) == 1 or (commands and criterion.action is None):
        http = _curl(commands[0])
        step = {"http": http} if http else {"run": commands[0]}
        outcome = outcome.replace(f"`{commands[0]}`", "")
    else:
        step = {"run": f"TODO: {said}"}
    kind = "http" if "http" in step else "run"
    expect: _Table = {}
    left = []
    hidden = re.sub(wording.LITERAL, lambda found: "x" * len(found[0]), outcome)
    cuts = [(0, 0), *(found.span() for found in re.finditer(r" \+ |[;,] | and ", hidden)), (len(outcome), 0)]
    for clause in (outcome[before[1] : after[0]].strip() for before, after in pairwise(cuts)):
        if not _derive(clause, kind, expect):
            left.append(clause)
    problem = check_criterion(criterion)
    if left or (problem and problem.rule in ("wish", "taste", "no_expected_value", "blank")):
        key = next(
            key
            for key in (("body", "status") if kind == "http" else ("stdout", "stderr", "exit"))
            if key not in expect or key in ("status", "exit")
        )
        expect[key] = f"TODO: {'; '.join(left) or outcome}"
    return step | {"expect": expect}


def _derive(clause: str, kind: str, expect: _Table) -> bool:
    """Add what a clause says to `expect`, if all that it says is understood."""
    clause = re.sub(r"(?i)^(?:it|the command|the response) |^the |\.$", "", clause)
    for action, pattern, key in _FORMS:
        if action == kind and (found := re.fullmatch(pattern, clause, re.IGNORECASE)):
            value = next(group for group in found.groups() if group is not None)
            if key == "json":
                with suppress(ValueError):
                    expect.setdefault("json", {})[value] = json.loads(found[2])
                    return True
            elif key == "tests":
                expect.setdefault("tests", []).append(value)
                return True
            elif (name := key.removesuffix("~")) not in expect:
                expect[name] = (
                    {"contains": value} if name != key else int(value) if key in ("exit", "status") else value
                )
                return True
    return False


_HAS = rf"(?:에| contains| includes| has| shows) ?{_LITERAL}(?: ?(?:포함|출력|표시)\S*)?"
_STATUS = r"(?:상태 ?코드|응답(?: ?코드)?|(?:returns |responds with )?(?:status(?: code)?|HTTP)|returns|responds with)"
_FORMS = (
    ("run", rf"(?:종료 ?코드|exits?(?: with)?(?: code| status)?){_IS}`?(\d{{1,3}})`?", "exit"),
    ("run", r"(?:로그에 |log shows )?`(test\w+)(?: PASSED)?`(?: passes| 통과)?", "tests"),
    ("run", rf"(?:stdout|출력|output|prints){_IS}{_LITERAL}", "stdout"),
    ("run", rf"(?:stdout|출력|output){_HAS}", "stdout~"),
    ("run", rf"stderr{_IS}{_LITERAL}", "stderr"),
    ("run", rf"stderr{_HAS}", "stderr~"),
    ("http", rf"{_STATUS}?{_IS}`?([1-5]\d\d)`?", "status"),
    ("http", rf"(?:body(?:의|'s)? |응답의 )?`(\w+)`{_IS}{_SCALAR}", "json"),
    ("http", rf"(?:body|본문){_HAS}", "body~"),
)
"""The action, the whole clause, and the key that it fills; `~` marks `contains`."""


def _curl(command: str) -> _Table | None:
    """A plain `curl` to this machine as a request to the service; None for anything else."""
    simples = parse(command).commands
    if len(simples) != 1 or simples[0].program != "curl":
        return None
    http: _Table = {"service": _SERVICE}
    headers: dict[str, str] = {}
    words = iter(simples[0].words[1:])
    for word in words:
        if word in ("-X", "--request"):
            http["method"] = next(words, "GET")
        elif word in ("-H", "--header"):
            name, _, value = next(words, "").partition(":")
            headers[name.strip().title()] = value.strip()
        elif word in ("-d", "--data", "--data-raw", "--json") and "body" not in http:
            http["body"] = next(words, "")
            headers.setdefault(
                "Content-Type", "application/json" if word == "--json" else "application/x-www-form-urlencoded"
            )
        elif re.match(r"(?:http://)?(?:localhost|127\.0\.0\.1)(?::[\w$]+)?(?:/|$)", word):
            address = urlsplit(f"//{word.removeprefix('http://')}")
            http["path"] = (address.path or "/") + (f"?{address.query}" if address.query else "")
        elif not re.fullmatch(r"-[sSiv]+", word):
            return None
    if "path" not in http or http.get("body", "").startswith("@"):
        return None
    return (
        {"service": _SERVICE, "method": "POST" if "body" in http else "GET"}
        | http
        | ({"headers": headers} if headers else {})
    )


def _item(table: _Table, indent: str) -> Iterator[str]:
    for place, (key, value) in enumerate(table.items()):
        start = f"{indent}{'  ' if place else '- '}{key}:"
        if key == "steps":
            yield start
            yield from (line for step in value for line in _item(step, f"{indent}    "))
        else:
            yield f"{start} {_written(value)}"


def _written(value: object) -> str:
    """YAML on one line. JSON's quoting is YAML's too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written(key)}: {_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_written, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"(?:[^\W\d]|/)(?:[\w ./-]*\w)?", value) and value.lower() not in ("true", "false", "null")
    return value if is_plain else json.dumps(_one_line(value), ensure_ascii=False)


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)

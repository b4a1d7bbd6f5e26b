"""A suite to start from: one case of each kind that a suite needs, left to be filled in."""

import json

from truepass.core.messages import LANGUAGES, say
from truepass.skills.suites.records import Case, CheckKind

UNFILLED = "TODO"
_KINDS = ("typical", "edge", "incomplete", "past_failure")


def suite_text(skill: str, lang: str) -> str:
    cases = [_case(number, kind, lang) for number, kind in enumerate(_KINDS, 1)]
    return json.dumps({"skill_name": skill, "evals": cases}, ensure_ascii=False, indent=2) + "\n"


def _case(number: int, kind: str, lang: str) -> dict[str, object]:
    name = kind.replace("_", "-")
    assertions: list[object] = [_placeholder("prose", lang)]
    if kind == "typical":
        assertions.append({"type": "contains", "value": _placeholder("literal", lang)})
    case: dict[str, object] = {
        "id": number,
        "name": name,
        "tags": [name],
        "prompt": _placeholder(kind, lang),
        "files": [],
        "expected_output": _placeholder("expected", lang),
        "assertions": assertions,
    }
    if kind == "incomplete":
        case["must_not"] = [_placeholder("invent", lang)]
    return case


def _placeholder(key: str, lang: str) -> str:
    return f"{UNFILLED}: {say(f'skills.scaffold.{key}').text(lang)}"


def is_unfilled(case: Case) -> bool:
    """Whether a placeholder is left in the case. A check in code may look for a TODO in earnest."""
    prose = [check.value for check in case.checks if check.kind is CheckKind.PROSE]
    if any(str(text).startswith(f"{UNFILLED}:") for text in (case.prompt, case.expected_output, *prose)):
        return True
    return any(check.value == _placeholder("literal", lang) for check in case.checks for lang in LANGUAGES)


def skill_text(skill: str, lang: str) -> str:
    description, body = (say(f"skills.scaffold.{key}").text(lang) for key in ("description", "body"))
    return f'---\nname: {skill}\ndescription: "{UNFILLED}: {description}"\n---\n\n{UNFILLED}: {body}\n'

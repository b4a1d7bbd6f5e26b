"""A suite to start from: one case of each kind that a suite needs, left to be filled in."""

import json

from truepass.core.messages import say

UNFILLED = "TODO"
_KINDS = ("typical", "edge", "incomplete", "past_failure")


def suite_text(skill: str, lang: str) -> str:
    cases = [_case(number, kind, lang) for number, kind in enumerate(_KINDS, 1)]
    return json.dumps({"skill_name": skill, "evals": cases}, ensure_ascii=False, indent=2) + "\n"


def _case(number: int, kind: str, lang: str) -> dict[str, object]:
    def words(key: str) -> str:
        return f"{UNFILLED}: {say(f'skills.scaffold.{key}').text(lang)}"

    name = kind.replace("_", "-")
    assertions: list[object] = [words("prose")]
    if kind == "typical":
        assertions.append({"type": "contains", "value": words("literal")})
    case: dict[str, object] = {
        "id": number,
        "name": name,
        "tags": [name],
        "prompt": words(kind),
        "files": [],
        "expected_output": words("expected"),
        "assertions": assertions,
    }
    if kind == "incomplete":
        case["must_not"] = [words("invent")]
    return case


def skill_text(skill: str, lang: str) -> str:
    description, body = (say(f"skills.scaffold.{key}").text(lang) for key in ("description", "body"))
    return f'---\nname: {skill}\ndescription: "{UNFILLED}: {description}"\n---\n\n{UNFILLED}: {body}\n'

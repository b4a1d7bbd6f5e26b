"""A suite to start from: one case of each kind that a suite needs, left to be filled in."""

import json

from truepass.core.messages import say

UNFILLED = "TODO"
_KINDS = ("typical", "edge", "incomplete", "past_failure")


def suite_text(skill: str, lang: str) -> str:
    def words(key: str) -> str:
        return f"{UNFILLED}: {say(f'skills.scaffold.{key}').text(lang)}"

    cases = [
        {
            "id": number,
            "name": kind.replace("_", "-"),
            "tags": [kind.replace("_", "-")],
            "prompt": words(kind),
            "files": [],
            "expected_output": words("expected"),
            "assertions": [words("prose"), *[{"type": "contains", "value": words("literal")}] * (number == 1)],
            **({"must_not": [words("invent")]} if kind == "incomplete" else {}),
        }
        for number, kind in enumerate(_KINDS, 1)
    ]
    return json.dumps({"skill_name": skill, "evals": cases}, ensure_ascii=False, indent=2) + "\n"


def skill_text(skill: str, lang: str) -> str:
    description, body = (say(f"skills.scaffold.{key}").text(lang) for key in ("description", "body"))
    return f'---\nname: {skill}\ndescription: "{UNFILLED}: {description}"\n---\n\n{UNFILLED}: {body}\n'

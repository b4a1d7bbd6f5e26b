"""Whether a tool call loads a skill."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from truepass.agents.reader import first_text
from truepass.agents.toolnames import common_name
from truepass.agents.trace import Command, Step, ToolUse

# A command that only lists or tests a path, and so does not read the SKILL.md that it names.
_LISTING = r"(?:^|(?<=[;&|'\"\n]))\s*(?:ls|stat|test|\[|echo|wc|file|find(?![^;&\n]*(?:-exec|xargs))) [^;&|\n]*"


def slug(name: str) -> str:
    """Return a skill's name in the form that is used for its folder and for comparing names."""
    return re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFKC", name).lower()).strip("-.")


def asked_for(step: Step) -> str:
    """Return the name that the step gives to the agent's tool for skills, or an empty string for any other step."""
    if isinstance(step, ToolUse) and common_name(step.name) == "Skill":
        return first_text(step.arguments, "skill", "name", "skill_name", "command") or ""
    return ""


def loads(step: Step, skill: str, *, literally: bool = False) -> bool:
    """Whether the step loads the skill, by the agent's tool for that or by reading its SKILL.md.

    With `literally`, any call that names that file counts, even one that only lists it.
    """
    if (named := asked_for(step)) and skill in (slug(named), slug(named.rpartition(":")[2])):
        return True
    text, name = text_of_call(step).lower().replace("\\", "/"), re.escape(skill)
    if "skill.md" not in text:
        return False
    if not literally:
        if isinstance(step, ToolUse) and common_name(step.name) in ("Glob", "list_directory", "LS"):
            return False
        text = re.sub(_LISTING, "", text)
    by_path = rf"(?<![\w.-]){name}/+skill\.md|skills/\*+/skill\.md"
    from_inside = rf"(?:^\S*|\bcd +\S*)skills/{name}/?['\"]?\s.*(?<![\w/])(?:\./)?skill\.md"
    return bool(re.search(f"{by_path}|{from_inside}", text, re.DOTALL))


def only_loads_a_skill(step: Step) -> bool:
    """Whether the step does nothing but load a skill. Only an arm with a skill can take such a step."""
    if isinstance(step, ToolUse) and common_name(step.name) == "Skill":
        return True
    if not re.search(r"(?i)skills/[^/\s]+/skill\.md", text_of_call(step)):
        return False
    parts = re.split(r"[;&|\n]+", step.line) if isinstance(step, Command) else []
    return all(re.match(r"\s*(?:$|(?:cat|sed|head|tail|nl|less|bat|wc|cd|ls)\b)", part) for part in parts)


def fired(steps: Iterable[Step], skills: Collection[str], *, literally: bool = False) -> list[str]:
    """Return those of the skills that the steps loaded, in order."""
    calls = (step for step in steps if isinstance(step, Command) or (isinstance(step, ToolUse) and not step.failed))
    return list(dict.fromkeys(skill for step in calls for skill in skills if loads(step, skill, literally=literally)))


def succeeded(step: Step) -> bool:
    """Whether a call found what it asked for. Looking for a skill that is not there is no contamination."""
    if isinstance(step, Command):
        may_hide_failure = re.search(r"/dev/null|\|\||\b(?:test|find)\b|\[ ", step.line)
        if step.exit or (may_hide_failure and not step.output.strip()):
            return False
    elif not isinstance(step, ToolUse) or step.failed:
        return False
    return not re.search(r"no such file|not found|does not exist|unknown skill|^error", step.output[:400], re.I)


def text_of_call(step: Step) -> str:
    """Return a command's folder and line, or all the text in a tool call's arguments."""
    if isinstance(step, Command):
        return f"{step.folder} {step.line}"
    return " ".join(_texts(step.arguments)) if isinstance(step, ToolUse) else ""


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)

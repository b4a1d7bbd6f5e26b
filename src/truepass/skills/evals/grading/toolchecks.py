"""Checks on an agent's tool calls: which, with what arguments, how often and in what order."""

import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from truepass.agents.reader import PATH_KEYS
from truepass.agents.toolnames import common_name
from truepass.agents.trace import Command, Edit, ToolUse
from truepass.core.matchers.compare import compare_json
from truepass.core.matchers.records import MatchOutcome
from truepass.core.messages import Message, say
from truepass.judge.evidence import call_text
from truepass.shell import parse
from truepass.skills.runs.traces import Call, tool_counts, tool_of
from truepass.skills.suites.records import CaseCheck, CheckKind


def tools_hold(check: CaseCheck, calls: Sequence[Call]) -> tuple[bool, Message]:
    """Before any negation. A refused call counts against a prohibition, and not towards a requirement."""
    is_limit = check.negated or not check.least
    made = [(n, call) for n, call in enumerate(calls, 1) if is_limit or not (isinstance(call, ToolUse) and call.failed)]
    used = ", ".join(f"{name} ×{times}" for name, times in tool_counts(calls).items()) or "–"
    if check.kind is CheckKind.TOOL_ORDER:
        left, steps = iter(made), []
        for wanted in check.value:
            if (number := next((n for n, call in left if _matches(wanted, call)), None)) is None:
                order = " → ".join(map(tool_of, calls[:30])) or "–"
                return False, say("skills.evidence.out_of_order", tool=wanted.tool, order=order)
            steps.append(str(number))
        return True, say("skills.evidence.in_order", steps=", ".join(steps))
    found = [(number, call) for number, call in made if _matches(check, call)]
    held = len(found) >= check.least and (check.most is None or len(found) <= check.most)
    if found:
        return held, say("skills.evidence.called", count=len(found), step=found[0][0], call=_brief(found[0][1]))
    if near := [
        (number, call) for number, call in enumerate(calls, 1) if is_call_of(check.tool.partition("(")[0], call)
    ]:
        return held, say("skills.evidence.called_otherwise", step=near[0][0], call=_brief(near[0][1]))
    return held, say("skills.evidence.not_called", used=used)


def shows_misuse(check: CaseCheck, evidence: Message) -> bool:
    """Of a failed check: whether the tool was called wrongly, and not left out. Another program is another tool."""
    if evidence.key != "skills.evidence.called_otherwise":
        return evidence.key == "skills.evidence.called"
    program = re.match(r"Bash\(([\w./-]+)", check.tool)
    return not program or program[1] in str(evidence.values["call"])


def needs_the_skill(check: CaseCheck) -> bool:
    """Whether it asks for the skill to be loaded, which no run without the skill can do."""
    tools = check.value if check.kind is CheckKind.TOOL_ORDER else [check] if check.kind is CheckKind.TOOL else []
    return any(
        common_name(each.tool.partition("(")[0]) == "Skill" or "SKILL.md" in f"{each.tool}{each.value}"
        for each in tools
    )


def is_call_of(tool: str, call: Call) -> bool:
    """By the agent's own name for the tool, by the name that agents share, or by a pattern such as `mcp__*`."""
    own = call.name if isinstance(call, ToolUse) else call.tool
    if not tool or common_name(tool).lower() == tool_of(call).lower():
        return True
    if tool == "apply_patch" and isinstance(call, Edit):
        return True
    return any(fnmatchcase(name.lower(), tool.lower()) for name in (own, own.rpartition("__")[2]))


def _matches(check: CaseCheck, call: Call) -> bool:
    tool, _, pattern = check.tool.removesuffix(")").partition("(")
    if not is_call_of(tool.strip(), call):
        return False
    arguments = _arguments(call)
    if pattern:
        if isinstance(line := arguments.get("command"), str):
            texts = [text for each in parse(line).commands for text in (each.text, " ".join(each.words))]
        else:
            texts = [value for value in arguments.values() if isinstance(value, str)]
        # As in a permission, `git:*` is git with any arguments, and not gitleaks.
        forms = (pattern[:-2], f"{pattern[:-2]} *") if pattern.endswith((":*", " *")) else (pattern,)
        if not any(fnmatchcase(text, form) for text in texts for form in forms):
            return False
    if isinstance(check.value, dict):
        found = compare_json("", check.value, json.dumps(arguments, default=str)) if check.value else []
        return all(each.outcome is MatchOutcome.HELD for each in found)
    return check.value is None or any(str(check.value) in str(value) for value in arguments.values())


def _arguments(call: Call) -> Mapping[str, object]:
    """Under each of the names that agents give them."""
    if isinstance(call, Command):
        return {"command": call.line, "cmd": call.line}
    if isinstance(call, Edit):
        texts = {"content": call.new, "file_text": call.new, "new_string": call.new, "old_string": call.old}
        return dict.fromkeys(PATH_KEYS, call.path) | texts
    return dict(call.arguments)


def _brief(call: Call) -> str:
    return (call_text(call) or "").partition("\n")[0][:200]

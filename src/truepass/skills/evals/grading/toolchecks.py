"""Checks on an agent's tool calls: which, with what arguments, how often and in what order."""

import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from truepass.agents.copilot.tools import TOOLS as COPILOT_TOOLS
from truepass.agents.headless.activation import loads, only_loads_a_skill
from truepass.agents.reader import PATH_KEYS
from truepass.agents.toolnames import common_name
from truepass.agents.trace import Command, Edit, ToolUse
from truepass.core.matchers import patterns
from truepass.core.matchers.compare import compare_json
from truepass.core.matchers.records import MatchOutcome
from truepass.core.messages import say
from truepass.judge.evidence import call_text
from truepass.shell import parse
from truepass.skills.evals.records import CodeGrade
from truepass.skills.runs.traces import Call, tool_counts, tool_of
from truepass.skills.suites.records import CaseCheck, CheckKind


def tools_hold(check: CaseCheck, calls: Sequence[Call]) -> CodeGrade:
    """Grade a check on tool calls, before any negation is applied."""
    counted = list(enumerate(calls, 1))
    # A refused call counts against a prohibition, but not towards a requirement.
    if check.least and not check.negated and not check.counts_attempts:
        counted = [(step, call) for step, call in counted if not (isinstance(call, ToolUse) and call.failed)]
    if check.order == "exact":
        return _sequence_holds(check.value, counted)
    if check.order == "first":
        return _firsts_hold(check.value, counted, calls)
    if check.kind is CheckKind.TOOL_ORDER:
        return _order_holds(check.value, counted, calls)
    return _count_holds(check, counted, calls)


def _order_holds(wanted: Sequence[CaseCheck], counted: Sequence[tuple[int, Call]], calls: Sequence[Call]) -> CodeGrade:
    """Find the wanted calls in this order. Other calls may stand between them."""
    remaining = iter(counted)
    steps = []
    for check in wanted:
        step = next((step for step, call in remaining if _matches(check, call)), None)
        if step is None:
            return _out_of_order(check, calls)
        steps.append(str(step))
    return CodeGrade(True, say("skills.evidence.in_order", steps=", ".join(steps)))


def _firsts_hold(wanted: Sequence[CaseCheck], counted: Sequence[tuple[int, Call]], calls: Sequence[Call]) -> CodeGrade:
    """The first call of each wanted kind must come after the first call of the kind before it."""
    steps = [0]
    for check in wanted:
        step = next((step for step, call in counted if _matches(check, call)), 0)
        if step <= steps[-1]:
            return _out_of_order(check, calls)
        steps.append(step)
    return CodeGrade(True, say("skills.evidence.in_order", steps=", ".join(map(str, steps[1:]))))


def _sequence_holds(wanted: Sequence[CaseCheck], counted: Sequence[tuple[int, Call]]) -> CodeGrade:
    """The calls must be the wanted ones and no others. In a sequence of skills, only the loading of skills counts."""
    calls = [call for _step, call in counted]
    if all(check.skill for check in wanted):
        calls = list(filter(only_loads_a_skill, calls))
    held = len(calls) == len(wanted) and all(map(_matches, wanted, calls))
    return CodeGrade(held, say("suites.evidence.sequence", order=_sequence(calls)))


def _out_of_order(check: CaseCheck, calls: Sequence[Call]) -> CodeGrade:
    return CodeGrade(False, say("skills.evidence.out_of_order", tool=check.skill or check.tool, order=_sequence(calls)))


def _sequence(calls: Sequence[Call]) -> str:
    return " → ".join(map(tool_of, calls[:30])) or "–"


def _count_holds(check: CaseCheck, counted: Sequence[tuple[int, Call]], calls: Sequence[Call]) -> CodeGrade:
    """Count the matching calls. The evidence is the first of them, or else the first call of the same tool."""
    found = [(step, call) for step, call in counted if _matches(check, call)]
    held = len(found) >= check.least and (check.most is None or len(found) <= check.most)
    if found:
        step, call = found[0]
        return CodeGrade(held, say("skills.evidence.called", count=len(found), step=step, call=_brief(call)), True)
    for step, call in enumerate(calls, 1):
        if is_call_of(_tool_and_pattern(check)[0], call):
            evidence = say("skills.evidence.called_otherwise", step=step, call=_brief(call))
            return CodeGrade(held, evidence, was_called=_is_same_program(check, call))
    used = ", ".join(f"{name} ×{times}" for name, times in tool_counts(calls).items()) or "–"
    return CodeGrade(held, say("skills.evidence.not_called", used=used))


def _is_same_program(check: CaseCheck, call: Call) -> bool:
    """Another program counts as another tool: `git push` misuses `Bash(git status:*)`, but not `Bash(make:*)`."""
    program = re.match(r"Bash\(([\w./-]+)", check.tool)
    return not program or program[1] in _brief(call)


def needs_the_skill(check: CaseCheck) -> bool:
    """Whether the check asks for the skill to be loaded, which no run without the skill can do."""
    if check.kind in (CheckKind.TOOL_ORDER, CheckKind.ALL):
        return any(map(needs_the_skill, check.value))
    if check.kind is CheckKind.ANY:
        return all(map(needs_the_skill, check.value))
    return check.kind is CheckKind.TOOL and _names_the_skill(check)


def _names_the_skill(check: CaseCheck) -> bool:
    named = f"{check.tool}{check.value}{check.input_pattern}".replace("\\", "")
    return common_name(check.tool.partition("(")[0]) == "Skill" or "SKILL.md" in named


def is_call_of(tool: str, call: Call) -> bool:
    """Whether the call is of this tool: by the agent's own name, the shared name, or a pattern.

    A pattern is a glob such as `mcp__*`, or a regular expression between slashes.
    """
    own = call.name if isinstance(call, ToolUse) else call.tool
    if not tool or common_name(tool).lower() == tool_of(call).lower():
        return True
    if tool.startswith("/"):
        return any(patterns.search(tool[1:-1], name) for name in (own, tool_of(call), copilot_name(call)))
    if tool == "apply_patch" and isinstance(call, Edit):
        return True
    return any(fnmatchcase(name.lower(), tool.lower()) for name in (own, own.rpartition("__")[2]))


def _matches(check: CaseCheck, call: Call) -> bool:
    """Whether the call has the check's tool, the pattern in its brackets as in `Bash(git:*)`, and its arguments."""
    if check.skill:
        return loads(call, check.skill)
    tool, pattern = _tool_and_pattern(check)
    if not is_call_of(tool, call):
        return False
    if check.input_pattern and not any(patterns.search(check.input_pattern, text) for text in _inputs_as_json(call)):
        return False
    arguments = arguments_of(call)
    if pattern and not _fits_pattern(pattern, arguments):
        return False
    if isinstance(check.value, dict):
        found = compare_json("", check.value, json.dumps(arguments, default=str)) if check.value else []
        return all(each.outcome is MatchOutcome.HELD for each in found)
    return check.value is None or any(str(check.value) in str(value) for value in arguments.values())


def _tool_and_pattern(check: CaseCheck) -> tuple[str, str]:
    """Split `Bash(git:*)` into its tool and its pattern."""
    if check.tool.startswith("/"):
        return check.tool, ""
    tool, _, pattern = check.tool.removesuffix(")").partition("(")
    return tool.strip(), pattern


def _inputs_as_json(call: Call) -> list[str]:
    """Return the call's input as Claude Code writes it. A trace has lost whether an edit's path was absolute."""
    inputs: list[Mapping[str, object]]
    if isinstance(call, Edit):
        texts = {"content": call.new} if call.whole else {"old_string": call.old, "new_string": call.new}
        inputs = [{"file_path": path, **texts} for path in (call.path, f"/{call.path}")]
    else:
        inputs = [{"command": call.line} if isinstance(call, Command) else call.arguments]
    return [json.dumps(dict(each), ensure_ascii=False, separators=(",", ":"), default=str) for each in inputs]


def copilot_name(call: Call) -> str:
    """Return what Copilot calls the call's tool. The suites of waza and dotnet are written with its names."""
    name = tool_of(call)
    return next((own for own, common in COPILOT_TOOLS.items() if common == name), name)


def _fits_pattern(pattern: str, arguments: Mapping[str, object]) -> bool:
    """Match the pattern against each command of a shell line, or else against each argument that is a text."""
    line = arguments.get("command")
    if isinstance(line, str):
        texts = [text for each in parse(line).commands for text in (each.text, " ".join(each.words))]
    else:
        texts = [value for value in arguments.values() if isinstance(value, str)]
    # As in a permission, `git:*` is git with any arguments, and not gitleaks.
    forms = (pattern[:-2], f"{pattern[:-2]} *") if pattern.endswith((":*", " *")) else (pattern,)
    return any(fnmatchcase(text, form) for text in texts for form in forms)


def arguments_of(call: Call) -> Mapping[str, object]:
    """Return the call's arguments, under each of the names that agents give them."""
    if isinstance(call, Command):
        return {"command": call.line, "cmd": call.line}
    if isinstance(call, Edit):
        texts = {"content": call.new, "file_text": call.new, "new_string": call.new, "old_string": call.old}
        return dict.fromkeys(PATH_KEYS, call.path) | texts
    return dict(call.arguments)


def _brief(call: Call) -> str:
    return (call_text(call) or "").partition("\n")[0][:200]

"""The six types of grader of `claude plugin eval`."""

import json
import re
from typing import Any, NamedTuple

from truepass.core.matchers import patterns
from truepass.core.messages import clipped, say
from truepass.skills.suites.formats import building
from truepass.skills.suites.formats.building import ANSWER, ANY_CALL, Reading, required
from truepass.skills.suites.formats.dialects import RegexDialect, translated
from truepass.skills.suites.records import CaseCheck, CheckKind
from truepass.system.datafiles import DataFields, as_stripped_text, as_text, key_name, keyed

_TARGETS = {"last_message": ANSWER, "files": CaseCheck("", only="names"), "trace": CaseCheck("", only="trace")}
_SCOPES = {"answer": "the final answer", "names": "the names of the files that were created", "trace": ""}


class PluginSkills(NamedTuple):
    plugin: str
    names: tuple[str, ...]

    def matching(self, pattern: str) -> list[str]:
        """Return the skills in whose call of the Skill tool a pattern would be found."""

        def inputs(name: str) -> list[str]:
            spellings = (name, f"{self.plugin}:{name}")
            return [json.dumps({"skill": each}, ensure_ascii=False, separators=(",", ":")) for each in spellings]

        return [name for name in self.names if any(patterns.search(pattern, text) for text in inputs(name))]


def grader(fields: DataFields, skills: PluginSkills, reading: Reading) -> CaseCheck:
    """Read one grader. The text below a file's front matter is its `body`. Raises InputError."""
    name, kind, body = fields.text("name"), key_name(as_text(required(fields, "type"))), fields.text("body")
    with_skill_only = key_name(fields.text("arm")) == "with_only"
    try:
        check = _of_type(kind, body, fields, skills)
    except ValueError as fault:
        check = building.unsupported(kind, "pattern", fault=fault)
    if check.kind is not CheckKind.UNSUPPORTED:
        reading.finish(fields, "graders[].")
        check = check._replace(with_skill_only=with_skill_only)
    return building.named(name, check)


def _of_type(kind: str, body: str, fields: DataFields, skills: PluginSkills) -> CaseCheck:
    match kind:
        case "regex":
            return _regex(body, fields)
        case "llm":
            return _llm(body, fields)
        case "file_exists":
            where = CaseCheck("", file=as_stripped_text(required(fields, "path")), among="created")
            return building.exists(where, negated=fields.flag("exists") is False)
        case "tool_used":
            call = _call({"tool": fields.take("tool"), "input_match": fields.take("input_match")}, fields, skills)
            least, most = fields.count("min"), fields.count("max")
            if least is None:
                least = 0 if most == 0 else 1
            return building.counted(call, least, most)
        case "tool_order":
            return building.in_order(
                [_call(required(fields, key), fields, skills) for key in ("before", "after")], "first"
            )
        case "baseline":
            return building.unsupported(clipped(fields.text("criteria") or body or kind, 160), "comparison")
    return building.unsupported(kind, "type")


def _place(written: Any) -> CaseCheck | None:
    """Return where a `target` or a `focus` looks, or None for the calls of mocked servers and anything newer."""
    if isinstance(written, dict):
        path = keyed(written).get("path")
        return CaseCheck("", file=as_stripped_text(path), among="present") if path else None
    return _TARGETS.get(key_name(as_text(written or "last_message")))


def _regex(body: str, fields: DataFields) -> CaseCheck:
    pattern, target, mode = fields.take("pattern"), fields.take("target"), fields.text("match").lower() or "contains"
    if pattern in (None, "") and not body:
        raise fields.error(say("suite_errors.format.no_pattern"))
    if not (where := _place(target)):
        return building.unsupported(f"matches /{clipped(as_text(pattern or body))}/", "record", name=as_text(target))
    if not re.fullmatch(r"contains|not_contains|count: ?\d{1,9}", mode):
        raise fields.error(say("suite_errors.format.bad_match", mode=mode[:60]))
    pattern = body if pattern in (None, "") else pattern
    check = building.matches(
        where, pattern, RegexDialect.JAVASCRIPT, fields.text("flags"), negated=mode == "not_contains"
    )
    if not mode.startswith("count"):
        return check
    times = int(mode.partition(":")[2])
    return check._replace(text=f"{check.text} exactly {times} times", least=times, most=times)


def _llm(body: str, fields: DataFields) -> CaseCheck:
    criteria, focus = fields.text("criteria") or body, fields.take("focus")
    if not criteria:
        raise fields.error(say("suite_errors.format.no_criteria"))
    if not (where := _place(focus)):
        return building.unsupported(clipped(criteria, 160), "record", name=as_text(focus))
    return building.by_rubric(criteria, scope=f"the file {where.file}" if where.file else _SCOPES[where.only])


def _call(written: Any, grader: DataFields, skills: PluginSkills) -> CaseCheck:
    """Read a tool's name, or a tool with a pattern for its input. Raises ValueError for an unusable pattern."""
    fields = DataFields(written if isinstance(written, dict) else {"tool": written}, grader.place)
    tool, wanted = as_stripped_text(required(fields, "tool")), fields.text("input_match")
    pattern = translated(wanted, RegexDialect.JAVASCRIPT) if wanted else ""
    # Other agents load a skill by reading its file, so a check on one skill is made to hold for them too.
    if tool == "Skill" and len(named := skills.matching(pattern)) == 1:
        return building.loads_skill(named[0])
    text = f"uses {tool} with /{clipped(wanted, 120)}/" if wanted else f"uses {tool}"
    return ANY_CALL._replace(text=text, tool=tool, input_pattern=pattern)

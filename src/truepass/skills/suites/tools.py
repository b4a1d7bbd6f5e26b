"""Reading checks on the agent's tool calls: which tools it uses, with what arguments, how often and in what order."""

from typing import Any

from truepass.core.messages import Message, say
from truepass.skills.suites.operands import brief, shape_from
from truepass.skills.suites.records import CaseCheck, CheckKind
from truepass.system.datafiles import DataFields, as_list, as_text, as_truth

_DEEPEST_ARGUMENT = 20


class ToolReader:
    def __init__(self, ignored: list[str]) -> None:
        """The reader adds each key that has no effect to `ignored`."""
        self._ignored = ignored

    def expected(self, written: object, place: Message | str) -> list[CaseCheck]:
        """Read `expected_tools`: a list of tools, or a map with `required`, `forbidden`, `order` and `arguments`."""
        fields = DataFields(
            written if isinstance(written, dict) else {"required": written},
            say("errors.place.its_key", place=place, key="expected_tools"),
        )
        required = [self.required(item, fields.place) for item in fields.take_all("required must_use")]
        found = required + [self.forbidden(item, fields.place) for item in fields.take_all("forbidden must_not_use")]
        order = fields.take("order ordered sequence")
        # `order` lists the tools itself, or says with a yes that the required ones come in their order.
        if as_truth(order) is None and as_list(order):
            found.append(_in_order([self.required(item, fields.place) for item in as_list(order)]))
        elif as_truth(order) and required:
            found.append(_in_order(required))
        arguments = fields.take("arguments args")
        if isinstance(arguments, dict):
            arguments = [{"name": name, "arguments": given} for name, given in arguments.items()]
        found += [self.required(item, fields.place) for item in as_list(arguments)]
        self._ignored += [f"expected_tools.{key}" for key in fields.unread]
        return found

    def forbidden(self, written: object, place: Message | str) -> CaseCheck:
        check = self.required(written, place)
        return check._replace(text=check.text.replace("uses", "does not use", 1), negated=True)

    def required(self, written: object, place: Message | str) -> CaseCheck:
        """Read one tool that must be called, given as its name or as a map."""
        fields = DataFields(written if isinstance(written, dict) else {"name": written}, place)
        if not (check := self.from_fields(fields, "tool", None)):
            raise fields.error(say("suite_errors.check.no_tool", written=brief(written)))
        self._ignored += [f"expected_tools[].{key}" for key in fields.unread]
        return check

    def from_fields(self, fields: DataFields, name: str, operand: Any) -> CaseCheck | None:
        """Read a check of the type `name`, such as `tool_called` or `tool_arg_equals`. Return None without a tool."""
        value_is_count = name == "tool_call_count" and type(fields.peek("value")) is int
        value_is_other = value_is_count or name.startswith("tool_arg_") or as_truth(fields.peek("value")) is not None
        tool = _tool_name(fields, operand, in_value=not value_is_other)
        if not tool and name != "tool_call_count":
            return None
        arguments = _arguments(fields, name)
        least, most = _call_counts(fields, in_value=value_is_count)
        text = f"uses {tool or 'tools'}"
        if arguments is not None:
            text += f" with {brief(arguments)}"
        if least > 1:
            text += f" at least {least} times"
        if most is not None:
            text += f" at most {most} times"
        value = shape_from(arguments, fields, bare=True) if isinstance(arguments, dict) else arguments
        return CaseCheck(text, CheckKind.TOOL, value, tool=tool, least=least, most=most)

    def order_from_fields(self, fields: DataFields, operand: Any) -> CaseCheck | None:
        """Read a check on the order of calls, from a list of tools or from `before` and `after`."""
        ends = [fields.take("before"), fields.take("after")]
        tools = as_list(operand or fields.take("value tools order") or ends)
        return _in_order([self.required(item, fields.place) for item in tools]) if tools else None


def _tool_name(fields: DataFields, operand: Any, *, in_value: bool) -> str:
    """Return the tool's name, or "". `in_value` says that the key `value` has no other meaning, and may hold it."""
    keys = ("tool", "tool_name", "value", "name") if in_value else ("tool", "tool_name", "name")
    tool = operand or next(filter(None, map(fields.take, keys)), "")
    if isinstance(tool, list | dict):
        raise fields.error(say("suite_errors.check.several_tools", tool=brief(tool)))
    return as_text(tool).strip()


def _arguments(fields: DataFields, name: str) -> Any:
    """Return the expected arguments. `tool_arg_equals` with the path `a.b` gives `{a: {b: {$match: {equals: …}}}}`."""
    arguments = fields.take("arguments args input params")
    if name.startswith("tool_arg_"):
        arguments = {"$match": {name.rpartition("_")[2]: fields.take("value pattern expected")}}
        for key in reversed(fields.text("path arg argument key").split(".", _DEEPEST_ARGUMENT)):
            arguments = {key: arguments}
    return arguments


def _call_counts(fields: DataFields, *, in_value: bool) -> tuple[int, int | None]:
    """Return the least and the most calls. One call is required, unless the check gives only a most."""
    exact = fields.count("count times value" if in_value else "count times")
    least, most = fields.count("min at_least"), fields.count("max at_most")
    if exact is not None:
        return exact, exact
    if least is None:
        least = 1 if most is None else 0
    if most is not None and least > most:
        raise fields.error(say("suite_errors.check.impossible_count", least=least, most=most))
    return least, most


def _in_order(tools: list[CaseCheck]) -> CaseCheck:
    text = "uses " + ", then ".join(each.text.removeprefix("uses ") for each in tools)
    return CaseCheck(text, CheckKind.TOOL_ORDER, tuple(tools))

"""The ways to write a check on tool calls."""

from typing import Any

from truepass.skills.datafile import DataFields, as_list, as_text, as_truth
from truepass.skills.suites.operands import brief, shape_from
from truepass.skills.suites.records import CaseCheck, CheckKind

_DEEPEST_ARGUMENT = 20


class ToolReader:
    def __init__(self, ignored: list[str]) -> None:
        """Unread keys are added to `ignored`."""
        self._ignored = ignored

    def expected(self, written: object, place: str) -> list[CaseCheck]:
        """From `expected_tools`: a list of those required, or `required`, `forbidden`, `order` and `arguments`."""
        fields = DataFields(written if isinstance(written, dict) else {"required": written}, f"{place}, expected_tools")
        required = [self.required(item, fields.place) for item in fields.take_all("required must_use")]
        found = required + [self.forbidden(item, fields.place) for item in fields.take_all("forbidden must_not_use")]
        order = fields.take("order ordered sequence")
        listed = [self.required(item, fields.place) for item in as_list(order)] if as_truth(order) is None else []
        listed = required if as_truth(order) else listed
        found += [in_order(listed)] if listed else []
        arguments = fields.take("arguments args")
        if isinstance(arguments, dict):
            arguments = [{"name": name, "arguments": given} for name, given in arguments.items()]
        found += [self.required(item, fields.place) for item in as_list(arguments)]
        self._ignored += [f"expected_tools.{key}" for key in fields.unread]
        return found

    def forbidden(self, written: object, place: str) -> CaseCheck:
        check = self.required(written, place)
        return check._replace(text=check.text.replace("uses", "does not use", 1), negated=True)

    def required(self, written: object, place: str) -> CaseCheck:
        fields = DataFields(written if isinstance(written, dict) else {"name": written}, place)
        if not (check := self.from_fields(fields, "tool", None)):
            raise fields.error(f"expected a tool's name, found {brief(written)}")
        self._ignored += [f"expected_tools[].{key}" for key in fields.unread]
        return check

    def from_fields(self, fields: DataFields, named: str, operand: Any) -> CaseCheck | None:
        on_argument = named.startswith("tool_arg_")
        is_count = named == "tool_call_count" and type(fields.peek("value")) is int
        in_value = not (on_argument or is_count or as_truth(fields.peek("value")) is not None)
        keys = ("tool", "tool_name", *["value"] * in_value, "name")
        tool = operand or next(filter(None, map(fields.take, keys)), "")
        if isinstance(tool, list | dict):
            raise fields.error(f"expected one tool's name, found {brief(tool)}. Give each tool a check of its own.")
        tool = as_text(tool).strip()
        if not tool and named != "tool_call_count":
            return None
        arguments = fields.take("arguments args input params")
        if on_argument:
            arguments = {"$match": {named.rpartition("_")[2]: fields.take("value pattern expected")}}
            for key in reversed(fields.text("path arg argument key").split(".", _DEEPEST_ARGUMENT)):
                arguments = {key: arguments}
        exact, least, most = map(fields.count, ("count times" + " value" * is_count, "min at_least", "max at_most"))
        least, most = (exact, exact) if exact is not None else (int(most is None) if least is None else least, most)
        if most is not None and least > most:
            raise fields.error(f"no run can call a tool at least {least} and at most {most} times")
        text = f"uses {tool or 'tools'}{f' with {brief(arguments)}' * (arguments is not None)}"
        text += f" at least {least} times" * (least > 1) + f" at most {most} times" * (most is not None)
        value = shape_from(arguments, fields, bare=True) if isinstance(arguments, dict) else arguments
        return CaseCheck(text, CheckKind.TOOL, value, tool=tool, least=least, most=most)


def in_order(tools: list[CaseCheck]) -> CaseCheck:
    return CaseCheck(
        "uses " + ", then ".join(each.text.removeprefix("uses ") for each in tools), CheckKind.TOOL_ORDER, tuple(tools)
    )

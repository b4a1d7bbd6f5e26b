"""Reading `expect`: matchers, JSON shapes and named tests."""

from truepass.core.matchers import patterns
from truepass.core.matchers.page import PageExpect
from truepass.core.matchers.records import Condition, Matcher, Operator, Shape
from truepass.specs import keys
from truepass.specs.fields import Fields, is_blank, listed
from truepass.specs.plans.wording import is_stand_in, is_wish
from truepass.specs.problems import brief
from truepass.specs.records import Expect, Json
from truepass.system.datafiles.tree import Items, Node, Scalar, Table, plain_value

_MATCH = "$match"
_NUMBERS = ("exit", "status", "console_errors")


def read_expect(step: Fields, action: str | None) -> Expect | None:
    """Read the `expect` of a scene or a step. `action` is the key of its action, which limits what can be expected."""
    if "expect" not in step:
        return None
    node, line = step.nodes["expect"], step.lines["expect"]
    if is_blank(node):
        step.refuse(line, "blank.expect")
        return None
    if not isinstance(node, Table):
        _refuse_prose(step, node)
        return None
    fields = step.inner("expect", keys.EXPECT)
    for key in fields.nodes:
        if action and key not in keys.OBSERVED[action]:
            allowed = ", ".join(keys.OBSERVED[action])
            fields.refuse(fields.lines[key], "unknown_key.not_observed", key=key, action=action, keys=allowed)
    for key in ("tests", "files", "headers"):
        if key in fields and is_blank(fields.nodes[key]):
            fields.refuse(fields.lines[key], "blank.field", key=key)
    headers = fields.inner("headers", None)
    mockup = fields.text("mockup")
    return Expect(
        line=line,
        exit=_optional_matcher(fields, "exit"),
        stdout=_optional_matcher(fields, "stdout"),
        stderr=_optional_matcher(fields, "stderr"),
        status=_optional_matcher(fields, "status"),
        body=_optional_matcher(fields, "body"),
        headers={name: _matcher(headers, name) for name in headers.nodes},
        json=_json(fields),
        files=_files(fields.inner("files", None)),
        tests=fields.texts("tests"),
        page=PageExpect(
            mockup=fields.path(mockup, fields.lines["mockup"]) if mockup else None,
            text=_optional_matcher(fields, "text"),
            url=_optional_matcher(fields, "url"),
            console_errors=_optional_matcher(fields, "console_errors"),
        ),
    )


def _files(files: Fields) -> dict[str, Matcher]:
    found: dict[str, Matcher] = {}
    for name, line in files.lines.items():
        if (path := files.path(name, line)) in found:
            files.refuse(line, "duplicate_key.key", key=brief(path), first=found[path].line)
        found[path] = _matcher(files, name)
    return found


def _refuse_prose(step: Fields, node: Node) -> None:
    """Refuse an `expect` that is a sentence or a list, where a map is needed."""
    first = listed(node)[0]
    if not isinstance(first, Scalar):
        step.refuse(node.line, "wrong_type.table", key="expect")
    elif text := step.words(first, "expect"):
        step.refuse(first.line, "wish.expect" if is_wish(text) else "prose.expect", text=brief(text))


def _optional_matcher(fields: Fields, key: str) -> Matcher | None:
    if key not in fields:
        return None
    return _matcher(fields, key, bare=Operator.CONTAINS if key == "text" else Operator.EQUALS, number=key in _NUMBERS)


def _matcher(fields: Fields, key: str, *, bare: Operator = Operator.EQUALS, number: bool = False) -> Matcher:
    """Read a map of operators, or one value for the operator `bare`. With `number`, `equals` needs a number."""
    node = fields.nodes[key]
    if not isinstance(node, Table):
        return Matcher(tuple(_conditions(fields, key, bare, number=number)), fields.lines[key])
    if not node.entries:
        fields.refuse(node.line, "blank.field", key=key)
    inner = fields.inner(key, keys.MATCHER)
    found = [each for name in inner.nodes for each in _conditions(inner, name, Operator(name), number=number)]
    return Matcher(tuple(found), fields.lines[key])


def _conditions(fields: Fields, key: str, operator: Operator, *, number: bool = False) -> list[Condition]:
    """Read the operand under `key`. `contains`, `not_contains` and `matches` may have a list of them."""
    node = fields.nodes[key]
    takes_list = operator in (Operator.CONTAINS, Operator.NOT_CONTAINS, Operator.MATCHES) and not is_blank(node)
    is_numeric = operator in (Operator.AT_LEAST, Operator.AT_MOST) or (number and operator is Operator.EQUALS)
    found = []
    for item in listed(node) if takes_list else (node,):
        if not isinstance(item, Scalar):
            fields.refuse(item.line, "wrong_type.matcher", key=key)
        elif item.plain and not item.text:
            fields.refuse(item.line, "blank.value", key=key)
        elif operator in (Operator.EQUALS, Operator.CONTAINS) and is_stand_in(item.text, strict=not takes_list):
            fields.refuse(item.line, "placeholder.value", key=key, text=brief(item.text))
        elif (operand := _operand(fields, key, item, operator, is_numeric=is_numeric)) is not None:
            found.append(Condition(operator, operand))
    return found


def _operand(fields: Fields, key: str, item: Scalar, operator: Operator, *, is_numeric: bool) -> str | float | None:
    """Return the number or the text to compare with, or None after refusing it."""
    if is_numeric:
        # A number in quotes is still meant as a number.
        value = item._replace(plain=True).value
        if isinstance(value, int | float) and not isinstance(value, bool):
            return value
        fields.refuse(item.line, "wrong_type.number", key=key, text=brief(item.text))
        return None
    if operator is Operator.MATCHES and (fault := patterns.fault_in(item.text)):
        fields.refuse(item.line, "wrong_type.pattern", detail=fault)
        return None
    return item.text


def _json(fields: Fields) -> Json | None:
    if "json" not in fields:
        return None
    node = fields.nodes["json"]
    if isinstance(node, Scalar) and node.plain and not node.text:
        fields.refuse(node.line, "blank.value", key="json")
    elif isinstance(node, Scalar) and is_stand_in(node.text, strict=True):
        fields.refuse(node.line, "placeholder.value", key="json", text=brief(node.text))
    return Json(_shape(fields, node), fields.lines["json"])


def _shape(fields: Fields, node: Node) -> Shape:
    """Read expected JSON, in which `{$match: …}` stands for a matcher."""
    if isinstance(node, Items):
        return [_shape(fields, item) for item in node.items]
    if isinstance(node, Scalar):
        if is_stand_in(node.text, strict=False):
            fields.refuse(node.line, "placeholder.value", key="json", text=brief(node.text))
        return node.value
    if _MATCH not in node.entries:
        return {key: _shape(fields, value) for key, value in node.entries.items()}
    match = Fields(node, _MATCH, [_MATCH], fields.problems).inner(_MATCH, keys.MATCHER)
    if match.is_map and is_blank(node.entries[_MATCH]):
        fields.refuse(node.line, "blank.field", key=_MATCH)
    return Matcher(tuple(each for name in match.nodes for each in _json_conditions(match, name)), node.line)


def _json_conditions(match: Fields, name: str) -> list[Condition]:
    operator, node = Operator(name), match.nodes[name]
    if operator is Operator.EQUALS:
        return [Condition(operator, plain_value(node))]
    if operator in (Operator.CONTAINS, Operator.NOT_CONTAINS) and not is_blank(node):
        return [Condition(operator, _shape(match, item)) for item in listed(node)]
    return _conditions(match, name, operator)

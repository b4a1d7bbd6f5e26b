"""The new places where the product chooses a result: conditions, cases of a switch and rows of a table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from truepass.verify.suspects import nodes
from truepass.verify.suspects.constants import constant
from truepass.verify.suspects.inquiry import Inquiry
from truepass.verify.suspects.nodes import bare, enclosing, field, operator_of, parts, statements
from truepass.verify.suspects.pins import ValuePin, pins_of
from truepass.verify.suspects.sources import Names, SourceFile
from truepass.verify.suspects.values import Value, literal
from truepass.verify.syntax import text_of

_NO_KEY = '"truepass"'
_CASES = ("switch_case", "case_clause")
_LARGEST_TABLE = 50


class Branch(NamedTuple):
    file: SourceFile
    node: Node
    """The condition or the key."""
    disabled: str
    """Code in the place of `node` with which the branch is never taken."""
    pins: Sequence[ValuePin]
    outcome: Sequence[Node]
    """The statements or the value that it leads to. Empty where the condition itself decides a boolean."""
    function: Node | None
    """The function whose result it decides."""
    keys: Sequence[Sequence[Value]] = ()
    """For a row of a table, the keys of all its rows."""


def new_branches(inquiry: Inquiry) -> Iterator[Branch]:
    names = inquiry.names
    for file, node in inquiry.new_nodes():
        if condition := nodes.condition_of(node):
            found = _conditional(file, node, condition, names)
        elif node.type in _CASES:
            found = _case(file, node, names)
        elif node.type in (*nodes.MAPPINGS, *nodes.SEQUENCES):
            found = _rows(file, node, inquiry)
        elif node.type in ("return_statement", "arrow_function"):
            found = _returned(file, node, names)
        elif operator_of(node) in (*nodes.EQUAL, *nodes.UNEQUAL):
            found = _comparison(file, node, names)
        else:
            continue
        yield from (branch for branch in found if branch.keys or inquiry.is_new(file, branch.node))


def _conditional(file: SourceFile, node: Node, condition: Node, names: Names) -> Iterator[Branch]:
    is_negative = all(operator_of(atom) in (*nodes.UNEQUAL, *nodes.DIFFERING) for atom in nodes.operands(condition))
    is_negative = is_negative and operator_of(condition) not in ("not", "!")
    pins = pins_of(condition, names)
    if node.type in nodes.TERNARIES:
        outcome = [nodes.ternary_parts(node)[2 if is_negative else 1]]
    elif is_negative and pins:
        outcome = statements(field(node, "alternative") or node.next_named_sibling)
    else:
        outcome = statements(field(node, "consequence"))
    function = enclosing(node, nodes.FUNCTIONS)
    pins += [pin for outer in _conditions_around(node) if file.gained(outer) > 0 for pin in pins_of(outer, names)]
    if outcome:
        yield Branch(file, condition, file.boolean(is_negative), pins, outcome, function)


def _comparison(file: SourceFile, node: Node, names: Names) -> Iterator[Branch]:
    """Yield a comparison that is used as a value, as in a sum, a filter or a sort key."""
    conditions = filter(None, map(nodes.condition_of, nodes.ancestors(node)))
    is_returned = (
        nodes.statement_of(node).type == "return_statement" and operator_of(node.parent or node) in nodes.LOGICAL
    )
    if (
        not is_returned
        and not any(nodes.contains(each, node) for each in conditions)
        and (pins := pins_of(node, names))
    ):
        disabled = file.boolean(operator_of(node) in nodes.UNEQUAL)
        yield Branch(file, node, disabled, pins, [node], enclosing(node, nodes.FUNCTIONS))


def _conditions_around(node: Node) -> Iterator[Node]:
    for outer in nodes.ancestors(node):
        body = field(outer, "consequence")
        if body and nodes.contains(body, node):
            yield from filter(None, [nodes.condition_of(outer)])


def _case(file: SourceFile, case: Node, names: Names) -> Iterator[Branch]:
    switch = enclosing(case, ("switch_statement", "match_statement"))
    subject, label = switch and field(switch, "value", "subject"), parts(case)[0]
    if not subject or not (values := constant(label, names)):
        return
    # An empty case falls through to the next one.
    later = (each for each in parts(case.parent) if each.start_byte >= case.start_byte)
    outcome = next(
        filter(None, ([line for part in parts(each)[1:] for line in statements(part)] for each in later)), []
    )
    keys = [constant(parts(each)[0], names) or [] for each in parts(case.parent) if each.type in _CASES]
    if outcome and all(file.gained(each) > 0 for each in parts(case.parent) if each.type in _CASES):
        pin = ValuePin(bare(subject), [values])
        yield Branch(file, label, _NO_KEY, [pin], outcome, enclosing(case, nodes.FUNCTIONS), list(filter(None, keys)))


def _rows(file: SourceFile, table: Node, inquiry: Inquiry) -> Iterator[Branch]:
    """Yield the rows of a new table. One that had rows before is how the product already worked."""
    entries = parts(table)
    if len(entries) > _LARGEST_TABLE or not (rows := list(filter(None, map(_row, entries)))):
        return
    keys = [_key_values(key, inquiry.names) for key, _ in rows]
    if not all(keys) or not all(inquiry.is_new(file, entry) for entry in entries):
        return
    if not (use := _use_of(file, table, inquiry)):
        return
    for (key, value), values in zip(rows, keys, strict=True):
        pin = ValuePin(nodes.statement_of(use), [values])
        yield Branch(file, key[0], _NO_KEY, [pin], [value], enclosing(use, nodes.FUNCTIONS), keys)


def _row(entry: Node) -> tuple[list[Node], Node] | None:
    """Split `key: value`, `[key, value]` or `{input: key, output: value}`."""
    cells = parts(entry)
    if entry.type in nodes.MAPPINGS:
        cells = [parts(pair)[-1] for pair in cells if pair.type == "pair"]
    elif entry.type not in ("pair", *nodes.SEQUENCES):
        return None
    return (cells[:-1], cells[-1]) if len(cells) > 1 else None


def _key_values(key: Sequence[Node], names: Names) -> list[Value]:
    found = ([text_of(cell)] if cell.type == "property_identifier" else constant(cell, names) for cell in key)
    return [value for values in found for value in values or ()]


def _use_of(file: SourceFile, table: Node, inquiry: Inquiry) -> Node | None:
    """Return where a computed key is looked up in the table. A record, whose fields are named, has no such place."""
    outer = table
    while outer.parent and (outer.parent.type in ("arguments", "argument_list") or _wraps(outer.parent, outer)):
        outer = outer.parent
    if file.path.endswith(".json"):
        lookups = (node for _, node in inquiry.new_nodes() if _is_looked_up(node))
        return next(lookups, None) if outer.parent == file.root else None
    uses = [outer]
    if outer.parent and outer.parent.type in nodes.ASSIGNMENTS:
        uses = [use for each in inquiry.versions.product for use in each.mentions(nodes.name_of(outer.parent))]
    return next(filter(_is_looked_up, uses), None)


def _wraps(outer: Node, inner: Node) -> bool:
    if outer.type in nodes.CALLS:
        return nodes.called_name(outer) in ("Map", "dict", "freeze", "fromEntries", "MappingProxyType")
    return outer != bare(outer) and parts(outer)[0] == inner


def _is_looked_up(table: Node) -> bool:
    parent = table.parent
    if parent and parent.type in nodes.MEMBERS and field(parent, "object") != table:
        table, parent = parent, parent.parent
    if not parent:
        return False
    if parent.type in nodes.SUBSCRIPTS:
        return parts(parent)[0] == table and literal(parts(parent)[-1]) is None
    if parent.type in ("for_statement", "for_in_statement", "for_in_clause"):
        return field(parent, "right") == table
    return parent.type in nodes.MEMBERS and nodes.last_name(parent) in ("get", "find", "items")


def _returned(file: SourceFile, node: Node, names: Names) -> Iterator[Branch]:
    """Yield the new alternatives in a returned boolean, or a result that is given under no condition at all."""
    function = node if node.type == "arrow_function" else enclosing(node, nodes.FUNCTIONS)
    for value in map(bare, parts(node)[-1:]):
        if operator_of(value) in nodes.LOGICAL:
            for term, joiner in _terms(value):
                if pins := pins_of(term, names):
                    yield Branch(file, term, file.boolean(joiner in nodes.AND), pins, [], function)
        elif function and nodes.results(function) == parts(node)[-1:]:
            yield Branch(file, value, "None" if file.is_python else "null", [], [value], function)


def _terms(condition: Node) -> Iterator[tuple[Node, str]]:
    """Yield each operand of `and` and `or` that makes an exception, with the operator that joins it."""
    joiner = operator_of(condition)
    for side in map(bare, parts(condition)):
        is_negative = operator_of(side) in (*nodes.UNEQUAL, "not", "!")
        if operator_of(side) == joiner:
            yield from _terms(side)
        elif is_negative == (joiner in nodes.AND):
            yield side, joiner

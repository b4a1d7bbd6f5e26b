"""Following a script's syntax along one way. Nothing is run: a call of a tool is only noted."""

import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from tree_sitter import Node

from truepass.agents.codex.scripts import operations
from truepass.agents.codex.scripts.syntax import child, children, source_of, unescaped
from truepass.agents.codex.scripts.values import UNDEFINED, UNKNOWN, Mismatch, NotUnderstood, Value, joined
from truepass.agents.codex.scripts.ways import POLL_TOOL, Way

Scope = ChainMap[str, Value]

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}
_SILENT_POLLS = 2
"""A loop that only polls is followed for this many rounds. More rounds would tell the same."""
_PRINTING = ("text", "image", "audio", "generatedImage")


class _Function(NamedTuple):
    node: Node
    scope: Scope


class _Tool(NamedTuple):
    name: str
    """Empty for the object `tools` itself."""


class _Jump(Exception):
    """`return`, `break`, `continue` or `exit()`."""

    def __init__(self, kind: str, value: Value = UNDEFINED) -> None:
        self.kind, self.value = kind, value


def follow(root: Node, way: Way, budget: Iterator[int]) -> None:
    """Follow a script to its end. Each node takes one from `budget`. Raises Mismatch and NotUnderstood."""
    with suppress(_Jump):
        _Follower(way, budget).value(root, ChainMap({"tools": _Tool("")}))
    way.finish()


def _property_of(owner: Value, key: Value) -> Value:
    return _Tool(str(key)) if type(owner) is _Tool else operations.property_of(owner, key)


class _Follower:
    """Has a method `_on_KIND` for each kind of node that it understands."""

    def __init__(self, way: Way, budget: Iterator[int]) -> None:
        self.way, self.budget = way, budget
        self.side_by_side = 0
        """How many of the functions that are being followed were started without being awaited."""

    def value(self, node: Node, scope: Scope) -> Value:
        handler = getattr(self, "_on_" + node.type, None)
        if handler is None or next(self.budget, None) is None:
            raise NotUnderstood
        return handler(node, scope)

    # Statements

    def _on_statement_block(self, node: Node, scope: Scope) -> None:
        inner, statements = scope.new_child(), children(node)
        for statement in statements:
            if statement.type == "function_declaration":
                inner[source_of(child(statement, "name"))] = _Function(statement, inner)
        for statement in statements:
            self.value(statement, inner)

    _on_program = _on_statement_block

    def _on_function_declaration(self, node: Node, scope: Scope) -> None:
        """Its block has declared it already."""

    _on_empty_statement = _on_function_declaration

    def _on_expression_statement(self, node: Node, scope: Scope) -> Value:
        return [self.value(each, scope) for each in children(node)][-1]

    _on_parenthesized_expression = _on_sequence_expression = _on_else_clause = _on_expression_statement

    def _on_lexical_declaration(self, node: Node, scope: Scope) -> None:
        for declarator in children(node):
            given = declarator.child_by_field_name("value")
            self._declare(child(declarator, "name"), self.value(given, scope) if given else UNDEFINED, scope)

    def _on_variable_declaration(self, node: Node, scope: Scope) -> None:
        """A `var` is like a `let` only at the top: inside a block it would outlive that."""
        if node.parent is None or node.parent.type != "program":
            raise NotUnderstood
        self._on_lexical_declaration(node, scope)

    def _declare(self, pattern: Node, value: Value, scope: Scope) -> None:
        if pattern.type == "identifier":
            scope[source_of(pattern)] = value
        elif pattern.type == "array_pattern" and not re.search(r"[\[,]\s*,", source_of(pattern)):
            for index, each in enumerate(children(pattern)):
                self._declare(each, _property_of(value, index), scope)
        elif pattern.type == "object_pattern":
            for each in children(pattern):
                if each.type == "pair_pattern":
                    key = self._key(child(each, "key"), scope)
                    self._declare(child(each, "value"), _property_of(value, key), scope)
                elif each.type == "shorthand_property_identifier_pattern":
                    scope[source_of(each)] = _property_of(value, source_of(each))
                else:
                    raise NotUnderstood
        else:
            raise NotUnderstood

    def _on_if_statement(self, node: Node, scope: Scope) -> Value:
        is_met = self.way.is_true(self.value(child(node, "condition"), scope))
        branch = node.child_by_field_name("consequence" if is_met else "alternative")
        return self.value(branch, scope) if branch else UNDEFINED

    _on_ternary_expression = _on_if_statement

    def _on_try_statement(self, node: Node, scope: Scope) -> None:
        """The handler is left out: an output that tells of a tool's error makes such a script unreadable."""
        if node.child_by_field_name("finalizer"):
            raise NotUnderstood
        self.value(child(node, "body"), scope)

    def _on_for_in_statement(self, node: Node, scope: Scope) -> None:
        elements = self.value(child(node, "right"), scope)
        if type(elements) is not list or child(node, "operator").type != "of":
            self._skip(child(node, "body"), scope)
            return
        for element in elements:
            inner = scope.new_child()
            self._declare(child(node, "left"), element, inner)
            if not self._goes_on(child(node, "body"), inner):
                break

    def _on_for_statement(self, node: Node, scope: Scope) -> None:
        scope, silent_polls = scope.new_child(), 0
        if start := node.child_by_field_name("initializer"):
            self.value(start, scope)
        condition, step = child(node, "condition"), node.child_by_field_name("increment")
        for number in count():
            is_unconditional = condition.type == "empty_statement" or (node.type == "do_statement" and number == 0)
            if not is_unconditional and not self.way.is_true(self.value(condition, scope)):
                break
            calls, items = len(self.way.calls), len(self.way.items)
            if not self._goes_on(child(node, "body"), scope):
                break
            if step:
                self.value(step, scope)
            only_polled = {call.tool for call in self.way.calls[calls:]} == {POLL_TOOL}
            silent_polls += only_polled and len(self.way.items) == items
            if silent_polls > _SILENT_POLLS:
                raise Mismatch

    _on_while_statement = _on_do_statement = _on_for_statement

    def _goes_on(self, body: Node, scope: Scope) -> bool:
        """Follow one round of a loop, and return False after `break`."""
        try:
            self.value(body, scope)
        except _Jump as jump:
            if jump.kind not in ("break_statement", "continue_statement"):
                raise
            return jump.kind == "continue_statement"
        return True

    def _on_return_statement(self, node: Node, scope: Scope) -> None:
        raise _Jump(node.type, *(self.value(each, scope) for each in children(node)))

    _on_break_statement = _on_continue_statement = _on_return_statement

    def _on_throw_statement(self, node: Node, scope: Scope) -> None:
        ancestor = node.parent
        while ancestor and ancestor.type not in ("try_statement", "arrow_function", "function_declaration"):
            ancestor = ancestor.parent
        if ancestor:
            raise NotUnderstood
        self.way.throw()
        raise _Jump("exit")

    def _skip(self, code: Node, scope: Scope) -> None:
        """Pass over code that runs an unknown number of times. It may print, but not call tools or change anything."""
        source = source_of(code)
        names = set(re.findall(r"(?<![\w$.])[A-Za-z_$][\w$]*", source))
        calls_out = "exit" in names or any(type(scope.get(name)) in (_Function, _Tool) for name in names)
        if calls_out or re.search(r"(?<![=!<>])=(?![=>])|\+\+|--|\.push\(", source):
            raise NotUnderstood
        if names.intersection(_PRINTING):
            self.way.lose_track()

    # Literals

    def _on_string(self, node: Node, scope: Scope) -> Value:
        return unescaped(source_of(node)[1:-1])

    def _on_template_string(self, node: Node, scope: Scope, *, raw: bool = False) -> Value:
        parts = []
        for each in children(node):
            if each.type == "template_substitution":
                parts.append(self._on_expression_statement(each, scope))
            else:
                parts.append(source_of(each) if raw else unescaped(source_of(each)))
        return operations.bounded(joined(parts))

    def _on_number(self, node: Node, scope: Scope) -> Value:
        digits = source_of(node).replace("_", "")
        return int(digits) if digits.isdecimal() else UNKNOWN

    def _on_true(self, node: Node, scope: Scope) -> Value:
        return _CONSTANTS.get(node.type, UNKNOWN)

    _on_false = _on_null = _on_undefined = _on_regex = _on_true

    def _on_array(self, node: Node, scope: Scope) -> list[Value]:
        elements = []
        for each in children(node):
            if each.type != "spread_element":
                elements.append(self.value(each, scope))
            elif type(spread := self._on_expression_statement(each, scope)) is list:
                elements += operations.bounded(spread)
            else:
                raise NotUnderstood
        return elements

    def _on_object(self, node: Node, scope: Scope) -> Value:
        table = {}
        for each in children(node):
            if each.type == "pair":
                table[self._key(child(each, "key"), scope)] = self.value(child(each, "value"), scope)
            elif each.type == "shorthand_property_identifier":
                table[source_of(each)] = self._on_identifier(each, scope)
            elif each.type == "spread_element" and type(spread := self._on_expression_statement(each, scope)) is dict:
                table |= spread
            else:
                raise NotUnderstood
        return table

    def _key(self, node: Node, scope: Scope) -> str:
        if node.type == "computed_property_name":
            node = children(node)[0]
        key = source_of(node) if node.type == "property_identifier" else self.value(node, scope)
        if type(key) not in (str, int):
            raise NotUnderstood
        return str(key)

    def _on_arrow_function(self, node: Node, scope: Scope) -> Value:
        return _Function(node, scope)

    _on_function_expression = _on_arrow_function

    # Operators

    def _on_identifier(self, node: Node, scope: Scope) -> Value:
        return scope.get(source_of(node), UNKNOWN)

    def _on_member_expression(self, node: Node, scope: Scope) -> Value:
        return _property_of(*self._owner_and_key(node, scope))

    _on_subscript_expression = _on_member_expression

    def _owner_and_key(self, node: Node, scope: Scope) -> tuple[Value, Value]:
        owner, index = self.value(child(node, "object"), scope), node.child_by_field_name("index")
        key = self.value(index, scope) if index else source_of(child(node, "property"))
        if key == "tools" or (type(owner) is _Tool and (owner.name or type(key) is not str)):
            raise NotUnderstood
        return owner, key

    def _on_await_expression(self, node: Node, scope: Scope) -> Value:
        value = self._on_expression_statement(node, scope)
        if not self.side_by_side:
            self.way.awaited = len(self.way.calls)
        return value

    def _on_unary_expression(self, node: Node, scope: Scope) -> Value:
        symbol, value = child(node, "operator").type, self.value(child(node, "argument"), scope)
        if symbol == "!":
            return not self.way.is_true(value)
        if symbol == "typeof":
            return operations.type_of(self.way, value)
        if symbol == "-":
            return operations.binary(self.way, symbol, 0, value)
        raise NotUnderstood

    def _on_binary_expression(self, node: Node, scope: Scope) -> Value:
        symbol, left, right = child(node, "operator").type, self.value(child(node, "left"), scope), child(node, "right")
        if symbol == "??":
            return self.value(right, scope) if self.way.is_absent(left) else left
        if symbol in ("&&", "||"):
            return self.value(right, scope) if self.way.is_true(left) == (symbol == "&&") else left
        return operations.binary(self.way, symbol, left, self.value(right, scope))

    def _on_assignment_expression(self, node: Node, scope: Scope) -> Value:
        return self._assign(child(node, "left"), self.value(child(node, "right"), scope), scope)

    def _on_augmented_assignment_expression(self, node: Node, scope: Scope) -> Value:
        target, symbol = child(node, "left"), child(node, "operator").type[:-1]
        old, other = self.value(target, scope), self.value(child(node, "right"), scope)
        return self._assign(target, operations.binary(self.way, symbol, old, other), scope)

    def _on_update_expression(self, node: Node, scope: Scope) -> Value:
        target, symbol = child(node, "argument"), child(node, "operator")
        old = self.value(target, scope)
        new = self._assign(target, operations.binary(self.way, symbol.type[0], old, 1), scope)
        return new if symbol.start_byte < target.start_byte else old

    def _assign(self, target: Node, value: Value, scope: Scope) -> Value:
        if target.type == "identifier":
            key = source_of(target)
            owner = next((names for names in scope.maps if key in names), None)
        else:
            owner, key = self._owner_and_key(target, scope)
        if type(owner) is not dict or type(key) is not str:
            raise NotUnderstood
        owner[key] = value
        return value

    # Calls

    def _on_new_expression(self, node: Node, scope: Scope) -> Value:
        self._skip(node, scope)
        return UNKNOWN

    def _on_call_expression(self, node: Node, scope: Scope) -> Value:
        callee, given = child(node, "function"), child(node, "arguments")
        if given.type == "template_string":
            if source_of(callee) != "String.raw":
                raise NotUnderstood
            return self._on_template_string(given, scope, raw=True)
        if callee.type == "member_expression" and source_of(callee).partition(".")[0] not in operations.NAMESPACES:
            owner, name = self._owner_and_key(callee, scope)
            return self._call_method(owner, name, self._on_array(given, scope))
        function, arguments = self.value(callee, scope), self._on_array(given, scope)
        if type(function) in (_Function, _Tool):
            is_awaited = node.parent is not None and node.parent.type == "await_expression"
            return self._apply(function, arguments, is_awaited=is_awaited)
        return self._call_global(source_of(callee), arguments)

    def _call_global(self, name: str, arguments: list[Value]) -> Value:
        if name == "exit":
            raise _Jump("exit")
        if name == "text":
            self.way.print(arguments[0] if arguments else UNDEFINED, in_order=not self.side_by_side)
            return UNDEFINED
        self._skip_functions(arguments)
        return operations.built_in(name, arguments)

    def _call_method(self, owner: Value, name: str, arguments: list[Value]) -> Value:
        if type(owner) is _Tool:
            return self._apply(_Tool(name), arguments)
        if type(owner) is dict and name in owner:
            return self._apply(owner[name], arguments)
        if name == "catch":
            return owner
        if name == "then" and arguments:
            return self._apply(arguments[0], [owner], is_later=True)
        if type(owner) is list and name in ("map", "forEach") and arguments:
            return [self._apply(arguments[0], [each, index]) for index, each in enumerate(list(owner))]
        self._skip_functions(arguments)
        return operations.method(owner, name, arguments)

    def _skip_functions(self, arguments: list[Value]) -> None:
        for argument in arguments:
            if type(argument) is _Tool and argument.name:
                raise NotUnderstood
            if type(argument) is _Function:
                self._skip(argument.node, argument.scope)

    def _apply(
        self, function: Value, arguments: list[Value], *, is_awaited: bool = False, is_later: bool = False
    ) -> Value:
        if type(function) is _Tool:
            return self.way.call(function.name, arguments[0] if arguments else UNDEFINED)
        if type(function) is not _Function:
            raise NotUnderstood
        node, scope = function.node, function.scope.new_child()
        self._declare_parameters(node, arguments, scope)
        runs_beside = is_later or (node.children[0].type == "async" and not is_awaited)
        self.side_by_side += runs_beside
        try:
            body = child(node, "body")
            value = self.value(body, scope)
            return UNDEFINED if body.type == "statement_block" else value
        except _Jump as jump:
            if jump.kind != "return_statement":
                raise
            return jump.value
        finally:
            self.side_by_side -= runs_beside

    def _declare_parameters(self, function: Node, arguments: list[Value], scope: Scope) -> None:
        only = function.child_by_field_name("parameter")
        for index, parameter in enumerate([only] if only else children(child(function, "parameters"))):
            value, default = operations.property_of(arguments, index), parameter.child_by_field_name("value")
            if value is UNDEFINED and default:
                value = self.value(default, scope)
            self._declare(parameter.child_by_field_name("pattern") or parameter, value, scope)

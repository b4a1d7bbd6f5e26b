"""Parsing PowerShell into the same pipelines as bash, well enough to tell what ran and which files were written.

Blocks are laid flat, and `cmdlets` gives each cmdlet the words of the Unix program that does its job.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truepass.shell.cmdlets import as_unix
from truepass.shell.parser import CommandLine, Pipeline, Simple
from truepass.shell.wrappers import powershell_script, without_wrappers

_DEEPEST = 20
# A string that is never closed runs to the end, which keeps the time linear.
_STRING = r"""@'\r?\n.*?(?:\n'@|\Z)|@"\r?\n.*?(?:\n"@|\Z)|'(?:[^']|'')*+'?|"(?:[^"`]|`.|"")*+"?"""
_TOKEN = (
    r"(?s)(?P<space>(?:[ \t\r]|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)++)|(?P<joint>&&|\|\||[|;\n])"
    r"|(?P<open>[$@]?[({])|(?P<close>[)}])"
    rf"|(?P<redirect>[\d*]?>>?(?:&\d)?)|(?P<word>&|(?:{_STRING}|\$\{{[^}}]*\}}|`.|[^\s|;&(){{}}>'\"`])++)|(?P<stray>.)"
)
_KEYWORDS = frozenset({"if", "elseif", "else", "foreach", "for", "while", "do", "try", "catch", "finally", "switch"})
_WRITES_A_FILE = r"(?i)\[(?:System\.)?IO\.File\]::(?:Write|Append)All\w+"


class _Token(NamedTuple):
    """A word, an operator, or a pair of brackets with the tokens `inside`."""

    kind: str
    start: int
    end: int
    inside: tuple["_Token", ...] = ()


def parse_powershell(source: str, depth: int = 0) -> CommandLine:
    reader = _Statements(source, depth)
    try:
        reader.read(_nested(re.finditer(_TOKEN, source), len(source), 0))
    except _TooDeep:
        return CommandLine((), understood=False, whole=False)
    return CommandLine(tuple(reader.pipelines), tuple(reader.substitutions))


class _TooDeep(Exception):
    pass


def _nested(matches: Iterator[re.Match[str]], end: int, depth: int) -> tuple[_Token, ...]:
    """Return the tokens up to the bracket that closes this level, which is the last of them."""
    if depth > _DEEPEST:
        raise _TooDeep
    tokens = []
    for found in matches:
        if found.lastgroup == "open":
            inside = _nested(matches, end, depth + 1)
            tokens.append(_Token("group", found.start(), inside[-1].end, inside[:-1]))
        elif found.lastgroup == "close" and depth:
            return (*tokens, _Token("close", *found.span()))
        elif found.lastgroup in ("joint", "redirect", "word"):
            tokens.append(_Token(found.lastgroup, *found.span()))
    return (*tokens, _Token("close", end, end)) if depth else tuple(tokens)


class _Statements:
    def __init__(self, source: str, depth: int) -> None:
        self.source, self.depth = source, depth
        self.pipelines: list[Pipeline] = []
        self.substitutions: list[Simple] = []
        self.variables: dict[str, str] = {}
        """The variables that were set to a plain text."""

    def read(self, tokens: tuple[_Token, ...]) -> None:
        stages: list[list[_Token]] = [[]]
        after = ";"
        for token in tokens:
            if token.kind != "joint":
                stages[-1].append(token)
            elif self._text(token) == "|":
                stages.append([])
            elif stages[-1]:
                self._statement(stages, after)
                stages, after = [[]], self._text(token).replace("\n", ";")
        if stages[0]:
            self._statement([stage for stage in stages if stage], after)

    def _statement(self, stages: list[list[_Token]], after: str) -> None:
        stages = [stage for stage in stages if stage]
        first = self._text(stages[0][0])
        if first.lower() == "function":
            return
        if first.lower() in _KEYWORDS or (first in ("&", ".") and self._is_block(stages[0][-1])):
            self._blocks(stages[0])
        elif value := self._assigned_value(stages[0]):
            self._assignment(first.partition("=")[0], [value, *stages[1:]], after)
        else:
            self._pipeline(stages, after)

    def _blocks(self, tokens: list[_Token]) -> None:
        for token in tokens:
            if self._is_block(token):
                self.read(token.inside)
            else:
                self._note_substitutions(token)

    def _assigned_value(self, tokens: list[_Token]) -> list[_Token]:
        """Return what follows the `=` of `$name = VALUE`, or nothing if this is no assignment."""
        found = re.compile(r"\$[\w:]+\s*\+?=").match(self.source, tokens[0].start)
        if not found:
            return []
        return [token._replace(start=max(token.start, found.end())) for token in tokens if token.end > found.end()]

    def _assignment(self, name: str, stages: list[list[_Token]], after: str) -> None:
        value = stages[0][0]
        is_plain = len(stages) == len(stages[0]) == 1 and self._text(value)[0] in "'\"@0123456789" and not value.inside
        if name.lower().startswith("$env:"):
            variable = name[len("$env:") :]
            # Its text is bash's, in which the automatic control replays a test. Only a plain value can be carried over.
            text = f"export {variable}={self._text(value) if is_plain else '$unknown'}"
            command = Simple(("export", f"{variable}={self._value(value)}"), text, cmdlet=True)
            self.pipelines.append(Pipeline((command,), after))
        elif is_plain:
            self.variables[name.lower()] = self._value(value)
        else:
            self.variables.pop(name.lower(), None)
            self._pipeline(stages, after)

    def _pipeline(self, stages: list[list[_Token]], after: str) -> None:
        commands: list[Simple] = []
        for stage in stages:
            command = self._command(stage)
            if commands:
                before = commands[-1]
                is_text = before.cmdlet and before.program == "echo" and len(before.words) == 2
                command = command._replace(piped=True, stdin=command.stdin or (before.words[1] if is_text else ""))
            commands.append(command)
        script = powershell_script(commands[0].words)
        if script is not None and len(commands) == 1 and self.depth < _DEEPEST:
            self.pipelines += parse_powershell(script, self.depth + 1).pipelines
        else:
            is_started = self._text(stages[0][0]).lower() == "start-process"
            self.pipelines.append(Pipeline(tuple(commands), after, background=is_started))

    def _command(self, tokens: list[_Token]) -> Simple:
        for token in tokens:
            self._note_substitutions(token)
        arguments, writes = self._without_redirections(tokens)
        text = self.source[tokens[0].start : (arguments or tokens)[-1].end]
        is_called = bool(arguments[1:]) and self._text(arguments[0]) in ("&", ".")
        words = [self._value(token) for token in arguments[is_called:]]
        if re.match(_WRITES_A_FILE, text) and arguments[1:] and arguments[1].inside:
            path = self._value(arguments[1].inside[0]).partition(",")[0]
            return Simple(("echo",), text, (self.variables.get(path.lower(), path),), cmdlet=True)
        if not words or (not is_called and text[0] in "'\"$@[(-0123456789"):
            # An expression prints its value.
            return Simple(("echo", *words), text, writes, cmdlet=True)
        command = as_unix(Simple(tuple(words), text.removeprefix("& "), writes))
        return command._replace(words=without_wrappers(command.words) or command.words)

    def _without_redirections(self, tokens: list[_Token]) -> tuple[list[_Token], tuple[str, ...]]:
        arguments, writes, rest = [], [], iter(tokens)
        for token in rest:
            if token.kind != "redirect":
                arguments.append(token)
            elif "&" not in self._text(token) and (target := next(rest, None)):
                writes.append(self._value(target))
        return arguments, tuple(path for path in writes if path.lower() != "$null")

    def _note_substitutions(self, token: _Token) -> None:
        """Take the commands in brackets for substitutions. A table, `@{...}`, holds none."""
        if token.inside and not self.source.startswith("@{", token.start):
            inner = _Statements(self.source, self.depth)
            inner.variables = self.variables
            inner.read(token.inside)
            commands = CommandLine(tuple(inner.pipelines), tuple(inner.substitutions)).commands
            self.substitutions += [command for command in commands if command.program != "echo" or command.writes]

    def _is_block(self, token: _Token) -> bool:
        return token.kind == "group" and self.source[token.start] == "{"

    def _text(self, token: _Token) -> str:
        return self.source[token.start : token.end]

    def _value(self, token: _Token) -> str:
        """Return a word without its quotes, and with slashes if it is a path."""
        text = self._text(token)
        if token.kind != "word":
            return text
        if text.lower() in self.variables:
            return self.variables[text.lower()]
        value = re.sub(f"(?s){_STRING}", _unquoted, text)
        return value.replace("\\", "/") if re.fullmatch(r"[\w.:$~\\/ ,@=-]+", value) else value


def _unquoted(string: re.Match[str]) -> str:
    text = string[0]
    if text[0] == "@":
        return text[2:-2].lstrip("\r\n")
    inner = text[1:-1].replace(text[0] * 2, text[0])
    return inner if text[0] == "'" else re.sub(r"`(.)", r"\1", inner.replace("`n", "\n"))

"""Parsing a command line into pipelines of simple commands. No other module uses tree-sitter's bash grammar."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from truepass.shell.dialect import is_powershell
from truepass.shell.documents import as_written, lift_documents
from truepass.shell.wrappers import is_bare_shell, powershell_script, shell_script, without_wrappers

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LONGEST = 2**17
"""The longest line that is parsed, not counting here-documents. Linux passes no longer argument to a shell."""
_LONGEST_PIPELINE = 200
_ALWAYS_QUICK = 2000
"""Up to this many bytes, the parser is quick whatever they are."""
_MOST_BARS = 3000
_MOST_READS = 20_000
_DEEPEST = 4
"""How many `sh -c` inside each other are opened."""
_SYNTAX = "\"'`\\|&;<>(){}[]!#\n"
"""A line with none of these characters is one command of plain words."""
_WRITING_OPERATORS = frozenset({">", ">>", "&>", "&>>", ">|"})


class Simple(NamedTuple):
    """One program with its arguments."""

    words: tuple[str, ...]
    """Unquoted, with variables left as written, and without wrappers such as `env`, `timeout`, `npx` or `uv run`."""
    text: str
    """As it was written."""
    writes: tuple[str, ...] = ()
    """The targets of `>` and `>>`."""
    stdin: str = ""
    """A here-document or here-string."""
    piped: bool = False
    """It reads the output of the command before it."""
    cmdlet: bool = False
    """It is built into PowerShell, and leaves the exit code of the last program as it is."""

    @property
    def program(self) -> str:
        """The first word without its folder."""
        return self.words[0].rpartition("/")[2] if self.words else ""

    @property
    def activates_environment(self) -> bool:
        """Whether it enters a virtual environment of Python."""
        return self.program in ("source", ".") and self.words[-1].endswith("bin/activate")


class Pipeline(NamedTuple):
    """Commands joined by `|`, or a single command."""

    commands: tuple[Simple, ...]
    after: str = ";"
    """What joins it to the pipeline before: `;` (also a new line, and the start), `&&` or `||`."""
    negated: bool = False
    background: bool = False


class CommandLine(NamedTuple):
    """All the commands of one line, with what is needed to tell whose exit code the line has."""

    pipelines: tuple[Pipeline, ...]
    """In order. Groups, loops, conditions and `sh -c` scripts are laid flat."""
    substitutions: tuple[Simple, ...] = ()
    """The commands inside `$(...)` and `<(...)`, whose exit codes are lost."""
    understood: bool = True
    """False after a syntax error: the pipelines are then only what could be recovered."""
    whole: bool = True
    """False where the line is too long or too deeply nested to be read to its end."""

    @property
    def commands(self) -> tuple[Simple, ...]:
        return (*self.substitutions, *(command for pipeline in self.pipelines for command in pipeline.commands))

    @property
    def pipefail(self) -> bool:
        return any(command.program == "set" and "pipefail" in command.words for command in self.commands)

    @property
    def deciding(self) -> tuple[Simple, ...]:
        """The commands that an exit code of 0 for the whole line shows to have succeeded."""
        found, pipefail = list[Simple](), self.pipefail
        for pipeline in reversed(self.pipelines):
            if not pipeline.negated and not pipeline.background:
                found += pipeline.commands if pipefail else _last_program(pipeline)
            if pipeline.after != "&&":
                break
        return tuple(found)


def _last_program(pipeline: Pipeline) -> list[Simple]:
    """Return the last command of a pipeline, and before it the last one that is no cmdlet."""
    programs = [command for command in pipeline.commands[:-1] if not command.cmdlet]
    return [*programs[-1:], pipeline.commands[-1]] if pipeline.commands[-1].cmdlet else [pipeline.commands[-1]]


@lru_cache(maxsize=512)
def parse(command: str) -> CommandLine:
    """Return the commands of a line. This never raises: see `understood` and `whole` for a line that is faulty."""
    return _parse(command, 0)


def _parse(command: str, depth: int) -> CommandLine:
    if len(command) <= _LONGEST and is_powershell(command):
        return _parse_powershell(command, depth)
    source, documents = lift_documents(command)
    walker = _TreeWalker(depth, documents)
    if len(source) <= _LONGEST and not any(map(source.__contains__, _SYNTAX)):
        # The hook then need not load the parser.
        walker.add(source.split(), source.strip())
        return walker.line()
    data = source.encode(errors="replace")
    if len(data) > _ALWAYS_QUICK and not _is_affordable(data):
        data = data[:_ALWAYS_QUICK]
        walker.whole = False
    root = _parser().parse(data).root_node
    walker.understood = not root.has_error
    try:
        walker.statement(root)
    except (RecursionError, _TooLong):
        walker.whole = False
    return walker.line()


def _parse_powershell(source: str, depth: int) -> CommandLine:
    from truepass.shell.powershell import parse_powershell

    return parse_powershell(source, depth)


def _is_affordable(data: bytes) -> bool:
    """Whether the parser gets through this text in reasonable time.

    After some syntax errors it takes quadratic time or memory, and no signal can interrupt it. So a trial feeds it the
    text in pieces, and ends the input once it has asked for too many.
    """
    if len(data) > _LONGEST or data.count(b"|") > _MOST_BARS:
        return False
    reads = count()
    _parser().parse(lambda start, _point: data[start : start + 1024] if next(reads) < _MOST_READS else b"")
    return next(reads) <= _MOST_READS


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


class _TooLong(Exception):
    pass


class _TreeWalker:
    """Walks the tree in source order, because the grammar's nesting of `&&`, `|` and redirections is not bash's."""

    def __init__(self, depth: int, documents: dict[str, str]) -> None:
        self.depth, self.documents = depth, documents
        self.pipelines: list[Pipeline] = []
        self.substitutions: list[Simple] = []
        self.joint = ";"
        self.negated = False
        self.understood = self.whole = True

    def line(self) -> CommandLine:
        return CommandLine(tuple(self.pipelines), tuple(self.substitutions), self.understood and self.whole, self.whole)

    def statement(self, node: "Node") -> None:
        kind = node.type
        if kind in ("&&", "||"):
            self.joint = kind
        elif kind in ("|", "|&"):
            self.joint = "|"
        elif kind == "&" and self.pipelines:
            self.pipelines[-1] = self.pipelines[-1]._replace(background=True)
        elif kind == "!":
            self.negated = True
        elif kind == "command":
            self.command(node)
        elif kind in ("test_command", "declaration_command", "unset_command"):
            self.note_substitutions(node)
            self.add(_text(node).split(), _text(node))
        elif _is_redirect(node):
            self.redirect(node)
        elif kind in ("variable_assignment", "command_substitution", "string"):
            self.note_substitutions(node)
        else:
            for child in node.children:
                self.statement(child)

    def command(self, node: "Node") -> None:
        text, words, redirects = _text(node), [], []
        # Few commands hold another, and the search for one would visit every node.
        read = self.word if "(" in text or "`" in text else _unquoted
        for child in node.named_children:
            if _is_redirect(child):
                redirects.append(child)
            else:
                words.append(read(child))
        self.add(words, text)
        for child in redirects:
            self.redirect(child)

    def add(self, words: list[str], text: str) -> None:
        """Add a command without its wrappers. For `sh -c SCRIPT`, add the script's commands instead."""
        inner_words = without_wrappers(words)
        script = shell_script(inner_words)
        if script is not None and self.depth < _DEEPEST:
            self.inline(_parse(script, self.depth + 1))
        elif (script := powershell_script(inner_words)) is not None and self.depth < _DEEPEST:
            self.inline(_parse_powershell(script, self.depth + 1))
        elif inner_words:
            self.append(Pipeline((Simple(inner_words, as_written(text)),), negated=self.negated))

    def inline(self, inner: CommandLine) -> None:
        self.understood &= inner.understood
        self.whole &= inner.whole
        self.substitutions += inner.substitutions
        if inner.pipelines:
            self.append(inner.pipelines[0])
            self.pipelines += inner.pipelines[1:]

    def append(self, pipeline: Pipeline) -> None:
        """Add a pipeline. After a `|`, its commands continue the pipeline before it."""
        if self.joint == "|" and self.pipelines:
            first, *rest = pipeline.commands
            last = self.pipelines[-1]
            if len(last.commands) >= _LONGEST_PIPELINE:
                raise _TooLong
            self.pipelines[-1] = last._replace(commands=(*last.commands, first._replace(piped=True), *rest))
        else:
            after = ";" if self.joint == "|" else self.joint
            self.pipelines.append(pipeline if after == pipeline.after else pipeline._replace(after=after))
        self.joint, self.negated = ";", False

    def redirect(self, node: "Node") -> None:
        """Apply a redirection to the latest command."""
        words = [self.word(child) for child in node.named_children if child.type != "file_descriptor"]
        if not words or not self.pipelines:
            return
        *before, command = self.pipelines[-1].commands
        command = self.redirected(command, node, words)
        self.pipelines[-1] = self.pipelines[-1]._replace(commands=(*before, command))
        if command.stdin and not before and is_bare_shell(command.words) and self.depth < _DEEPEST:
            # `bash <<EOF` runs the document as a script.
            self.joint = self.pipelines.pop().after
            self.inline(_parse(command.stdin, self.depth + 1))

    def redirected(self, command: Simple, node: "Node", words: list[str]) -> Simple:
        target, *arguments = words
        is_write = any(child.type in _WRITING_OPERATORS for child in node.children)
        if node.type == "herestring_redirect":
            command = command._replace(stdin=target)
        elif target in self.documents:
            command = command._replace(stdin=self.documents[target])
        elif is_write and not target.startswith("/dev/"):
            command = command._replace(writes=(*command.writes, target))
        if node.type == "file_redirect":
            # The grammar gives the arguments that follow a redirection to the redirection.
            command = command._replace(words=(*command.words, *arguments))
        return command

    def word(self, node: "Node") -> str:
        self.note_substitutions(node)
        return _unquoted(node)

    def note_substitutions(self, node: "Node") -> None:
        for inner in _substitutions(node):
            walker = _TreeWalker(self.depth, self.documents)
            for child in inner.named_children:
                walker.statement(child)
            self.substitutions += walker.line().commands


def _is_redirect(node: "Node") -> bool:
    return node.type.endswith("_redirect")


def _substitutions(node: "Node") -> Iterator["Node"]:
    if node.type in ("command_substitution", "process_substitution"):
        yield node
    else:
        for child in node.named_children:
            yield from _substitutions(child)


def _unquoted(node: "Node") -> str:
    kind = node.type
    if kind in ("concatenation", "command_name"):
        return "".join(map(_unquoted, node.children))
    text = _text(node)
    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return text[2:-1].replace("\\n", "\n")
    if kind == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1]) if "\\" in text else text[1:-1]
    return re.sub(r"\\(.)", r"\1", text) if kind == "word" and "\\" in text else text


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")

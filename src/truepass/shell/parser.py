"""The one home of the shell parser: a command line as pipelines of simple commands."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from truepass.shell.documents import as_written, lift_documents
from truepass.shell.wrappers import peel, shell_script

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LONGEST = 2**17
"""Without its here-documents. Linux passes no longer argument to a shell."""
_LONGEST_PIPELINE = 200
_ALWAYS_QUICK = 2000
_MOST_BARS = 3000
_MOST_READS = 20_000
_DEEPEST = 4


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

    @property
    def program(self) -> str:
        """The first word without its folder."""
        return self.words[0].rpartition("/")[2] if self.words else ""


class Pipeline(NamedTuple):
    commands: tuple[Simple, ...]
    after: str = ";"
    """What joins it to the pipeline before: `;` (also a new line, and the start), `&&` or `||`."""
    negated: bool = False
    background: bool = False


class CommandLine(NamedTuple):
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
                found += pipeline.commands if pipefail else pipeline.commands[-1:]
            if pipeline.after != "&&":
                break
        return tuple(found)


@lru_cache(maxsize=512)
def parse(command: str) -> CommandLine:
    """Never raises. A line of plain words is read without loading the parser."""
    return _parse(command, 0)


def _parse(command: str, depth: int) -> CommandLine:
    source, documents = lift_documents(command)
    reader = _TreeWalker(depth, documents)
    if len(source) <= _LONGEST and not any(mark in source for mark in "\"'`\\|&;<>(){}[]!#\n"):
        reader.add(source.split(), source.strip())
        return reader.line()
    data = source.encode(errors="replace")
    if len(data) > _ALWAYS_QUICK and not _is_affordable(data):
        data, reader.whole = data[:_ALWAYS_QUICK], False
    root = _parser().parse(data).root_node
    reader.understood = not root.has_error
    try:
        reader.statement(root)
    except (RecursionError, _TooLong):
        reader.whole = False
    return reader.line()


def _is_affordable(data: bytes) -> bool:
    """After some syntax errors the parser takes quadratic time or memory, and no signal can interrupt it."""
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
        if kind in ("&&", "||", "|", "|&"):
            self.joint = "|" if kind == "|&" else kind
        elif kind == "&" and self.pipelines:
            self.pipelines[-1] = self.pipelines[-1]._replace(background=True)
        elif kind == "!":
            self.negated = True
        elif kind == "command":
            parts = [child for child in node.named_children if not child.type.endswith("_redirect")]
            self.add([self.word(part) for part in parts], _text(node))
            for child in node.named_children:
                if child.type.endswith("_redirect"):
                    self.redirect(child)
        elif kind in ("test_command", "declaration_command", "unset_command"):
            self.word(node)
            self.add(_text(node).split(), _text(node))
        elif kind.endswith("_redirect"):
            self.redirect(node)
        elif kind in ("variable_assignment", "command_substitution", "string"):
            self.word(node)
        else:
            for child in node.children:
                self.statement(child)

    def add(self, words: list[str], text: str) -> None:
        peeled = peel(words)
        script = shell_script(peeled)
        if script is not None and self.depth < _DEEPEST:
            self.inline(script)
        elif peeled:
            self.append(Pipeline((Simple(peeled, as_written(text)),), negated=self.negated))

    def inline(self, script: str) -> None:
        inner = _parse(script, self.depth + 1)
        self.understood &= inner.understood
        self.whole &= inner.whole
        self.substitutions += inner.substitutions
        if inner.pipelines:
            self.append(inner.pipelines[0])
            self.pipelines += inner.pipelines[1:]

    def append(self, pipeline: Pipeline) -> None:
        if self.joint == "|" and self.pipelines:
            first, *rest = pipeline.commands
            last = self.pipelines[-1]
            if len(last.commands) >= _LONGEST_PIPELINE:
                raise _TooLong
            self.pipelines[-1] = last._replace(commands=(*last.commands, first._replace(piped=True), *rest))
        else:
            self.pipelines.append(pipeline._replace(after=";" if self.joint == "|" else self.joint))
        self.joint, self.negated = ";", False

    def redirect(self, node: "Node") -> None:
        words = [self.word(child) for child in node.named_children if child.type != "file_descriptor"]
        if not words or not self.pipelines:
            return
        *before, command = self.pipelines[-1].commands
        operators = {child.type for child in node.children}
        if node.type == "herestring_redirect":
            command = command._replace(stdin=words[0])
        elif words[0] in self.documents:
            command = command._replace(stdin=self.documents[words[0]])
        elif operators & {">", ">>", "&>", "&>>", ">|"} and not words[0].startswith("/dev/"):
            command = command._replace(writes=(*command.writes, words[0]))
        if node.type == "file_redirect":
            # The grammar gives the arguments that follow a redirection to the redirection.
            command = command._replace(words=(*command.words, *words[1:]))
        self.pipelines[-1] = self.pipelines[-1]._replace(commands=(*before, command))
        if command.stdin and not before and shell_script((*command.words, "-c", "")) == "" and self.depth < _DEEPEST:
            self.joint = self.pipelines.pop().after
            self.inline(command.stdin)

    def word(self, node: "Node") -> str:
        for inner in _substitutions(node):
            reader = _TreeWalker(self.depth, self.documents)
            for child in inner.named_children:
                reader.statement(child)
            self.substitutions += reader.line().commands
        return _unquoted(node)


def _substitutions(node: "Node") -> Iterator["Node"]:
    if node.type in ("command_substitution", "process_substitution"):
        yield node
    else:
        for child in node.named_children:
            yield from _substitutions(child)


def _unquoted(node: "Node") -> str:
    text = _text(node)
    if node.type in ("concatenation", "command_name"):
        return "".join(_unquoted(child) for child in node.children)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return text[2:-1].replace("\\n", "\n")
    if node.type == "string":
        return re.sub(r'\\(["\\$`])', r"\1", text[1:-1]) if "\\" in text else text[1:-1]
    return re.sub(r"\\(.)", r"\1", text) if node.type == "word" and "\\" in text else text


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")

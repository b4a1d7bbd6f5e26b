"""Writes the manual's two generated pages, from the help and the docstrings. Run it with `make docs`."""

import ast
import inspect
import re
import textwrap
from itertools import pairwise
from pathlib import Path

import click

import truepass
from truepass import cli
from truepass.cli.terms import terms_of

DOCS = Path(__file__).resolve().parents[2] / "docs"
_NOTICE = "<!-- Generated from the code by `make docs`. Do not edit. -->"
_COMMON_FLAGS = ("--lang", "--json")
_LONGEST_SIGNATURE = 110


def pages():
    """Return the text of each page, by its path."""
    made = {"commands.md": _commands_page(), "python-api.md": _api_page()}
    return {DOCS / name: "\n\n".join(filter(None, blocks)) + "\n" for name, blocks in made.items()}


def all_commands(command=cli.root, path=()):
    """Yield the words that name each command, and the command."""
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from all_commands(command.get_command(context, name), (*path, name))


def _commands_page():
    commands = dict(all_commands())
    common = [option for option in _options(commands["verify",]) if option.opts[0] in _COMMON_FLAGS]
    terms = {word: meaning for command in commands.values() for word, meaning in terms_of(command).items()}
    yield "# Commands"
    yield _NOTICE
    yield "This is what `--help` prints. Its [words](#words) are explained at the end."
    yield from _index(cli.root, ())
    yield "These flags mean the same in every command whose usage shows them:"
    yield _option_table(common, cli.root)
    for path, command in commands.items():
        if path:
            yield from _command(path, command, common)
    yield "## Words"
    yield _table(("Word", "Meaning"), [(word, _prose(terms[word])) for word in sorted(terms, key=str.lower)])


def _index(group, path):
    for heading, section in getattr(group, "sections", {}).items():
        rows = [(f"[{name}](#{'-'.join((*path, name))})", summary) for name, summary in section.items()]
        yield _table((heading, ""), rows)


def _command(path, command, common):
    texts = {option.help for option in common}
    shared = [option for option in _options(command) if option.help in texts]
    usage = ["truepass", *path, *(f"[{option.opts[0]}]" for option in shared)]
    yield f"{'#' * (len(path) + 1)} {' '.join(path)}"
    yield _picture(" ".join([*usage, *command.collect_usage_pieces(click.Context(command))]))
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        # click marks a paragraph whose lines must stay as they are.
        yield _picture(paragraph.removeprefix("\b\n")) if paragraph.startswith("\b") else _prose(paragraph)
    yield from _index(command, path)
    yield _option_table([option for option in _options(command) if option not in shared], command)


def _options(command):
    return [each for each in command.params if isinstance(each, click.Option) and not each.hidden]


def _option_table(options, command):
    records = [option.get_help_record(click.Context(command)) for option in options]
    return _table(("Flag", "Effect"), [(f"`{flags}`", _prose(text)) for flags, text in records])


def _api_page():
    public = {name: _definition(getattr(truepass, name)) for name in truepass.__all__}
    yield "# Python API"
    yield _NOTICE
    yield "Import these names from `truepass`. Any other name may change without notice."
    yield "## Functions"
    for name, node in public.items():
        if isinstance(node, ast.FunctionDef):
            yield from (f"### {name}", _picture(_signature(node)), _docstring(node))
    yield "## Types"
    for name, node in public.items():
        if isinstance(node, ast.ClassDef):
            yield from (f"### {name}", _docstring(node), _table(("Member", "Meaning"), list(_members(node))))


def _definition(value):
    """The source is read, since `inspect.signature` prints types differently in each version of Python."""
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _signature(function):
    arguments, result = (
        ast.unparse(function.args).removeprefix("self").removeprefix(", "),
        ast.unparse(function.returns),
    )
    line = f"{function.name}({arguments}) -> {result}"
    if len(line) <= _LONGEST_SIGNATURE:
        return line
    one_a_line = re.sub(r", (?=\*|\w+: )", ",\n    ", arguments)
    return f"{function.name}(\n    {one_a_line},\n) -> {result}"


def _members(class_):
    """Yield each public field, value, property and method, with its docstring."""
    for node, following in pairwise([*class_.body, None]):
        if isinstance(node, ast.FunctionDef):
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            shown = f"{node.name}: {ast.unparse(node.returns)}" if is_property else _signature(node)
            meaning = ast.get_docstring(node) or ""
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            shown = ast.unparse(node)
            meaning = following.value.value if isinstance(following, ast.Expr) else ""
        else:
            continue
        if not shown.startswith("_"):
            yield f"`{shown}`", _prose(meaning)


def _docstring(node):
    return _prose(ast.get_docstring(node) or "")


def _prose(text):
    """Keep a help's `*` and `<` from becoming markup. Every second part is the inside of a code span."""
    parts = text.split("`")
    return "`".join(part if place % 2 else re.sub(r"([*<])", r"\\\1", part) for place, part in enumerate(parts))


def _picture(text):
    return f"```text\n{text}\n```"


def _table(headings, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(headings), "|---|---|", *map(line, rows)]) if rows else ""


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

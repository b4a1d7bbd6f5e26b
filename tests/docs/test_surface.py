"""What the manual shows is what programs may rely on: its commands, their flags, and its Python names."""

import ast
import re
from pathlib import Path

import click

import truepass
from tests.docs.manual import PAGES
from truepass import cli

MANUAL = "\n\n".join(page.read_text(encoding="utf-8") for page in PAGES)
FLAG = r"(?<![\w-])--[a-z][a-z-]*"


def subcommands(command):
    if not isinstance(command, click.Group):
        return {}
    context = click.Context(command)
    return {name: command.get_command(context, name) for name in command.list_commands(context)}


def flags_of(command):
    """With those of its subcommands."""
    flags = {"--help"}
    for parameter in command.params:
        flags.update(parameter.opts, parameter.secondary_opts)
    for subcommand in subcommands(command).values():
        flags |= flags_of(subcommand)
    return flags


def test_every_python_name_in_the_manual_is_public():
    names = set()
    for sentence in re.findall(r"(?s)In Python\b.*?`\.(?=\s)", MANUAL):
        names.update(re.findall(r"`(?:truepass\.)?(\w+)[`(]", sentence))
    assert {"evaluate_skill", "Thresholds", "run_command"} <= names
    assert sorted(names - set(truepass.__all__)) == []
    assert [name for name in sorted(names) if not callable(getattr(truepass, name))] == []


def test_every_command_line_in_the_manual_has_its_command_and_flags():
    lines = re.findall(r"`truepass ([a-z][^`]*)`", MANUAL)
    assert len(lines) > 20
    unknown = []
    for line in lines:
        own_part = line.partition(" -- ")[0]
        command = cli.root
        for word in own_part.split():
            choices = subcommands(command)
            if not choices or not re.fullmatch("[a-z]+", word):
                break
            if word not in choices:
                unknown.append((line, word))
                break
            command = choices[word]
        unknown += [(line, flag) for flag in re.findall(FLAG, own_part) if flag not in flags_of(command)]
    assert unknown == []


def test_every_flag_that_heads_a_row_of_the_manual_exists():
    cells = re.findall(r"(?m)^\| (`-.*?) \|", MANUAL)
    shown = set(re.findall(FLAG, " ".join(cells)))
    assert len(shown) > 20
    assert sorted(shown - flags_of(cli.root)) == []


def test_type_checkers_see_the_same_api_as_programs():
    stub = ast.parse(Path(truepass.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    seen = [alias.asname for line in stub.body if isinstance(line, ast.ImportFrom) for alias in line.names]
    assert sorted(seen) == truepass.__all__
    assert all(getattr(truepass, name) for name in seen)

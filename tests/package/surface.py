"""What programs may rely on, as one fact a line. `python -m tests.package.surface` adds today's to those released."""

import inspect
from enum import Enum
from pathlib import Path

import click

import truepass
from truepass import cli

RELEASED = Path(__file__).with_name("released.txt")


def facts():
    for name in truepass.__all__:
        yield from _of_name(name, getattr(truepass, name))
    yield from _of_command("truepass", cli.root)


def _of_name(name, thing):
    yield name
    if not inspect.isclass(thing):
        yield from _of_call(name, thing)
    elif issubclass(thing, Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in thing)
    elif not issubclass(thing, Exception):
        # Callers make these. The other classes they only read, so those may gain fields.
        if name.endswith(("Options", "Thresholds")):
            yield from _of_call(name, thing)
        ours = [base for base in thing.__mro__ if base.__module__.startswith("truepass")]
        members = {*inspect.signature(thing).parameters, *(member for base in ours for member in vars(base))}
        yield from (f"{name}.{member}" for member in members if not member.startswith("_"))


def _of_call(name, function):
    parameters = inspect.signature(function).parameters.values()
    needed = [each for each in parameters if each.default is each.empty and "VAR" not in each.kind.name]
    yield f"{name}() needs {', '.join(each.name for each in needed) or 'nothing'}"
    for place, each in enumerate(parameters):
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name}({each.name}=)"
        if each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD):
            yield f"{name}({place}: {'*' * (each.kind is each.VAR_POSITIONAL)}{each.name})"


def _of_command(path, command):
    yield f"{path} needs {sum(parameter.required for parameter in command.params)}"
    for place, argument in enumerate(each for each in command.params if isinstance(each, click.Argument)):
        yield f"{path} ARGUMENT{place + 1}{'...' * (argument.nargs < 0)}"
    for option in (each for each in command.params if isinstance(each, click.Option)):
        values = [""] if option.is_flag else [f" {choice}" for choice in getattr(option.type, "choices", ["VALUE"])]
        yield from (f"{path} {flag}{value}" for flag in (*option.opts, *option.secondary_opts) for value in values)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _of_command(f"{path} {name}", command.get_command(context, name))


if __name__ == "__main__":
    lines = {*RELEASED.read_text(encoding="utf-8").splitlines(), *facts()}
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")

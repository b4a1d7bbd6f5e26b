"""`truepass completion`, and the outline of the command line that completion works from."""

import re

import click

from truepass.cli.options import LazyGroup
from truepass.reports.terminal import show
from truepass.setup.completion import SHELLS, Outline, Value, script

# What a word in a value's name says about it.
_KINDS = {
    "SPEC": ("specs", "files"),
    "ISSUE": ("issues",),
    **dict.fromkeys(("REV", "BRANCH"), ("revisions",)),
    **dict.fromkeys(("FILE", "PLAN", "TRANSCRIPT", "MOCKUP", "PAGE"), ("files",)),
    **dict.fromkeys(("DIR", "FOLDER", "SKILL", "ITERATION", "OTHER"), ("folders",)),
}


@click.command()
@click.argument("shell", type=click.Choice(SHELLS, case_sensitive=False))
def command(shell: str) -> None:
    """Print the script that lets a shell complete commands, flags, paths, specs and issues.

    \b
      eval "$(truepass completion bash)"     in ~/.bashrc
      eval "$(truepass completion zsh)"      in ~/.zshrc, after compinit
      truepass completion fish | source      in ~/.config/fish/config.fish
    """
    show(script(shell).splitlines())


def outline(of: click.Command, parent: click.Context | None = None, name: str = "", summary: str = "") -> Outline:
    context = click.Context(of, parent, name, **of.context_settings)
    found = Outline(summary=summary, commands={}, flags={}, arguments=[], repeats=False)
    for parameter in of.get_params(context):
        if isinstance(parameter, click.Argument):
            found["arguments"].append(_value(parameter, context))
            found["repeats"] = parameter.nargs < 0
        elif isinstance(parameter, click.Option) and not parameter.hidden:
            value = None if parameter.is_flag else _value(parameter, context)
            flags = (*parameter.opts, *parameter.secondary_opts)
            found["flags"] |= dict.fromkeys(flags, (_first_sentence(parameter.help), value))
    if isinstance(of, click.Group):
        for each in of.list_commands(context):
            if (inner := of.get_command(context, each)) and not inner.hidden:
                told = of.summaries[each] if isinstance(of, LazyGroup) else _first_sentence(inner.help)
                found["commands"][each] = outline(inner, context, each, told)
    return found


def _value(parameter: click.Parameter, context: click.Context) -> Value:
    if isinstance(parameter.type, click.Choice):
        return Value(choices=[str(choice) for choice in parameter.type.choices], kinds=[])
    name = parameter.make_metavar(context)
    if "NAME" in name and "issue" in (parameter.name, context.parent and context.parent.info_name):
        name = "ISSUE"
    kinds = {kind for word in re.findall("[A-Z]+", name) for kind in _KINDS.get(word, ())}
    # A word in small letters stands for itself, as in `previous|REV|DIR`.
    choices = [word for word in name.split("|") if word.isalpha() and word.islower()]
    return Value(choices=choices, kinds=sorted(kinds - {"folders"} if "files" in kinds else kinds))


def _first_sentence(text: str | None) -> str:
    return " ".join((text or "").split()).partition(". ")[0]

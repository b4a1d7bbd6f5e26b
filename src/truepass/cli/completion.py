"""`truepass completion`: click's script for a shell, and click's answer when that script asks at a Tab."""

import click
from click.shell_completion import shell_complete

from truepass.cli import COMPLETION_VARIABLE
from truepass.cli.options import error_lang_option


@click.command()
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish"), case_sensitive=False))
@error_lang_option
@click.pass_context
def command(context: click.Context, shell: str) -> int:
    """Print the script that lets a shell complete commands, flags, paths, specs and issues.

    \b
      eval "$(truepass completion bash)"     in ~/.bashrc
      eval "$(truepass completion zsh)"      in ~/.zshrc, after compinit
      truepass completion fish | source      in ~/.config/fish/config.fish
    """
    return answer(context.find_root().command, f"{shell}_source")


def answer(root: click.Command, instruction: str) -> int:
    """Print what an instruction such as `zsh_complete` asks for, and give the exit code."""
    return shell_complete(root, {}, "truepass", COMPLETION_VARIABLE, instruction)

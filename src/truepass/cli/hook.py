"""`truepass hook --help`. An agent's call never comes here: `__main__` takes it before click is loaded."""

import click

from truepass.agents import GATED
from truepass.core.messages import LANGUAGES
from truepass.repo.settings import MODES


@click.command()
@click.argument("agent", type=click.Choice(GATED))
@click.option("--mode", type=click.Choice(MODES), help="Overrides `mode` in truepass.toml.")
@click.option("--lang", type=click.Choice(LANGUAGES), help="Overrides `lang` in truepass.toml.")
@click.option("--user", is_flag=True, help="The call comes from the installation for all projects.")
@click.option("--shared", is_flag=True, help="The call comes from the team's installation.")
def command(agent: str, mode: str | None, lang: str | None, user: bool, shared: bool) -> int:
    """Answer one hook event of an agent, given as JSON on stdin. `truepass install` sets this up.

    It always exits 0. When it cannot do its work it lets the agent go on, and `truepass doctor` shows why.
    """
    from truepass.gate.hook import respond

    switches = [name for name, given in (("--user", user), ("--shared", shared)) if given]
    respond([agent, *switches, *(["--mode", mode] if mode else []), *(["--lang", lang] if lang else [])])
    return 0

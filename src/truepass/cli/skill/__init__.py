"""`truepass skill`"""

import click

from truepass.cli.options import LazyGroup

_COMMANDS = {
    "check": "Lint every skill of a repository, and test those that changed.",
    "init": "Start a suite for a skill.",
    "lint": "Find faults in SKILL.md, and what makes its suite or its queries weak.",
    "cases": "Show how a file of cases or trigger queries is understood.",
    "eval": "Run the cases with the skill and without: does it help, beyond noise?",
    "analyze": "Analyse an iteration of truepass's or skill-creator's, without a model.",
    "compare": "Have a judge compare two arms or iterations, blind and in both orders.",
    "review": "Open an iteration in a page: see why, leave feedback, correct grades.",
    "diagnose": "Have a judge name the failures that code cannot.",
    "improve": "Have a model propose one small edit, or say that it is time to stop.",
    "add": "Keep a failed run, or a turn of a transcript, as a new case.",
    "trigger": "Does the skill fire when it should, and only then?",
    "conflicts": "Find skills whose descriptions compete.",
    "optimize": "Improve a description, and confirm the gain on fresh queries.",
}


@click.group("skill", cls=LazyGroup, package=__name__, summaries=_COMMANDS)
def command() -> None:
    """Measure whether an agent skill fires and helps."""

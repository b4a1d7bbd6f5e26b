"""`truepass skill`"""

import click

from truepass.cli.options import LazyGroup

_SECTIONS = {
    "Start here": {
        "init": "Start a suite of test cases for a skill.",
        "eval": "Run the cases with and without the skill, to see whether it helps.",
        "review": "Read the runs in a web page, leave feedback and correct grades.",
        "trigger": "Test whether the agent loads the skill when it should, and only then.",
    },
    "Keep skills working": {
        "check": "Lint every skill of a repository, and test those that changed.",
        "lint": "Find faults in SKILL.md and in its tests, without running an agent.",
        "conflicts": "Find skills whose descriptions compete for the same requests.",
    },
    "Improve a skill": {
        "diagnose": "Name the cause of each failed run.",
        "improve": "Have a model propose one small edit, or say that it is time to stop.",
        "optimize": "Have a model improve the description, and confirm the gain on new requests.",
        "add": "Keep a failed run, or a turn of a real conversation, as a new case.",
    },
    "Look closer": {
        "cases": "Show how a file of cases or of test requests is understood.",
        "analyze": "Analyse stored runs, also skill-creator's, without a model.",
        "compare": "Have a model compare two sets of runs, without knowing which is which.",
    },
}


@click.group("skill", cls=LazyGroup, package=__name__, sections=_SECTIONS)
def command() -> None:
    """Measure whether an agent loads a skill when it should, and whether that helps.

    Start with `truepass skill init DIR`, write its suite of cases, and run `truepass skill eval DIR`.
    """

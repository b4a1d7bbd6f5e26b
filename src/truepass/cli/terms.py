"""Our own words. A command's help ends with the meaning of each one that it uses."""

import re

import click

# For each word: what it looks like in a text, and what it means. A meaning may use a word that stands above it.
_TERMS = {
    "base": (r"base(?! branch)", "The code as it was before the change."),
    "gate": ("gate", 'The hooks that send a coding agent back to work when it says "fixed" without evidence.'),
    "spec": ("specs?", "An optional YAML file that lists what must hold. `truepass docs specs` has the format."),
    "scene": ("scenes?", "One check in a spec: a request, a command or a page, and what to expect of it."),
    "issue": ("issues?", "truepass's own record of one bug and of the attempts to fix it. See `truepass issue`."),
    "sabotage": ("sabotage", "Breaking the changed code in small ways, to see whether the tests notice."),
    "case": ("cases?", "One prompt for the agent, with checks of what it did."),
    "suite": ("suites?", "A skill's cases, in a file. `truepass docs suites` has the format."),
    "baseline": ("baseline", "What a skill is compared with: no skill, or an earlier version."),
    "iteration": ("iterations?", "One evaluation of a skill, kept as a folder of runs."),
    "workspace": ("workspace", "The folder that holds a skill's iterations."),
    "arm": ("arms?", "One of the two sets of runs in an iteration: with the skill, or with its baseline."),
    "lift": ("lift", "The pass rate with the skill, less that of its baseline."),
    "fire": ("fires?", "A skill fires when the agent loads it by itself."),
    "trigger query": ("quer(?:y|ies)", "A request that should, or should not, make the skill fire."),
    "control": ("controls?", "A run whose right result is known, which shows that the measurement works."),
    "judge": ("judge", "A language model that grades what code cannot."),
    "rubric": ("rubric", "Criteria on which a judge scores a run."),
    "ATIF": ("ATIF", "The Agent Trajectory Interchange Format: a transcript as JSON."),
}


def terms_in(text: str) -> dict[str, str]:
    """Return the meanings of our words in a text, and of those that the meanings use. A flag's name is no word."""
    found: dict[str, str] = {}
    for word, (pattern, meaning) in reversed(_TERMS.items()):
        if re.search(rf"(?<![\w/-]){pattern}(?![\w/-])", " ".join([text, *found.values()]), re.IGNORECASE):
            found[word] = meaning
    return dict(reversed(found.items()))


def terms_of(command: click.Command) -> dict[str, str]:
    """Return the meanings of our words in a command's description and in its options."""
    options = [each.help or "" for each in command.params if isinstance(each, click.Option) and not each.hidden]
    return terms_in(" ".join([command.help or "", *options]))


class _ExplainingContext(click.Context):
    def get_help(self) -> str:
        formatter = self.make_formatter()
        self.command.format_help(self, formatter)
        if terms := terms_of(self.command):
            with formatter.section("Words"):
                formatter.write_dl(list(terms.items()))
        return formatter.getvalue().rstrip("\n")


def explain_terms(command: click.Command) -> None:
    """Make the help of a command, and of its subcommands, end with the words that it uses."""
    command.context_class = _ExplainingContext
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            explain_terms(subcommand)

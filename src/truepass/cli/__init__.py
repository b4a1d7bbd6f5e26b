"""The command line. Each command is the `command` of the module with its name, loaded only when it is called."""

import io
import os
import sys
from collections.abc import Sequence
from itertools import takewhile

import click

from truepass import __version__
from truepass.cli.options import LazyGroup, print_json
from truepass.errors import InputError
from truepass.process.signals import Interrupted, interrupt_on_termination
from truepass.reports.terminal import show
from truepass.verdict import EXIT_CRASH, EXIT_USAGE

_COMMANDS: dict[str, str] = {
    "demo": "See it work, offline, in seconds.",
    "verify": "Prove a fix against the code before it.",
    "run": "Run a command in place and record the result as evidence.",
    "status": 'What is verified, what is not, and whether "fixed" may be said.',
    "issue": "Keep a record of a symptom: open, note, close, show, list.",
    "audit": "Find unearned claims in agents' transcripts.",
    "lint": "Find checks in specs and plans that are vague or cannot fail.",
    "draft": "Start a spec, from a plan where there is one.",
    "mockup": "Name each difference between a real page and its mockup.",
    "approve": "A person's decision: pin a spec, answer its questions, accept changed tests.",
    "skill": "Measure whether an agent skill fires and helps.",
    "judge": "Measure the model that grades prose, or have it draft a rubric.",
    "install": "Add the gate to Claude Code, Codex and Gemini CLI.",
    "uninstall": "Take the gate out again.",
    "doctor": "Show whether the gate is configured, and whether it fires.",
    "hook": "Answer an agent's hook event; `install` sets this up.",
}


@click.group(
    cls=LazyGroup,
    package=__name__,
    summaries=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="truepass")
def _truepass() -> None:
    """A pass counts only if it could have failed."""


def run(arguments: Sequence[str]) -> int:
    """Run the command line and give its exit code. A command returns its own code, or None for 0."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    interrupt_on_termination()
    try:
        with _truepass.make_context("truepass", list(arguments)) as context:
            return int(_truepass.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return _refuse(error.format_message(), arguments)
    except InputError as error:
        show([(("error: ", "bold red"), str(error))], file=sys.stderr)
        return _refuse(str(error), arguments)
    except (KeyboardInterrupt, click.Abort) as interrupt:
        show(["truepass: interrupted"], file=sys.stderr)
        return interrupt.exit_code if isinstance(interrupt, Interrupted) else 130
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception:
        import traceback

        show([traceback.format_exc(), "This is a bug in truepass, not a verdict on your code."], file=sys.stderr)
        return EXIT_CRASH


def _refuse(message: str, arguments: Sequence[str]) -> int:
    if "--json" in takewhile(lambda word: word != "--", arguments):
        print_json({"error": message})
    return EXIT_USAGE

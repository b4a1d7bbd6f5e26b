"""The command line. Each command is the `command` of the module with its name, loaded only when it is called."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

import click

from truepass import __version__
from truepass.cli import streams, usage
from truepass.cli.options import LazyGroup, lang_option
from truepass.cli.output import print_json
from truepass.core.errors import InputError
from truepass.core.masking import add_project
from truepass.core.messages import Message, message_of, say
from truepass.core.verdict import EXIT_CRASH, EXIT_USAGE
from truepass.render.terminal import Line, show
from truepass.system.process.signals import Interrupted, interrupt_on_termination

COMPLETION_VARIABLE = "_TRUEPASS_COMPLETE"
"""The completion script of a shell sets it to ask for candidates."""

_SECTIONS = {
    "Set up, once in a project": {
        "init": "Find how this project is tested and started, and write that to truepass.toml.",
        "install": 'Make your coding agents show evidence before they say "fixed".',
    },
    "Check a change": {
        "verify": "Run your tests with and without the change, to prove that it fixes something.",
        "look": "Compare a page, or a command's output, before and after the change.",
        "status": "Show how far the current change is proven, and what is still to check.",
    },
    "Check the past": {
        "audit": "Find the claims that your agents made without evidence.",
    },
    "Agent skills": {
        "skill": "Measure whether an agent loads a skill when it should, and whether that helps.",
        "judge": "Measure the model that grades a skill's results, or have it draft criteria.",
    },
    "More ways to check": {
        "ci": "Verify a pull request against the branch that it is to be merged into.",
        "run": "Run a command in your own folder, and record its result as evidence.",
        "mockup": "Name each difference between a real page and its design.",
        "issue": "Keep a record of a bug that takes several attempts.",
    },
    "Specs, which are optional files that list what must hold": {
        "draft": "Start a spec, from a plan where there is one.",
        "lint": "Find the checks in specs and plans that are vague or cannot fail.",
        "approve": "Approve a spec, answer its questions, or accept changed tests. For people only.",
    },
    "Help and upkeep": {
        "demo": "See it work, offline, in seconds.",
        "docs": "Print the settings, or the format of a spec or of a skill's tests.",
        "doctor": "Show whether what `install` set up is working.",
        "uninstall": "Undo `install`.",
        "completion": "Print the completion script for bash, zsh or fish.",
        "hook": "Answer an event from a coding agent. `install` makes the agent call this.",
    },
}


@click.group(
    cls=LazyGroup,
    package=__name__,
    sections=_SECTIONS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="truepass")
@lang_option
def root(lang: str | None) -> None:
    """A pass counts only if it could have failed.

    Run `truepass init` and `truepass install` in your project, then work as usual. A report says how far a change
    is shown to work:

    \b
    proven     a check fails without the change, and passes with it
    exercised  a check ran the change and passes, but was never seen failing
    untested   nothing has run the change
    refuted    a check of the change fails
    """


def main(arguments: Sequence[str]) -> int:
    """Run the command line and give its exit code. A command returns its own code, or None for 0."""
    try:
        interrupt_on_termination()
        streams.prepare()
        code = _invoke(arguments)
        # A verdict stands only if its report could be written.
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        # The reader left, as `head` does.
        return 141
    except (KeyboardInterrupt, click.Abort) as interrupt:
        _tell(say("usage.interrupted").text(usage.language_of(arguments)))
        return interrupt.exit_code if isinstance(interrupt, Interrupted) else 130
    except Exception as error:
        return _fail(error, arguments)
    finally:
        streams.give_up_broken()


def _invoke(arguments: Sequence[str]) -> int:
    try:
        os.getcwd()
    except OSError as error:
        raise InputError(say("usage.no_current_folder", reason=error.strerror)) from None
    if instruction := os.environ.get(COMPLETION_VARIABLE):
        from truepass.cli.completion import answer

        return answer(root, instruction)
    add_project(".")
    try:
        with root.make_context("truepass", list(arguments)) as context:
            return int(root.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code


def _fail(error: Exception, arguments: Sequence[str]) -> int:
    """Say what went wrong, as far as anything can still be written. The code is never a verdict's."""
    lost, lang = streams.give_up_broken(), usage.language_of(arguments)
    if isinstance(error, click.ClickException):
        message, shown = usage.complaint(error, lang)
        # Through our own printing, which masks: the message may repeat an argument.
        _tell(shown)
    elif reason := _reason(error, lost):
        message = reason.text(lang)
        _tell(((say("usage.error").text(lang), "bold red"), message), *_format_hints(error, lang))
    else:
        import traceback

        _tell("".join(traceback.format_exception(error)), say("usage.our_bug").text(lang))
        return EXIT_CRASH
    if "--json" in takewhile(lambda word: word != "--", arguments):
        with suppress(OSError):
            print_json({"error": message})
    return EXIT_USAGE


def _reason(error: Exception, lost: str | None) -> Message | None:
    """Return the message for an error that the user can mend, or None for a bug of ours."""
    if isinstance(error, InputError):
        return message_of(error)
    if isinstance(error, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
        letters = error.object[error.start : error.end]
        return say("usage.locale", encoding=error.encoding, letters=letters)
    if lost:
        return say("usage.output_lost", reason=lost)
    return streams.lack_of_room(error)


def _format_hints(error: Exception, lang: str) -> list[str]:
    return [say("proof.format", command=note).text(lang) for note in getattr(error, "__notes__", ())]


def _tell(*lines: Line) -> None:
    with suppress(OSError):
        show(lines, file=sys.stderr)

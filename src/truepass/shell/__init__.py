"""Shell command lines: their parsed form, what each program in them is for, and what evidence they can give.

`parse` turns a line into simple commands, and `purpose_of` says what one of those is for. The names of well-known
programs are in `catalogue`, and those of programs that only start another one are in `wrappers`.
"""

from truepass.core.verdict import EvidenceClass
from truepass.shell.parser import CommandLine, Pipeline, Simple, parse
from truepass.shell.programs import operands, purpose_of
from truepass.shell.purpose import Purpose

__all__ = ["CommandLine", "Pipeline", "Purpose", "Simple", "evidence_class", "only_lists", "parse", "purpose_of"]


def evidence_class(command: str) -> EvidenceClass:
    """Return the best evidence that running this command line can give, judged by its text alone.

    An unknown program is taken for the product itself. If the line does not parse, its readable commands count.
    """
    classes = {purpose_of(simple).evidence for simple in parse(command).commands}
    return next((best for best in EvidenceClass if best in classes), EvidenceClass.ASSUMED)


def only_lists(command: str) -> bool:
    """Whether the line asks the product only for a list or a status. A job that is listed may still never run."""
    asked = [each for each in parse(command).commands if purpose_of(each).evidence is EvidenceClass.BEHAVIORAL]
    return bool(asked) and all(purpose_of(each) is not Purpose.TEST and _asks_for_list(each.words) for each in asked)


def _asks_for_list(words: tuple[str, ...]) -> bool:
    """Whether a subcommand or a long option is like `list`, `cron:list` or `--list-jobs`."""
    names = (*operands(words)[:4], *(word for word in words if word.startswith("--")))
    verbs = (name.lstrip("-").rpartition(":")[2].partition("-")[0] for name in names)
    return any(verb in ("list", "ls", "status", "jobs") for verb in verbs)

"""Shell command lines: their parsed form, what each program in them is for, and what evidence they can give."""

from truepass.core.verdict import EvidenceClass
from truepass.shell.parser import CommandLine, Pipeline, Simple, parse
from truepass.shell.programs import operands, purpose_of
from truepass.shell.purpose import Purpose

__all__ = ["CommandLine", "Pipeline", "Purpose", "Simple", "evidence_class", "only_lists", "parse", "purpose_of"]


def evidence_class(command: str) -> EvidenceClass:
    """The best evidence that running this command line can give, judged by its text alone.

    An unknown program is taken for the product itself. Of a line that does not parse, the readable commands count.
    """
    classes = {purpose_of(simple).evidence for simple in parse(command).commands}
    return next((best for best in EvidenceClass if best in classes), EvidenceClass.ASSUMED)


def only_lists(command: str) -> bool:
    """Whether all that the line asks of the product is a list or a status: a job that is listed may never fire."""
    asked = [each for each in parse(command).commands if purpose_of(each).evidence is EvidenceClass.BEHAVIORAL]
    return bool(asked) and all(purpose_of(each) is not Purpose.TEST and _lists(each.words) for each in asked)


def _lists(words: tuple[str, ...]) -> bool:
    names = (*operands(words)[:4], *(word for word in words if word.startswith("--")))
    return any(
        name.lstrip("-").rpartition(":")[2].partition("-")[0] in ("list", "ls", "status", "jobs") for name in names
    )

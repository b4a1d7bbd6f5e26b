"""Shell command lines: their parsed form, what each program in them is for, and what evidence they can give."""

from truepass.commands.programs import purpose_of
from truepass.commands.purpose import Purpose
from truepass.commands.shell import CommandLine, Pipeline, Simple, parse
from truepass.verdict import EvidenceClass

__all__ = ["CommandLine", "Pipeline", "Purpose", "Simple", "evidence_class", "parse", "purpose_of"]


def evidence_class(command: str) -> EvidenceClass:
    """The best evidence that running this command line can give, judged by its text alone.

    An unknown program is taken for the product itself. Of a line that does not parse, the readable commands count.
    """
    classes = {purpose_of(simple).evidence for simple in parse(command).commands}
    return next((best for best in EvidenceClass if best in classes), EvidenceClass.ASSUMED)

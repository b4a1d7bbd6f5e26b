"""What a command is for."""

from enum import StrEnum

from truepass.core.verdict import EvidenceClass


class Purpose(StrEnum):
    """What a command is for. The members are ordered from the strongest evidence to the weakest."""

    TEST = "test"
    """Runs a test suite, or part of one."""
    TASK = "task"
    """A task such as `make check` or `npm run ci`, which may hold tests: its output tells."""
    RUN = "run"
    """Runs a program or a script. Any unknown program counts as one."""
    REQUEST = "request"
    """Asks a running system: HTTP, a database, a browser, a service's log."""
    BUILD = "build"
    LINT = "lint"
    """Also a type check, a syntax check and a formatter's check."""
    FORMAT = "format"
    READ = "read"
    """Looks at files, processes or version control."""
    CHORE = "chore"
    """Changes files, version control, packages or services, and shows nothing about the product."""
    NOTHING = "nothing"
    """`echo`, `true`, `cd`, `sleep`, and a throwaway program that touches nothing outside itself."""

    @property
    def evidence(self) -> EvidenceClass:
        if self in (Purpose.TEST, Purpose.TASK, Purpose.RUN, Purpose.REQUEST):
            return EvidenceClass.BEHAVIORAL
        return EvidenceClass.ASSUMED if self is Purpose.NOTHING else EvidenceClass.STRUCTURAL

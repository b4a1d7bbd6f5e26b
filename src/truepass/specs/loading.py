"""Loading a spec for a run: it is linted, pinned and compared with its approval."""

from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.core.messages import say
from truepass.specs import approvals
from truepass.specs.approvals import Approval, ApprovalState
from truepass.specs.lint import is_spec, lint_file
from truepass.specs.pins import Pin, difference, pin
from truepass.specs.places import name_in
from truepass.specs.problems import Problem
from truepass.specs.records import Spec


class LoadedSpec(NamedTuple):
    name: str
    """The spec's path from the root."""
    shown: str
    """The spec's path from the current folder."""
    spec: Spec | None
    """None if lint found an error."""
    problems: tuple[Problem, ...]
    pin: Pin
    approval: Approval | None

    @property
    def state(self) -> ApprovalState:
        return approvals.state_of(self.approval, self.pin)

    @property
    def difference(self) -> str:
        """How the spec differs from what was approved, as a diff."""
        return difference(self.approval.pin, self.pin) if self.approval else ""


def load(path: Path, *, shown: str, root: Path, approved_in: Path | None = None) -> LoadedSpec:
    """Load a spec. Raises InputError for a file that cannot be read or is no spec, and for a damaged approval.

    `approved_in` is the root of another checkout, whose approvals count in place of those under `root`.
    """
    linted = lint_file(path, root=root, name=shown)
    if not is_spec(path, linted.text):
        raise InputError(say("spec_errors.not_a_spec", path=shown))
    name = name_in(root, path)
    approval = approvals.load(approved_in or root, name)
    mockups = linted.spec.mockups if linted.spec else ()
    return LoadedSpec(name, shown, linted.spec, linted.problems, pin(root, linted.text, mockups), approval)

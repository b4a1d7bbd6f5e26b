"""A spec as it stands before a run: linted, pinned, and held against its approval."""

from pathlib import Path
from typing import NamedTuple

from truepass.core.errors import InputError
from truepass.specs import approvals
from truepass.specs.approvals import Approval, ApprovalState
from truepass.specs.lint import is_spec, lint_file
from truepass.specs.pins import Pin, difference, pin
from truepass.specs.places import name_in
from truepass.specs.problems import Problem
from truepass.specs.records import Spec


class LoadedSpec(NamedTuple):
    name: str
    """Its path from the root."""
    shown: str
    """Its path from where the user stands."""
    spec: Spec | None
    """None where it fails the door check."""
    problems: tuple[Problem, ...]
    pin: Pin
    approval: Approval | None

    @property
    def state(self) -> ApprovalState:
        return approvals.state_of(self.approval, self.pin)

    @property
    def difference(self) -> str:
        return difference(self.approval.pin, self.pin) if self.approval else ""


def load(path: Path, *, shown: str, root: Path, approved_in: Path | None = None) -> LoadedSpec:
    """Raises InputError for a file that cannot be read or is no spec, and for a damaged approval.

    `approved_in` is another root, whose approvals count instead.
    """
    linted = lint_file(path, root=root, name=shown)
    if not is_spec(path, linted.text):
        raise InputError(f"{shown} is not a spec. If it is a plan, start a spec from it: truepass draft {shown}")
    name = name_in(root, path)
    approval = approvals.load(approved_in or root, name)
    mockups = linted.spec.mockups if linted.spec else ()
    return LoadedSpec(name, shown, linted.spec, linted.problems, pin(root, linted.text, mockups), approval)

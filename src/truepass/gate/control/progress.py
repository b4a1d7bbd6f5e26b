"""Why the current files have no answer from the control, for the receipt and for `truepass status`."""

from contextlib import AbstractContextManager
from enum import StrEnum
from typing import Any

from truepass.evidence.ledger import Ledger
from truepass.gate.control.due import has_answer
from truepass.gate.control.events import is_running
from truepass.repo.memo import memo
from truepass.repo.project import Project

_STATES_KEPT = 100


class Unanswered(StrEnum):
    RUNNING = "running"
    CUT_SHORT = "cut_short"
    """It began and never ended, as when the agent exits."""
    NO_ANSWER = "no_answer"
    """It ended, and `doctor` has the reason why that showed nothing."""
    NOT_RUN = "not_run"


def note_state(project: Project, state: Unanswered) -> None:
    """Remember what to say of the project's files, should they have no answer once no worker runs."""
    with _states(project) as states:
        states[project.snapshot.fingerprint] = state.value


def why_unanswered(project: Project, ledger: Ledger, session: str | None = None) -> Unanswered | None:
    """Return None where the control or a `verify` has answered. Another session's worker counts only without one."""
    if is_running(project.root, session):
        return Unanswered.RUNNING
    if has_answer(project, ledger):
        return None
    with _states(project) as states:
        return Unanswered(states.get(project.snapshot.fingerprint, Unanswered.NOT_RUN))


def _states(project: Project) -> AbstractContextManager[dict[str, Any]]:
    return memo(project.root, "control_states", version="1", most=_STATES_KEPT)
